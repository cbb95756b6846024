package mockcamera

import (
	"fmt"
	"net/http"
	"slices"
)

type httpSettings struct {
	chunked bool
	// boundary is the line between the parts of Motion JPEG, if not "--frame".
	boundary string
	// flvFlags is the FLV header's claim of what tracks there are, if not the truth.
	flvFlags byte
}

var httpQuirks = quirksFor(HTTP, []Quirk{
	// The server speaks HTTP/1.0, and hangs up after each reply that is not the stream.
	{Name: "http-1.0", aspects: "framing", reply: func(x *exchange) {
		x.reply.version = "HTTP/1.0"
		x.reply.remove("Connection")
		x.reply.hangUp = x.stream == nil
	}},
	// The stream comes in chunks that have nothing to do with its frames.
	{Name: "chunked", aspects: "framing", set: func(s *settings) { s.http.chunked = true }},
	// The endless stream is said to have 2 GiB.
	{Name: "false-content-length", aspects: "framing", reply: claimsLength("2147483647")},
	// The endless stream is said to have more bytes than a signed 64-bit number can count.
	{Name: "overflowing-content-length", aspects: "framing", reply: claimsLength("18446744073709551615")},
	// The stream has no Content-Type.
	{Name: "type-missing", aspects: "content-type", reply: dropHeader("Content-Type")},
	// The stream's Content-Type says nothing.
	{Name: "type-octet-stream", aspects: "content-type", reply: setHeader("Content-Type", "application/octet-stream")},
})

func claimsLength(length string) func(*exchange) {
	return onStatus(http.StatusOK, func(r *reply) { r.set("Content-Length", length) })
}

func (x *exchange) handleHTTP() {
	c := x.conn.camera
	if x.method != http.MethodGet || x.path() != c.path() {
		x.reply.setStatus(http.StatusNotFound)
		return
	}
	x.reply.add("Connection", "close")
	if c.http.chunked {
		x.reply.add("Transfer-Encoding", "chunked")
	}
	if c.config.Protocol == FLV {
		x.reply.add("Content-Type", "video/x-flv")
		x.stream = x.conn.sendFLV
	} else {
		x.reply.add("Content-Type", "multipart/x-mixed-replace; boundary=frame")
		x.stream = x.conn.sendMJPEG
	}
}

// writeBody sends a piece of the stream.
func (conn *connection) writeBody(data []byte) {
	if !conn.camera.http.chunked {
		conn.write(data)
		return
	}
	for chunk := range slices.Chunk(data, 777) {
		conn.write(fmt.Appendf(nil, "%x\r\n%s\r\n", len(chunk), chunk))
	}
}
