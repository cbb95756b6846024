// The aspect ratio of each camera's picture, such as "1080 / 1920", for while it sends none.
import { get } from "../lib/api.js";

/** @param {string} cameraID */
const keyOf = (cameraID) => `aspect ${cameraID}`;

/**
 * @param {string} cameraID
 * @param {string} aspect
 */
export function rememberAspect(cameraID, aspect) {
	try {
		localStorage.setItem(keyOf(cameraID), aspect);
	} catch {
		// The browser's storage may be full or switched off.
	}
}

/**
 * Returns the one that this browser last saw, or else that of the newest event, or else "".
 * @param {string} cameraID
 */
export async function lastAspect(cameraID) {
	try {
		return localStorage.getItem(keyOf(cameraID)) ?? (await aspectOfNewestEvent(cameraID));
	} catch {
		return "";
	}
}

/** @param {string} camera its ID */
async function aspectOfNewestEvent(camera) {
	const [event] = await get("events", { camera, limit: 1 });
	return event?.width ? `${event.width} / ${event.height}` : "";
}
