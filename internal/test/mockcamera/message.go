package mockcamera

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A request is one of RTSP or HTTP.
type request struct {
	method, url string
	header      textproto.MIMEHeader
}

// readRequest passes over the client's interleaved packets, and its replies to the camera's own requests.
func readRequest(reader *bufio.Reader) (*request, error) {
	for {
		start, err := reader.Peek(4)
		if err != nil {
			return nil, err
		}
		if start[0] == '$' {
			_, _ = reader.Discard(4 + int(binary.BigEndian.Uint16(start[2:]))) // Peek fails next
			continue
		}
		text := textproto.NewReader(reader)
		line, err := text.ReadLine()
		if err != nil {
			return nil, err
		}
		header, err := text.ReadMIMEHeader()
		if err != nil {
			return nil, err
		}
		length, _ := strconv.ParseInt(header.Get("Content-Length"), 10, 64) // most have none
		if _, err := io.CopyN(io.Discard, reader, length); err != nil {
			return nil, err
		}
		if strings.HasPrefix(line, "RTSP/") {
			continue
		}
		words := strings.Fields(line)
		if len(words) != 3 {
			return nil, fmt.Errorf("bad request line %q", line)
		}
		return &request{method: words[0], url: words[1], header: header}, nil
	}
}

// A reply is kept as text, so that a quirk can make any of it wrong.
type reply struct {
	before  string // sent ahead of the status line
	version string
	status  int
	reason  string
	headers []string // whole lines
	body    string
	after   string // sent behind the body, and not counted in its length

	lineEnd  string
	respell  func(name, value string) string // writes each header line, if set
	delay    time.Duration
	withheld bool
	hangUp   bool
}

func newReply(protocol Protocol, to *request) *reply {
	r := &reply{version: "HTTP/1.1", status: http.StatusOK, reason: "OK", lineEnd: "\r\n"}
	if protocol == RTSP {
		r.version = "RTSP/1.0"
		r.add("CSeq", to.header.Get("CSeq"))
	}
	return r
}

func (r *reply) setStatus(status int) {
	r.status = status
	r.reason = http.StatusText(status)
	if r.reason == "" {
		r.reason = "Error"
	}
	if r.version != "RTSP/1.0" {
		r.set("Content-Length", "0")
	}
}

func (r *reply) add(name, value string) {
	r.headers = append(r.headers, name+": "+value)
}

func (r *reply) set(name, value string) {
	r.remove(name)
	r.add(name, value)
}

func (r *reply) remove(name string) {
	r.headers = slices.DeleteFunc(r.headers, func(line string) bool { return strings.HasPrefix(line, name+": ") })
}

// get returns "" if there is no such header.
func (r *reply) get(name string) string {
	for _, line := range r.headers {
		if value, found := strings.CutPrefix(line, name+": "); found {
			return value
		}
	}
	return ""
}

func (r *reply) marshal(addresses *strings.Replacer) []byte {
	body := addresses.Replace(r.body)
	if body != "" {
		r.set("Content-Length", strconv.Itoa(len(body)))
	}
	lines := []string{strings.TrimSpace(fmt.Sprintf("%s %d %s", r.version, r.status, r.reason))}
	for _, line := range r.headers {
		name, value, found := strings.Cut(line, ": ")
		if found && r.respell != nil {
			line = r.respell(name, value)
		}
		lines = append(lines, line)
	}
	head := r.before + strings.Join(lines, r.lineEnd) + r.lineEnd + r.lineEnd
	return []byte(addresses.Replace(head) + body + r.after)
}
