// websink's own page: one picture for each source.
import "./live.js";

const grid = /** @type {HTMLElement} */ (document.querySelector("main"));
const notice = /** @type {HTMLElement} */ (document.querySelector("p"));
/** @type {Map<string, HTMLElement>} */
const figures = new Map();

/** @param {string} source */
function add(source) {
	const figure = grid.appendChild(document.createElement("figure"));
	const live = document.createElement("weft-live");
	live.setAttribute("source", source);
	figure.append(live, Object.assign(document.createElement("figcaption"), { textContent: source }));
	figures.set(source, figure);
}

async function refresh() {
	try {
		const response = await fetch("sources", { signal: AbortSignal.timeout(5000) });
		if (response.status === 401) {
			location.reload(); // the token has changed, and the server shows its sign-in page
			return;
		}
		/** @type {string[]} */
		const sources = await response.json();
		sources.filter((source) => !figures.has(source)).forEach(add);
		for (const [source, figure] of figures) {
			if (!sources.includes(source)) {
				figure.remove();
				figures.delete(source);
			}
		}
		notice.textContent = sources.length ? "" : "Waiting for the first frame…";
	} catch (error) {
		const timedOut = error instanceof DOMException && error.name === "TimeoutError";
		notice.textContent = timedOut ? "The server does not answer." : "The pipeline is not running.";
	}
	setTimeout(refresh, 1000);
}

refresh();
