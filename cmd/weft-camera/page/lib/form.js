/**
 * Follows what the user changes in some fields. A form sends only that, so it cannot undo what another browser has
 * saved since it was opened.
 * @param {Record<string, import("./fields.js").Field>} fields by the server's names for them
 */
export function track(fields) {
	for (const [name, { element }] of Object.entries(fields)) {
		element.dataset.field = name;
	}
	/** @returns {Record<string, any>} */
	const values = () => Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.read()]));
	let opened = values();

	return {
		values,
		/** @param {Record<string, any>} saved */
		fill(saved) {
			for (const [name, field] of Object.entries(fields)) {
				field.write(saved[name]);
			}
			opened = values();
		},
		/** @returns {Record<string, any>} */
		changes: () =>
			Object.fromEntries(Object.entries(values()).filter(([name, now]) => JSON.stringify(now) !== JSON.stringify(opened[name]))),
	};
}
