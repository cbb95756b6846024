// Text from the server only ever goes into textContent and attributes, so it cannot become markup.

/**
 * @template {Element} [E=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {E}
 */
export const find = (selector, within = document) => /** @type {E} */ (within.querySelector(selector));

/** @param {string} id of a template */
export function stamp(id) {
	const template = /** @type {HTMLTemplateElement} */ (find(`template#${id}`));
	return /** @type {HTMLElement} */ (document.importNode(template.content, true).firstElementChild);
}

/**
 * Changes nothing that is the same, so that a selection survives, and a screen reader says it once.
 * @param {Element} element
 * @param {string} text
 */
export function write(element, text) {
	if (element.textContent !== text) {
		element.textContent = text;
	}
}

/**
 * Returns a function that shows a list in a parent, and keeps the element of each item that stays.
 * @template {{id: string}} Item
 * @param {HTMLElement} parent
 * @param {(item: Item) => {element: HTMLElement, update: (item: Item) => void}} make
 * @returns {(items: Item[]) => void}
 */
export function listIn(parent, make) {
	/** @type {Map<string, ReturnType<typeof make>>} */
	const views = new Map();
	return (items) => {
		const ids = new Set(items.map(({ id }) => id));
		for (const [id, view] of views) {
			if (!ids.has(id)) {
				view.element.remove();
				views.delete(id);
			}
		}
		items.forEach((item, place) => {
			const view = views.get(item.id) ?? make(item);
			views.set(item.id, view);
			view.update(item);
			if (!view.element.isConnected) {
				parent.insertBefore(view.element, parent.children[place] ?? null);
			}
		});
	};
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
