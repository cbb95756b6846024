// Writes labels, and what was read, on coloured grounds.

/**
 * @typedef {import("./scene.js").Box} Box
 * @typedef {import("./scene.js").Figure} Figure
 * @typedef {import("./scene.js").Point} Point
 * @typedef {Box & {lineHeight: number}} TextLine its letters are less high than its box if it slants
 * @typedef {CanvasRenderingContext2D} Pen
 */

export const tagHeight = 16;
const leastTagHeight = 12;
const padding = 4;
const mostLetters = 160;
const mostTextRegions = 200; // more than a picture has room to spell out; it bounds the search for places

/** Whether it is a line of text, as a text finder labels it. @param {Figure} figure */
export const isTextRegion = (figure) => figure.label === "text";

/**
 * Writes above a point, but within the picture.
 * @param {Pen} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} color
 */
export function tag(pen, text, x, y, color) {
	const line = printable(text);
	write(pen, line, placeFor(pen, line, x, y - tagHeight, tagHeight), color);
}

/**
 * Writes just beyond the tip of an arrow, but within the picture.
 * @param {Pen} pen
 * @param {string} text
 * @param {Point} tip
 * @param {Point} heading of the arrow, with a length of 1
 * @param {string} color
 */
export function tagBeyond(pen, text, tip, heading, color) {
	const line = printable(text);
	const { width, height } = placeFor(pen, line, 0, 0, tagHeight);
	const centerX = tip.x + heading.x * (width / 2 + padding);
	const centerY = tip.y + heading.y * (height / 2 + padding);
	write(pen, line, placeFor(pen, line, centerX - width / 2, centerY - height / 2, height), color);
}

/**
 * @param {Pen} pen
 * @param {Figure[]} figures best first, which is the one that ends on top
 */
export function tagFigures(pen, figures) {
	tagTextRegions(pen, figures.filter(isTextRegion));
	for (const figure of figures.toReversed()) {
		const words = [figure.repeatsParent ? "" : titleOf(figure), figure.classes?.[0]?.label, figure.text];
		const text = words.filter(Boolean).join(" ");
		if (text && !isTextRegion(figure)) {
			const { x, y } = topOf(figure);
			tag(pen, text, x - 1, y, figure.color);
		}
	}
}

/** @param {Figure} figure */
const titleOf = ({ label, track, score }) => `${label} ${track ?? `${Math.round(score * 100)}%`}`;

/** Returns the top left corner of its box, or the highest one if it is turned far from there. @param {Figure} figure */
function topOf({ box, corners }) {
	if (!corners || corners.some(({ x, y }) => Math.max(x - box.x, y - box.y) < tagHeight / 2)) {
		return box;
	}
	return corners.reduce((highest, corner) => (corner.y < highest.y ? corner : highest));
}

/**
 * A page may be full of text, and no tag may hide another region's. A line that stands alone is tagged above. Among
 * others, the tag takes the place of the text that it spells out, or else goes where there is room, or is left out.
 * @param {Pen} pen
 * @param {Figure[]} regions
 */
function tagTextRegions(pen, regions) {
	const taken = regions.map(textLineOf);
	for (const [i, region] of regions.slice(0, mostTextRegions).entries()) {
		const { box, color, text } = region;
		const own = taken[i];
		const line = printable(text ?? titleOf(region));
		const height = Math.min(Math.max(own.lineHeight, leastTagHeight), tagHeight);
		const above = placeFor(pen, line, topOf(region).x, box.y - height, height);
		const below = placeFor(pen, line, box.x, box.y + box.height, height);
		const over = placeFor(pen, line, box.x, box.y + (box.height - height) / 2, height);
		const isLevel = box.height <= 1.5 * own.lineHeight;
		const beside = isLevel ? [above, below] : [above];
		const free = beside.filter((place) => !taken.some((other) => hides(place, other)));
		const isSmall = box.height <= 3 * height; // a sign's large letters would leave a slab of colour
		const fitsOver = text && isLevel && isSmall && !taken.some((other) => other !== own && hides(over, other));
		let place = free.at(0);
		if (fitsOver && free.length < beside.length) {
			place = over;
			pen.fillStyle = color;
			pen.fillRect(box.x, box.y, box.width, box.height);
		}
		if (line && place) {
			write(pen, line, place, color);
			taken.push({ ...place, lineHeight: height });
		}
	}
}

/**
 * @param {Figure} region
 * @returns {TextLine}
 */
function textLineOf({ box, corners }) {
	const lineHeight = corners ? Math.hypot(corners[3].x - corners[0].x, corners[3].y - corners[0].y) : box.height;
	return { ...box, lineHeight };
}

/**
 * Whether it does more than graze the line.
 * @param {Box} place
 * @param {TextLine} line
 */
function hides(place, line) {
	const across = Math.min(place.x + place.width, line.x + line.width) - Math.max(place.x, line.x);
	const down = Math.min(place.y + place.height, line.y + line.height) - Math.max(place.y, line.y);
	return Math.min(across, down) > line.lineHeight / 3;
}

/** Returns the start of any text as one line, with no control characters. @param {string} text */
function printable(text) {
	const start = text.length > mostLetters ? `${text.slice(0, mostLetters)}…` : text;
	return start.replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, " ");
}

/**
 * Returns the place in the picture that is nearest to a point, and sets the font for that height.
 * @param {Pen} pen
 * @param {string} line
 * @param {number} left
 * @param {number} top
 * @param {number} height
 * @returns {Box}
 */
function placeFor(pen, line, left, top, height) {
	const { clientWidth, clientHeight } = pen.canvas;
	pen.font = `600 ${Math.round(0.7 * height)}px system-ui, sans-serif`;
	const width = pen.measureText(line).width + 2 * padding;
	const x = Math.max(Math.min(left, clientWidth - width), 0);
	const y = Math.max(Math.min(top, clientHeight - height), 0);
	return { x, y, width, height };
}

/**
 * @param {Pen} pen
 * @param {string} line
 * @param {Box} place
 * @param {string} color
 */
function write(pen, line, { x, y, width, height }, color) {
	pen.fillStyle = color;
	pen.fillRect(x, y, width, height);
	pen.fillStyle = "#0e1116";
	pen.fillText(line, x + padding, y + 0.75 * height);
}
