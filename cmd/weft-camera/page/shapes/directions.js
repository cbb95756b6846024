// A line's two directions. Each is named for the side on which a crossing ends: for a line drawn from left to right,
// "left" is up and "right" is down.
import { icon } from "../lib/icons.js";

/** @import {Point, Side} from "../lib/types.js" */

/** @type {Side[]} */
export const sides = ["left", "right"];

const ways = ["right", "down-right", "down", "down-left", "left", "up-left", "up", "up-right"];

/**
 * Returns the angle of the way across a line to one side, in radians clockwise from rightwards.
 * @param {Point[]} ends
 * @param {Side} side
 */
export const angleTo = ([[x1, y1], [x2, y2]], side) => Math.atan2(y2 - y1, x2 - x1) + (side === "left" ? -Math.PI : Math.PI) / 2;

/**
 * Returns an index into ways. It takes the picture to be 16:9, which is near enough for eight ways.
 * @param {Point[]} ends
 * @param {Side} side
 */
function wayTo(ends, side) {
	const onScreen = ends.map(([x, y]) => [x * 16, y * 9]);
	return (Math.round(angleTo(onScreen, side) / (Math.PI / 4)) + 8) % 8;
}

/**
 * Returns the name that the user gave a direction, or else the way that it points.
 * @param {{points?: Point[], directions?: Record<Side, string>}} line
 * @param {Side} side
 */
export const directionName = ({ points, directions }, side) =>
	directions?.[side] || (points?.length === 2 ? ways[wayTo(points, side)] : side);

/**
 * @param {Point[]} ends
 * @param {Side} side
 */
export function directionArrow(ends, side) {
	const arrow = icon("arrow");
	arrow.style.rotate = `${wayTo(ends, side) * 45}deg`;
	return arrow;
}
