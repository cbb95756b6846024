// A chart's figures as a table, which is built only while it is open.
import { h } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { coverageNote, coverageOf, figureText } from "./figures.js";
import { periodName } from "./range.js";

/** @import {Plot} from "./bars.js" */

export function figureTable() {
	const scroller = h("div", { className: "scroller", tabIndex: 0, role: "group", ariaLabel: "The figures" });
	const element = h("details", "figure-table", h("summary", {}, "Show as a table"), scroller);
	/** @type {Plot | undefined} */
	let plot;

	function build() {
		if (!plot || !element.open) {
			return;
		}
		const { by, edges, periods, measure } = plot;
		const headings = ["Period", ...measure.columns.map(({ name }) => name)];
		const rows = h("tbody");
		periods.forEach((period, index) => {
			if (coverageOf(period) !== "none") {
				const name = h(
					"th",
					{ scope: "row" },
					periodName(by, edges[index], edges[index + 1]),
					h("small", {}, capitalized(coverageNote(period))),
				);
				rows.append(h("tr", {}, name, ...measure.columns.map((column) => h("td", {}, figureText(period, column)))));
			}
		});
		const head = h("thead", {}, h("tr", {}, ...headings.map((text) => h("th", { scope: "col" }, text))));
		scroller.replaceChildren(h("table", {}, head, rows));
	}

	/** @param {Plot} latest */
	function show(latest) {
		plot = latest;
		build();
	}
	element.ontoggle = build;
	return { element, show };
}
