// Draws what was found in a frame, in the screen's own pixels, so that it is sharp and legible at any size.

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{label: string, class: number, score: number, box: Box, track?: number,
 *   classes?: {label: string}[], keypoints?: {x: number, y: number}[]}} Detection
 * @typedef {{name: string, points: number[][], line?: boolean, ignore?: boolean}} Shape
 * @typedef {{at: number, width: number, height: number, pixelAspect: number, detections: Detection[],
 *   shapes?: Shape[]}} Scene
 * @typedef {CanvasRenderingContext2D} Pen
 */

const trailSeconds = 2;
const tagHeight = 16;

/** Steps of the golden angle keep neighbours apart. @param {Detection} detection */
const colorOf = (detection) => `hsl(${(detection.track ?? detection.class + 1) * 137.5} 90% 68%)`;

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
	Object.assign(pen, { lineWidth: 2, lineJoin: "round", lineCap: "round", font: "600 11px system-ui, sans-serif" });
	if (still) {
		pen.drawImage(still, 0, 0, width, height);
	}
	for (const shape of scene.shapes ?? []) {
		const points = shape.points.map(([x, y]) => [x * width, y * height]);
		drawShape(pen, shape, points);
	}
	const recent = past.filter(({ at }) => at > scene.at - trailSeconds && at <= scene.at).flatMap((s) => s.detections);
	const scale = { x: width / scene.width, y: height / scene.height }; // they differ unless pixels are square
	for (const detection of scene.detections.filter(({ track }) => track)) {
		const trail = recent.filter(({ track }) => track === detection.track);
		const feet = trail.map(({ box }) => [(box.x + box.width / 2) * scale.x, (box.y + box.height) * scale.y]);
		pen.strokeStyle = colorOf(detection);
		trace(pen, feet);
		pen.stroke();
	}
	for (const detection of scene.detections.toReversed()) {
		drawDetection(pen, detection, scale);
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
	tag(pen, shape.name, points[0][0], points[0][1], color);
}

/**
 * @param {Pen} pen
 * @param {Detection} detection
 * @param {{x: number, y: number}} scale
 */
function drawDetection(pen, detection, scale) {
	const { label, score, box, track, classes, keypoints } = detection;
	const color = colorOf(detection);
	pen.strokeStyle = pen.fillStyle = color;
	pen.strokeRect(box.x * scale.x, box.y * scale.y, box.width * scale.x, box.height * scale.y);
	for (const { x, y } of keypoints ?? []) {
		pen.fillRect(x * scale.x - 2, y * scale.y - 2, 4, 4);
	}
	const words = [label, track ?? `${Math.round(score * 100)}%`, classes?.[0]?.label ?? ""];
	tag(pen, words.join(" ").trim(), box.x * scale.x - 1, box.y * scale.y, color);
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

/**
 * Writes above a point, but within the picture.
 * @param {Pen} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} color
 */
function tag(pen, text, x, y, color) {
	const width = pen.measureText(text).width + 8;
	const left = Math.max(Math.min(x, pen.canvas.clientWidth - width), 0);
	const top = Math.max(y - tagHeight, 0);
	pen.fillStyle = color;
	pen.fillRect(left, top, width, tagHeight);
	pen.fillStyle = "#0e1116";
	pen.fillText(text, left + 4, top + 12);
}
