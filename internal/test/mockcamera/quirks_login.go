package mockcamera

import "net/http"

const (
	basicChallenge  = `Basic realm="{realm}"`
	digestChallenge = `Digest realm="{realm}", nonce="{nonce}"`
	qopChallenge    = digestChallenge + `, qop="auth"`
)

var md5Only = []string{"MD5"}

var loginQuirks = quirksFor(RTSP|HTTP, []Quirk{
	// The password goes in clear.
	{Name: "basic", aspects: "login", set: asks(login{basic: true}, basicChallenge)},
	// The challenge is the scheme alone, with no realm.
	{Name: "basic-no-realm", FFmpegFails: RTSP | HTTP, aspects: "login", set: asks(login{basic: true}, "Basic")},
	// Digest as in RFC 2069, with no qop.
	{Name: "digest", aspects: "login", set: asks(login{algorithms: md5Only}, digestChallenge)},
	// The client must send a cnonce, and an nc that rises.
	{Name: "digest-qop", aspects: "login", set: asks(login{algorithms: md5Only, qop: true}, qopChallenge)},
	// The client must choose one qop from a list.
	{Name: "digest-qop-list", aspects: "login",
		set: asks(login{algorithms: md5Only, qop: true}, digestChallenge+`, qop="auth,auth-int"`)},
	// The list has a space, and "auth" comes last.
	{Name: "digest-qop-list-reversed", FFmpegFails: RTSP | HTTP, aspects: "login",
		set: asks(login{algorithms: md5Only, qop: true}, digestChallenge+`, qop="auth-int, auth"`)},
	// The secret is hashed again with both nonces.
	{Name: "digest-md5-sess", aspects: "login",
		set: asks(login{algorithms: []string{"MD5-SESS"}, qop: true}, qopChallenge+", algorithm=MD5-sess")},
	// Only SHA-256 is allowed.
	{Name: "digest-sha256", FFmpegFails: RTSP | HTTP, aspects: "login",
		set: asks(login{algorithms: []string{"SHA-256"}, qop: true}, qopChallenge+", algorithm=SHA-256")},
	// The client must echo a value.
	{Name: "digest-opaque", aspects: "login",
		set: asks(login{algorithms: md5Only, qop: true, opaque: true}, qopChallenge+`, opaque="`+opaque+`"`)},
	// No parameter is quoted.
	{Name: "digest-unquoted", aspects: "login",
		set: asks(login{algorithms: md5Only, qop: true, realm: "cam"}, "Digest realm={realm},nonce={nonce},qop=auth")},
	// Parameters are empty, unknown, needlessly quoted or in another order, and a comma trails.
	{Name: "digest-odd-parameters", aspects: "login", set: asks(login{algorithms: md5Only},
		`Digest  nonce="{nonce}",opaque="", stale="FALSE",algorithm="MD5", domain="::", realm="{realm}", random="1",`)},
	// The scheme and the algorithm are in lower case.
	{Name: "digest-lower-case", FFmpegFails: RTSP | HTTP, aspects: "login",
		set: asks(login{algorithms: md5Only}, `digest realm="{realm}", nonce="{nonce}", algorithm=md5`)},
	// The realm holds what looks like another parameter and another scheme.
	{Name: "digest-comma-in-realm", aspects: "login",
		set: asks(login{algorithms: md5Only, realm: "Login, nonce=1, Basic x"}, digestChallenge)},
	// Basic is offered first, but only Digest is accepted.
	{Name: "basic-then-digest", aspects: "login",
		set: asks(login{algorithms: md5Only}, basicChallenge, digestChallenge)},
	// Each algorithm has its own challenge, after a scheme that no client of cameras knows.
	{Name: "several-challenges", FFmpegFails: RTSP | HTTP, aspects: "login",
		set: asks(login{algorithms: []string{"MD5", "SHA-256"}, qop: true},
			"Negotiate", qopChallenge+", algorithm=MD5", qopChallenge+", algorithm=SHA-256", basicChallenge)},
	// Two challenges share one header.
	{Name: "challenges-in-one-header", aspects: "login",
		set: asks(login{algorithms: md5Only, basic: true}, digestChallenge+", "+basicChallenge)},
	// The first challenge comes at DESCRIBE.
	{Name: "login-after-options", For: RTSP, aspects: "login",
		set: asks(login{algorithms: md5Only, openOptions: true}, digestChallenge)},
	// The challenge comes with a page of HTML.
	{Name: "challenge-with-body", aspects: "login", set: asks(login{algorithms: md5Only}, digestChallenge),
		reply: onStatus(http.StatusUnauthorized, func(r *reply) { r.body = "<html>\r\n\r\n<h1>401</h1></html>\r\n" })},
	// The camera hangs up after its challenge, so the login needs a new connection.
	{Name: "challenge-then-hang-up", FFmpegFails: RTSP, aspects: "login",
		set:   asks(login{algorithms: md5Only}, digestChallenge),
		reply: onStatus(http.StatusUnauthorized, closeConnection)},
	// The nonce expires at SETUP.
	{Name: "stale-at-setup", For: RTSP, aspects: "login",
		set: asks(login{algorithms: md5Only, qop: true, staleAt: atSetup}, qopChallenge)},
	// The nonce changes at SETUP, and the challenge does not say that the old one was merely stale.
	{Name: "new-nonce-at-setup", FFmpegFails: RTSP, For: RTSP, aspects: "login",
		set: asks(login{algorithms: md5Only, staleAt: atSetup, hidesStale: true}, digestChallenge)},
	// The nonce expires at a keep-alive, and the stream stops unless one is then authorised.
	{Name: "stale-in-play", For: RTSP, Late: true, aspects: "login session keep-alive", set: func(s *settings) {
		asks(login{algorithms: md5Only, qop: true, staleAt: atKeepAlive}, qopChallenge)(s)
		needsKeepAlives(s)
	}},
	// The same, without saying that the nonce was stale.
	{Name: "new-nonce-in-play", For: RTSP, Late: true, aspects: "login session keep-alive", set: func(s *settings) {
		asks(login{algorithms: md5Only, staleAt: atKeepAlive, hidesStale: true}, digestChallenge)(s)
		needsKeepAlives(s)
	}},
})

func asks(l login, challenges ...string) func(*settings) {
	l.challenges = challenges
	return func(s *settings) { s.login = l }
}

func onStatus(status int, edit func(*reply)) func(*exchange) {
	return func(x *exchange) {
		if x.reply.status == status {
			edit(x.reply)
		}
	}
}

func closeConnection(r *reply) {
	r.set("Connection", "close")
	r.hangUp = true
}
