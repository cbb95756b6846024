// Notices a socket on which nothing arrives. When a network is cut, a browser may keep the socket open for minutes.

const tickMilliseconds = 500;
const ticksUntilSilent = 7; // by which three of the server's heartbeats are missing
const ticksUntilDead = 12; // later, since on a slow link one key frame can take seconds

// It counts ticks, and does not read the clock. A page that was held up, as by a dialog, thus gets to read the messages
// that have come meanwhile.
export class Watchdog {
	#ticks = 0;
	#timer = 0;
	#handlers;

	/** @param {{onSilent: () => void, onDead: () => void}} handlers */
	constructor(handlers) {
		this.#handlers = handlers;
	}

	start() {
		this.stop();
		this.reset();
		this.#timer = setInterval(() => this.#tick(), tickMilliseconds);
	}

	stop() {
		clearInterval(this.#timer);
	}

	/** Notes that something has arrived. */
	reset() {
		this.#ticks = 0;
	}

	#tick() {
		this.#ticks++;
		if (this.#ticks === ticksUntilSilent) {
			this.#handlers.onSilent();
		} else if (this.#ticks === ticksUntilDead) {
			this.#handlers.onDead();
		}
	}
}
