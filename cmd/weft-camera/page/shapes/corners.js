// Places and moves a shape's corners on the picture, by mouse, touch and keyboard.
import { button, h } from "../lib/dom.js";
import { clamped, distance, fewestCorners, middleOf, mostCorners, placeFor, startingCorners } from "./geometry.js";

/** @import {Kind, Point} from "../lib/types.js" */

const reach = 22; // in pixels, within which a press takes hold of a corner
const tapSlack = 10; // in pixels, which a finger may move in a tap

/** @type {Record<string, Point | undefined>} */
const arrowKeys = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Makes a field whose value is the corners. Its element lies over the picture, and its tools go in the form.
 * @param {Kind} kind
 * @param {boolean} isNew if so, corners are added in the order of the presses, and else on the nearest side
 * @param {() => void} onChange
 */
export function cornersField(kind, isNew, onChange) {
	const isLine = kind === "line";
	const surface = h("div", {
		className: "surface",
		role: "group",
		ariaLabel: "Corners. Arrow keys move one, and Delete removes it.",
	});
	const place = button("place", "Place it for me");
	const add = button("add-corner", "Add corner");
	const remove = button("remove-corner", "Remove corner");
	/** @type {Point[]} */
	let points = [];
	let chosen = 0;
	/** While a corner is held, how far it is from the pointer, so that it does not jump. @type {Point | undefined} */
	let grip;
	/** Where a finger came down, until it turns out to tap or to scroll. @type {Point | undefined} */
	let touched;

	const handles = () => [...surface.querySelectorAll("button")];
	const canAdd = () => !isLine && points.length < mostCorners;
	const isDrawingLine = () => isLine && points.length < 2;
	const canRemove = () => points.length > fewestCorners(kind);

	function show() {
		while (surface.children.length < points.length) {
			surface.append(makeHandle(surface.children.length));
		}
		handles().forEach((handle, index) => {
			if (index >= points.length) {
				handle.remove();
				return;
			}
			const [x, y] = points[index].map((share) => share * 100);
			Object.assign(handle.style, { left: `${x}%`, top: `${y}%` });
			handle.ariaLabel = `${isLine ? "End" : "Corner"} ${index + 1}: ${Math.round(x)}% across, ${Math.round(y)}% down`;
			handle.classList.toggle("chosen", index === chosen);
		});
		surface.classList.toggle("drawing-line", isDrawingLine());
		place.hidden = points.length >= fewestCorners(kind);
		add.hidden = remove.hidden = isLine || !place.hidden;
		add.disabled = !canAdd();
		remove.disabled = !canRemove();
	}

	/**
	 * @param {Point[]} latest
	 * @param {number} index of the corner to choose
	 */
	function set(latest, index) {
		points = latest.map(clamped);
		chosen = index;
		show();
		handles()[chosen]?.focus({ preventScroll: true });
		onChange();
	}

	function addAfterChosen() {
		if (canAdd()) {
			const between = middleOf([points[chosen], points[(chosen + 1) % points.length]]);
			set(points.toSpliced(chosen + 1, 0, between), chosen + 1);
		}
	}

	function removeChosen() {
		if (canRemove()) {
			set(points.toSpliced(chosen, 1), Math.max(chosen - 1, 0));
		}
	}

	/** @param {number} index */
	function makeHandle(index) {
		const handle = button("corner repeats");
		handle.onfocus = () => {
			chosen = index;
			show();
		};
		handle.onkeydown = onKey;
		return handle;
	}

	/** @param {KeyboardEvent} event */
	function onKey(event) {
		const way = arrowKeys[event.key];
		if (way) {
			const step = event.shiftKey ? 0.05 : 0.01;
			const [x, y] = points[chosen];
			set(points.with(chosen, [x + way[0] * step, y + way[1] * step]), chosen);
		} else if (event.key === "Delete" || event.key === "Backspace") {
			removeChosen();
		} else if (event.key === "Insert" || event.key === "+") {
			addAfterChosen();
		} else {
			return;
		}
		event.preventDefault();
	}

	/** @param {PointerEvent} event */
	function pointOf({ clientX, clientY }) {
		const { left, top, width, height } = surface.getBoundingClientRect();
		return [(clientX - left) / width, (clientY - top) / height];
	}

	/** @type {(a: Point, b: Point) => number} */
	const pixelsBetween = (a, b) =>
		distance([0, 0], [(a[0] - b[0]) * surface.clientWidth, (a[1] - b[1]) * surface.clientHeight]);

	/**
	 * Adds a corner, and returns whether it could. A third one starts a new line again.
	 * @param {Point} point
	 */
	function addAt(point) {
		if (isLine && isNew) {
			const kept = points.length === 1 ? points : [];
			set([...kept, point], kept.length);
			return true;
		}
		if (canAdd()) {
			const index = isNew ? points.length : placeFor(points, point);
			set(points.toSpliced(index, 0, point), index);
			return true;
		}
		return false;
	}

	// A press takes hold of the nearest corner, or else adds one. A finger may mean to scroll, so it adds one only as
	// it lifts, unless a line is waiting to be dragged out.
	surface.onpointerdown = (event) => {
		touched = undefined;
		if (!event.isPrimary || event.button !== 0) {
			return;
		}
		const point = pointOf(event);
		const gaps = points.map((corner) => pixelsBetween(corner, point));
		const nearest = gaps.indexOf(Math.min(...gaps));
		if (gaps[nearest] <= reach) {
			set(points, nearest);
		} else if (event.pointerType !== "mouse" && !isDrawingLine()) {
			touched = point;
			return;
		} else {
			const isAdded = addAt(point);
			if (!isAdded) {
				return;
			}
		}
		grip = [points[chosen][0] - point[0], points[chosen][1] - point[1]];
		surface.setPointerCapture(event.pointerId);
	};

	// A drag moves the held corner. From a line's only end, it draws the other.
	surface.onpointermove = (event) => {
		if (!grip || !event.isPrimary) {
			return;
		}
		const [x, y] = pointOf(event);
		const point = [x + grip[0], y + grip[1]];
		if (!isLine || points.length === 2) {
			set(points.with(chosen, point), chosen);
		} else if (pixelsBetween(point, points[0]) > reach) {
			set([points[0], point], 1);
		}
	};

	function letGo() {
		grip = undefined;
		touched = undefined;
	}
	surface.onpointerup = (event) => {
		if (touched && pixelsBetween(touched, pointOf(event)) <= tapSlack) {
			addAt(touched);
		}
		letGo();
	};
	surface.onpointercancel = letGo; // as when the browser starts to scroll
	surface.onmousedown = (event) => event.preventDefault(); // which would take the focus from the corner

	place.onclick = () => set(startingCorners(kind), 0);
	add.onclick = addAfterChosen;
	remove.onclick = removeChosen;

	return {
		element: surface,
		tools: h("div", "row corner-tools", place, add, remove),
		focus: () => handles()[0]?.focus({ preventScroll: true }),
		read: () => points,
		/** @param {Point[]} saved */
		write(saved) {
			points = saved.map(clamped);
			show();
		},
	};
}
