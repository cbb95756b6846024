// The screen that says how many came, and when.
import { get, poll, query } from "../lib/api.js";
import { h, ifChanged, listIn, write } from "../lib/dom.js";
import { messageOf, timeZone } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { emptyNote, noCameras } from "../lib/layout.js";
import { param } from "../lib/route.js";
import { state, watch } from "../lib/state.js";
import { cameraInAddress, historyControls, isCameraGone } from "./controls.js";
import { daysOf, rangeInAddress } from "./range.js";
import { seriesCard } from "./series.js";

/**
 * @import {History} from "../lib/types.js"
 * @import {Days} from "./range.js"
 * @import {Item} from "./series.js"
 */

/** Returns what the address asks for, as the server takes it. */
function requestInAddress() {
	const camera = cameraInAddress();
	return { ...rangeInAddress(), tz: timeZone, camera: camera === "all" ? "" : camera, label: param("label") };
}

/** @param {AbortSignal} signal */
export function historyScreen(signal) {
	/** Those of the bar that the user last picked, in any chart. @type {Days | undefined} */
	let picked;
	/** @type {(start: Date, end: Date) => void} */
	function onPick(start, end) {
		picked = daysOf(start, end);
	}
	const controls = historyControls(() => picked);
	const csv = h("a", { className: "button csv", download: "" }, icon("download"), "CSV");
	const trouble = h("p", { className: "trouble", role: "status" });
	const cards = h("div", "all-series");
	const showCards = listIn(cards, (/** @type {Item} */ item) => seriesCard(item, onPick));
	const draw = h("a", "button primary", "Draw a line or zone");
	const empty = emptyNote(
		"Nothing is counted yet",
		"Draw a line to count who crosses it, or a zone to see how full it gets.",
		draw,
	);
	empty.hidden = true;
	const results = h("div", "stack", trouble, cards, empty);
	const gone = emptyNote("This camera is gone", "It has been removed, with its history. Choose another one above.");
	const welcome = noCameras();
	/** @type {string[]} */
	let labels = [];
	let closer = new AbortController();
	signal.addEventListener("abort", () => closer.abort());

	/**
	 * @param {ReturnType<typeof requestInAddress>} request
	 * @param {History} history
	 */
	function show({ by, label }, history) {
		const all = (history.series ?? []).toSorted((a, b) => Number(Boolean(a.deleted)) - Number(Boolean(b.deleted)));
		const edges = history.edges.map((edge) => new Date(edge));
		showCards(all.map((series) => ({ id: `${series.camera} ${series.shape}`, series, by, edges, label })));
		empty.hidden = all.length > 0;
		labels = all.flatMap((series) => series.labels ?? []);
		controls.update(labels);
	}

	const follow = ifChanged((/** @type {ReturnType<typeof requestInAddress>} */ request) => {
		closer.abort();
		closer = new AbortController();
		const { signal: superseded } = closer;
		picked = undefined;
		csv.href = `api/history.csv${query(request)}`;
		draw.setAttribute("href", request.camera ? query({ view: "shapes", camera: request.camera }) : "?");
		cards.ariaBusy = "true";

		async function refresh() {
			const answer = await get("history", request).catch((error) => error);
			if (superseded.aborted) {
				return;
			}
			const hasFailed = answer instanceof Error;
			write(trouble, hasFailed ? messageOf(answer) : "");
			if (!hasFailed) {
				show(request, answer);
			} else if (cards.ariaBusy) {
				showCards([]); // which are those of another request
			}
			cards.ariaBusy = null;
		}
		poll(10, refresh, superseded);
	});

	watch(() => {
		controls.update(labels);
		const hasCameras = state.cameras.length > 0;
		welcome.hidden = hasCameras;
		controls.element.hidden = !hasCameras;
		gone.hidden = !hasCameras || !isCameraGone();
		results.hidden = csv.hidden = !hasCameras || isCameraGone();
		follow(requestInAddress());
	}, signal);
	return h(
		"div",
		"history",
		h("header", "heading", h("h1", {}, "History"), csv),
		h("div", "stack", controls.element, results, gone, welcome),
	);
}
