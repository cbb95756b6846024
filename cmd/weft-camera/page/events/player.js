// The dialog that shows the event that the address names, over any screen.
import { get, poll, Refusal } from "../lib/api.js";
import { button, h, ifChanged, write } from "../lib/dom.js";
import { clockWithSeconds, date, messageOf } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { addressWith, param, returnTo } from "../lib/route.js";
import { cameraWith, watch } from "../lib/state.js";
import { clipView } from "./clip.js";
import { thumbnailOf } from "./row.js";
import { clipStates, titleOf } from "./words.js";

/** @import {CameraEvent} from "../lib/types.js" */

export function followEventInAddress() {
	let closer = new AbortController();
	const show = ifChanged((/** @type {string} */ id) => {
		closer.abort();
		closer = new AbortController();
		if (id) {
			openPlayer(id, closer.signal);
		}
	});
	watch(() => show(param("event")));
}

/**
 * @param {string} id
 * @param {AbortSignal} signal closes it
 */
function openPlayer(id, signal) {
	const title = h("h2", { id: "player-title" }, "Event");
	const about = h("p", "quiet");
	const close = button("close plain", icon("close"));
	const stage = h("div");
	const note = h("p", { className: "note quiet", role: "status" }, "Loading…");
	const dialog = h(
		"dialog",
		"player",
		h("div", "stack", h("header", {}, h("div", {}, title, about), close), stage, note),
	);
	dialog.setAttribute("aria-labelledby", title.id);
	close.ariaLabel = "Close";
	/** @type {ReturnType<typeof clipView> | undefined} */
	let clip;

	/** @param {CameraEvent} event */
	function show(event) {
		const time = new Date(event.time);
		write(title, titleOf(event));
		write(
			about,
			[cameraWith(event.camera)?.name, `${date(time)}, ${clockWithSeconds(time)}`].filter(Boolean).join(" · "),
		);
		write(note, clipStates[event.clip_state].long);
		if (event.clip && !clip) {
			clip = clipView(event);
			stage.replaceChildren(clip.element);
		} else if (event.clip) {
			clip?.update(event);
		} else if (clip || !stage.hasChildNodes()) {
			clip?.stop();
			clip = undefined;
			stage.replaceChildren(thumbnailOf(event));
		}
	}

	async function refresh() {
		try {
			const event = await get(`events/${encodeURIComponent(id)}`);
			if (!signal.aborted) {
				show(event);
			}
		} catch (error) {
			const isGone = error instanceof Refusal && error.status === 404;
			write(note, isGone ? "This event is no longer kept." : messageOf(error));
		}
	}

	close.onclick = () => dialog.close();
	dialog.onclose = () => {
		if (!signal.aborted) {
			returnTo(addressWith({ event: "" }));
		}
	};
	signal.addEventListener("abort", () => {
		clip?.stop();
		dialog.close(); // which gives the focus back
		dialog.remove();
	});
	document.body.append(dialog);
	dialog.showModal();
	dialog.focus();
	poll(1, refresh, signal);
}
