// Builds elements. Text only ever goes into text nodes and attributes, so it cannot become markup.

/** @typedef {Node | string | false | undefined} Child false and undefined are left out */

/** @param {string} selector of an element of index.html */
export const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {Child[]} children */
const present = (children) => children.filter((child) => child !== false && child !== undefined);

/**
 * Makes an HTML element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties or just its class
 * @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
	const element = document.createElement(tag);
	Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
	element.append(...present(children));
	return element;
}

/**
 * Makes an SVG element.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
	const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
	for (const [name, value] of Object.entries(attributes)) {
		element.setAttribute(name, String(value));
	}
	element.append(...present(children));
	return element;
}

/**
 * @param {string} className
 * @param {Child[]} children
 */
export const button = (className, ...children) => h("button", { type: "button", className }, ...children);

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
 * @param {(item: Item) => {element: HTMLElement, update?: (item: Item) => void}} make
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
			view.update?.(item);
			if (parent.children[place] !== view.element) {
				parent.insertBefore(view.element, parent.children[place] ?? null);
			}
		});
	};
}

/**
 * Returns a function that passes its argument on only if it differs from the last one.
 * @template Value
 * @param {(value: Value) => void} act
 * @returns {(value: Value) => void}
 */
export function ifChanged(act) {
	let last = "";
	return (value) => {
		const text = JSON.stringify(value);
		if (text !== last) {
			last = text;
			act(value);
		}
	};
}
