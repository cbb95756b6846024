// The dates that the history shows. They are days of the browser's time zone, written as "2027-01-31".
import { clock, dayAndMonth, hour, localText, weekdayAndDate } from "../lib/format.js";
import { param } from "../lib/route.js";

/**
 * @typedef {"hour" | "day" | "week"} Unit
 * @typedef {{by: Unit, from: string, to: string}} Range both of its dates are included
 * @typedef {{from: string, to: string}} Days
 */

/** @type {Unit[]} */
export const units = ["hour", "day", "week"];

const usualDays = { hour: 1, day: 14, week: 12 * 7 };
const dayMilliseconds = 24 * 3600 * 1000;
const mostDaysByHour = 31; // that a switch to hours keeps

/** @param {Date} time */
const dayOf = (time) => localText(time).slice(0, 10);

export const today = () => dayOf(new Date());

/** @type {(start: Date, end: Date) => Days} */
export const daysOf = (start, end) => ({ from: dayOf(start), to: dayOf(new Date(end.getTime() - 1)) });

/** @param {Days} days */
const lengthOf = ({ from, to }) => (Date.parse(to) - Date.parse(from)) / dayMilliseconds + 1;

/**
 * Counts in UTC, where all days are equally long.
 * @param {string} day
 * @param {number} days
 */
const addDays = (day, days) => new Date(Date.parse(day) + days * dayMilliseconds).toISOString().slice(0, 10);

/** @param {string} day */
const mondayOf = (day) => addDays(day, -((new Date(day).getUTCDay() + 6) % 7));

/** @param {string} text */
export const isDay = (text) => /^[2-8]\d{3}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));

/** @returns {Range} */
export function rangeInAddress() {
	const by = units.find((unit) => unit === param("by")) ?? "hour";
	const last = isDay(param("to")) ? param("to") : today();
	const to = by === "week" ? addDays(mondayOf(last), 6) : last;
	const first = isDay(param("from")) && param("from") <= to ? param("from") : addDays(to, 1 - usualDays[by]);
	return { by, from: by === "week" ? mondayOf(first) : first, to };
}

/**
 * Returns the dates for the address on a switch to another unit. A smaller one opens the picked bar, as a day into its
 * hours. Or else the chosen dates stay, if they suit the unit, or at least the last of them. Empty ones are the usual.
 * @param {Unit} by
 * @param {Days} [picked] those of the bar that the user has picked
 * @returns {Days}
 */
export function datesOnSwitch(by, picked) {
	const range = rangeInAddress();
	if (picked && units.indexOf(by) < units.indexOf(range.by)) {
		return picked;
	}
	const days = lengthOf(range);
	const suits = { hour: days <= mostDaysByHour, day: days > 1, week: days > 7 };
	if (isDay(param("from")) && suits[by]) {
		return { from: range.from, to: range.to };
	}
	return { from: "", to: param("to") < today() ? param("to") : "" };
}

/**
 * Returns the dates of an equally long range just before or after.
 * @param {Range} range
 * @param {-1 | 1} way
 */
export function neighbour({ from, to }, way) {
	const days = lengthOf({ from, to });
	return { from: addDays(from, way * days), to: addDays(to, way * days) };
}

/**
 * Names a period in full.
 * @param {Unit} by
 * @param {Date} start
 * @param {Date} end
 */
export function periodName(by, start, end) {
	if (by === "hour") {
		return `${dayAndMonth(start)}, ${clock(start)} – ${clock(end)}`;
	}
	return by === "day" ? weekdayAndDate(start) : `${dayAndMonth(start)} – ${dayAndMonth(new Date(end.getTime() - 1))}`;
}

/**
 * Returns the labels for a chart's time axis, with no more of them than fit.
 * @param {Unit} by
 * @param {Date[]} starts of the periods
 * @param {number} most
 */
export function timeLabels(by, starts, most) {
	const spacing = Math.ceil(starts.length / Math.max(most, 1));
	const all = starts.map((start, index) => ({ start, index }));
	if (by !== "hour") {
		return all
			.filter(({ index }) => index % spacing === 0)
			.map(({ start, index }) => ({ index, text: dayAndMonth(start) }));
	}
	const hours = [1, 2, 3, 4, 6, 12, 24].find((step) => step >= spacing) ?? 24;
	const days = Math.ceil(spacing / 24);
	const hasManyDays = starts.length > 25;
	// When the clocks go back, an hour comes twice.
	const onSteps = all.filter(
		({ start, index }) => start.getHours() % hours === 0 && start.getHours() !== starts[index - 1]?.getHours(),
	);
	return onSteps
		.filter((_, place) => place % days === 0)
		.map(({ start, index }) => ({
			index,
			text: hasManyDays && start.getHours() === 0 ? dayAndMonth(start) : hour(start),
		}));
}
