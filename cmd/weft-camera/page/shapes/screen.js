// The screen on which a camera's lines, zones and masks are drawn. The address names the shape that is being edited,
// by its ID, or by its kind if it is new.
import { livePicture } from "../cameras/picture.js";
import { load } from "../lib/api.js";
import { h, write } from "../lib/dom.js";
import { noSuchCamera, subheading } from "../lib/layout.js";
import { addressWith, param, replace } from "../lib/route.js";
import { cameraWith, watch } from "../lib/state.js";
import { newShape, shapeEditor } from "./editor.js";
import { shapesOf } from "./geometry.js";
import { kinds, shapeList } from "./list.js";

/** @import {Camera, Settings} from "../lib/types.js" */

/** @param {AbortSignal} signal */
export function shapesScreen(signal) {
	const element = h("div", "shapes");
	load("settings", signal, (/** @type {Settings} */ { labels }) => {
		const camera = cameraWith(param("camera"));
		element.append(camera ? workspace(camera, labels, signal) : noSuchCamera());
	});
	return element;
}

/**
 * @param {Camera} camera
 * @param {string[] | null} labels the model's
 * @param {AbortSignal} signal
 */
function workspace(camera, labels, signal) {
	/** @param {string} shape */
	const edit = (shape) => replace(addressWith({ shape }));
	const picture = livePicture(camera);
	const list = shapeList(camera.id, edit);
	const name = h("span");
	const heading = subheading(name);
	const panel = h("div", {}, list.element);
	const element = h("div", {}, heading, h("div", "with-side", picture.element, panel));
	heading.append(picture.badge);

	/** @type {ReturnType<typeof shapeEditor> | undefined} */
	let editor;
	let edited = "";

	function draw() {
		const draft = editor?.draft();
		const others = shapesOf(camera).filter(({ id }) => id !== draft?.id);
		picture.draw(draft ? [...others.map((shape) => ({ ...shape, isFaint: true })), draft] : others);
	}

	/** @param {string} wanted a shape's ID, a kind, or "" for none */
	function open(wanted) {
		edited = wanted;
		editor?.form.remove();
		editor?.surface.remove();
		const kind = kinds.find((each) => each === wanted);
		const shape = kind ? newShape(kind, camera) : shapesOf(camera).find(({ id }) => id === wanted);
		function close() {
			if (!signal.aborted && editor === opened) {
				edit("");
			}
		}
		const opened = shape && shapeEditor({ shape, camera, labels, onChange: draw, close });
		editor = opened;
		list.element.hidden = Boolean(editor);
		if (editor) {
			panel.append(editor.form);
			picture.element.append(editor.surface);
		}
		(editor ?? list).focus();
		picture.element.scrollIntoView({ block: "nearest" });
	}

	picture.element.onclick = ({ target }) => {
		const id = target instanceof Element && target.closest("[data-id]")?.getAttribute("data-id");
		if (id && !editor) {
			edit(id);
		}
	};

	watch(() => {
		const latest = cameraWith(camera.id);
		if (!latest) {
			element.replaceWith(noSuchCamera());
			return;
		}
		camera = latest;
		write(name, camera.name);
		picture.update(camera);
		list.update(shapesOf(camera));
		if (param("shape") !== edited) {
			open(param("shape"));
		}
		draw();
	}, signal);
	return element;
}
