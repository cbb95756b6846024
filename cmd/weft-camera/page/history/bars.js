// Draws a bar chart. All bars of one colour are a single path, so a year of hours is as quick as a day.
import { svg } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { coverageOf } from "./figures.js";
import { timeLabels } from "./range.js";

/**
 * @import {Period} from "../lib/types.js"
 * @import {Measure} from "./figures.js"
 * @import {Unit} from "./range.js"
 * @typedef {{by: Unit, edges: Date[], periods: Period[], measure: Measure}} Plot
 */

const widestBar = 36;
const mostGridSteps = 4;
const timeUnits = [86400, 3600, 60]; // a day, an hour and a minute

/**
 * Returns the first of 1, 2, 5, 10, 20, 50 and so on that is at least some value.
 * @param {number} value
 */
function roundedUp(value) {
	for (let power = 1; ; power *= 10) {
		const round = [power, 2 * power, 5 * power].find((candidate) => candidate >= value);
		if (round) {
			return round;
		}
	}
}

/**
 * Returns round values for the grid lines, from 0 to at least the highest value.
 * @param {number} highest
 * @param {boolean} isSeconds
 */
function gridValues(highest, isSeconds) {
	const timeUnit = timeUnits.find((seconds) => highest > seconds) ?? 1;
	const unit = isSeconds ? timeUnit : 1;
	const step = unit * roundedUp(highest / unit / mostGridSteps);
	const values = [0];
	do {
		values.push(values.length * step);
	} while (values[values.length - 1] < highest);
	return values;
}

/** @type {(x: number, y: number, width: number, height: number) => string} */
const rectangle = (x, y, width, height) => `M${x} ${y}h${width}v${height}h${-width}z`;

/**
 * Returns the chart's parts, and where its periods lie.
 * @param {Plot} plot
 * @param {{width: number, height: number, fontSize: number}} room in pixels
 */
export function drawBars({ by, edges, periods, measure }, { width, height, fontSize }) {
	const { columns, isNested } = measure;
	const { format } = columns[0];
	const highest = periods.reduce((most, period) => Math.max(most, ...columns.map(({ key }) => period[key] ?? 0)), 0);
	const grid = gridValues(highest, format === duration);

	const left = Math.max(...grid.map((value) => format(value).length)) * fontSize * 0.62 + 8;
	const top = fontSize;
	const bottom = height - fontSize - 16;
	const slot = (width - left) / periods.length;
	/** @param {number} value */
	const heightOf = (value) => (value / grid[grid.length - 1]) * (bottom - top);

	/** @type {(className: string, outline: (period: Period, x: number) => string) => SVGElement} */
	const layer = (className, outline) =>
		svg("path", { class: className, d: periods.map((period, index) => outline(period, left + index * slot)).join("") });
	/** @type {(coverage: string, y: number, tallness: number) => SVGElement} */
	const band = (coverage, y, tallness) =>
		layer(coverage, (period, x) => (coverageOf(period) === coverage ? rectangle(x, y, slot, tallness) : ""));

	const abreast = isNested ? 1 : columns.length;
	const barWidth = Math.min((slot * 0.8) / abreast, widestBar);
	const bars = columns.map(({ key }, place) =>
		layer(`bar ${key}`, (period, x) => {
			const start = x + (slot - barWidth * abreast) / 2 + (place % abreast) * barWidth;
			const tallness = Math.max(heightOf(period[key] ?? 0), 1.5);
			return period[key] ? rectangle(start, bottom - tallness, Math.max(barWidth, 0.5), tallness) : "";
		}),
	);

	const gridLines = grid.flatMap((value) => {
		const y = Math.round(bottom - heightOf(value)) + 0.5;
		return [
			svg("path", { class: "grid", d: `M${left} ${y}H${width}` }),
			svg("text", { class: "value", x: left - 8, y }, format(value)),
		];
	});

	const labelWidth = fontSize * 4.6;
	const labels = timeLabels(by, edges.slice(0, -1), Math.floor((width - left) / labelWidth)).flatMap(
		({ index, text }) => {
			const x = left + (index + 0.5) * slot;
			const halfWidth = text.length * fontSize * 0.31;
			return x + halfWidth > width
				? []
				: [svg("text", { class: "time", x: Math.max(x, halfWidth), y: height - 4 }, text)];
		},
	);

	const coverage = [band("gap", top, bottom - top), band("whole", bottom + 1, 2), band("partial", bottom + 1, 6)];
	return { parts: [...gridLines, ...coverage, ...bars, ...labels], left, top, bottom, slot };
}
