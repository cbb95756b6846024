import { h, write } from "./dom.js";
import { checksField, textField } from "./fields.js";

/**
 * Makes a field for choosing among a model's labels. Its value is null while none is chosen.
 * @param {string} label
 * @param {string[] | null} labels null if they are not known, and must be typed
 * @param {string} otherwise what it means to choose none
 * @returns {import("./fields.js").Field}
 */
export function classesField(label, labels, otherwise) {
	if (!labels?.length) {
		return typedClassesField(label, otherwise);
	}
	const checks = checksField(
		label,
		[...new Set(labels)].map((name) => [name, name]),
	);
	const chosen = h("span");
	const showChosen = () => write(chosen, checks.read().join(", ") || otherwise);
	checks.element.onchange = showChosen;
	return {
		element: h(
			"div",
			"field classes",
			h("span", {}, label),
			h("details", {}, h("summary", {}, chosen), checks.element),
		),
		read: () => orNull(checks.read()),
		write(values) {
			checks.write(values);
			showChosen();
		},
	};
}

/**
 * @param {string} label
 * @param {string} otherwise
 * @returns {import("./fields.js").Field}
 */
function typedClassesField(label, otherwise) {
	const text = textField(label, { placeholder: otherwise, hint: "The model's labels, with commas between them." });
	const typed = () => text.read().split(/\s*,\s*/);
	return {
		element: text.element,
		read: () => orNull(typed().filter(Boolean)),
		write: (values) => text.write(values?.join(", ")),
	};
}

/** @param {string[]} list */
const orNull = (list) => (list.length > 0 ? list : null);
