// What is shown of a line or a zone, and how much of each period was watched.
import { duration, number } from "../lib/format.js";
import { sides } from "../shapes/directions.js";

/**
 * @import {Figure, Period, Series} from "../lib/types.js"
 * @typedef {{key: Figure, name: string, format: (value: number) => string}} Column
 * @typedef {{name: string, columns: Column[], isNested?: boolean}} Measure what one chart shows; nested bars overlap
 */

const negligibleMiss = 30; // seconds, such as a restart takes

/**
 * @param {Series} series
 * @returns {Measure[]}
 */
export function measuresOf({ kind, directions }) {
	if (kind === "line") {
		const columns = sides.map((key) => ({ key, name: directions?.[key] ?? "", format: number }));
		return [{ name: "Crossings", columns }];
	}
	return [
		{ name: "Entries", columns: [{ key: "entered", name: "entries", format: number }] },
		{
			name: "Inside",
			isNested: true,
			columns: [
				{ key: "peak", name: "most inside", format: number },
				{ key: "average", name: "average inside", format: number },
			],
		},
		{
			name: "Stays",
			isNested: true,
			columns: [
				{ key: "longest_stay", name: "longest stay", format: duration },
				{ key: "mean_stay", name: "mean stay", format: duration },
			],
		},
	];
}

/**
 * A gap is time that should have been watched, and was not. "none" is before the shape was drawn, or in the future.
 * @param {Period} period
 */
export function coverageOf({ watched, missed, left, right, entered }) {
	if (watched > 0 || left || right || entered) {
		return missed >= negligibleMiss ? "partial" : "whole";
	}
	return missed > 0 ? "gap" : "none";
}

/** @param {Period} period */
export function coverageNote(period) {
	const notes = {
		whole: "",
		partial: `not watched for ${duration(period.missed)}`,
		gap: "not watched",
		none: "no data",
	};
	return notes[coverageOf(period)];
}

/** @param {Period} period */
export const hasFigures = (period) => ["whole", "partial"].includes(coverageOf(period));

/**
 * Returns a dash for what is not known, which is not the same as 0.
 * @param {Period} period
 * @param {Column} column
 */
export function figureText(period, { key, format }) {
	const isOfNoStay = (key === "mean_stay" || key === "longest_stay") && !period.stays;
	return hasFigures(period) && !isOfNoStay ? format(period[key] ?? 0) : "–";
}
