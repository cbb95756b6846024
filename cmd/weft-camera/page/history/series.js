// The card of one line or zone: its totals, its chart, and the figures of the chosen period.
import { query } from "../lib/api.js";
import { button, h, ifChanged, write } from "../lib/dom.js";
import { clock, date, duration, labelList } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { cameraWith } from "../lib/state.js";
import { barChart } from "./chart.js";
import { coverageNote, coverageOf, figureText, hasFigures, measuresOf } from "./figures.js";
import { periodName } from "./range.js";
import { figureTable } from "./table.js";

/**
 * @import {Period, Series} from "../lib/types.js"
 * @import {Column, Measure} from "./figures.js"
 * @import {Unit} from "./range.js"
 * @typedef {{id: string, series: Series, by: Unit, edges: Date[], label: string}} Item
 */

/**
 * @param {Item} item
 * @param {(start: Date, end: Date) => void} onPick is told of each period that the user chooses
 */
export function seriesCard(item, onPick) {
	const name = h("span");
	const meaning = h("p", "meaning quiet");
	const totals = h("dl", "totals");
	const legend = h("ul", "legend");
	const when = h("b");
	const figures = h("span");
	const eventsLink = h("a", "button plain", "See events");
	const chart = barChart(describe, (index) => onPick(item.edges[index], item.edges[index + 1]));
	const table = figureTable();
	let measureIndex = 0;
	let span = "";

	const switches = measuresOf(item.series).map((measure, index) => {
		const choice = button("", measure.name);
		choice.onclick = () => {
			measureIndex = index;
			show();
		};
		return choice;
	});

	/** @param {number} index of a period */
	function describe(index) {
		const { series, by, edges, label } = item;
		const period = series.periods[index];
		const { columns } = measuresOf(series)[measureIndex];
		const withName = (/** @type {Column} */ column) => `${column.name}: ${figureText(period, column)}`;
		const values = hasFigures(period) ? columns.map(withName) : [];
		write(when, periodName(by, edges[index], edges[index + 1]));
		write(figures, [...values, coverageNote(period)].filter(Boolean).join(" · "));
		const from = edges[index].toISOString();
		const to = edges[index + 1].toISOString();
		const { camera, shape } = series;
		eventsLink.setAttribute("href", query({ view: "events", camera, shape, label, from, to }));
		return `${when.textContent}: ${figures.textContent}`;
	}

	function show() {
		const { series, by, edges, label } = item;
		const measures = measuresOf(series);
		const measure = measures[measureIndex];
		const deletion = series.deleted ? ` (deleted ${date(new Date(series.deleted))})` : "";
		write(name, series.name + deletion);
		write(meaning, meaningOf(series, label));
		totals.replaceChildren(...totalsOf(series.total, measures));
		legend.replaceChildren(...legendOf(series.periods, measure));
		switches.forEach((choice, index) => {
			choice.ariaPressed = String(index === measureIndex);
		});

		const plot = { by, edges, periods: series.periods, measure };
		const latestSpan = `${by} ${edges[0]} ${edges.length}`;
		chart.element.ariaLabel = `${series.name}: ${measure.name} by ${by}`;
		chart.show(plot, latestSpan === span ? undefined : series.periods.findLastIndex(hasFigures));
		span = latestSpan;
		table.show(plot);
	}

	const update = ifChanged((/** @type {Item} */ latest) => {
		item = latest;
		show();
	});
	const segments = h("div", { className: "segments", role: "group", ariaLabel: "What the chart shows" }, ...switches);
	const element = h(
		"article",
		`card stack series ${item.series.kind}`,
		h("header", {}, h("h2", {}, icon(item.series.kind), name), meaning),
		totals,
		switches.length > 1 && segments,
		h("div", "plot", chart.element, legend),
		h("div", "readout", h("p", {}, when, figures), eventsLink),
		table.element,
	);
	return { element, update };
}

/**
 * Says what a series' figures are of, as in "Shop. Counts person since Oct 1, 2025, 2:00 PM."
 * @param {Series} series
 * @param {string} label the only one that is shown, or ""
 */
function meaningOf(series, label) {
	const camera = cameraWith(series.camera)?.name;
	const verb = series.deleted ? "Counted" : "Counts";
	const since = new Date(series.since);
	const meaning = `${camera}. ${verb} ${label || contentsOf(series)} since ${date(since)}, ${clock(since)}.`;
	if (["partial", "gap"].includes(coverageOf(series.total))) {
		return `${meaning} Not watched for ${duration(series.total.missed)} of the time shown.`;
	}
	return meaning;
}

/**
 * Names what is in a series' figures. That is more than it counts now, if its classes have changed.
 * @param {Series} series
 */
function contentsOf({ counted, labels }) {
	const earlier = (labels ?? []).filter((label) => counted?.length && !counted.includes(label));
	return earlier.length > 0 ? `${labelList(counted)} (earlier also ${labelList(earlier)})` : labelList(counted);
}

/**
 * @param {Period} total
 * @param {Measure[]} measures
 */
const totalsOf = (total, measures) =>
	measures
		.flatMap(({ columns }) => columns)
		.map((column) => h("div", column.key, h("dt", {}, column.name), h("dd", {}, figureText(total, column))));

/**
 * @param {Period[]} periods
 * @param {Measure} measure
 */
function legendOf(periods, { columns }) {
	const coverages = new Set(periods.map(coverageOf));
	const entries = columns.map(({ key, name }) => h("li", key, name));
	if (coverages.has("gap")) {
		entries.push(h("li", "gap", "not watched"));
	}
	if (coverages.has("partial")) {
		entries.push(h("li", "partial", "partly watched"));
	}
	return entries;
}
