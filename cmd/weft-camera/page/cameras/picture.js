// A camera's live picture, which says so whenever it is not live.
import { h, write } from "../lib/dom.js";
import { state } from "../lib/state.js";
import { shapeOverlay } from "../shapes/overlay.js";

/** @import {Camera} from "../lib/types.js" */

const conditions = {
	live: { badge: "Live", cover: "" },
	connecting: { badge: "Connecting", cover: "Connecting…" },
	offline: { badge: "Offline", cover: "No signal" },
	paused: { badge: "Paused", cover: "Paused" },
	stalled: { badge: "No picture", cover: "Waiting for the picture…" },
	unknown: { badge: "Unknown", cover: "No connection to the server" },
};

/** @param {Camera} camera */
export function livePicture(camera) {
	const video = document.createElement("weft-live");
	video.setAttribute("source", camera.id);
	video.setAttribute("no-shapes", "");
	const cover = h("p", "cover");
	const badge = h("span", "badge");
	const overlay = shapeOverlay();
	const element = h("div", "picture", cover, overlay.element);

	/** @returns {keyof typeof conditions} */
	function condition() {
		if (!state.isReachable) {
			return "unknown";
		}
		return camera.state === "live" && video.dataset.online === "false" ? "stalled" : camera.state;
	}

	function show() {
		const now = condition();
		badge.dataset.state = now;
		write(badge, conditions[now].badge);
		write(cover, conditions[now].cover);
		element.style.setProperty("--aspect", video.style.aspectRatio);
		if (camera.paused) {
			video.remove(); // which closes its socket
		} else if (!video.parentNode) {
			element.prepend(video);
		}
	}

	/** @param {Camera} latest */
	function update(latest) {
		camera = latest;
		show();
	}

	new MutationObserver(show).observe(video, { attributeFilter: ["data-online", "style"] });
	return { element, badge, update, draw: overlay.draw };
}
