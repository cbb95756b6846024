package mockcamera

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	serverOptions  = "OPTIONS * RTSP/1.0\r\nCSeq: 1\r\n\r\n"
	serverAnnounce = "SET_PARAMETER * RTSP/1.0\r\nCSeq: 2\r\nContent-Length: 12\r\n\r\nping: true\r\n"
)

// replyQuirks change the form of replies, and what comes between them.
var replyQuirks = quirksFor(RTSP|HTTP, []Quirk{
	// DESCRIBE or GET takes 4 s to succeed.
	{Name: "slow-answer", Slow: true, aspects: "slow", reply: func(x *exchange) {
		if x.reply.status == http.StatusOK && (x.method == "DESCRIBE" || x.method == http.MethodGet) {
			x.reply.delay = 4 * time.Second
		}
	}},
	// Every reply takes a second.
	{Name: "slow-answers", For: RTSP, Slow: true, aspects: "slow keep-alive login redirect",
		reply: func(x *exchange) { x.reply.delay = time.Second }},
	// Lines end in LF alone.
	{Name: "bare-lf", reply: func(x *exchange) { x.reply.lineEnd = "\n" }},
	// The status line ends after the code.
	{Name: "no-reason", aspects: "reason", reply: func(x *exchange) { x.reply.reason = "" }},
	// The reason is long, and is not ASCII.
	{Name: "odd-reason", aspects: "reason",
		reply: func(x *exchange) { x.reply.reason = strings.Repeat("\xb3\xc9 ", 99) }},
	// The version is one that does not exist.
	{Name: "rtsp-1.1", For: RTSP, reply: func(x *exchange) { x.reply.version = "RTSP/1.1" }},
	// The headers' names are in lower case.
	{Name: "lower-case-headers", aspects: "spelling",
		reply: respell(func(name, value string) string { return strings.ToLower(name) + ": " + value })},
	// The headers' names are in upper case, and no space follows the colon.
	{Name: "upper-case-headers", aspects: "spelling",
		reply: respell(func(name, value string) string { return strings.ToUpper(name) + ":" + value })},
	// Several spaces and a tab follow the colon.
	{Name: "spaced-headers", aspects: "spelling",
		reply: respell(func(name, value string) string { return name + ":  \t" + value })},
	// A line among the headers has no colon.
	{Name: "header-without-colon", reply: prependHeaders("Embedded Server V2.0")},
	// Headers have no value, no name, or a space in the name.
	{Name: "malformed-headers", reply: prependHeaders("Server:", ": x", "Cache Control: no-cache")},
	// A header is 10,000 bytes long.
	{Name: "long-header", reply: prependHeaders("X-Capabilities: " + strings.Repeat("abcd,", 2000))},
	// There are 300 headers.
	{Name: "many-headers", reply: prependHeaders(numberedHeaders(300)...)},
	// A blank line follows each reply.
	{Name: "blank-line-after-reply", FFmpegFails: RTSP, For: RTSP,
		reply: func(x *exchange) { x.reply.after += "\r\n" }},
	// A C string's NUL follows the description, and is not counted in its length.
	{Name: "nul-after-body", FFmpegFails: RTSP, For: RTSP, reply: func(x *exchange) {
		if x.reply.body != "" {
			x.reply.after += "\x00"
		}
	}},
	// A line of debugging output comes before each reply.
	{Name: "junk-before-reply", FFmpegFails: RTSP, For: RTSP,
		reply: func(x *exchange) { x.reply.before += "[rtsp] send ok\r\n" }},
	// The camera sends a request of its own before each reply.
	{Name: "request-before-reply", For: RTSP, reply: func(x *exchange) { x.reply.before += serverOptions }},
	// A packet of an earlier session comes before each reply.
	{Name: "packet-before-reply", For: RTSP, Transport: "tcp", reply: func(x *exchange) {
		x.reply.before += string(interleaved(1, []byte("\x80\xc9\x00\x01\x00\x00\x00\x07")))
	}},
	// The stream starts before PLAY is answered.
	{Name: "stream-before-play-reply", For: RTSP, Lossy: true, aspects: "slow",
		set:   func(s *settings) { s.rtsp.streamsBeforeReply = true },
		reply: onMethod("PLAY", func(x *exchange) { x.reply.delay = 2 * framePeriod })},
})

func respell(line func(name, value string) string) func(*exchange) {
	return func(x *exchange) { x.reply.respell = line }
}

func prependHeaders(lines ...string) func(*exchange) {
	return func(x *exchange) { x.reply.headers = slices.Concat(lines, x.reply.headers) }
}

func numberedHeaders(count int) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf("X-Channel-%d: on", i))
	}
	return lines
}
