// The counts on a camera's card: today's crossings of each line, and how many are in each zone now.
import { query } from "../lib/api.js";
import { h, ifChanged, listIn, write } from "../lib/dom.js";
import { clock, labelList, midnight, number, sentence } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { state } from "../lib/state.js";
import { directionArrow, sides } from "../shapes/directions.js";
import { shapesOf } from "../shapes/geometry.js";

/**
 * @import {Camera, Crossings, Shape} from "../lib/types.js"
 * @typedef {{id: string, camera: Camera, shape: Shape, isLive: boolean, today?: Crossings}} Count
 */

export function countList() {
	const element = h("ul", "counts");
	const show = listIn(element, countRow);
	/** @type {(camera: Camera, isLive: boolean, today?: Crossings) => void} */
	function update(camera, isLive, today) {
		const counting = shapesOf(camera).filter(({ kind }) => kind !== "mask");
		show(counting.map((shape) => ({ id: shape.id, camera, shape, isLive, today })));
	}
	return { element, update };
}

/** @param {Count} count */
function countRow({ camera, shape }) {
	const name = h("b");
	const meaning = h("small");
	const values = h("span", "values");
	const href = query({ view: "history", camera: camera.id });
	const element = h("li", shape.kind, h("a", { href }, icon(shape.kind), h("span", "what", name, meaning), values));

	const showCrossings = ifChanged((/** @type {{line: Shape, crossings?: Crossings[string]}} */ { line, crossings }) => {
		const parts = sides.map((side) => {
			const total = crossings ? number(crossings[side] ?? 0) : "–";
			return h("span", side, directionArrow(line.points, side), h("strong", {}, total), ` ${line.directions?.[side]}`);
		});
		values.replaceChildren(...parts);
	});
	const showInside = ifChanged((/** @type {number | string} */ inside) => {
		values.replaceChildren(
			typeof inside === "string" ? inside : h("span", {}, h("strong", {}, number(inside)), " inside"),
		);
	});

	/** @param {Count} count */
	function update({ camera, shape, isLive, today }) {
		const labels = labelList(shape.classes?.length ? shape.classes : camera.counted);
		write(name, shape.name);
		values.hidden = Boolean(shape.fault);
		meaning.classList.toggle("trouble", values.hidden);
		if (shape.fault) {
			write(meaning, `Not counting. ${sentence(shape.fault)}`);
		} else if (shape.kind === "line") {
			const since = new Date(shape.since);
			const period = since > midnight() ? `Since ${clock(since)}` : "Since midnight";
			write(meaning, `${period} · now counts ${labels}`); // its classes may have been others earlier today
			showCrossings({ line: shape, crossings: today && (today[shape.id] ?? {}) });
		} else {
			write(meaning, isLive ? `${labels} · now` : labels);
			const otherwise = state.isReachable ? "Not watching" : "Unknown";
			showInside(isLive ? (camera.counts?.[shape.name]?.inside ?? 0) : otherwise);
		}
	}
	return { element, update };
}
