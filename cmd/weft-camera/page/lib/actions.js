// Buttons and forms that ask something of the server: each runs once at a time, and says how it went.
import { h } from "./dom.js";
import { messageOf } from "./format.js";

/** @typedef {() => Promise<string | undefined> | Promise<void>} Work it may return words that say that it went well */

/** Makes the place where an action says how it went. One that takes long may write there meanwhile. */
export const outcomeLine = () => h("p", { className: "outcome", role: "status" });

/**
 * @param {HTMLButtonElement} trigger
 * @param {HTMLElement} outcome
 * @param {Work} work
 */
export async function run(trigger, outcome, work) {
	if (trigger.ariaDisabled === "true") {
		return;
	}
	trigger.ariaDisabled = "true"; // unlike disabled, this lets it keep the focus
	outcome.textContent = "";
	outcome.className = "outcome waiting";
	try {
		outcome.textContent = (await work()) ?? "";
		outcome.className = "outcome";
	} catch (error) {
		outcome.textContent = messageOf(error);
		outcome.className = "outcome trouble";
		outcome.scrollIntoView({ block: "nearest" });
	} finally {
		trigger.ariaDisabled = null;
	}
}

/**
 * @param {HTMLButtonElement} trigger
 * @param {HTMLElement} outcome
 * @param {Work} work
 */
export function onClick(trigger, outcome, work) {
	trigger.onclick = () => run(trigger, outcome, work);
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} outcome
 * @param {Work} work
 */
export function onSubmit(form, outcome, work) {
	form.addEventListener("input", () => outcome.replaceChildren());
	form.onsubmit = (event) => {
		event.preventDefault();
		run(/** @type {HTMLButtonElement} */ (form.querySelector("[type=submit]")), outcome, work);
	};
}

/** @param {string} text */
export const submitButton = (text) => h("button", { type: "submit", className: "primary" }, text);
