// Groups of fields.

/**
 * @typedef {Record<string, import("./fields.js").Field>} Fields by the server's names for them
 * @typedef {Record<string, any>} Values by the same names
 */

/** @type {(a: unknown, b: unknown) => boolean} */
const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/**
 * Puts each field's name on its element, where tests find it.
 * @param {Fields} fields
 */
export function nameFields(fields) {
	for (const [name, { element }] of Object.entries(fields)) {
		element.dataset.field = name;
	}
}

/**
 * Follows what the user changes in some fields. A form sends only that, so it cannot undo what another browser has
 * saved since it was opened.
 * @param {Fields} fields
 */
export function track(fields) {
	nameFields(fields);
	/** @returns {Values} */
	const values = () => Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.read()]));
	const opened = values();

	/** @returns {Values} */
	function changes() {
		const changed = Object.entries(values()).filter(([name, now]) => !isSame(now, opened[name]));
		return Object.fromEntries(changed);
	}

	/**
	 * @param {Values} saved
	 * @param {Values} submitted what the fields held at Save. One that has been changed since is left as it is.
	 */
	function fill(saved, submitted = values()) {
		for (const [name, field] of Object.entries(fields)) {
			if (isSame(field.read(), submitted[name])) {
				field.write(saved[name]);
				opened[name] = field.read();
			} else {
				opened[name] = submitted[name];
			}
		}
	}

	return { values, changes, fill, hasChanges: () => Object.keys(changes()).length > 0 };
}

export const savedInPart = "What you changed while it was saving is not saved yet. Save again to keep it.";
