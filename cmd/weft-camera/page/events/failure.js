// What the player shows in place of a clip that does not play.
import { query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { thumbnailOf } from "./row.js";

/**
 * @import {CameraEvent} from "../lib/types.js"
 * @typedef {"network" | "codec"} Failure
 */

/**
 * Returns whether a video's error may be the network's. A browser reports a request that failed at once just as it
 * does an unknown codec, so this asks for the clip itself.
 * @param {HTMLVideoElement} video
 */
export async function isOutOfReach(video) {
	if (video.error?.code === MediaError.MEDIA_ERR_NETWORK) {
		return true;
	}
	try {
		const response = await fetch(video.src, { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(10_000) });
		return !response.ok;
	} catch {
		return true;
	}
}

/**
 * @param {CameraEvent} event
 * @param {Failure} failure
 */
export function failureNote(event, failure) {
	const words = {
		network: "The clip could not be loaded. Play tries again.",
		codec: "This browser cannot play the clip. Download it to watch it in another player.",
	};
	const note = h(
		"div",
		"stack failure",
		thumbnailOf(event),
		h("p", { className: "trouble", role: "alert" }, words[failure]),
	);
	if (failure === "codec") {
		const link = h("a", { href: query({ view: "camera", camera: event.camera }) }, "the camera's settings");
		note.append(
			h(
				"p",
				"quiet",
				"Many browsers lack H.265. For new clips that play everywhere, tick “Encode as H.264” in ",
				link,
				".",
			),
		);
	}
	return note;
}
