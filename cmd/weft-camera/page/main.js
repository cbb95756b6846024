import { call } from "./api.js";
import { cameraCard } from "./camera.js";
import { find, listIn, messageOf, write } from "./dom.js";
import { showEvents } from "./events.js";

const showCameras = listIn(find("#cameras"), cameraCard);

async function refresh() {
	try {
		/** @type {import("./api.js").Camera[]} */
		const cameras = await call("GET", "cameras");
		showCameras(cameras);
		const live = cameras.filter(({ state }) => state === "live");
		write(find("#summary"), cameras.length ? `${live.length} of ${cameras.length} live` : "");
		await showEvents(cameras);
	} catch {
		write(find("#summary"), "Reconnecting…");
		for (const card of document.querySelectorAll(".camera")) {
			card.setAttribute("data-state", "offline");
			write(find(".cover", card), "The server does not answer");
		}
	}
}

async function poll() {
	if (!document.hidden) {
		await refresh();
	}
	setTimeout(poll, 700);
}

/** @type {HTMLDialogElement} */
const adding = find("#adding");
/** @type {HTMLFormElement} */
const form = find("form", adding);

find("#add").onclick = () => adding.showModal();
adding.onclose = () => {
	form.reset();
	write(find(".trouble", form), "");
};
form.onsubmit = async (event) => {
	event.preventDefault();
	try {
		await call("POST", "cameras", Object.fromEntries(new FormData(form)));
		adding.close();
	} catch (error) {
		write(find(".trouble", form), messageOf(error));
	}
};
for (const dialog of document.querySelectorAll("dialog")) {
	find(".close", dialog).onclick = () => dialog.close();
}

addEventListener("changed", refresh);
poll();
