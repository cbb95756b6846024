// A bar chart whose periods can be chosen by pointing, tapping or the arrow keys, to read their figures.
import { h, svg } from "../lib/dom.js";
import { drawBars } from "./bars.js";

/** @import {Plot} from "./bars.js" */

/**
 * @param {(index: number) => string} describe shows a period's figures, and returns them as words
 * @param {(index: number) => void} onPick is called when it is the user who chooses a period
 */
export function barChart(describe, onPick) {
	const drawing = svg("svg", { "aria-hidden": "true" });
	const highlight = svg("rect", { class: "highlight" });
	const element = h("div", { className: "chart", tabIndex: 0, role: "slider", ariaValueMin: "0" }, drawing);
	/** @type {Plot | undefined} */
	let plot;
	let layout = { left: 0, top: 0, bottom: 0, slot: 0 };
	/** It has none until it comes near the window, since the browser lays out no card before that. */
	let hasSize = false;
	let chosen = 0;
	/** The one that was clicked, which is chosen again when the pointer leaves. @type {number | undefined} */
	let clicked;

	/** @param {number} index */
	function choose(index) {
		if (!plot) {
			return;
		}
		chosen = Math.min(Math.max(index, 0), plot.periods.length - 1);
		const { left, top, bottom, slot } = layout;
		const area = { x: left + chosen * slot, y: top, width: Math.max(slot, 1), height: bottom - top };
		for (const [name, value] of Object.entries(area)) {
			highlight.setAttribute(name, String(value));
		}
		element.ariaValueMax = String(plot.periods.length - 1);
		element.ariaValueNow = String(chosen);
		element.ariaValueText = describe(chosen);
	}

	function redraw() {
		if (plot && hasSize) {
			const fontSize = Number.parseFloat(getComputedStyle(element).fontSize);
			const room = { width: element.clientWidth, height: element.clientHeight, fontSize };
			const { parts, ...latest } = drawBars(plot, room);
			layout = latest;
			drawing.replaceChildren(highlight, ...parts);
		}
		choose(chosen);
	}

	/** @param {number} index */
	function pick(index) {
		choose(index);
		onPick(chosen);
	}

	element.onpointerdown = element.onpointermove = ({ clientX }) => {
		pick(Math.floor((clientX - element.getBoundingClientRect().left - layout.left) / layout.slot));
	};
	element.onpointerup = () => {
		clicked = chosen;
	};
	element.onpointerleave = () => pick(clicked ?? chosen);
	element.onkeydown = (event) => {
		/** @type {Record<string, number | undefined>} */
		const targets = {
			ArrowLeft: chosen - 1,
			ArrowDown: chosen - 1,
			ArrowRight: chosen + 1,
			ArrowUp: chosen + 1,
			Home: 0,
			End: Infinity,
		};
		const index = targets[event.key];
		if (index !== undefined) {
			event.preventDefault();
			clicked = undefined;
			pick(index);
		}
	};
	new ResizeObserver(([{ contentRect }]) => {
		hasSize = contentRect.width > 0;
		redraw();
	}).observe(element);

	/**
	 * @param {Plot} latest
	 * @param {number} [index] of the period to choose; by default, the same as before
	 */
	function show(latest, index) {
		plot = latest;
		if (index !== undefined) {
			chosen = index;
			clicked = undefined;
		}
		redraw();
	}
	return { element, show };
}
