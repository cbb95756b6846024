package mockcamera

const videoControl = "^a=control:track1"

// urlQuirks change how a client finds the URL of a track. The camera answers 404 to any but the right one.
var urlQuirks = quirksFor(RTSP, []Quirk{
	// The track's control is a whole URL, with a path that is not under the stream's.
	{Name: "control-absolute", aspects: "url", sdp: rewrite(videoControl, "a=control:{origin}/streams/video"),
		set: videoAt("/streams/video")},
	// The controls name another port than the client connected to, as behind port forwarding.
	{Name: "control-wrong-port", aspects: "url back",
		sdp: rewrite("^a=control:track", "a=control:{back}/stream/track")},
	// The session's control is a whole URL.
	{Name: "control-of-session", aspects: "url", sdp: rewrite(`^a=control:\*`, "a=control:{url}/")},
	// The only track has no control.
	{Name: "control-missing", aspects: "url sound other-track", sdp: dropLine("a=control"), set: videoAt("/stream")},
	// The only track's control is an asterisk, which stands for the base.
	{Name: "control-asterisk", aspects: "url sound other-track", sdp: rewrite(videoControl, "a=control:*"),
		set: videoAt("/stream")},
	// The control holds a percent sign that escapes nothing.
	{Name: "control-bad-escape", aspects: "url", sdp: rewrite(videoControl, "a=control:track%v"),
		set: videoAt("/stream/track%v")},
	// The stream's URL has a query, and the control goes after it, as on Dahua's cameras.
	{Name: "url-with-query", aspects: "url", set: withQuery},
	// The same, with no Content-Base to show it.
	{Name: "url-with-query-no-base", aspects: "url", set: withQuery, reply: dropHeader("Content-Base")},
	// There is no Content-Base.
	{Name: "base-missing", aspects: "url", reply: dropHeader("Content-Base")},
	// Content-Base lacks its last slash, and still the control is appended to it.
	{Name: "base-no-slash", aspects: "url", reply: setHeader("Content-Base", "{url}")},
	// Content-Base has no scheme, as on Anjvision's cameras.
	{Name: "base-no-scheme", aspects: "url", reply: setHeader("Content-Base", "{host}/stream/")},
	// Content-Base is a path alone.
	{Name: "base-relative", aspects: "url", reply: setHeader("Content-Base", "/stream/")},
	// Content-Base names another port than the client connected to.
	{Name: "base-wrong-port", aspects: "url back", reply: setHeader("Content-Base", "{back}/stream/")},
})

func videoAt(path string) func(*settings) {
	return func(s *settings) { s.rtsp.videoPath = path }
}

func withQuery(s *settings) {
	s.rtsp.query = "?channel=1&subtype=0"
}
