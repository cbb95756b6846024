// Draws the two ways across a line: an arrow to each side from its middle, with that direction's name at the tip.
import { tagBeyond } from "./tags.js";

/**
 * @typedef {import("./scene.js").Directions} Directions
 * @typedef {import("./scene.js").Point} Point
 * @typedef {CanvasRenderingContext2D} Pen
 */

const arrowLength = 28;
const headSize = 7;

/**
 * The sides are as seen from the first point towards the second: left is up, for a line drawn from left to right.
 * @param {Pen} pen
 * @param {number[][]} points
 * @param {Directions} names
 * @param {string} color
 */
export function drawDirections(pen, [[x0, y0], [x1, y1]], names, color) {
	const length = Math.hypot(x1 - x0, y1 - y0);
	const middle = { x: (x0 + x1) / 2, y: (y0 + y1) / 2 };
	const right = { x: (y0 - y1) / length, y: (x1 - x0) / length };
	const left = { x: -right.x, y: -right.y };
	drawArrow(pen, middle, left, names.left, color);
	drawArrow(pen, middle, right, names.right, color);
}

/**
 * @param {Pen} pen
 * @param {Point} from
 * @param {Point} heading with a length of 1
 * @param {string} name
 * @param {string} color
 */
function drawArrow(pen, from, heading, name, color) {
	pen.save();
	pen.translate(from.x, from.y);
	pen.rotate(Math.atan2(heading.y, heading.x));
	pen.beginPath();
	pen.moveTo(0, 0);
	pen.lineTo(arrowLength, 0);
	pen.moveTo(arrowLength - headSize, -headSize);
	pen.lineTo(arrowLength, 0);
	pen.lineTo(arrowLength - headSize, headSize);
	pen.strokeStyle = color;
	pen.stroke();
	pen.restore();
	const tip = { x: from.x + arrowLength * heading.x, y: from.y + arrowLength * heading.y };
	tagBeyond(pen, name, tip, heading, color);
}
