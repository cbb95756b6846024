import { svg } from "./dom.js";

// Strokes on a grid of 24 by 24.
const paths = {
	add: "M12 5v14M5 12h14",
	arrow: "M4 12h16m-6-6 6 6-6 6",
	close: "M6 6l12 12M18 6 6 18",
	download: "M12 4v11m-5-5 5 5 5-5M5 20h14",
	line: "M5 19 19 5M3 17l4 4M17 3l4 4",
	mask: "M4 5h16v14H4zM4 13l8-8M6 19 20 5m-6 14 6-6",
	next: "M9 5l7 7-7 7",
	pause: "M9 6v12m6-12v12",
	play: "M8 5v14l11-7z",
	previous: "M15 5l-7 7 7 7",
	settings: "M4 8h8m4 0h4M4 16h4m4 0h8M16 5v6M8 13v6",
	swap: "M4 8h16m-4-4 4 4-4 4M20 16H4m4-4-4 4 4 4",
	warning: "M12 4 2.5 20h19zM12 10v4m0 3v.01",
	zone: "M4 9l9-5 7 6-3 10H6z",
};

/** @param {keyof typeof paths} name */
export const icon = (name) =>
	svg(
		"svg",
		{ class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" },
		svg("path", { d: paths[name] }),
	);
