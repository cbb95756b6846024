// What events are called.
import { capitalized, duration } from "../lib/format.js";

/** @import {CameraEvent} from "../lib/types.js" */

/** @type {[type: CameraEvent["type"], text: string][]} */
export const eventKinds = [
	["appear", "Appears"],
	["cross", "Crosses a line"],
	["wrong_way", "Goes the wrong way"],
	["enter", "Enters a zone"],
	["loiter", "Stays too long"],
	["crowd", "Crowds a zone"],
];

/** @type {Record<CameraEvent["clip_state"], {short: string, long: string}>} */
export const clipStates = {
	ready: { short: "Clip", long: "" },
	recording: { short: "Still recording", long: "This clip is still being recorded. The rest follows as it comes." },
	deleted: { short: "Clip deleted to make room", long: "This clip was deleted to make room for newer ones." },
	unsaved: {
		short: "Clip could not be saved",
		long: "This clip could not be saved, because the disk was full or failing.",
	},
	impossible: {
		short: "No clip possible",
		long: "There is no clip, because this camera's video could not be recorded.",
	},
};

/** @param {CameraEvent} event */
export function titleOf(event) {
	const who = capitalized(event.label || "something");
	const line = event.line || "a line";
	const zone = event.zone || "a zone";
	const way = event.direction_name ? ` (${event.direction_name})` : "";
	switch (event.type) {
		case "cross":
			return `${who} crossed ${line}${way}`;
		case "wrong_way":
			return `${who} crossed ${line} the wrong way`;
		case "enter":
			return `${who} entered ${zone}`;
		case "loiter":
			return `${who} stayed in ${zone} ${event.dwell ? `for ${duration(event.dwell)}` : "too long"}`;
		case "crowd":
			return `${event.inside ?? "Too many"} at once in ${zone}`;
		default:
			return `${who} appeared`;
	}
}
