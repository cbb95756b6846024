// One event in a list. It is a link to the player.
import { h, write } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { addressWith } from "../lib/route.js";
import { cameraWith } from "../lib/state.js";
import { clipStates, titleOf } from "./words.js";

/** @import {CameraEvent} from "../lib/types.js" */

/**
 * Makes an event's small picture, or an empty frame if it has none.
 * @param {CameraEvent} event
 */
export function thumbnailOf({ id }) {
	const image = h("img", { alt: "", loading: "lazy", src: `api/events/${id}/thumbnail` });
	image.onerror = () => image.remove();
	return h("span", "thumbnail", image);
}

/** @param {CameraEvent} event */
export function eventRow(event) {
	const title = h("b");
	const where = h("span");
	const when = h("time", { dateTime: event.time });
	const clip = h("small", "clip");
	const link = h("a", {}, thumbnailOf(event), h("span", "words", title, h("small", {}, where, " · ", when), clip));
	const element = h("li", `event ${event.type}`, link);
	element.dataset.id = event.id;

	/** @param {CameraEvent} latest */
	function update(latest) {
		link.setAttribute("href", addressWith({ event: latest.id }));
		write(title, titleOf(latest));
		write(where, cameraWith(latest.camera)?.name ?? "A removed camera");
		write(when, moment(new Date(latest.time)));
		write(clip, clipStates[latest.clip_state].short);
		clip.dataset.state = latest.clip_state;
	}
	return { element, update };
}
