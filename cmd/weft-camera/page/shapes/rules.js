// The fields for what a line or a zone counts, and when it raises an event.
import { classesField } from "../lib/classes-field.js";
import { button, h } from "../lib/dom.js";
import { numberField, selectField, textField } from "../lib/fields.js";
import { capitalized, labelList } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { defaultName, directionArrow, sides } from "./directions.js";

/**
 * @import {Field} from "../lib/fields.js"
 * @import {Camera, Point, Shape, Side} from "../lib/types.js"
 * @typedef {{fields: Record<string, Field>, follow?: (points: Point[]) => void}} Rules follow is told of every change
 */

/**
 * @param {Shape} shape
 * @param {Camera} camera
 * @param {string[] | null} labels the model's
 * @returns {Rules}
 */
export function rulesFor(shape, camera, labels) {
	if (shape.kind === "mask") {
		return { fields: {} };
	}
	const known = camera.counted ?? labels;
	const classes = classesField(
		"Count",
		known && [...known, ...(shape.classes ?? [])],
		camera.counted ? `As the camera: ${labelList(camera.counted)}` : "All objects",
	);
	if (shape.kind === "line") {
		return lineRules(classes);
	}
	const fields = {
		classes,
		max_dwell: numberField("Longest stay, in seconds", {
			step: "any",
			placeholder: "No limit",
			hint: "A longer one is an event.",
		}),
		max_inside: numberField("Most inside at once", { placeholder: "No limit", hint: "Any more is an event." }),
	};
	return { fields };
}

/**
 * @param {Field} classes
 * @returns {Rules}
 */
function lineRules(classes) {
	const names = { left: textField("", { maxLength: 60 }), right: textField("", { maxLength: 60 }) };
	const oneWay = selectField("Allowed way", [], "Crossing the other way is a wrong-way event.");
	const swap = button("swap", icon("swap"), "Swap");
	const typed = () => ({ left: names.left.read(), right: names.right.read() });

	// Counts are kept by side, so swapping the names swaps their history too.
	swap.onclick = () => {
		const { left, right } = typed();
		names.left.write(right);
		names.right.write(left);
		oneWay.write(oneWay.read() && (oneWay.read() === "left" ? "right" : "left"));
		swap.dispatchEvent(new Event("input", { bubbles: true }));
	};

	/** @param {Point[]} points */
	function follow(points) {
		const isDrawn = points.length === 2;
		for (const side of sides) {
			const undrawn = side === "left" ? "one way" : "the other";
			const way = isDrawn ? defaultName(points, side) : undrawn;
			const caption = isDrawn ? [directionArrow(points, side), capitalized(way)] : [capitalized(way)];
			names[side].element.firstElementChild?.replaceChildren(...caption);
			names[side].input.placeholder = isDrawn ? way : "";
		}
		/** @type {(side: Side) => [string, string]} */
		const only = (side) => [side, `Only ${names[side].read() || names[side].input.placeholder || "one way"}`];
		oneWay.offer([["", "Both ways"], ...sides.map(only)]);
	}
	follow([]);

	/** @type {Field} */
	const directions = {
		element: h(
			"fieldset",
			{},
			h("legend", {}, "Names of its directions"),
			h("div", "directions", names.left.element, names.right.element, swap),
		),
		read: typed,
		write(saved) {
			names.left.write(saved?.left);
			names.right.write(saved?.right);
		},
	};
	return { fields: { directions, one_way: oneWay, classes }, follow };
}
