// What every screen knows of the server, kept fresh by polling.
import { call, get, poll } from "./api.js";

/** @import {Camera} from "./types.js" */

// A network that is cut gives no error, only silence. These are in seconds.
const patience = 3.5; // before the page says so
const longestWait = 5; // before it asks again

export const state = {
	isLoaded: false,
	isReachable: true,
	/** @type {Camera[]} */
	cameras: [],
	/** @type {string[]} */
	problems: [],
};

const changes = new EventTarget();

/** Tells the watchers that the state or the address has changed. */
export const announce = () => changes.dispatchEvent(new Event("change"));

/**
 * Calls a function now, and whenever the state or the address may have changed.
 * @param {() => void} show
 * @param {AbortSignal} [signal] ends it
 */
export function watch(show, signal) {
	changes.addEventListener("change", show, { signal });
	show();
}

/** @param {string} id */
export const cameraWith = (id) => state.cameras.find((camera) => camera.id === id);

// Requests are numbered, since their answers may come in any order. An older one never replaces a newer one.
let asked = 0;
let answered = 0;

async function refresh() {
	asked++;
	const number = asked;
	function giveUp() {
		if (number > answered) {
			state.isReachable = false;
			announce();
		}
	}
	const timer = setTimeout(giveUp, patience * 1000);
	try {
		const cameras = await call("GET", "cameras", undefined, longestWait);
		if (number > answered) {
			answered = number;
			Object.assign(state, { cameras, isLoaded: true, isReachable: true });
			announce();
		}
	} catch {
		giveUp();
	} finally {
		clearTimeout(timer);
	}
}

async function refreshProblems() {
	const status = await get("status");
	state.problems = status.problems ?? [];
	announce();
}

export function startPolling() {
	poll(1, refresh);
	poll(3, refreshProblems);
}

/**
 * Asks for a change, and returns once the screen shows it.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
export async function change(method, path, body) {
	await call(method, path, body);
	await refresh();
}
