// The screen on which events are found.
import { h, ifChanged } from "../lib/dom.js";
import { watch } from "../lib/state.js";
import { filterInAddress, filterPanel } from "./filters.js";
import { eventList } from "./list.js";

/** @param {AbortSignal} signal */
export function eventsScreen(signal) {
	const results = h("section", { className: "card results", ariaLabel: "Events" });
	let closer = new AbortController();
	signal.addEventListener("abort", () => closer.abort());

	// Each filter gets a list of its own, so a late answer for an earlier one has nowhere to show.
	const show = ifChanged((/** @type {Record<string, string>} */ filter) => {
		closer.abort();
		closer = new AbortController();
		const whenEmpty = Object.values(filter).some(Boolean) ? "No events match these filters." : "No events yet.";
		results.replaceChildren(
			eventList({ filter, pageSize: 50, isBeingRead: () => true, whenEmpty, signal: closer.signal }),
		);
	});
	watch(() => show(filterInAddress()), signal);
	return h(
		"div",
		"medium",
		h("header", "heading", h("h1", {}, "Events")),
		h("div", "with-filters", filterPanel(signal), results),
	);
}
