// <weft-live source="door"> shows a source, with what was found in each frame drawn in step with it.
// With the attribute no-shapes, it leaves out zones and lines.
//
// While it has no live picture, it sets data-online="false" and shows a notice. If that is because nothing arrives from
// the server, it also sets data-connected="false", and connects again until something does.
//
// Its socket carries JSON and bytes. A {codec} starts a fragmented MP4, and an {online} says that the source has gone
// offline or come back. A {heartbeat} comes every second. Any other JSON is a scene: a line of jsonsink's, with its
// shapes and its time in the video. A JPEG is the picture of the scene before it.
import { draw } from "./draw.js";
import { Player } from "./player.js";
import { Watchdog } from "./watchdog.js";

/** @typedef {import("./scene.js").Scene} Scene */

const keptScenes = 2000;

const style = new CSSStyleSheet();
style.replaceSync(`
	:host { display: block; position: relative; aspect-ratio: 16 / 9; background: #000 }
	video, canvas { position: absolute; width: 100%; height: 100%; object-fit: fill }
	p { display: none; position: absolute; inset: 0; margin: 0; place-content: center; background: #000c; color: #fff }
	:host([data-online="false"]) p { display: grid }`);

class Live extends HTMLElement {
	#video = Object.assign(document.createElement("video"), {
		muted: true,
		playsInline: true,
		disableRemotePlayback: true,
	});
	#canvas = document.createElement("canvas");
	#notice = Object.assign(document.createElement("p"), { part: "notice", role: "status" });
	/** @type {WebSocket | undefined} */
	#socket;
	/** @type {Player | undefined} */
	#player;
	/** @type {Scene[]} */
	#scenes = [];
	#watchdog = new Watchdog({ onSilent: () => this.#setConnected(false), onDead: () => this.#connect() });
	#sourceOnline = true; // as the server last said
	#retry = 0;
	#failures = 0; // of the browser to play the stream; after a few, it asks for JPEG

	constructor() {
		super();
		const root = this.attachShadow({ mode: "open" });
		root.adoptedStyleSheets = [style];
		root.append(this.#video, this.#notice, this.#canvas);
		this.#video.requestVideoFrameCallback(this.#onFrame);
		this.#video.onerror = () => this.#fail();
	}

	connectedCallback() {
		document.addEventListener("visibilitychange", this.#connect);
		this.#connect();
	}

	disconnectedCallback() {
		document.removeEventListener("visibilitychange", this.#connect);
		this.#connect();
		this.#setConnected(false); // so that its last frame does not pass for live if it is put back
	}

	/** Hangs up, and calls again if anyone can see the picture. */
	#connect = () => {
		clearTimeout(this.#retry);
		this.#watchdog.stop();
		if (this.#socket) {
			this.#socket.onopen = this.#socket.onclose = this.#socket.onmessage = null;
			this.#socket.close();
		}
		if (!this.isConnected || document.hidden) {
			return;
		}
		const url = new URL("socket", import.meta.url.replace(/^http/, "ws"));
		url.searchParams.set("source", this.getAttribute("source") ?? "");
		url.searchParams.set("as", this.#failures < 3 ? "video" : "jpeg");
		url.searchParams.set("heartbeat", "true");
		this.#socket = Object.assign(new WebSocket(url), { binaryType: "arraybuffer" });
		this.#watchdog.start(); // already, since an attempt to connect can hang too
		this.#socket.onopen = () => {
			this.#sourceOnline = true;
			this.#watchdog.reset();
			this.#setConnected(true);
		};
		this.#socket.onmessage = ({ data }) => {
			this.#heard();
			if (typeof data === "string") {
				this.#read(JSON.parse(data));
			} else {
				this.#show(data);
			}
		};
		this.#socket.onclose = () => {
			this.#watchdog.stop();
			this.#setConnected(false);
			this.#retry = setTimeout(this.#connect, 1000);
		};
	};

	#heard() {
		this.#watchdog.reset();
		if (this.dataset.connected !== "true") {
			this.#setConnected(true);
		}
	}

	/** @param {boolean} connected */
	#setConnected(connected) {
		this.dataset.connected = String(connected);
		this.#showState();
	}

	#fail() {
		this.#failures++;
		this.#connect();
	}

	/** What was found in a source's last frames is not shown while it is offline or out of reach, nor after that. */
	#showState() {
		const connected = this.dataset.connected === "true";
		const online = connected && this.#sourceOnline;
		const trouble = connected ? "Offline" : "No connection";
		this.dataset.online = String(online);
		this.#notice.textContent = online ? "" : trouble;
		if (!online) {
			this.#scenes = [];
			this.#canvas.width = 0; // which clears it
			this.dataset.boxes = "0";
		}
	}

	/** @param {Scene | {codec: string} | {online: boolean} | {heartbeat: true}} message */
	#read(message) {
		if ("heartbeat" in message) {
			return;
		}
		if ("online" in message) {
			this.#sourceOnline = message.online;
			this.#showState();
		} else if (!("codec" in message)) {
			this.#scenes.push(message);
			this.#scenes.splice(0, this.#scenes.length - keptScenes);
		} else if (Player.plays(message.codec)) {
			this.#player = new Player(this.#video, message.codec, () => this.#fail());
			this.#scenes = [];
		} else {
			this.#fail();
		}
	}

	/** @param {ArrayBuffer} bytes */
	async #show(bytes) {
		const scene = this.#scenes.at(-1);
		if (new Uint8Array(bytes)[0] !== 0xff) {
			this.#player?.append(bytes, scene?.at);
		} else if (scene) {
			const still = await createImageBitmap(new Blob([bytes]));
			this.#draw(this.#scenes.indexOf(scene), still);
			still.close();
		}
	}

	/** @type {VideoFrameRequestCallback} */
	#onFrame = (_, { mediaTime, presentedFrames }) => {
		this.#video.requestVideoFrameCallback(this.#onFrame);
		if (presentedFrames > 100) {
			this.#failures = 0;
		}
		this.#draw(this.#scenes.findLastIndex((scene) => scene.at <= mediaTime + 0.002));
	};

	/**
	 * @param {number} index of the scene
	 * @param {ImageBitmap} [still]
	 */
	#draw(index, still) {
		const scene = this.#scenes[index];
		if (scene && this.dataset.online === "true") {
			this.style.aspectRatio = `${scene.width * scene.pixelAspect} / ${scene.height}`;
			const past = this.#scenes.slice(Math.max(index - 100, 0), index + 1);
			const latestShapes = this.#scenes.at(-1)?.shapes; // so that a new one shows at once
			const shapes = this.hasAttribute("no-shapes") ? [] : latestShapes;
			draw(this.#canvas, { ...scene, shapes }, past, still);
			Object.assign(this.dataset, { at: scene.at, boxes: scene.detections.length });
		}
	}
}

customElements.define("weft-live", Live);
