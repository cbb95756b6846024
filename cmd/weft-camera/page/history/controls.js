// The controls that choose what the history shows. Their values live in the address.
import { button, h, ifChanged } from "../lib/dom.js";
import { selectField, textField } from "../lib/fields.js";
import { nameFields } from "../lib/form.js";
import { capitalized } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { addressWith, go, param, replace } from "../lib/route.js";
import { cameraWith, state } from "../lib/state.js";
import { datesOnSwitch, isDay, neighbour, rangeInAddress, today, units } from "./range.js";

/** @import {Choices} from "../lib/fields.js" */

/** Returns the ID of the camera to show, or "all". By default it is the first that counts something. */
export function cameraInAddress() {
	if (param("camera")) {
		return param("camera");
	}
	const counting = state.cameras.find(({ lines, zones }) => lines?.length || zones?.length);
	return (counting ?? state.cameras[0])?.id ?? "all";
}

export const isCameraGone = () => cameraInAddress() !== "all" && !cameraWith(cameraInAddress());

/** @param {() => import("./range.js").Days | undefined} picked returns the days of the bar that the user has picked */
export function historyControls(picked) {
	const camera = selectField("Camera");
	const label = selectField("Object");
	const from = textField("From", { type: "date" });
	const to = textField("To", { type: "date" });
	nameFields({ camera, label, from, to });
	const previous = button("previous repeats", icon("previous"));
	const next = button("next repeats", icon("next"));
	const now = button("now", "Today");
	previous.ariaLabel = previous.title = "Earlier";
	next.ariaLabel = next.title = "Later";

	const unitButtons = units.map((by) => {
		const choice = button(by, capitalized(by));
		choice.onclick = () => go(addressWith({ by, ...datesOnSwitch(by, picked()) }));
		return choice;
	});
	camera.input.onchange = () => go(addressWith({ camera: camera.input.value, label: "" }));
	label.input.onchange = () => go(addressWith({ label: label.input.value }));
	previous.onclick = () => go(addressWith(neighbour(rangeInAddress(), -1)));
	next.onclick = () => go(addressWith(neighbour(rangeInAddress(), 1)));
	now.onclick = () => go(addressWith({ from: "", to: "" }));

	// A date that passes the other one takes it along.
	for (const field of [from, to]) {
		field.input.onchange = () => {
			if (isDay(from.read()) && isDay(to.read())) {
				const isInOrder = from.read() <= to.read();
				replace(
					addressWith(isInOrder ? { from: from.read(), to: to.read() } : { from: field.read(), to: field.read() }),
				);
			}
		};
		field.input.onblur = showDates;
	}

	function showDates() {
		const range = rangeInAddress();
		if (document.activeElement !== from.input) {
			from.write(range.from);
		}
		if (document.activeElement !== to.input) {
			to.write(range.to);
		}
	}

	const showRange = ifChanged((/** @type {ReturnType<typeof rangeInAddress>} */ range) => {
		showDates();
		unitButtons.forEach((choice, index) => {
			choice.ariaPressed = String(units[index] === range.by);
		});
	});

	/** @param {string[]} labels those that the shown shapes have counted */
	function update(labels) {
		const cameras = state.cameras.map(({ id, name }) => [id, name]);
		if (isCameraGone()) {
			cameras.push([cameraInAddress(), "A removed camera"]);
		}
		const objects = [...new Set([...labels, param("label")])].filter(Boolean).sort();
		camera.offer(/** @type {Choices} */ ([...cameras, ["all", "All cameras"]]));
		camera.write(cameraInAddress());
		label.offer(/** @type {Choices} */ ([["", "All objects"], ...objects.map((name) => [name, name])]));
		label.write(param("label"));
		showRange(rangeInAddress());
		next.disabled = rangeInAddress().to >= today();
	}

	const element = h(
		"div",
		"card history-controls",
		h("div", "pair", camera.element, label.element),
		h("div", "pair dates", from.element, to.element),
		h("div", { className: "segments", role: "group", ariaLabel: "A bar for each" }, ...unitButtons),
		h("div", "row paging", previous, now, next),
	);
	return { element, update };
}
