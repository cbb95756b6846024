// A camera's live picture, which says so whenever it is not live.
import { h, ifChanged, write } from "../lib/dom.js";
import { state } from "../lib/state.js";
import { shapeOverlay } from "../shapes/overlay.js";
import { lastAspect, rememberAspect } from "./aspect.js";

/** @import {Camera} from "../lib/types.js" */

const conditions = {
	live: { badge: "Live", cover: "" },
	connecting: { badge: "Connecting", cover: "Connecting…" },
	offline: { badge: "Offline", cover: "No signal" },
	paused: { badge: "Paused", cover: "Paused" },
	stalled: { badge: "No picture", cover: "Waiting for the picture…" },
	unknown: { badge: "Unknown", cover: "No connection to the server" },
};

/**
 * @param {Camera} camera
 * @param {string} [whenCovered] more words for while it is not live
 */
export function livePicture(camera, whenCovered = "") {
	const video = document.createElement("weft-live");
	video.setAttribute("source", camera.id);
	video.setAttribute("no-shapes", "");
	const cover = h("p", "cover");
	const badge = h("span", "badge");
	const overlay = shapeOverlay();
	const element = h("div", "picture", cover, overlay.element);
	let isNearSight = false;

	/** @returns {keyof typeof conditions} */
	function condition() {
		if (!state.isReachable) {
			return "unknown";
		}
		const isWaiting = isNearSight && video.dataset.online === "false";
		return camera.state === "live" && isWaiting ? "stalled" : camera.state;
	}

	const showAspect = ifChanged((/** @type {string} */ aspect) => {
		element.style.setProperty("--aspect", aspect);
		rememberAspect(camera.id, aspect);
	});

	function show() {
		const now = condition();
		badge.dataset.state = now;
		write(badge, conditions[now].badge);
		write(cover, now === "live" ? "" : `${conditions[now].cover}\n${whenCovered}`.trim());
		if (video.style.aspectRatio) {
			showAspect(video.style.aspectRatio);
		}
		if (camera.paused || !isNearSight) {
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

	lastAspect(camera.id).then((aspect) => {
		if (aspect && !video.style.aspectRatio) {
			showAspect(aspect);
		}
	});

	// Only pictures within a window's height of what is in sight get video, since many at once would swamp a phone.
	/** @param {IntersectionObserverEntry[]} entries */
	function onScrolled(entries) {
		isNearSight = entries[entries.length - 1].isIntersecting;
		show();
	}
	new IntersectionObserver(onScrolled, { rootMargin: "100% 0px" }).observe(element);
	new MutationObserver(show).observe(video, { attributeFilter: ["data-online", "style"] });
	return { element, badge, update, draw: overlay.draw };
}
