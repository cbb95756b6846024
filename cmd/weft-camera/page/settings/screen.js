// The screen of the settings that all cameras share.
import { load } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { mqttForm, webhookForm } from "./alerts.js";
import { storageForm } from "./storage.js";

/** @param {AbortSignal} signal */
export function settingsScreen(signal) {
	const forms = h("div", "stack");
	load("settings", signal, (settings) =>
		forms.append(storageForm(settings), webhookForm(settings), mqttForm(settings)),
	);
	return h("div", "narrow", h("header", "heading", h("h1", {}, "Settings")), forms);
}
