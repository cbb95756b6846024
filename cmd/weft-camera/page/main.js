// Shows the screen that the address names.
import { addScreen } from "./cameras/add.js";
import { liveScreen } from "./cameras/screen.js";
import { cameraScreen } from "./cameras/settings.js";
import { followEventInAddress } from "./events/player.js";
import { eventsScreen } from "./events/screen.js";
import { historyScreen } from "./history/screen.js";
import { showBanners } from "./lib/banners.js";
import { find } from "./lib/dom.js";
import { ignoreSecondClicks } from "./lib/double-click.js";
import { followLinks, param } from "./lib/route.js";
import { startPolling, state, watch } from "./lib/state.js";
import { settingsScreen } from "./settings/screen.js";
import { shapesScreen } from "./shapes/screen.js";

/**
 * A screen stops its work when its signal aborts. Those that are for one camera are made again for another.
 * @type {Record<string, {title: string, make: (signal: AbortSignal) => HTMLElement, isForCamera?: boolean}>}
 */
const screens = {
	live: { title: "Live", make: liveScreen },
	events: { title: "Events", make: eventsScreen },
	history: { title: "History", make: historyScreen },
	settings: { title: "Settings", make: settingsScreen },
	add: { title: "Add a camera", make: addScreen },
	camera: { title: "Camera settings", make: cameraScreen, isForCamera: true },
	shapes: { title: "Lines and zones", make: shapesScreen, isForCamera: true },
};

const main = find("main");
let shown = "";
let closer = new AbortController();

function showScreen() {
	const view = Object.hasOwn(screens, param("view")) ? param("view") : "live";
	const { title, make, isForCamera } = screens[view];
	const wanted = isForCamera ? `${view} ${param("camera")}` : view;
	if (!state.isLoaded || wanted === shown) {
		return;
	}
	const isFirst = shown === "";
	shown = wanted;
	closer.abort();
	closer = new AbortController();
	main.replaceChildren(make(closer.signal));
	document.title = `${title} · Weft Camera`;
	for (const tab of find("nav").querySelectorAll("a")) {
		tab.ariaCurrent = tab.dataset.views?.split(" ").includes(view) ? "page" : null;
	}
	if (!isFirst) {
		main.focus({ preventScroll: true });
		scrollTo(0, 0);
	}
}

ignoreSecondClicks();
followLinks();
watch(showScreen);
showBanners();
followEventInAddress();
startPolling();
