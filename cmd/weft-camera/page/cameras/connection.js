// The fields that say how to reach a camera, with a test that shows its picture before anything is saved.
import { onClick, outcomeLine, run } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { checkField, secretField, textField, verbatim } from "../lib/fields.js";
import { track } from "../lib/form.js";
import { confirmTrust } from "./certificate.js";

/** @param {import("../lib/types.js").Camera} [camera] if it has been saved */
export function connectionFields(camera) {
	const hint = camera?.address.includes("…")
		? "Parts that may be secret are shown as “…”. To change the address, type all of it."
		: "An rtsp, http, rtmp or srt address, udp://0.0.0.0:5000 for RTP, or a webcam such as /dev/video0.";
	const fields = {
		source: textField("Address", {
			...verbatim,
			required: true,
			inputMode: "url",
			placeholder: "rtsp://192.168.1.20/stream",
			hint,
		}),
		user: textField("User name", verbatim),
		password: secretField("Password"),
		fingerprint: fingerprintField(),
	};
	const form = track(fields);
	form.fill({
		source: camera?.address,
		user: camera?.user,
		password: camera?.has_password,
		fingerprint: camera?.fingerprint,
	});

	const test = button("test", "Test");
	const trust = button("trust", "Trust certificate");
	const outcome = outcomeLine();
	const canvas = h("canvas", { className: "snapshot", role: "img", ariaLabel: "The camera's picture" });
	let certificate = "";

	function forgetResult() {
		outcome.replaceChildren();
		canvas.hidden = true;
		trust.hidden = true;
	}

	async function runTest() {
		forgetResult();
		if (!fields.source.input.reportValidity()) {
			return "";
		}
		outcome.textContent = "Connecting… This can take 20 seconds.";
		const tested = form.changes();
		const result = await call("POST", "tests/camera", { ...tested, camera: camera?.id });
		if (JSON.stringify(tested) !== JSON.stringify(form.changes())) {
			return ""; // it is the result for what the fields no longer hold
		}
		if (!result.picture) {
			certificate = result.certificate ?? "";
			trust.hidden = !certificate;
			throw new Error(result.trouble);
		}
		await paint(canvas, result.picture);
		canvas.hidden = false;
		canvas.scrollIntoView({ block: "nearest" });
		return `It works. The picture is ${result.width} × ${result.height}.`;
	}

	onClick(test, outcome, runTest);
	trust.onclick = async () => {
		if (await confirmTrust(certificate)) {
			fields.fingerprint.write(certificate);
			test.focus();
			run(test, outcome, runTest);
		}
	};

	const login = h("div", "pair", fields.user.element, fields.password.element);
	const element = h(
		"div",
		"stack",
		fields.source.element,
		login,
		fields.fingerprint.element,
		h("div", "row", test, trust),
		outcome,
		canvas,
	);
	element.oninput = forgetResult;
	forgetResult();

	/** @param {{source: string, user: string, password: string}} found */
	function use({ source, user, password }) {
		fields.source.write(source);
		fields.user.write(user);
		fields.password.input.value = password;
		fields.fingerprint.write("");
		forgetResult();
		test.focus();
	}
	return { element, changes: form.changes, use };
}

/** Shows only once a certificate is trusted, so that the trust can be taken back. */
function fingerprintField() {
	const check = checkField("Trust its self-signed certificate");
	let fingerprint = "";
	return {
		element: check.element,
		read: () => (check.read() ? fingerprint : ""),
		/** @param {string | undefined} value */
		write(value) {
			fingerprint = value ?? "";
			check.write(fingerprint);
			check.element.hidden = !fingerprint;
		},
	};
}

/**
 * Draws a JPEG, since the page's content security policy allows no data: or blob: image.
 * @param {HTMLCanvasElement} canvas
 * @param {string} base64
 */
async function paint(canvas, base64) {
	const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
	const picture = await createImageBitmap(new Blob([bytes], { type: "image/jpeg" }));
	canvas.width = picture.width;
	canvas.height = picture.height;
	canvas.getContext("2d")?.drawImage(picture, 0, 0);
	picture.close();
}
