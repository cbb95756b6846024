// An event's video. It opens paused at the moment of the event, with the object's box, the shape and the time of day.
import { query } from "../lib/api.js";
import { button, h, ifChanged, write } from "../lib/dom.js";
import { clockWithSeconds, timeZone } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { shapeOverlay } from "../shapes/overlay.js";
import { failureNote, isOutOfReach } from "./failure.js";

/**
 * @import {CameraEvent} from "../lib/types.js"
 * @import {Drawing} from "../shapes/overlay.js"
 * @import {Failure} from "./failure.js"
 */

// In seconds.
const leadIn = 2;
const shortestStretch = 3; // of a growing clip to wait for, since the picture blinks at each load
const boxLife = 0.3; // either side of the moment, after which the object has left its box

/** @param {CameraEvent} event */
export function clipView(event) {
	const eventAt = event.clip_at ?? 0;
	const video = h("video", { muted: true, playsInline: true, preload: "auto" });
	const overlay = shapeOverlay();
	const clock = h("time", "clock");
	const picture = h("div", "picture", video, overlay.element, clock);
	const stage = h("div", {}, picture);
	const playText = h("span", {}, "Play");
	const play = button("play primary", icon("play"), playText);
	const back = button("moment", "Show the moment");
	const url = `api/events/${event.id}/clip`;
	const download = h(
		"a",
		{ className: "button download", href: url + query({ tz: timeZone }), download: "" },
		icon("download"),
		"Download",
	);

	let isPartial = false; // the video was fetched while its clip still grew
	let loadedAt = 0;
	let isLoading = false;
	let hasRetried = false;
	let position = eventAt; // where the next load starts

	/** @param {boolean} shouldPlay */
	function load(shouldPlay) {
		isPartial = event.clip_state === "recording";
		isLoading = true;
		loadedAt = Date.now();
		video.autoplay = shouldPlay;
		video.src = url + query({ tz: timeZone, at: loadedAt }); // a new address, or the browser reuses what it has
	}

	function show() {
		const time = isLoading ? position : video.currentTime;
		write(clock, clockWithSeconds(new Date(Date.parse(event.time) + (time - eventAt) * 1000)));
		overlay.draw(drawingsOf(event, Math.abs(time - eventAt) < boxLife));
	}

	const showFailure = ifChanged((/** @type {Failure | null} */ failure) => {
		stage.querySelector(".failure")?.remove();
		if (failure) {
			stage.append(failureNote(event, failure));
		}
		picture.hidden = back.hidden = failure !== null;
		play.hidden = failure === "codec";
	});

	/** Blames the browser only if it fails twice on a clip that the server is giving out. */
	async function onError() {
		isLoading = false;
		if (isPartial && video.readyState > 0) {
			return; // it has reached the end of what was written, and update fetches more
		}
		const failed = video.src;
		const isNetwork = await isOutOfReach(video);
		if (video.src !== failed) {
			return;
		}
		if (isNetwork) {
			hasRetried = false;
			showFailure("network");
		} else if (hasRetried) {
			showFailure("codec");
		} else {
			hasRetried = true;
			load(video.autoplay);
		}
	}

	video.onloadedmetadata = () => {
		showFailure(null);
		isLoading = false;
		video.currentTime = position; // which may have changed meanwhile
		picture.style.setProperty("--aspect", `${video.videoWidth} / ${video.videoHeight}`);
	};
	video.ontimeupdate = video.onseeked = show;
	video.onerror = onError;

	/**
	 * The browser's controls would hide the object, so they show only once the user has left the moment.
	 * @param {boolean} shouldPlay
	 */
	function start(shouldPlay) {
		position = shouldPlay ? Math.max(eventAt - leadIn, 0) : eventAt;
		Object.assign(video, { controls: shouldPlay, autoplay: shouldPlay, currentTime: position });
		write(playText, shouldPlay ? "Play again" : "Play");
		if (video.error) {
			load(shouldPlay);
		} else if (shouldPlay) {
			video.play().catch(() => {}); // a failure shows as the video's error
		} else {
			video.pause();
		}
	}

	play.onclick = () => start(true);
	back.onclick = () => start(false);
	video.onclick = (click) => {
		if (!video.controls) {
			click.preventDefault(); // or the controls take it too, and pause
			start(true);
		}
	};

	/**
	 * Fetches a growing clip again when all that was fetched has been shown, and once more when it is whole.
	 * @param {CameraEvent} latest
	 */
	function update(latest) {
		event = latest;
		const hasPlayed = video.controls;
		const isWhole = event.clip_state !== "recording";
		const hasRunOut = video.ended || video.error !== null || video.duration < eventAt;
		const hasGrown = Date.now() - loadedAt > shortestStretch * 1000;
		if (isPartial && !isLoading && (isWhole || (hasRunOut && hasGrown))) {
			if (hasPlayed && video.readyState > 0) {
				position = video.currentTime;
			}
			load(hasPlayed && (!video.paused || hasRunOut));
		}
	}

	function stop() {
		video.removeAttribute("src");
		video.load();
	}

	load(false);
	show();
	return { element: h("div", "stack", stage, h("div", "row", play, back, download)), update, stop };
}

/**
 * @param {CameraEvent} event
 * @param {boolean} withBox
 */
function drawingsOf({ points, line, zone, box, width, height, label }, withBox) {
	/** @type {Drawing[]} */
	const drawings = [];
	if (points) {
		drawings.push({ kind: points.length === 2 ? "line" : "zone", name: line ?? zone ?? "", points, isBare: true });
	}
	if (withBox && box && width && height) {
		const [left, right] = [box.x / width, (box.x + box.width) / width];
		const [top, bottom] = [box.y / height, (box.y + box.height) / height];
		const corners = [
			[left, top],
			[right, top],
			[right, bottom],
			[left, bottom],
		];
		drawings.push({ kind: "box", name: label ?? "", points: corners });
	}
	return drawings;
}
