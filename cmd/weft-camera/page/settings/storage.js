// How much is kept.
import { onSubmit, outcomeLine, submitButton } from "../lib/actions.js";
import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { numberField, textField } from "../lib/fields.js";
import { savedInPart, track } from "../lib/form.js";
import { checkClipBudget, confirmClipBudget, confirmKeepDays } from "./limits.js";

/** @param {import("../lib/types.js").Settings} settings */
export function storageForm(settings) {
	const isFixed = settings.clip_budget_fixed;
	const days = numberField("Days to keep events", { required: true, hint: "0 keeps them for ever." });
	const budget = textField("Room for each camera's clips", {
		required: true,
		readOnly: isFixed,
		hint: isFixed ? "Set by --clip-bytes when the app was started." : "Such as 500 MB or 10 GB. 0 is no limit.",
	});
	const fields = track({ keep_days: days, clip_budget: budget });
	fields.fill(settings);

	const outcome = outcomeLine();
	const about = h(
		"div",
		{},
		h("h2", {}, "Storage"),
		h("p", "quiet", "The oldest events and clips make room for new ones. Counts are kept for good."),
	);
	const footer = h("footer", "row end", submitButton("Save"));
	const form = h("form", "card stack storage", about, h("div", "pair", days.element, budget.element), outcome, footer);

	onSubmit(form, outcome, async () => {
		const submitted = fields.values();
		const changes = fields.changes();
		if ("clip_budget" in changes) {
			checkClipBudget(changes.clip_budget);
		}
		const saved = await get("settings"); // another browser may have raised a limit since this form was filled
		const wanted = { ...saved, ...changes };
		const isAgreed =
			(await confirmKeepDays(saved.keep_days, wanted.keep_days)) &&
			(await confirmClipBudget(saved.clip_budget, wanted.clip_budget));
		if (!isAgreed) {
			return "";
		}
		await call("PATCH", "settings", changes);
		fields.fill(await get("settings"), submitted);
		return fields.hasChanges() ? savedInPart : "Saved.";
	});
	return form;
}
