// The screen on which a camera's lines, zones and masks are drawn. The address names the shape that is being edited,
// by its ID, or by its kind if it is new.
import { livePicture } from "../cameras/picture.js";
import { load } from "../lib/api.js";
import { h, write } from "../lib/dom.js";
import { noSuchCamera, subheading } from "../lib/layout.js";
import { addressWith, followedLink, go, param, returnTo } from "../lib/route.js";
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
	const edit = (shape) => go(addressWith({ shape }));
	const picture = livePicture(camera, "There is no live picture to draw on.");
	const list = shapeList(camera.id, edit);
	const name = h("span");
	const heading = subheading(name);
	const panel = h("div", {}, list.element);
	const element = h("div", {}, heading, h("div", "with-side", picture.element, panel));
	heading.append(picture.badge);

	/** @type {ReturnType<typeof shapeEditor> | undefined} */
	let editor;
	let edited = "";
	let isClosing = false; // the address changes a moment later

	function draw() {
		const draft = editor?.draft();
		const others = shapesOf(camera).filter(({ id }) => id !== draft?.id);
		picture.draw(draft ? [...others.map((shape) => ({ ...shape, isFaint: true })), draft] : others);
	}

	/** @param {string} wanted a shape's ID, a kind, or "" for none */
	function open(wanted) {
		edited = wanted;
		isClosing = false;
		editor?.form.remove();
		editor?.surface.remove();
		const kind = kinds.find((each) => each === wanted);
		const shape = kind ? newShape(kind, camera) : shapesOf(camera).find(({ id }) => id === wanted);
		function close() {
			if (!signal.aborted && editor === opened && !isClosing) {
				isClosing = true;
				returnTo(addressWith({ shape: "" }));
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

	/**
	 * While a shape is edited, the heading's Back closes the editor, and any other link asks before it drops changes.
	 * @param {MouseEvent} event
	 */
	async function onLink(event) {
		const link = followedLink(event);
		if (!link || !editor) {
			return;
		}
		event.preventDefault();
		if (heading.contains(link)) {
			editor.askToClose();
		} else if (await editor.confirmDiscard()) {
			go(link.getAttribute("href") ?? "?");
		}
	}
	addEventListener("click", onLink, { capture: true, signal });

	/** The browser's Back cannot be held up. So if it would drop changes, it is undone while the user is asked. */
	function followAddress() {
		if (param("shape") === edited) {
			return;
		}
		if (editor?.hasChanges() && !isClosing) {
			edit(edited);
			editor.askToClose();
		} else {
			open(param("shape"));
		}
	}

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
		followAddress();
		draw();
	}, signal);
	return element;
}
