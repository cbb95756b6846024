// The server's side of the page.

/**
 * @typedef {{name: string, points: number[][]}} Shape
 * @typedef {{zones?: Shape[], lines?: Shape[]}} Shapes
 * @typedef {Shapes & {id: string, name: string, source: string, state: "connecting" | "live" | "offline", trouble: string,
 *   rate: number, latency_ms: number, counts: Record<string, Record<string, number>> | null}} Camera
 * @typedef {{id: string, camera: string, time: string, type: "appear" | "enter" | "cross", label: string,
 *   zone?: string, line?: string, clip?: string, offset: number}} CameraEvent
 */

/**
 * Throws the server's own words if it refuses.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
export async function call(method, path, body) {
	const response = await fetch(`api/${path}`, { method, body: JSON.stringify(body), signal: AbortSignal.timeout(30_000) });
	if (!response.ok) {
		throw new Error(await response.text());
	}
	if (method === "GET") {
		return response.json();
	}
	dispatchEvent(new Event("changed"));
}
