// The screen of one camera's settings.
import { onClick, onSubmit, outcomeLine, submitButton } from "../lib/actions.js";
import { get, load } from "../lib/api.js";
import { classesField } from "../lib/classes-field.js";
import { confirm } from "../lib/confirm.js";
import { button, h } from "../lib/dom.js";
import { checkField, numberField, selectField, textField, verbatim } from "../lib/fields.js";
import { track } from "../lib/form.js";
import { labelList } from "../lib/format.js";
import { noSuchCamera, subheading } from "../lib/layout.js";
import { param, returnTo } from "../lib/route.js";
import { cameraWith, change } from "../lib/state.js";
import { confirmKeepDays } from "../settings/limits.js";
import { connectionFields } from "./connection.js";

/** @import {Camera, Settings} from "../lib/types.js" */

/** @param {AbortSignal} signal */
export function cameraScreen(signal) {
	const element = h("div", "narrow");
	load("settings", signal, (settings) => {
		const camera = cameraWith(param("camera"));
		if (camera) {
			element.append(subheading(camera.name), cameraForm(camera, settings, signal));
		} else {
			element.append(noSuchCamera());
		}
	});
	return element;
}

/**
 * @param {Camera} camera
 * @param {Settings} settings
 */
function fieldsFor(camera, settings) {
	const labels = settings.labels && [...settings.labels, ...(camera.classes ?? [])];
	const usualDays = settings.keep_days ? `${settings.keep_days} days` : "for ever";
	return {
		name: textField("Name", { required: true, maxLength: 60 }),
		classes: classesField("Look for", labels, `The default: ${labelList(settings.default_classes)}`),
		max_rate: numberField("Frames a second to check", {
			required: true,
			max: "60",
			hint: "Fewer use less CPU. 0 checks them all.",
		}),
		sleep: selectField(
			"Sleep while the picture is still",
			[
				["prompt", "If that delays nothing"],
				["deep", "Always"],
				["never", "Never"],
			],
			"Sleep saves CPU. With “Always”, results may be 5 s late, and a very short visit may be missed.",
		),
		encode: checkField("Encode as H.264", "Its new clips then play in every browser. It costs CPU."),
		keep_days: numberField("Days to keep its events", {
			placeholder: `As in Settings: ${usualDays}`,
			hint: "0 keeps them for ever.",
		}),
		alert_name: textField("Name in alerts", {
			...verbatim,
			required: true,
			hint: "For MQTT topics and webhooks. Renaming the camera leaves it as it is.",
		}),
		muted: checkField("Mute its alerts"),
	};
}

/**
 * @param {Camera} camera
 * @param {Settings} settings
 * @param {AbortSignal} signal
 */
function cameraForm(camera, settings, signal) {
	const path = `cameras/${camera.id}`;
	const fields = fieldsFor(camera, settings);
	const tracked = track(fields);
	tracked.fill(camera);
	const connection = connectionFields(camera);
	const outcome = outcomeLine();
	const remove = button("remove danger", "Remove camera");

	/** @type {(title: string, ...parts: {element: HTMLElement}[]) => HTMLElement} */
	const section = (title, ...parts) =>
		h("section", "card stack", h("h2", {}, title), ...parts.map(({ element }) => element));
	const form = h(
		"form",
		"stack camera-settings",
		section("Camera", fields.name, connection),
		section("Detection", fields.classes, fields.max_rate, fields.sleep),
		section("Events and alerts", fields.keep_days, fields.encode, fields.alert_name, fields.muted),
		outcome,
		h("footer", "row end", remove, h("a", { className: "button", href: "?" }, "Cancel"), submitButton("Save")),
	);

	function leave() {
		form.inert = true; // the screen changes a moment later
		if (!signal.aborted) {
			returnTo("?");
		}
	}

	onSubmit(form, outcome, async () => {
		const changes = { ...tracked.changes(), ...connection.changes() };
		if (!("keep_days" in changes) || (await confirmOwnKeepDays(camera.id, changes.keep_days))) {
			await change("PATCH", path, changes);
			leave();
		}
	});
	onClick(remove, outcome, async () => {
		const text =
			"Its shapes, counts, events and clips are deleted too, for good. To keep them, pause the camera instead.";
		if (await confirm({ title: `Remove ${camera.name}?`, text, action: "Remove" })) {
			await change("DELETE", path);
			leave();
		}
	});
	return form;
}

/**
 * Compares with what is saved now, since another browser may have raised a limit after this form was filled.
 * @param {string} cameraID
 * @param {number | null} days null for as many as Settings has
 */
async function confirmOwnKeepDays(cameraID, days) {
	/** @type {[Camera[], Settings]} */
	const [cameras, settings] = await Promise.all([get("cameras"), get("settings")]);
	const saved = cameras.find(({ id }) => id === cameraID);
	return confirmKeepDays(saved?.keep_days ?? settings.keep_days, days ?? settings.keep_days);
}
