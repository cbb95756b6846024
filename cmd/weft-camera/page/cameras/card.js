// One camera's card: its picture, health, counts and tools.
import { onClick, outcomeLine } from "../lib/actions.js";
import { query } from "../lib/api.js";
import { button, h, ifChanged, write } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { change, state } from "../lib/state.js";
import { shapesOf } from "../shapes/geometry.js";
import { confirmTrust } from "./certificate.js";
import { countList } from "./counts.js";
import { livePicture } from "./picture.js";

/** @import {Camera, Crossings} from "../lib/types.js" */

/**
 * @param {Camera} camera
 * @param {() => Crossings | undefined} today
 */
export function cameraCard(camera, today) {
	const path = `cameras/${camera.id}`;
	const picture = livePicture(camera);
	const counts = countList();
	const name = h("h2");
	const address = h("p", "address quiet");
	const figures = h("p", { className: "figures", title: "Frames checked in a second, and how late the results are" });
	picture.element.append(figures);
	const trouble = h("p", { className: "trouble", role: "status" });
	const notice = h("p", "notice quiet");
	const outcome = outcomeLine();

	const retry = button("retry", "Try again now");
	const trust = button("trust", "Trust certificate");
	const pause = button("pause plain");
	const remedies = h("div", "row", retry, trust);
	const edit = h(
		"a",
		{ className: "button plain edit", href: query({ view: "shapes", camera: camera.id }) },
		icon("zone"),
		"Shapes",
	);
	const settings = h(
		"a",
		{ className: "button plain setup", href: query({ view: "camera", camera: camera.id }) },
		icon("settings"),
		"Settings",
	);

	onClick(retry, outcome, () => change("POST", `${path}/retry`));
	onClick(pause, outcome, () => change("PATCH", path, { paused: !camera.paused }));
	onClick(trust, outcome, async () => {
		const fingerprint = camera.certificate ?? "";
		if (await confirmTrust(fingerprint)) {
			await change("PATCH", path, { fingerprint });
		}
	});
	const showPaused = ifChanged((isPaused) =>
		pause.replaceChildren(icon(isPaused ? "play" : "pause"), isPaused ? "Resume" : "Pause"),
	);

	const about = h("div", {}, h("div", "title", name, picture.badge), address);
	const element = h(
		"article",
		"card camera",
		picture.element,
		h("div", "body", about, trouble, remedies, notice, counts.element, outcome),
		h("footer", "row", edit, pause, settings),
	);

	/** @param {Camera} latest */
	function update(latest) {
		camera = latest;
		const isLive = state.isReachable && camera.state === "live";
		const hasTrouble = state.isReachable && !isLive && !camera.paused && Boolean(camera.trouble);
		element.ariaLabel = camera.name;
		write(name, camera.name);
		write(address, camera.address);
		write(
			figures,
			isLive ? `${camera.rate.toFixed(camera.rate < 5 ? 1 : 0)} fps · ${Math.round(camera.latency_ms)} ms` : "",
		);
		write(trouble, hasTrouble ? sentence(camera.trouble) : "");
		write(notice, sentence(camera.notice ?? ""));
		remedies.hidden = !hasTrouble && !(state.isReachable && camera.state === "offline");
		trust.hidden = !camera.certificate;
		showPaused(camera.paused);
		picture.update(camera);
		picture.draw(shapesOf(camera));
		counts.update(camera, isLive, today());
	}
	return { element, update };
}
