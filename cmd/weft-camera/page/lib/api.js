// Requests to the server.

/** A Refusal holds the server's own words, which are fit to show. */
export class Refusal extends Error {
	/**
	 * @param {string} message
	 * @param {number} status
	 */
	constructor(message, status) {
		super(message);
		this.status = status;
	}
}

/**
 * @param {string} method
 * @param {string} path under api/
 * @param {object} [body]
 * @param {number} seconds to wait for the answer
 * @returns {Promise<any>} the answer, if it has a body
 */
export async function call(method, path, body, seconds = 30) {
	let response;
	let text;
	try {
		response = await fetch(`api/${path}`, {
			method,
			headers: body && { "Content-Type": "application/json" },
			body: JSON.stringify(body),
			cache: "no-store", // or else a request waits behind an earlier one for the same address
			signal: AbortSignal.timeout(seconds * 1000),
		});
		text = await response.text();
	} catch {
		throw new Error("the server does not answer");
	}
	if (response.status === 401) {
		location.reload(); // which shows the server's sign-in page
	}
	if (!response.ok) {
		const isFromProxy = !response.headers.get("Content-Type")?.startsWith("text/plain");
		throw new Refusal(
			isFromProxy ? `the server does not answer (HTTP ${response.status})` : text.trim(),
			response.status,
		);
	}
	return text ? JSON.parse(text) : undefined;
}

/**
 * Returns a query string, without the values that are empty.
 * @param {Record<string, string | number | undefined>} values
 */
export function query(values) {
	const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== "");
	return `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/**
 * @param {string} path
 * @param {Parameters<typeof query>[0]} [values]
 */
export const get = (path, values) => call("GET", values ? path + query(values) : path, undefined, 10);

/**
 * Does some work now, and again a while after each time that it ends, while the page is in sight.
 * A failure is dropped: the next turn tries again, and the banner says if the server is out of reach.
 * @param {number} seconds
 * @param {() => Promise<unknown>} work
 * @param {AbortSignal} [signal] ends it
 */
export async function poll(seconds, work, signal) {
	while (!signal?.aborted) {
		if (document.hidden) {
			await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
			continue;
		}
		await work().catch(() => {});
		await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
	}
}

/**
 * Asks for something until it comes, and uses it once.
 * @param {string} path
 * @param {AbortSignal} signal gives up
 * @param {(answer: any) => void} use
 */
export function load(path, signal, use) {
	const loaded = new AbortController();
	signal.addEventListener("abort", () => loaded.abort());
	async function ask() {
		const answer = await get(path);
		if (!loaded.signal.aborted) {
			loaded.abort();
			queueMicrotask(() => use(answer)); // outside the poll, which would drop its errors
		}
	}
	poll(1, ask, loaded.signal);
}
