// One camera's card: its picture, health, counts and tools.
import { call } from "./api.js";
import { find, listIn, messageOf, stamp, write } from "./dom.js";
import { sketch } from "./sketch.js";

/**
 * @typedef {import("./api.js").Camera} Camera
 * @typedef {import("./api.js").Shape} Shape
 * @typedef {"zones" | "lines"} Kind
 * @typedef {Shape & {id: string, kind: Kind, counts: Record<string, number>}} Count
 */

const kinds = /** @type {Kind[]} */ (["lines", "zones"]);
const covers = { connecting: "Connecting…", offline: "No signal", live: "" };

/** @param {Camera} camera */
export function cameraCard(camera) {
	const element = stamp("camera");
	find("weft-live", element).setAttribute("source", camera.id);

	/** @type {(kind: Kind, shapes: Shape[]) => Promise<void>} */
	const reshape = (kind, shapes) =>
		call("PUT", `cameras/${camera.id}/shapes`, { zones: camera.zones, lines: camera.lines, [kind]: shapes });
	/** @type {(error: unknown) => void} */
	const complain = (error) => alert(messageOf(error));

	for (const kind of kinds) {
		find(kind === "lines" ? ".draw-line" : ".draw-zone", element).onclick = () =>
			sketch(element, kind === "lines", freeName(camera, kind), (shape) => reshape(kind, [...(camera[kind] ?? []), shape]));
	}
	find(".remove", element).onclick = () => {
		if (confirm(`Remove ${camera.name}, with its events and clips?`)) {
			call("DELETE", `cameras/${camera.id}`).catch(complain);
		}
	};
	const showCounts = listIn(find(".counts", element), (/** @type {Count} */ { kind, name }) =>
		countChip(kind, name, () => reshape(kind, camera[kind]?.filter((shape) => shape.name !== name) ?? []).catch(complain)),
	);

	/** @param {Camera} latest */
	function update(latest) {
		camera = latest;
		element.dataset.state = camera.state;
		element.style.setProperty("--aspect", find("weft-live", element).style.aspectRatio);
		find("h3", element).title = camera.source;
		write(find("h3", element), camera.name);
		write(find(".cover", element), covers[camera.state]);
		write(find(".trouble", element), camera.trouble);
		const figures = `${camera.rate.toFixed(camera.rate < 5 ? 1 : 0)} fps · ${Math.round(camera.latency_ms)} ms`;
		write(find(".figures", element), camera.state === "live" ? figures : camera.source);
		showCounts(
			kinds.flatMap((kind) =>
				(camera[kind] ?? []).map((shape) => ({ ...shape, id: kind + shape.name, kind, counts: camera.counts?.[shape.name] ?? {} })),
			),
		);
	}
	return { element, update };
}

/**
 * @param {Kind} kind
 * @param {string} name
 * @param {() => void} remove
 */
function countChip(kind, name, remove) {
	const element = stamp("count");
	element.className = kind;
	write(find("b", element), name);
	Object.assign(find("button", element), { onclick: remove, ariaLabel: `Delete ${name}`, title: `Delete ${name}` });

	/** @param {Count} count */
	function update({ points, counts: { left = 0, right = 0, inside = 0 } }) {
		write(find("span", element), kind === "zones" ? `${inside} inside` : `${arrow(points, -1)} ${left}\u2002${arrow(points, 1)} ${right}`);
	}
	return { element, update };
}

/**
 * Returns the way across the picture that leads to one side of a line.
 * @param {number[][]} ends
 * @param {number} side -1 for left, and 1 for right
 */
function arrow([[x1, y1], [x2, y2]], side) {
	const eighths = Math.round(Math.atan2(y2 - y1, x2 - x1) / (Math.PI / 4)) + 2 * side;
	return "→↘↓↙←↖↑↗"[(eighths + 8) % 8];
}

/**
 * @param {Camera} camera
 * @param {Kind} kind
 */
function freeName(camera, kind) {
	const taken = kinds.flatMap((each) => camera[each] ?? []).map(({ name }) => name);
	for (let n = 1; ; n++) {
		const name = `${kind === "lines" ? "Line" : "Zone"} ${n}`;
		if (!taken.includes(name)) {
			return name;
		}
	}
}
