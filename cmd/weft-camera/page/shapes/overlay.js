// Draws shapes over a picture, in the screen's own pixels, so that strokes and names keep their size.
import { ifChanged, svg } from "../lib/dom.js";
import { angleTo, directionName, sides } from "./directions.js";
import { middleOf } from "./geometry.js";

/**
 * @import {Kind, Point, Shape, Side} from "../lib/types.js"
 * @typedef {{id?: string, kind: Kind | "box", isFaint?: boolean, isBare?: boolean}} Look a bare line has no arrows
 * @typedef {Pick<Shape, "name" | "points" | "directions" | "one_way"> & Look} Drawing
 * @typedef {{width: number, height: number}} Size
 */

const arrowLength = 26;
const letterWidth = 7; // roughly, to keep a name inside the picture

export function shapeOverlay() {
	const element = svg("svg", { class: "overlay", "aria-hidden": "true" });
	const size = { width: 0, height: 0 };
	/** @type {Drawing[]} */
	let drawings = [];

	function redraw() {
		const visible = drawings.filter(({ points }) => points.length > 0 && size.width > 0);
		element.replaceChildren(...visible.map((drawing) => drawShape(drawing, size)));
	}

	new ResizeObserver(([{ contentRect }]) => {
		size.width = contentRect.width;
		size.height = contentRect.height;
		redraw();
	}).observe(element);

	const draw = ifChanged((/** @type {Drawing[]} */ latest) => {
		drawings = latest;
		redraw();
	});
	return { element, draw };
}

/**
 * @param {Drawing} drawing
 * @param {Size} size
 */
function drawShape(drawing, size) {
	const { id = "", kind, name, isFaint } = drawing;
	const corners = drawing.points.map(([x, y]) => [x * size.width, y * size.height]);
	const points = corners.join(" ");
	const group = svg("g", { class: isFaint ? `${kind} faint` : kind, "data-id": id });
	group.append(svg("polygon", { class: "halo", points }), svg("polygon", { class: "outline", points }));

	const top = Math.min(...corners.map(([, y]) => y));
	const [topX] = middleOf(corners.filter(([, y]) => y === top));
	const isOverLevelLine = kind === "line" && corners.every(([, y]) => y === top); // where its arrow is
	const above = [isOverLevelLine ? corners[0][0] : topX, top - 16];
	group.append(label(name, kind === "mask" && corners.length > 2 ? middleOf(corners) : above, size));
	if (kind === "line" && corners.length === 2 && !drawing.isBare) {
		group.append(...sides.map((side) => drawDirection(drawing, corners, side, size)));
	}
	return group;
}

/**
 * Draws an arrow from the middle of a line towards one side, with the direction's name at its tip.
 * @param {Drawing} line
 * @param {Point[]} ends in pixels
 * @param {Side} side
 * @param {Size} size
 */
function drawDirection(line, ends, side, size) {
	const [x, y] = middleOf(ends);
	const angle = angleTo(ends, side);
	const d = `M6 0H${arrowLength}m-7 -6l7 6l-7 6`;
	const transform = `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})`;
	const isForbidden = Boolean(line.one_way) && line.one_way !== side;
	const name = directionName(line, side) + (isForbidden ? " (wrong way)" : "");
	const reach = arrowLength + 6;
	const beyondTip = [x + Math.cos(angle) * (reach + (name.length * letterWidth) / 2), y + Math.sin(angle) * (reach + 6)];
	return svg(
		"g",
		{ class: isForbidden ? "direction forbidden" : "direction" },
		svg("path", { class: "halo", d, transform }),
		svg("path", { class: "outline", d, transform }),
		label(name, beyondTip, size),
	);
}

/**
 * @param {string} text
 * @param {Point} centre in pixels
 * @param {Size} size
 */
function label(text, [x, y], { width, height }) {
	const margin = Math.min((text.length * letterWidth) / 2 + 6, width / 2);
	return svg("text", { x: Math.min(Math.max(x, margin), width - margin), y: Math.min(Math.max(y, 12), height - 12) }, text);
}
