package mockcamera

import (
	"crypto/tls"
	"net/http"
	"strings"
)

// A redirect sends clients to the same stream under the path /moved.
type redirect struct {
	status int    // 0 if the camera does not redirect
	origin string // what Location has before the path
	// atOptions redirects the first request of RTSP, and not only DESCRIBE.
	atOptions bool
	hangsUp   bool
	endless   bool

	// With either of these the back listener is a stranger, whom a client must not give its login.
	toOtherHost, toPlain bool
	strangerAsksLogin    bool
}

var redirectQuirks = quirksFor(RTSP|HTTP, []Quirk{
	// DESCRIBE or GET is sent to another path for good.
	{Name: "redirect-301", aspects: "redirect", set: redirects(redirect{status: 301, origin: "{origin}"})},
	// The same for now, and the camera hangs up.
	{Name: "redirect-302", aspects: "redirect",
		set: redirects(redirect{status: 302, origin: "{origin}", hangsUp: true})},
	// The status is one that only HTTP has.
	{Name: "redirect-307", For: HTTP, aspects: "redirect", set: redirects(redirect{status: 307, origin: "{origin}"})},
	// Already OPTIONS is redirected.
	{Name: "redirect-at-options", For: RTSP, aspects: "redirect options",
		set: redirects(redirect{status: 302, origin: "{origin}", atOptions: true})},
	// Location is a path alone. FFmpeg's RTSP client would take it for port 554 of this machine.
	{Name: "redirect-relative", For: RTSP, NotForFFmpeg: true, aspects: "redirect",
		set: redirects(redirect{status: 302})},
	// Location is a path alone, as is usual in HTTP.
	{Name: "redirect-to-path", For: HTTP, aspects: "redirect", set: redirects(redirect{status: 302})},
	// The stream is on another port, which wants the same login.
	{Name: "redirect-to-port", aspects: "redirect back", set: redirects(redirect{status: 302, origin: "{back}"})},
	// The stream is on another host, which wants no login.
	{Name: "redirect-to-host", aspects: "redirect back multicast",
		set: redirects(redirect{status: 302, origin: "{back}", toOtherHost: true})},
	// The other host asks for the login.
	{Name: "redirect-to-prying-host", Unplayable: true, aspects: "redirect back",
		set: redirects(redirect{status: 302, origin: "{back}", toOtherHost: true, strangerAsksLogin: true})},
	// A TLS camera redirects to a plain port, which asks for the login.
	{Name: "redirect-from-tls-to-plain", Unplayable: true, aspects: "redirect back tls", set: func(s *settings) {
		servesTLS(tls.VersionTLS13)(s)
		s.redirect = redirect{status: 302, origin: "{back}", toPlain: true, strangerAsksLogin: true}
	}},
	// The new address redirects to itself.
	{Name: "redirect-loop", Unplayable: true, aspects: "redirect",
		set: redirects(redirect{status: 302, origin: "{origin}", endless: true})},
})

func redirects(r redirect) func(*settings) {
	return func(s *settings) { s.redirect = r }
}

func (x *exchange) reachedStranger() bool {
	c := x.conn.camera
	return x.conn.listener == c.back && (c.redirect.toOtherHost || c.redirect.toPlain)
}

func (x *exchange) needsRedirect() bool {
	r := x.conn.camera.redirect
	switch {
	case r.status == 0:
		return false
	case strings.Contains(x.url, "/moved/") && !r.endless:
		return false
	case x.method == "OPTIONS":
		return r.atOptions && !x.isKeepAlive()
	}
	return x.method == "DESCRIBE" || x.method == http.MethodGet
}

func (x *exchange) redirect() {
	c := x.conn.camera
	x.reply.setStatus(c.redirect.status)
	x.reply.add("Location", c.redirect.origin+"/moved"+c.path())
	if c.redirect.hangsUp {
		closeConnection(x.reply)
	}
}
