// The live screen: every camera's card, with the latest events beside them.
import { eventList } from "../events/list.js";
import { get, poll } from "../lib/api.js";
import { h, listIn, write } from "../lib/dom.js";
import { midnight } from "../lib/format.js";
import { addCameraLink, noCameras } from "../lib/layout.js";
import { param } from "../lib/route.js";
import { state, watch } from "../lib/state.js";
import { cameraCard } from "./card.js";

/** @import {Camera, Crossings} from "../lib/types.js" */

/** @param {AbortSignal} signal */
export function liveScreen(signal) {
	/** @type {Crossings | undefined} */
	let today;
	const summary = h("span", "summary quiet");
	const cards = h("div", "cameras");
	const showCards = listIn(cards, (/** @type {Camera} */ camera) => cameraCard(camera, () => today));
	const heading = h("header", "heading", h("h1", {}, "Cameras"), summary, addCameraLink());
	const columns = h("div", "with-side", h("div", {}, heading, cards), recentEvents(signal));
	const welcome = noCameras();

	function show() {
		const live = state.cameras.filter((camera) => camera.state === "live");
		write(summary, state.isReachable ? `${live.length} of ${state.cameras.length} live` : "");
		showCards(state.cameras);
		columns.hidden = state.cameras.length === 0;
		welcome.hidden = !columns.hidden;
	}

	async function count() {
		today = await get("counts", { from: midnight().toISOString() });
		show();
	}

	watch(show, signal);
	poll(1, count, signal);
	return h("div", "live", columns, welcome);
}

/** @param {AbortSignal} signal */
function recentEvents(signal) {
	const scroller = h("div", "scroller");
	const heading = h(
		"header",
		"heading",
		h("h2", {}, "Recent events"),
		h("a", { className: "button plain", href: "?view=events" }, "See all"),
	);

	let isHovered = false; // unlike :hover, which a tap leaves set
	scroller.onpointerenter = scroller.onpointerleave = ({ type }) => {
		isHovered = type === "pointerenter";
	};

	function isBeingRead() {
		const isScrolled = scroller.scrollTop > 0 || scroller.getBoundingClientRect().top < 0;
		return isHovered || isScrolled || scroller.matches(":focus-within") || param("event") !== "";
	}

	const whenEmpty = "Nothing yet. Whoever appears, crosses a line or enters a zone is listed here.";
	scroller.append(eventList({ filter: {}, pageSize: 20, isBeingRead, whenEmpty, signal }));
	return h("aside", { className: "card recent", ariaLabel: "Recent events" }, heading, scroller);
}
