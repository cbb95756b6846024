// The list of events, and the player of their clips.
import { call } from "./api.js";
import { find, listIn, stamp, write } from "./dom.js";

/** @typedef {import("./api.js").CameraEvent & {where: string}} Row */

const pageSize = 30;
let shown = pageSize;

/** @type {HTMLDialogElement} */
const playing = find("#playing");
/** @type {HTMLVideoElement} */
const video = find("video", playing);
const showRows = listIn(find("#events"), eventRow);

/** @param {import("./api.js").Camera[]} cameras */
export async function showEvents(cameras) {
	/** @type {import("./api.js").CameraEvent[]} */
	const events = await call("GET", `events?limit=${shown}`);
	showRows(events.map((event) => ({ ...event, where: cameras.find(({ id }) => id === event.camera)?.name ?? "" })));
	find("#older").hidden = events.length < shown;
}

/** @param {Row} event */
function eventRow(event) {
	const element = stamp("event");
	const title = `${event.label} ${{ appear: "appeared", enter: `entered ${event.zone}`, cross: `crossed ${event.line}` }[event.type]}`;
	find("img", element).setAttribute("src", `api/events/${event.id}/thumbnail`);
	write(find("b", element), title);
	find("button", element).onclick = () =>
		play(`api/events/${event.id}/clip#t=${Math.max(event.offset - 1, 0)}`, `${event.where}: ${title}`);

	/** @param {Row} latest */
	function update({ where, time, clip }) {
		const when = new Date(time);
		const isToday = when.toDateString() === new Date().toDateString();
		write(find("span", element), where);
		write(find("time", element), when.toLocaleString([], isToday ? { timeStyle: "medium" } : { dateStyle: "short", timeStyle: "short" }));
		find("button", element).toggleAttribute("disabled", !clip);
	}
	return { element, update };
}

/**
 * @param {string} url
 * @param {string} title
 */
function play(url, title) {
	write(find("h2", playing), title);
	write(find(".trouble", playing), "");
	find("a", playing).setAttribute("href", url);
	video.src = url;
	playing.showModal();
}

video.onerror = () => write(find(".trouble", playing), "This browser cannot play the clip, or it has been deleted to make room.");
playing.onclose = () => {
	video.removeAttribute("src");
	video.load();
};
find("#older").onclick = () => {
	shown += pageSize;
	dispatchEvent(new Event("changed"));
};
