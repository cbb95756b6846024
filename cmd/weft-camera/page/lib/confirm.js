import { button, h } from "./dom.js";

/**
 * Asks before doing what cannot be undone.
 * @param {{title: string, text: string, detail?: string, action: string, isHarmless?: boolean}} question
 * @returns {Promise<boolean>}
 */
export function confirm({ title, text, detail, action, isHarmless }) {
	const no = button("cancel", "Cancel");
	const yes = button(isHarmless ? "agree primary" : "agree primary danger", action);
	const dialog = h(
		"dialog",
		{ className: "confirm", role: "alertdialog", ariaLabel: title },
		h(
			"div",
			"stack",
			h("h2", {}, title),
			h("p", {}, text),
			detail && h("code", {}, detail),
			h("footer", "row end", no, yes),
		),
	);
	no.onclick = () => dialog.close();
	yes.onclick = () => dialog.close("yes");
	document.body.append(dialog);
	dialog.showModal();
	const dismiss = () => dialog.close();
	addEventListener("popstate", dismiss);
	return new Promise((resolve) => {
		dialog.onclose = () => {
			removeEventListener("popstate", dismiss);
			dialog.remove();
			resolve(dialog.returnValue === "yes");
		};
	});
}
