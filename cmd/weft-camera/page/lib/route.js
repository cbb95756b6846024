// The address holds what is on the screen, so that reloading, going back and sharing all work.
import { query } from "./api.js";
import { announce } from "./state.js";

/** @param {string} name */
export const param = (name) => new URLSearchParams(location.search).get(name) ?? "";

/**
 * Returns the present address with some changes. An empty value removes its name.
 * @param {Record<string, string>} changes
 */
export const addressWith = (changes) =>
	query({ ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });

/** @param {string} address such as "?view=events" */
const urlOf = (address) => (address === "?" ? location.pathname : address);

/** @param {string} address */
export function go(address) {
	if (address !== (location.search || "?")) {
		history.pushState({ cameFrom: location.search || "?" }, "", urlOf(address));
	}
	announce();
}

/**
 * Goes to an address in place of the present one, which Back then skips.
 * @param {string} address
 */
export function replace(address) {
	history.replaceState(history.state, "", urlOf(address));
	announce();
}

/**
 * Goes to an address as Back would if the user came from there, so that opening and closing things leaves no trail.
 * @param {string} address
 */
export function returnTo(address) {
	if (history.state?.cameFrom === address) {
		history.back();
	} else {
		replace(address);
	}
}

/**
 * Returns the link to another screen that a click follows in this tab, if any.
 * @param {MouseEvent} event
 */
export function followedLink(event) {
	const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
	if (wantsNewTab || event.defaultPrevented || !(event.target instanceof Element)) {
		return null;
	}
	return event.target.closest('a[href^="?"]');
}

/** Makes links such as href="?view=events" change the screen without loading the page again. */
export function followLinks() {
	addEventListener("popstate", announce);
	addEventListener("click", (event) => {
		const address = followedLink(event)?.getAttribute("href");
		if (address) {
			event.preventDefault();
			go(address);
		}
	});
}
