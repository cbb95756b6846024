// Numbers, times and messages, as people read them.

export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * Makes a sentence of one of the server's messages, which start in lower case and have no full stop.
 * @param {string} text
 */
export const sentence = (text) => (text === "" || /[.?…]$/.test(text) ? capitalized(text) : `${capitalized(text)}.`);

/** @param {unknown} error */
export const messageOf = (error) => sentence(error instanceof Error ? error.message : String(error));

/** @param {number} value */
export const number = (value) => value.toLocaleString([], { maximumFractionDigits: value < 1 ? 2 : 1 });

/** @param {number} seconds */
export function duration(seconds) {
	const whole = Math.round(seconds);
	const minutes = Math.round(seconds / 60);
	const hours = Math.round(seconds / 3600);
	/** @type {(count: number, unit: string, rest: number, restUnit: string) => string} */
	const pair = (count, unit, rest, restUnit) =>
		`${Math.floor(count)}\u00a0${unit}${rest ? ` ${rest}\u00a0${restUnit}` : ""}`;
	if (whole < 60) {
		return `${seconds < 10 ? number(Math.round(seconds * 10) / 10) : whole}\u00a0s`;
	}
	if (whole < 3600) {
		return pair(whole / 60, "min", whole % 60, "s");
	}
	return hours < 48 ? pair(minutes / 60, "h", minutes % 60, "min") : pair(hours / 24, "days", hours % 24, "h");
}

/**
 * Returns the start of a day in the browser's time zone.
 * @param {number} days after today
 */
export function midnight(days = 0) {
	const now = new Date();
	return new Date(now.getFullYear(), now.getMonth(), now.getDate() + days);
}

/**
 * Returns a time as a date or datetime-local input holds it, such as "2027-01-31T14:05".
 * @param {Date} time
 */
export const localText = (time) =>
	new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/** @param {Intl.DateTimeFormatOptions} options */
const formatter = (options) => new Intl.DateTimeFormat([], options).format;

export const clock = formatter({ timeStyle: "short" });
export const clockWithSeconds = formatter({ timeStyle: "medium" });
export const date = formatter({ dateStyle: "medium" });
export const dayAndMonth = formatter({ day: "numeric", month: "short" });
export const weekdayAndDate = formatter({ weekday: "short", day: "numeric", month: "short" });
export const hour = formatter({ hour: "numeric" });

/**
 * Returns a time of day, with its date unless that is today's.
 * @param {Date} time
 */
export function moment(time) {
	if (time >= midnight() && time < midnight(1)) {
		return clockWithSeconds(time);
	}
	const isThisYear = time.getFullYear() === new Date().getFullYear();
	return `${isThisYear ? weekdayAndDate(time) : date(time)}, ${clockWithSeconds(time)}`;
}

/** @param {string[] | null | undefined} labels null for all */
export const labelList = (labels) => (labels?.length ? labels.join(", ") : "all objects");
