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
 * @import {Measure} from "./figures.js"
 * @import {Unit} from "./range.js"
 * @typedef {{id: string, series: Series, by: Unit, edges: Date[], label: string}} Item
 */

/** @param {Item} item */
export function seriesCard(item) {
	const name = h("span");
	const meaning = h("p", "meaning quiet");
	const totals = h("dl", "totals");
	const legend = h("ul", "legend");
	const when = h("b");
	const figures = h("span");
	const eventsLink = h("a", "button plain", "See events");
	const chart = barChart(describe);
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
		const values = hasFigures(period) ? columns.map((column) => `${column.name}: ${figureText(period, column)}`) : [];
		write(when, periodName(by, edges[index], edges[index + 1]));
		write(figures, [...values, coverageNote(period)].filter(Boolean).join(" · "));
		const [from, to] = [edges[index].toISOString(), edges[index + 1].toISOString()];
		eventsLink.setAttribute("href", query({ view: "events", camera: series.camera, shape: series.shape, label, from, to }));
		return `${when.textContent}: ${figures.textContent}`;
	}

	function show() {
		const { series, by, edges, label } = item;
		const measures = measuresOf(series);
		const measure = measures[measureIndex];
		const since = new Date(series.since);
		const missed = ["partial", "gap"].includes(coverageOf(series.total))
			? ` Not watched for ${duration(series.total.missed)} of the time shown.`
			: "";
		write(name, series.deleted ? `${series.name} (deleted ${date(new Date(series.deleted))})` : series.name);
		write(
			meaning,
			`${cameraWith(series.camera)?.name}. ${series.deleted ? "Counted" : "Counts"} ${label || labelList(series.counted)} since ${date(since)}, ${clock(since)}.${missed}`,
		);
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
	const element = h(
		"article",
		`card stack series ${item.series.kind}`,
		h("header", {}, h("h2", {}, icon(item.series.kind), name), meaning),
		totals,
		switches.length > 1 && h("div", { className: "segments", role: "group", ariaLabel: "What the chart shows" }, ...switches),
		h("div", "plot", chart.element, legend),
		h("div", "readout", h("p", {}, when, figures), eventsLink),
		table.element,
	);
	return { element, update };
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
