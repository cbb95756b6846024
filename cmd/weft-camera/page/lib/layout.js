// Parts that several screens have.
import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @import {Child} from "./dom.js" */

/**
 * The heading of a screen that is reached from the live view.
 * @param {Child} title
 */
export const subheading = (title) =>
	h(
		"header",
		"heading",
		h("a", { className: "button plain back", href: "?", ariaLabel: "Back to the cameras" }, icon("previous")),
		h("h1", {}, title),
	);

/**
 * Says why there is nothing to show, and what to do about it.
 * @param {string} title
 * @param {string} text
 * @param {Child} [action]
 */
export const emptyNote = (title, text, action) =>
	h("div", "card empty", h("h2", {}, title), h("p", "quiet", text), action);

export const noSuchCamera = () =>
	emptyNote(
		"This camera is gone",
		"It has been removed.",
		h("a", { className: "button", href: "?" }, "Show all cameras"),
	);

export const addCameraLink = () =>
	h("a", { className: "button primary add-camera", href: "?view=add" }, icon("add"), "Add camera");

export const noCameras = () =>
	emptyNote("No cameras yet", "Add one to watch it, and to count who comes and goes.", addCameraLink());
