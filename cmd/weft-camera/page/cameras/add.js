// The screen for adding a camera.
import { onSubmit, outcomeLine, submitButton } from "../lib/actions.js";
import { h } from "../lib/dom.js";
import { textField } from "../lib/fields.js";
import { track } from "../lib/form.js";
import { subheading } from "../lib/layout.js";
import { returnTo } from "../lib/route.js";
import { change } from "../lib/state.js";
import { connectionFields } from "./connection.js";
import { discoveryPanel } from "./discovery.js";

/** @param {AbortSignal} signal */
export function addScreen(signal) {
	const name = textField("Name", { maxLength: 60, placeholder: "Front door" });
	const named = track({ name });
	const connection = connectionFields();
	const outcome = outcomeLine();
	const footer = h("footer", "row end", h("a", { className: "button", href: "?" }, "Cancel"), submitButton("Add"));
	const form = h("form", "card stack adding", name.element, connection.element, outcome, footer);

	onSubmit(form, outcome, async () => {
		await change("POST", "cameras", { ...named.changes(), ...connection.changes() });
		form.inert = true; // the screen changes a moment later
		if (!signal.aborted) {
			returnTo("?");
		}
	});

	const discovery = discoveryPanel((found) => {
		name.write(name.read() || found.name.slice(0, name.input.maxLength));
		connection.use(found);
	});
	return h("div", "medium", subheading("Add a camera"), h("div", "halves", form, discovery));
}
