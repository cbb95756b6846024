// The kinds of field that forms are made of.
import { h, ifChanged } from "./dom.js";

/**
 * @typedef {{element: HTMLElement, read: () => any, write: (value: any) => void}} Field
 * @typedef {Partial<HTMLInputElement> & {hint?: string}} InputOptions
 * @typedef {[value: string, text: string][]} Choices
 */

/** For addresses and logins, which a phone must not correct. */
export const verbatim = { autocapitalize: "off", spellcheck: false };

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
const labelled = (label, control, hint) =>
	h("label", "field", h("span", {}, label), control, hint && h("small", {}, hint));

/**
 * @param {string} label
 * @param {InputOptions} options
 */
export function textField(label, { hint, ...properties } = {}) {
	const input = h("input", { autocomplete: "off", ...properties });
	return {
		input,
		element: labelled(label, input, hint),
		read: () => (input.type === "password" ? input.value : input.value.trim()),
		/** @param {unknown} value */
		write(value) {
			input.value = String(value ?? "");
		},
	};
}

/**
 * Its value is null while it is empty.
 * @param {string} label
 * @param {InputOptions} options
 */
export function numberField(label, options) {
	const field = textField(label, { type: "number", min: "0", ...options });
	return { ...field, read: () => (field.input.value === "" ? null : field.input.valueAsNumber) };
}

/**
 * @param {string} label
 * @param {string} [hint]
 */
export function checkField(label, hint) {
	const input = h("input", { type: "checkbox" });
	return {
		input,
		element: h("label", "check", input, h("span", {}, label, hint && h("small", {}, hint))),
		read: () => input.checked,
		/** @param {unknown} value */
		write(value) {
			input.checked = Boolean(value);
		},
	};
}

/**
 * Is for what the server keeps but never shows.
 * Write whether one is saved; read a new one, "" to forget it, or undefined.
 * @param {string} label
 * @param {InputOptions} options
 */
export function secretField(label, options = {}) {
	const text = textField(label, { type: "password", autocomplete: "new-password", ...options });
	const forget = checkField(`Forget the saved ${label.toLowerCase()}`);
	forget.input.onchange = () => text.write("");
	text.input.oninput = () => forget.write(false);
	return {
		input: text.input,
		element: h("div", {}, text.element, forget.element),
		read: () => (forget.read() ? "" : text.read() || undefined),
		/** @param {unknown} isSaved */
		write(isSaved) {
			text.write("");
			text.input.placeholder = isSaved ? "Saved. Type to change" : (options.placeholder ?? "");
			forget.write(false);
			forget.element.hidden = !isSaved;
		},
	};
}

/**
 * @param {string} label
 * @param {Choices} choices
 * @param {string} [hint]
 */
export function selectField(label, choices = [], hint) {
	const input = h("select");
	/** Changes the choices, and keeps the chosen one. @type {(choices: Choices) => void} */
	const offer = ifChanged((latest) => {
		const chosen = input.value;
		input.replaceChildren(...latest.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
	});
	offer(choices);
	return {
		input,
		offer,
		element: labelled(label, input, hint),
		read: () => input.value || null,
		/** @param {string | null | undefined} value */
		write(value) {
			if (input.value !== (value ?? "")) {
				input.value = value ?? ""; // which may close its open list
			}
		},
	};
}

/**
 * Its value is the list of those that are ticked.
 * @param {string} label
 * @param {Choices} choices
 */
export function checksField(label, choices) {
	const checks = choices.map(([value, text]) => {
		const check = checkField(text);
		check.input.value = value;
		return check;
	});
	return {
		element: h("fieldset", {}, h("legend", {}, label), h("div", "checks", ...checks.map(({ element }) => element))),
		read: () => checks.filter((check) => check.read()).map(({ input }) => input.value),
		/** @param {string[] | null | undefined} values */
		write(values) {
			for (const check of checks) {
				check.write(values?.includes(check.input.value));
			}
		},
	};
}
