package mockcamera

import "strings"

// headerQuirks give single headers of RTSP odd values.
var headerQuirks = quirksFor(RTSP, []Quirk{
	// No reply has a CSeq.
	{Name: "cseq-missing", aspects: "cseq", reply: dropHeader("CSeq")},
	// Every reply's CSeq is 0.
	{Name: "cseq-zero", aspects: "cseq", reply: setHeader("CSeq", "0")},
	// CSeq is some other number than the request's.
	{Name: "cseq-wrong", aspects: "cseq", reply: editHeader("CSeq", rewrite("^", "10"))},
	// CSeq has leading zeros and a trailing space.
	{Name: "cseq-padded", aspects: "cseq", reply: editHeader("CSeq", rewrite(`\d+`, "00$0 "))},
	// The session has no timeout.
	{Name: "session-no-timeout", aspects: "session", reply: editHeader("Session", rewrite(";.*", ""))},
	// The session's timeout is 0.
	{Name: "session-timeout-zero", aspects: "session", reply: editHeader("Session", rewrite("=.*", "=0"))},
	// The session's timeout is not a number, and a space comes before it.
	{Name: "session-timeout-junk", aspects: "session", reply: editHeader("Session", rewrite(";.*", "; timeout=abc;x"))},
	// The session's name is long, and has characters that RFC 2326 does not allow.
	{Name: "session-odd-name", aspects: "session",
		set: func(s *settings) { s.rtsp.sessionID = "-{7:a/b=}" + strings.Repeat("9", 200) }},
	// The reply to PLAY does not repeat the session.
	{Name: "session-only-at-setup", aspects: "session", reply: onMethod("PLAY", dropHeader("Session"))},
	// There is no RTP-Info.
	{Name: "rtp-info-missing", aspects: "rtp-info", reply: dropHeader("RTP-Info")},
	// RTP-Info gives another start than the packets have.
	{Name: "rtp-info-wrong", aspects: "rtp-info", reply: setHeader("RTP-Info", "url=track1;seq=3000;rtptime=900000")},
	// RTP-Info has numbers that are negative, too large or absent, and an entry with no URL.
	{Name: "rtp-info-junk", aspects: "rtp-info", reply: setHeader("RTP-Info", "url=;seq=99999999;rtptime=-5,seq=,")},
	// Range cannot be parsed.
	{Name: "range-junk", reply: setHeader("Range", "npt=now--1.#IND")},
	// The description has no Content-Type.
	{Name: "sdp-type-missing", aspects: "content-type", reply: dropHeader("Content-Type")},
	// The description's Content-Type has capitals and a parameter.
	{Name: "sdp-type-odd", aspects: "content-type", reply: setHeader("Content-Type", "Application/SDP; charset=utf-8")},
	// The description's Content-Type is that of plain text.
	{Name: "sdp-type-wrong", aspects: "content-type", reply: setHeader("Content-Type", "text/plain")},
})

// editHeader changes a header in the replies that have it.
func editHeader(name string, edit func(string) string) func(*exchange) {
	return func(x *exchange) {
		if value := x.reply.get(name); value != "" {
			x.reply.set(name, edit(value))
		}
	}
}

// setHeader replaces a header in the replies that have it.
func setHeader(name, value string) func(*exchange) {
	return editHeader(name, func(string) string { return value })
}

func dropHeader(name string) func(*exchange) {
	return func(x *exchange) { x.reply.remove(name) }
}

// onMethod applies a hook to the replies to one method.
func onMethod(method string, hook func(*exchange)) func(*exchange) {
	return func(x *exchange) {
		if x.method == method {
			hook(x)
		}
	}
}
