// Shapes and their corners.

/** @import {Camera, Kind, Point, SavedShape, Shape} from "../lib/types.js" */

export const mostShapes = 32;
export const mostCorners = 64;

/** @param {Kind} kind */
export const fewestCorners = (kind) => (kind === "line" ? 2 : 3);

/**
 * @param {Camera} camera
 * @returns {Shape[]}
 */
export function shapesOf({ lines, zones, masks }) {
	/** @type {(kind: Kind, shapes?: SavedShape[]) => Shape[]} */
	const marked = (kind, shapes) => (shapes ?? []).map((shape) => ({ ...shape, kind }));
	return [...marked("line", lines), ...marked("zone", zones), ...marked("mask", masks)];
}

/**
 * Returns the nearest point of the picture, with no more digits than matter.
 * @param {Point} point
 */
export const clamped = (point) => point.map((share) => Number(Math.min(Math.max(share, 0), 1).toFixed(4)));

/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @param {Point[]} points */
export const middleOf = (points) =>
	[0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

/**
 * Returns the index at which a new corner lengthens a polygon's outline least.
 * @param {Point[]} corners
 * @param {Point} point
 */
export function placeFor(corners, point) {
	const detours = corners.map((from, index) => {
		const to = corners[(index + 1) % corners.length];
		return distance(from, point) + distance(point, to) - distance(from, to);
	});
	return detours.indexOf(Math.min(...detours)) + 1;
}

/**
 * Returns a shape in the middle of the picture, for those who move corners by keyboard.
 * @param {Kind} kind
 */
export function startingCorners(kind) {
	const [left, right, top, bottom] = [0.3, 0.7, 0.4, 0.8];
	if (kind === "line") {
		return [left, right].map((x) => [x, 0.6]);
	}
	return [
		[left, top],
		[right, top],
		[right, bottom],
		[left, bottom],
	];
}
