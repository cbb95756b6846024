// Finds cameras by ONVIF, and lists their streams. Nothing is sent to the network until the user asks.
import { onSubmit, outcomeLine } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { textField, verbatim } from "../lib/fields.js";
import { track } from "../lib/form.js";
import { sentence } from "../lib/format.js";

/**
 * @import {Device} from "../lib/types.js"
 * @typedef {{user: string, password: string}} Login
 * @typedef {(found: Login & {name: string, source: string}) => void} Pick
 */

/** @type {(request: object) => Promise<Device[]>} */
const discover = async (request) => (await call("POST", "discovery", request)) ?? [];

/** @param {Pick} pick */
export function discoveryPanel(pick) {
	const address = textField("Where to look", {
		...verbatim,
		placeholder: "The whole network",
		hint: "Or one camera's host or ONVIF address.",
	});
	const where = track({ address });
	const outcome = outcomeLine();
	const devices = h("ul", "devices");
	const form = h(
		"form",
		"stack",
		address.element,
		h("div", "row", h("button", { type: "submit" }, "Find cameras")),
		outcome,
	);

	onSubmit(form, outcome, async () => {
		devices.replaceChildren();
		outcome.textContent = "Looking…";
		const found = await discover(where.changes());
		devices.append(...found.map((device) => deviceRow(device, { user: "", password: "" }, pick)));
		return found.length === 0 ? "No camera answered. ONVIF may be switched off in the camera's own settings." : "";
	});

	const about = h("p", "quiet", "Most network cameras can tell their own addresses, by ONVIF.");
	return h(
		"section",
		"card stack discovery",
		h("div", {}, h("h2", {}, "Don't know the address?"), about),
		form,
		devices,
	);
}

/**
 * @param {Device} device
 * @param {Login} login that it was asked with
 * @param {Pick} pick
 * @returns {HTMLElement}
 */
function deviceRow(device, login, pick) {
	const streams = (device.streams ?? []).map(({ profile, encoding, width, height, source }) => {
		const use = button("use", "Use");
		use.ariaLabel = `Use ${profile}`;
		use.onclick = () => pick({ ...login, name: device.name ?? "", source });
		return h(
			"div",
			"stream",
			h("span", {}, h("b", {}, profile), h("small", {}, `${encoding} · ${width} × ${height}`)),
			use,
		);
	});
	const details = [device.name && device.host, device.hardware].filter(Boolean).join(" · ");
	const row = h(
		"li",
		"stack",
		h("div", {}, h("h3", {}, device.name || device.host), h("small", {}, details)),
		...streams,
	);

	if (device.needs_login) {
		row.append(
			loginForm(device, (opened, accepted) =>
				row.replaceWith(deviceRow({ ...opened, name: device.name, hardware: device.hardware }, accepted, pick)),
			),
		);
	} else if (device.trouble) {
		row.append(h("p", "trouble", sentence(device.trouble)));
	}
	return row;
}

/**
 * @param {Device} device
 * @param {(opened: Device, login: Login) => void} done
 */
function loginForm(device, done) {
	const user = textField("User name", { ...verbatim, required: true });
	const password = textField("Password", { type: "password", autocomplete: "new-password" });
	const fields = track({ user, password });
	const outcome = outcomeLine();
	const submit = h("div", "row", h("button", { type: "submit" }, "Log in to list its streams"));
	const form = h("form", "stack", h("div", "pair", user.element, password.element), submit, outcome);

	onSubmit(form, outcome, async () => {
		const login = /** @type {Login} */ (fields.values());
		const [opened] = await discover({ address: device.service, ...login });
		if (!opened?.streams?.length) {
			throw new Error(
				opened?.trouble || (opened?.needs_login ? "the camera refused this login" : "the camera lists no streams"),
			);
		}
		done(opened, login);
	});
	return form;
}
