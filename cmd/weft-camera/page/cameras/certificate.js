import { confirm } from "../lib/confirm.js";

/** @param {string} fingerprint the certificate's SHA-256, in hex */
export const confirmTrust = (fingerprint) =>
	confirm({
		title: "Trust this certificate?",
		text:
			"Most cameras sign their own certificate, so nobody else vouches for it. " +
			"Only the one with this SHA-256 fingerprint will be accepted:",
		detail: fingerprint.toUpperCase().match(/../g)?.join(" "),
		action: "Trust",
		isHarmless: true,
	});
