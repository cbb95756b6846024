// The list of a camera's shapes. One that is deleted here keeps its row, with Undo, so no other row moves.
import { onClick, outcomeLine } from "../lib/actions.js";
import { button, h, listIn, write } from "../lib/dom.js";
import { capitalized, duration, sentence } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { change } from "../lib/state.js";
import { deletedShapes } from "./deleted.js";
import { sides } from "./directions.js";
import { mostShapes } from "./geometry.js";

/**
 * @import {Kind, Shape} from "../lib/types.js"
 * @typedef {Shape & {isDeleted: boolean}} Row
 */

/** @type {Kind[]} */
export const kinds = ["line", "zone", "mask"];

const purposes = {
	line: "Counts who crosses, each way",
	zone: "Counts who is inside, and how long",
	mask: "Blacks out a private area",
};

/**
 * @param {string} cameraID
 * @param {(shape: string) => void} edit is given a shape's ID, or the kind of a new one
 */
export function shapeList(cameraID, edit) {
	/** In the order in which they were first seen. @type {Map<string, Shape>} */
	const known = new Map();
	/** @type {Set<string>} */
	const deletedHere = new Set();
	const outcome = outcomeLine();
	const list = h("ul", "shape-list");
	const showRows = listIn(list, shapeRow);
	const full = h("p", "quiet", `A camera can have ${mostShapes} shapes. Delete one to add another.`);
	const title = h("h2", { tabIndex: -1 }, "Shapes");
	const focus = () => title.focus({ preventScroll: true });
	const deleted = deletedShapes(cameraID, focus);
	const adders = kinds.map((kind) => {
		const adder = button(
			`adder ${kind}`,
			icon(kind),
			h("span", {}, h("b", {}, `Draw a ${kind}`), h("small", {}, purposes[kind])),
		);
		adder.onclick = () => edit(kind);
		return adder;
	});

	/** @param {Row} row */
	function shapeRow({ id, kind }) {
		const path = `cameras/${cameraID}/shapes/${id}`;
		const name = h("b");
		const summary = h("small");
		const open = button("open plain", icon(kind), h("span", {}, name, summary));
		const remove = button("delete plain", icon("close"));
		const undo = button("undo", "Undo");
		const element = h("li", kind, open, remove, undo);

		/** @type {(to: HTMLElement) => void} */
		function passFocus(to) {
			if (document.activeElement === document.body || element.contains(document.activeElement)) {
				to.focus();
			}
		}

		open.onclick = () => edit(id);
		onClick(remove, outcome, async () => {
			deletedHere.add(id);
			await change("DELETE", path);
			passFocus(undo);
		});
		onClick(undo, outcome, async () => {
			await change("POST", `${path}/restore`);
			deletedHere.delete(id);
			passFocus(open);
		});

		/** @param {Row} row */
		function update(row) {
			write(name, row.name);
			write(summary, row.isDeleted ? "Deleted" : describe(row));
			summary.classList.toggle("trouble", Boolean(row.fault));
			remove.ariaLabel = remove.title = `Delete ${row.name}`;
			undo.ariaLabel = `Undo deleting ${row.name}`;
			open.disabled = remove.hidden = row.isDeleted;
			undo.hidden = !row.isDeleted;
		}
		return { element, update };
	}

	/** @param {Shape[]} shapes */
	function update(shapes) {
		const present = new Set(shapes.map(({ id }) => id));
		for (const shape of shapes) {
			known.set(shape.id, shape);
		}
		const listed = [...known.values()].filter(({ id }) => present.has(id) || deletedHere.has(id));
		showRows(listed.map((shape) => ({ ...shape, isDeleted: !present.has(shape.id) })));
		deleted.update(listed.map(({ id }) => id));
		full.hidden = shapes.length < mostShapes;
		for (const adder of adders) {
			adder.disabled = !full.hidden;
		}
	}

	const element = h(
		"section",
		"card stack",
		title,
		list,
		outcome,
		h("div", "adders", ...adders),
		full,
		deleted.element,
	);
	return { element, update, focus };
}

/** @param {Shape} shape */
function describe(shape) {
	if (shape.fault) {
		return sentence(shape.fault);
	}
	const { kind, directions, one_way, classes, max_dwell, max_inside } = shape;
	const ways = one_way ? `only ${directions?.[one_way]}` : sides.map((side) => directions?.[side]).join(" / ");
	const parts = [
		capitalized(kind),
		kind === "line" && ways,
		classes?.join(", "),
		max_dwell !== undefined && `stay up to ${duration(max_dwell)}`,
		max_inside !== undefined && `at most ${max_inside}`,
	];
	return parts.filter(Boolean).join(" · ");
}
