// The lines and zones that were deleted earlier, which the server can still restore.
import { onClick, outcomeLine } from "../lib/actions.js";
import { get } from "../lib/api.js";
import { button, h, ifChanged, listIn } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { change } from "../lib/state.js";

/** @import {Filters, ListedShape} from "../lib/types.js" */

/**
 * @param {string} cameraID
 * @param {() => void} onRestored
 */
export function deletedShapes(cameraID, onRestored) {
	const list = h("ul");
	const showRows = listIn(list, deletedRow);
	const outcome = outcomeLine();
	const element = h(
		"details",
		{ className: "deleted-shapes", hidden: true },
		h("summary", {}, "Deleted"),
		list,
		outcome,
	);
	/** @type {string[]} */
	let listedElsewhere = [];

	/** @param {ListedShape} shape */
	function deletedRow({ id, kind, name }) {
		const restore = button("restore", "Restore");
		restore.ariaLabel = `Restore ${name}`;
		onClick(restore, outcome, async () => {
			await change("POST", `cameras/${cameraID}/shapes/${id}/restore`);
			onRestored();
		});
		return { element: h("li", kind, icon(kind), h("span", {}, name), restore) };
	}

	async function refresh() {
		/** @type {Filters} */
		const { shapes } = await get("filters");
		const deleted = (shapes ?? []).filter((shape) => shape.deleted && shape.camera === cameraID);
		const rows = deleted.filter(({ id }) => !listedElsewhere.includes(id));
		showRows(rows);
		element.hidden = rows.length === 0;
	}

	/** Takes the IDs of the shapes that have a row in the main list. */
	const update = ifChanged((/** @type {string[]} */ ids) => {
		listedElsewhere = ids;
		refresh().catch(() => {}); // the banner says if the server is out of reach
	});
	return { element, update };
}
