package mockcamera

import "net/http"

// keepAliveQuirks are about OPTIONS and GET_PARAMETER, the two methods with which clients keep a session alive.
var keepAliveQuirks = quirksFor(RTSP, []Quirk{
	// The session times out after 2 s.
	{Name: "short-session", Late: true, aspects: "session keep-alive", set: needsKeepAlives},
	// The first OPTIONS is refused.
	{Name: "options-refused", FFmpegFails: RTSP, aspects: "options",
		reply: onMethod("OPTIONS", refuse(http.StatusNotFound))},
	// OPTIONS is never answered.
	{Name: "options-unanswered", FFmpegFails: RTSP, Slow: true, aspects: "options slow keep-alive cseq",
		reply: onMethod("OPTIONS", withhold)},
	// OPTIONS lists no methods.
	{Name: "public-missing", aspects: "options", reply: dropHeader("Public")},
	// GET_PARAMETER is not offered, and only OPTIONS keeps the session alive.
	{Name: "get-parameter-absent", Late: true, aspects: "session keep-alive options",
		set: ignoresKeepAlive("GET_PARAMETER"), reply: editHeader("Public", rewrite(" GET_PARAMETER,", ""))},
	// GET_PARAMETER is offered and then refused, though it keeps the session alive.
	{Name: "get-parameter-refused", Late: true, aspects: "session keep-alive", set: needsKeepAlives,
		reply: onMethod("GET_PARAMETER", refuse(http.StatusBadRequest))},
	// GET_PARAMETER is offered and then refused, and only OPTIONS keeps the session alive.
	{Name: "get-parameter-unimplemented", FFmpegFails: RTSP, Late: true, aspects: "session keep-alive options",
		set: ignoresKeepAlive("GET_PARAMETER"), reply: onMethod("GET_PARAMETER", refuse(http.StatusNotImplemented))},
	// Only GET_PARAMETER keeps the session alive.
	{Name: "options-keeps-nothing-alive", Late: true, aspects: "session keep-alive options",
		set: ignoresKeepAlive("OPTIONS")},
	// Keep-alives work, and are never answered.
	{Name: "keep-alive-unanswered", Late: true, aspects: "session keep-alive", set: needsKeepAlives,
		reply: func(x *exchange) {
			if x.isKeepAlive() {
				withhold(x)
			}
		}},
	// TEARDOWN is never answered.
	{Name: "teardown-unanswered", reply: onMethod("TEARDOWN", withhold)},
})

func needsKeepAlives(s *settings) {
	s.rtsp.needsKeepAlives = true
}

func ignoresKeepAlive(method string) func(*settings) {
	return func(s *settings) {
		needsKeepAlives(s)
		s.rtsp.ignoredKeepAlive = method
	}
}

// refuse turns a reply of success into an error. A challenge stays as it is.
func refuse(status int) func(*exchange) {
	return onStatus(http.StatusOK, func(r *reply) {
		r.remove("Public")
		r.setStatus(status)
	})
}

// withhold keeps a reply of success back. A challenge is still sent.
func withhold(x *exchange) {
	x.reply.withheld = x.reply.status == http.StatusOK
}
