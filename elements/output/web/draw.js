// Draws what was found in a frame, in the screen's own pixels, so that it is sharp and legible at any size.
import { drawDirections } from "./directions.js";
import { drawMask } from "./mask.js";
import { drawPose } from "./pose.js";
import { figuresOf } from "./scene.js";
import { isTextRegion, tag, tagFigures, tagHeight } from "./tags.js";

/**
 * @typedef {import("./scene.js").Figure} Figure
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {import("./scene.js").Shape} Shape
 * @typedef {CanvasRenderingContext2D} Pen
 */

const trailSeconds = 2;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {Scene[]} past those that lead up to it
 * @param {ImageBitmap} [still] its picture, unless a video lies underneath
 */
export function draw(canvas, scene, past, still) {
	const { clientWidth: width, clientHeight: height } = canvas;
	canvas.width = width * devicePixelRatio; // which also clears it
	canvas.height = height * devicePixelRatio;
	const pen = /** @type {Pen} */ (canvas.getContext("2d"));
	pen.scale(devicePixelRatio, devicePixelRatio);
	Object.assign(pen, { lineWidth: 2, lineJoin: "round", lineCap: "round" });
	if (still) {
		pen.drawImage(still, 0, 0, width, height);
	}
	const scale = { x: width / scene.width, y: height / scene.height }; // they differ unless pixels are square
	const figures = figuresOf(scene, scale);
	for (const { mask, color } of figures) {
		if (mask) {
			drawMask(pen, mask, color);
		}
	}
	for (const shape of scene.shapes ?? []) {
		const points = shape.points.map(([x, y]) => [x * width, y * height]);
		drawShape(pen, shape, points);
	}
	const recent = past.filter(({ at }) => at > scene.at - trailSeconds && at <= scene.at).flatMap((s) => s.detections);
	for (const figure of figures.filter(({ track }) => track)) {
		const trail = recent.filter(({ track }) => track === figure.track);
		const feet = trail.map(({ box }) => [(box.x + box.width / 2) * scale.x, (box.y + box.height) * scale.y]);
		pen.strokeStyle = figure.color;
		trace(pen, feet);
		pen.stroke();
	}
	for (const figure of figures.toReversed()) {
		if (!figure.repeatsParent) {
			drawBox(pen, figure);
		}
		drawPose(pen, figure);
	}
	tagFigures(pen, figures);
	if (scene.text) {
		tag(pen, scene.text, 4, 4 + tagHeight, "#fff");
	}
}

/**
 * @param {Pen} pen
 * @param {Shape} shape
 * @param {number[][]} points
 */
function drawShape(pen, shape, points) {
	const color = shape.ignore ? "#9aa5b4" : shape.line ? "#ffd24a" : "#4ad8ff";
	trace(pen, points);
	pen.closePath();
	Object.assign(pen, { strokeStyle: color, fillStyle: `${color}26` });
	pen.fill();
	pen.stroke();
	if (shape.line && shape.directions) {
		drawDirections(pen, points, shape.directions, color);
	}
	tag(pen, shape.name, points[0][0], points[0][1], color);
}

/**
 * Draws the turned box if there is one, and else the upright one.
 * @param {Pen} pen
 * @param {Figure} figure
 */
function drawBox(pen, figure) {
	const { box, corners, color } = figure;
	pen.strokeStyle = color;
	pen.lineWidth = isTextRegion(figure) ? 1 : 2; // a thick line would hide small letters
	if (!corners) {
		pen.strokeRect(box.x, box.y, box.width, box.height);
		return;
	}
	const points = corners.map(({ x, y }) => [x, y]);
	trace(pen, points);
	pen.closePath();
	pen.stroke();
}

/**
 * @param {Pen} pen
 * @param {number[][]} points
 */
function trace(pen, points) {
	pen.beginPath();
	for (const [x, y] of points) {
		pen.lineTo(x, y);
	}
}
