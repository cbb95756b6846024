// Lowering a limit deletes at once, so the user is asked first. A limit of 0 is none.
import { confirm } from "../lib/confirm.js";

/** @type {(before: number, after: number) => boolean} */
const isLowered = (before, after) => after > 0 && (before === 0 || after < before);

/**
 * @param {number} before
 * @param {number} after
 */
export async function confirmKeepDays(before, after) {
	const title = `Delete events older than ${after === 1 ? "a day" : `${after} days`}?`;
	const text = "They are deleted now, with their clips, and cannot be brought back. The counts in History stay.";
	return !isLowered(before, after) || confirm({ title, text, action: "Delete and save" });
}

/**
 * @param {string} before such as "10 GB"
 * @param {string} after
 */
export async function confirmClipBudget(before, after) {
	const title = `Keep only ${after} of clips?`;
	const text =
		"Where a camera has more, its oldest clips are deleted now, and cannot be brought back. Their events stay.";
	return !isLowered(bytesOf(before), bytesOf(after)) || confirm({ title, text, action: "Delete and save" });
}

/**
 * Refuses what the server would, so that nobody is asked to agree to it.
 * @param {string} size
 */
export function checkClipBudget(size) {
	const hasUnit = /^\d*\.?\d+ ?[kmgt]i?b?$/i.test(size);
	if (!hasUnit && size !== "0") {
		throw new Error("give the room for clips as a size with its unit, such as 500 MB or 1.5 GB, or as 0 for no limit");
	}
}

/** @param {string} size such as "10 GB" or "500MiB" */
function bytesOf(size) {
	const [, prefix = "", binary] = /([kmgtp])(i?)/.exec(size.toLowerCase()) ?? [];
	const power = prefix ? "kmgtp".indexOf(prefix) + 1 : 0;
	return Number.parseFloat(size) * (binary ? 1024 : 1000) ** power;
}
