// The banners above every screen: a lost connection, and the server's problems.
import { find, h, listIn, write } from "./dom.js";
import { icon } from "./icons.js";
import { state, watch } from "./state.js";

export function showBanners() {
	const showProblems = listIn(find("#problems"), ({ id }) => ({
		element: h("li", {}, icon("warning"), h("span", {}, id)),
	}));
	watch(() => {
		write(find("#connection"), state.isReachable ? "" : "No connection to the server. Trying again…");
		showProblems(state.problems.map((id) => ({ id })));
	});
}
