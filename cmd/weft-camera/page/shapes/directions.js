// A line's two directions. Each is named for the side on which a crossing ends: for a line drawn from left to right,
// "left" is up and "right" is down.
import { icon } from "../lib/icons.js";

/** @import {Point, Side} from "../lib/types.js" */

/** @type {Side[]} */
export const sides = ["left", "right"];

/**
 * Returns the angle of the way across a line to one side, in radians clockwise from rightwards.
 * @param {Point[]} ends
 * @param {Side} side
 */
export const angleTo = ([[x1, y1], [x2, y2]], side) =>
	Math.atan2(y2 - y1, x2 - x1) + (side === "left" ? -Math.PI : Math.PI) / 2;

/**
 * Returns the name that the server gives a direction whose name is left empty.
 * @param {Point[]} ends
 * @param {Side} side
 */
export function defaultName(ends, side) {
	const [from, to] = side === "left" ? ends : ends.toReversed();
	const across = to[0] - from[0];
	const down = to[1] - from[1];
	if (Math.abs(across) > Math.abs(down)) {
		return across > 0 ? "up" : "down";
	}
	return down > 0 ? "rightward" : "leftward";
}

/**
 * Makes an arrow that points one of eight ways. It takes the picture to be 16:9, which is near enough for that.
 * @param {Point[]} ends
 * @param {Side} side
 */
export function directionArrow(ends, side) {
	const onScreen = ends.map(([x, y]) => [x * 16, y * 9]);
	const eighths = Math.round(angleTo(onScreen, side) / (Math.PI / 4));
	const arrow = icon("arrow");
	arrow.style.rotate = `${eighths * 45}deg`;
	return arrow;
}
