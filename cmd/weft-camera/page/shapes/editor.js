// The form for one shape, new or saved. Nothing reaches the server before Save.
import { onSubmit, outcomeLine, submitButton } from "../lib/actions.js";
import { confirm } from "../lib/confirm.js";
import { button, h } from "../lib/dom.js";
import { textField } from "../lib/fields.js";
import { track } from "../lib/form.js";
import { capitalized, sentence } from "../lib/format.js";
import { cameraWith, change } from "../lib/state.js";
import { cornersField } from "./corners.js";
import { fewestCorners, shapesOf } from "./geometry.js";
import { rulesFor } from "./rules.js";

/** @import {Camera, Kind, Shape} from "../lib/types.js" */

const hints = {
	line: { drawing: "Drag across the ground where people pass, or tap each end.", editing: "Drag an end to move it." },
	zone: {
		drawing: "Tap each corner in turn, on the ground.",
		editing: "Drag a corner to move it. Tap the picture to add one.",
	},
	mask: {
		drawing: "Tap each corner of what must not be seen. From now on it is black in the picture, clips and alerts.",
		editing: "Drag a corner to move it. Tap the picture to add one.",
	},
};

/**
 * Returns a shape with no corners yet. It has its ID from the start, so saving it twice makes only one.
 * @param {Kind} kind
 * @param {Camera} camera
 * @returns {Shape}
 */
export function newShape(kind, camera) {
	const id = Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0")).join(
		"",
	);
	const taken = shapesOf(camera).map(({ name }) => name);
	let number = 1;
	while (taken.includes(`${capitalized(kind)} ${number}`)) {
		number++;
	}
	const directions = kind === "line" ? { left: "in", right: "out" } : undefined;
	return { id, kind, name: `${capitalized(kind)} ${number}`, points: [], since: "", directions };
}

/**
 * @param {object} options
 * @param {Shape} options.shape
 * @param {Camera} options.camera
 * @param {string[] | null} options.labels the model's
 * @param {() => void} options.onChange
 * @param {() => void} options.close
 */
export function shapeEditor({ shape, camera, labels, onChange, close }) {
	const { id, kind } = shape;
	const isNew = shape.points.length === 0;
	const name = textField("Name", { required: true, maxLength: 60 });
	const corners = cornersField(kind, isNew, changed);
	const rules = rulesFor(shape, camera, labels);
	const fields = track({ name, points: corners, ...rules.fields });
	fields.fill(shape);
	rules.follow?.(corners.read());

	const outcome = outcomeLine();
	const cancel = button("cancel", "Cancel");
	const hint = h(
		"p",
		"quiet",
		hints[kind][isNew ? "drawing" : "editing"],
		h("span", "for-keyboard", " Arrow keys move the chosen one."),
	);
	const title = h("h2", { tabIndex: -1 }, `${isNew ? "New" : "Edit"} ${kind}`);
	const form = h(
		"form",
		"card stack shape-form",
		h("div", {}, title, hint),
		shape.fault && h("p", "trouble", sentence(shape.fault)),
		corners.tools,
		name.element,
		...Object.values(rules.fields).map(({ element }) => element),
		outcome,
		h("footer", "row end", cancel, submitButton("Save")),
	);

	function changed() {
		outcome.replaceChildren();
		rules.follow?.(corners.read());
		onChange();
	}

	async function save() {
		if (corners.read().length < fewestCorners(kind)) {
			throw new Error(
				kind === "line" ? "draw the line on the picture first" : "mark at least three corners on the picture first",
			);
		}
		// A new shape is on the server already if the answer to an earlier Save was lost.
		const isSaved = !isNew || shapesOf(cameraWith(camera.id) ?? camera).some((other) => other.id === id);
		if (isSaved) {
			await change("PATCH", `cameras/${camera.id}/shapes/${id}`, fields.changes());
		} else {
			const given = Object.entries(fields.values()).filter(([, value]) => value !== null);
			await change("POST", `cameras/${camera.id}/shapes`, { id, kind, ...Object.fromEntries(given) });
		}
		close();
	}

	/** Returns whether the editor may close without saving. */
	async function confirmDiscard() {
		const text = `What you have changed in this ${kind} is not saved.`;
		return !fields.hasChanges() || confirm({ title: "Discard your changes?", text, action: "Discard" });
	}

	async function askToClose() {
		if (await confirmDiscard()) {
			close();
		}
	}

	/** @param {KeyboardEvent} event */
	function onKey(event) {
		if (event.key !== "Escape") {
			return;
		}
		event.preventDefault(); // or it would also dismiss the question
		const openList = form.querySelector("details[open]");
		if (openList) {
			openList.removeAttribute("open");
			openList.querySelector("summary")?.focus();
		} else {
			askToClose();
		}
	}

	form.addEventListener("input", changed);
	onSubmit(form, outcome, save);
	cancel.onclick = close;
	form.onkeydown = corners.element.onkeydown = onKey;
	return {
		form,
		surface: corners.element,
		focus: () => (isNew ? title.focus({ preventScroll: true }) : corners.focus()),
		hasChanges: fields.hasChanges,
		confirmDiscard,
		askToClose,
		/** @returns {Shape} */
		draft: () => ({ ...shape, ...fields.values() }),
	};
}
