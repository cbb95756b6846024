// The controls that choose which events are listed. Their values live in the address.
import { get, poll } from "../lib/api.js";
import { h, ifChanged } from "../lib/dom.js";
import { selectField, textField } from "../lib/fields.js";
import { nameFields } from "../lib/form.js";
import { localText, midnight } from "../lib/format.js";
import { addressWith, go, param, replace } from "../lib/route.js";
import { cameraWith, state, watch } from "../lib/state.js";
import { eventKinds } from "./words.js";

/**
 * @import {Choices} from "../lib/fields.js"
 * @import {Filters} from "../lib/types.js"
 */

/** From and to are days after today. @type {Map<string, {text: string, from: number, to?: number}>} */
const ranges = new Map([
	["today", { text: "Today", from: 0 }],
	["yesterday", { text: "Yesterday", from: -1, to: 0 }],
	["week", { text: "Last 7 days", from: -6 }],
	["month", { text: "Last 30 days", from: -29 }],
]);

/** Returns the address's filters as the server takes them. */
export function filterInAddress() {
	const filter = Object.fromEntries(
		["camera", "type", "label", "shape", "from", "to"].map((name) => [name, param(name)]),
	);
	const range = ranges.get(param("range"));
	if (range) {
		filter.from = midnight(range.from).toISOString();
		filter.to = range.to === undefined ? "" : midnight(range.to).toISOString();
	}
	return filter;
}

/** @param {AbortSignal} signal */
export function filterPanel(signal) {
	/** @type {Filters} */
	let offered = { labels: [], shapes: [] };
	/** @type {Choices} */
	const rangeChoices = [...ranges].map(([name, { text }]) => [name, text]);
	const selects = {
		camera: selectField("Camera"),
		range: selectField("Time", [["", "Any time"], ...rangeChoices, ["between", "Between…"]]),
		type: selectField("Kind", [["", "Any kind"], ...eventKinds]),
		label: selectField("Object"),
		shape: selectField("Line or zone"),
	};
	const from = timeField("From", "from");
	const to = timeField("Until", "to");
	const clear = h("a", { className: "button plain clear", href: "?view=events" }, "Clear filters");
	nameFields({ ...selects, from, to });

	for (const [name, { input }] of Object.entries(selects)) {
		input.onchange = () => go(addressWith({ [name]: input.value }));
	}
	selects.camera.input.onchange = () => go(addressWith({ camera: selects.camera.input.value, shape: "" }));
	selects.range.input.onchange = () => {
		const range = selects.range.input.value;
		go(addressWith({ range, from: range === "between" ? midnight().toISOString() : "", to: "" }));
	};

	function show() {
		const cameras = state.cameras.map(({ id, name }) => [id, name]);
		const labels = (offered.labels ?? []).map((label) => [label, label]);
		selects.camera.offer(choicesOf("All cameras", cameras, param("camera"), "A removed camera"));
		selects.label.offer(choicesOf("Any object", labels, param("label"), param("label")));
		selects.shape.offer(choicesOf("Anywhere", shapeChoices(offered), param("shape"), "Another shape"));
		const isBetween = !ranges.has(param("range")) && Boolean(param("range") || param("from") || param("to"));
		for (const [name, select] of Object.entries(selects)) {
			select.write(name === "range" && isBetween ? "between" : param(name));
		}
		from.show(param("from"));
		to.show(param("to"));
		from.element.hidden = to.element.hidden = !isBetween;
		clear.hidden = !Object.values(filterInAddress()).some(Boolean);
	}

	async function refresh() {
		offered = await get("filters");
		show();
	}

	watch(show, signal);
	poll(15, refresh, signal);
	const parts = [selects.camera, selects.range, from, to, selects.type, selects.label, selects.shape];
	return h("div", { className: "card filters", role: "search" }, ...parts.map(({ element }) => element), clear);
}

/**
 * Returns choices that include the chosen one, even if the server no longer offers it.
 * @param {string} any the text for no filter
 * @param {string[][]} choices
 * @param {string} chosen
 * @param {string} unknown the text for a chosen one that is not offered
 */
function choicesOf(any, choices, chosen, unknown) {
	const all = [["", any], ...choices];
	return /** @type {Choices} */ (all.some(([value]) => value === chosen) ? all : [...all, [chosen, unknown]]);
}

/** @param {Filters} offered */
function shapeChoices({ shapes }) {
	const chosenCamera = param("camera");
	const needsCameraName = !chosenCamera && state.cameras.length > 1;
	return (shapes ?? [])
		.filter(({ camera, kind }) => kind !== "mask" && (!chosenCamera || camera === chosenCamera))
		.map(({ id, camera, name, deleted }) => [
			id,
			`${needsCameraName ? `${cameraWith(camera)?.name}: ` : ""}${name}${deleted ? " (deleted)" : ""}`,
		]);
}

/**
 * Shows local time, and puts UTC in the address, so that a shared link means the same everywhere.
 * @param {string} label
 * @param {string} name in the address
 */
function timeField(label, name) {
	const field = textField(label, { type: "datetime-local", max: "9999-12-31T23:59" });
	field.element.classList.add("wide");
	field.input.onchange = () => replace(addressWith({ [name]: field.read() && new Date(field.read()).toISOString() }));
	const show = ifChanged((/** @type {string} */ time) => {
		const text = Number.isNaN(Date.parse(time)) ? "" : localText(new Date(time));
		if (text !== field.read()) {
			field.write(text); // which would disturb typing, were it the same
		}
	});
	return { ...field, show };
}
