// Draws shapes over a picture, in the screen's own pixels, so that strokes and names keep their size.
import { ifChanged, svg } from "../lib/dom.js";
import { angleTo, defaultName, sides } from "./directions.js";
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
	const angle = angleTo(ends, side);
	const isForbidden = Boolean(line.one_way) && line.one_way !== side;
	const way = line.directions?.[side] || defaultName(line.points, side); // only a draft's can be empty
	const name = isForbidden ? `${way} (wrong way)` : way;
	const { start, centre } = placeDirection(name, middleOf(ends), angle, size);
	const d = `M6 0H${arrowLength}m-7 -6l7 6l-7 6`;
	const transform = `translate(${start.join(" ")}) rotate(${(angle * 180) / Math.PI})`;
	return svg(
		"g",
		{ class: isForbidden ? "direction forbidden" : "direction" },
		svg("path", { class: "halo", d, transform }),
		svg("path", { class: "outline", d, transform }),
		label(name, centre, size),
	);
}

/**
 * Returns the start of a direction's arrow, and the centre of its name, which is beyond the tip. The picture's edge may
 * push a name back to where it seems to be the other arrow's. Then both step aside along the line, the name further.
 * @param {string} name
 * @param {Point} middle of the line, in pixels
 * @param {number} angle of the arrow
 * @param {Size} size
 */
function placeDirection(name, [x, y], angle, size) {
	const cos = Math.cos(angle);
	const sin = Math.sin(angle);
	const halfWidth = (name.length * letterWidth) / 2;
	const reach = arrowLength + 6;
	const wanted = [x + cos * (reach + halfWidth), y + sin * (reach + 6)];
	const inside = keptInside(name, wanted, size);
	const pushedBack = (wanted[0] - inside[0]) * cos + (wanted[1] - inside[1]) * sin;
	if (pushedBack < 4) {
		return { start: [x, y], centre: inside };
	}
	const along = [-sin, cos];
	const toCentre = (size.width / 2 - x) * along[0] + (size.height / 2 - y) * along[1];
	const clearance = Math.abs(along[0]) * (halfWidth + 14) + Math.abs(along[1]) * 18;
	const sign = toCentre < 0 ? -1 : 1;
	/** @type {(point: Point, pixels: number) => Point} */
	const aside = (point, pixels) => point.map((value, axis) => value + along[axis] * sign * pixels);
	return { start: aside([x, y], arrowLength), centre: aside(inside, arrowLength + clearance) };
}

/**
 * Returns the nearest centre at which all of a text is on the picture.
 * @param {string} text
 * @param {Point} centre in pixels
 * @param {Size} size
 */
function keptInside(text, [x, y], { width, height }) {
	const margin = Math.min((text.length * letterWidth) / 2 + 6, width / 2);
	return [Math.min(Math.max(x, margin), width - margin), Math.min(Math.max(y, 12), height - 12)];
}

/**
 * @param {string} text
 * @param {Point} centre in pixels
 * @param {Size} size
 */
function label(text, centre, size) {
	const [x, y] = keptInside(text, centre, size);
	return svg("text", { x, y }, text);
}
