// Where alerts are sent: to a webhook, and to an MQTT broker.
import { eventKinds } from "../events/words.js";
import { onClick, onSubmit, outcomeLine, submitButton } from "../lib/actions.js";
import { call, get } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { checkField, checksField, numberField, secretField, textField, verbatim } from "../lib/fields.js";
import { savedInPart, track } from "../lib/form.js";

/**
 * @import {Field} from "../lib/fields.js"
 * @import {Settings} from "../lib/types.js"
 */

const eventsField = () => checksField("Send when something", [...eventKinds, ["exit", "Leaves a zone"]]);

/** @param {Settings} settings */
export function webhookForm(settings) {
	const url = textField("Address", {
		...verbatim,
		inputMode: "url",
		hint: "It may hold a secret, so it is not shown again.",
	});
	const fields = {
		enabled: checkField("Send alerts to a webhook"),
		url,
		header: secretField("Header", { placeholder: "Authorization: Bearer …", hint: "If the receiver needs one." }),
		events: eventsField(),
		snapshot: checkField("Include a picture"),
		cooldown: numberField("Seconds between alike alerts", { required: true, step: "any", hint: "0 sends every one." }),
	};
	/** @param {Settings} latest */
	function valuesOf({ webhook }) {
		url.input.placeholder = webhook.host ? `Saved, at ${webhook.host}` : "https://example.com/hook";
		return { ...webhook, header: webhook.has_header };
	}
	return alertForm(
		{ key: "webhook", title: "Webhook", about: "Each alert is posted as JSON.", fields, valuesOf },
		settings,
	);
}

/** @param {Settings} settings */
export function mqttForm(settings) {
	const fields = {
		enabled: checkField("Send alerts and counts by MQTT"),
		url: textField("Broker", { ...verbatim, inputMode: "url", placeholder: "mqtt://192.168.1.10:1883" }),
		user: textField("User name", verbatim),
		password: secretField("Password"),
		prefix: textField("Topic prefix", { ...verbatim, hint: "Topics are PREFIX/CAMERA/events, /counts and /status." }),
		events: eventsField(),
		discovery: checkField("Home Assistant discovery", "Cameras and their counts appear there by themselves."),
	};
	/** @param {Settings} latest */
	const valuesOf = ({ mqtt }) => ({ ...mqtt, password: mqtt.has_password });
	return alertForm(
		{ key: "mqtt", title: "MQTT", about: "For Home Assistant, Node-RED and the like.", fields, valuesOf },
		settings,
	);
}

/**
 * @param {object} kind
 * @param {string} kind.key in the settings
 * @param {string} kind.title
 * @param {string} kind.about
 * @param {Record<string, Field>} kind.fields
 * @param {(settings: Settings) => object} kind.valuesOf
 * @param {Settings} settings
 */
function alertForm({ key, title, about, fields, valuesOf }, settings) {
	const tracked = track(fields);
	tracked.fill(valuesOf(settings));
	const outcome = outcomeLine();
	const test = button("test", "Send a test");
	const form = h(
		"form",
		`card stack ${key}`,
		h("div", {}, h("h2", {}, title), h("p", "quiet", about)),
		...Object.values(fields).map(({ element }) => element),
		outcome,
		h("footer", "row end", test, submitButton("Save")),
	);

	onClick(test, outcome, async () => {
		outcome.textContent = "Sending…";
		const changes = tracked.changes();
		await call("POST", `tests/${key}`, changes);
		return Object.keys(changes).length > 0
			? "The test was delivered. Save to keep these settings."
			: "The test was delivered.";
	});
	onSubmit(form, outcome, async () => {
		const submitted = tracked.values();
		await call("PATCH", "settings", { [key]: tracked.changes() });
		tracked.fill(valuesOf(await get("settings")), submitted);
		if (tracked.hasChanges()) {
			return savedInPart;
		}
		return fields.enabled.read() ? "Saved." : "Saved. It is switched off, so nothing is sent.";
	});
	return form;
}
