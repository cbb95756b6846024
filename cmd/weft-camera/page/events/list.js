// A list of events that holds still while it is read. New ones wait behind a button, and older ones come on request.
import { onClick, outcomeLine } from "../lib/actions.js";
import { get, poll, Refusal } from "../lib/api.js";
import { button, h, listIn, write } from "../lib/dom.js";
import { messageOf } from "../lib/format.js";
import { eventRow } from "./row.js";

/** @import {CameraEvent} from "../lib/types.js" */

/**
 * @param {object} options
 * @param {Record<string, string>} options.filter as the server takes it
 * @param {number} options.pageSize
 * @param {() => boolean} options.isBeingRead while it is not, new events show at once
 * @param {string} options.whenEmpty
 * @param {AbortSignal} options.signal
 */
export function eventList({ filter, pageSize, isBeingRead, whenEmpty, signal }) {
	const list = h("ol", "event-list");
	const showRows = listIn(list, eventRow);
	const reveal = button("reveal primary");
	const older = button("older", "Show older");
	const note = h("p", "note quiet", "Loading…");
	const outcome = outcomeLine();
	const element = h("div", "events", h("div", "floating", reveal), list, note, outcome, older);
	reveal.hidden = older.hidden = true;

	/** @type {CameraEvent[]} */
	let shown = [];
	/** The first page, as the server last gave it. @type {CameraEvent[]} */
	let newest = [];

	/** @type {(more: Record<string, string | number>) => Promise<CameraEvent[]>} */
	const fetchEvents = async (more) => (await get("events", { ...filter, limit: pageSize, ...more })) ?? [];

	// New events are found by comparing pages, not by a cursor, since a slow camera's may arrive behind a quick one's.
	function countWaiting() {
		const ids = new Set(shown.map(({ id }) => id));
		const lastShown = newest.findLastIndex(({ id }) => ids.has(id));
		const upToLastShown = lastShown < 0 ? newest : newest.slice(0, lastShown);
		return upToLastShown.filter(({ id }) => !ids.has(id)).length;
	}

	function show() {
		const waiting = countWaiting();
		write(reveal, `${waiting}${waiting === pageSize ? "+" : ""} new`);
		reveal.hidden = waiting === 0;
		write(note, shown.length === 0 ? whenEmpty : "");
		showRows(shown);
	}

	function showNewest() {
		shown = newest;
		older.hidden = newest.length < pageSize;
		show();
	}

	/** @param {CameraEvent[]} latest takes the place of the same events, and moves no row */
	function renew(latest) {
		const byID = new Map(latest.map((event) => [event.id, event]));
		shown = shown.map((event) => byID.get(event.id) ?? event);
		show();
	}

	/** Follows the clips that were being recorded when their events dropped off the first page. */
	async function renewRecordings() {
		const recording = shown.filter(
			(event) => event.clip_state === "recording" && !newest.some(({ id }) => id === event.id),
		);
		if (recording.length > 0) {
			const to = new Date(Date.parse(recording[0].time) + 1).toISOString();
			renew(await fetchEvents({ from: recording[recording.length - 1].time, to, limit: 1000 }));
		}
	}

	async function refresh() {
		try {
			newest = await fetchEvents({});
		} catch (error) {
			if (error instanceof Refusal && shown.length === 0) {
				write(note, messageOf(error));
			}
			return;
		}
		if (shown.length > 0 && isBeingRead()) {
			renew(newest);
			await renewRecordings();
		} else {
			showNewest();
		}
	}

	reveal.onclick = () => {
		const isByKeyboard = reveal.matches(":focus-visible");
		showNewest();
		list.firstElementChild?.scrollIntoView({ block: "nearest" });
		if (isByKeyboard) {
			list.querySelector("a")?.focus();
		}
	};
	onClick(older, outcome, async () => {
		const last = shown[shown.length - 1];
		const page = await fetchEvents({ before: last.cursor });
		if (shown.at(-1)?.id === last.id) {
			const firstOlder = shown.length;
			shown = [...shown, ...page];
			older.hidden = page.length < pageSize;
			show();
			list.querySelectorAll("a")[firstOlder]?.focus({ preventScroll: true });
		}
	});
	poll(1.5, refresh, signal);
	return element;
}
