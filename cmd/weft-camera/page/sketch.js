// Draws a line or a zone on a camera's picture, with a mouse or a finger.
import { find, messageOf, write } from "./dom.js";

const reach = 16; // in pixels, within which a press takes hold of a point

/**
 * A press adds a point or takes hold of one, and a drag moves it. Dragging from a line's first end draws the second.
 * @param {HTMLElement} card
 * @param {boolean} isLine
 * @param {string} name to start with
 * @param {(shape: import("./api.js").Shape) => Promise<void>} save
 */
export function sketch(card, isLine, name, save) {
	/** @type {SVGElement} */
	const surface = find(".sketch", card);
	/** @type {HTMLFormElement} */
	const form = find("form", card);
	/** @type {HTMLInputElement} */
	const nameField = find("input", form);
	/** @type {number[][]} */
	const points = [];
	let held = -1;

	/** @param {PointerEvent} event */
	function pointOf({ clientX, clientY }) {
		const { left, top, width, height } = surface.getBoundingClientRect();
		return [(clientX - left) / width, (clientY - top) / height].map((share) => Number(Math.min(Math.max(share, 0), 1).toFixed(4)));
	}

	/** @type {(a: number[], b: number[]) => boolean} */
	const near = (a, b) => Math.hypot((a[0] - b[0]) * surface.clientWidth, (a[1] - b[1]) * surface.clientHeight) < reach;

	function show() {
		find("polygon", surface).setAttribute("points", points.join(" "));
		find("path", surface).setAttribute("d", points.map((point) => `M${point}h0`).join(""));
		find(".primary", form).toggleAttribute("disabled", points.length < (isLine ? 2 : 3));
	}

	surface.onpointerdown = (event) => {
		const point = pointOf(event);
		held = points.findIndex((other) => near(point, other));
		if (held < 0) {
			points.length = isLine ? points.length % 2 : points.length;
			held = points.push(point) - 1;
		}
		surface.setPointerCapture(event.pointerId);
		show();
	};
	surface.onpointermove = (event) => {
		const point = pointOf(event);
		if (held >= 0 && !(isLine && points.length === 1)) {
			points[held] = point;
		} else if (held >= 0 && !near(point, points[0])) {
			held = points.push(point) - 1;
		}
		show();
	};
	surface.onpointerup = surface.onpointercancel = () => {
		held = -1;
	};
	form.onreset = () => card.classList.remove("drawing");
	form.onsubmit = async (event) => {
		event.preventDefault();
		try {
			await save({ name: nameField.value.trim(), points });
			form.reset();
		} catch (error) {
			write(find(".hint", form), `Not saved: ${messageOf(error)}`);
		}
	};

	write(find(".hint", form), isLine ? "Drag across the ground where people pass." : "Tap each corner, on the ground. Drag one to move it.");
	nameField.value = name;
	card.classList.add("drawing");
	show();
}
