package rtspconn

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/textproto"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/weft/weft/elements/internal/camera"
)

// largestMessage bounds a message's headers, and again its body.
const largestMessage = 1 << 20

var errTooLarge = camera.Plain(errors.New("it sent a reply of over 1 MiB"))

// A message is a request or a reply.
type message struct {
	method, url string // of a request
	status      int    // of a reply
	header      textproto.MIMEHeader
	body        []byte
}

// A reader takes messages and interleaved packets (RFC 2326, section 10.12) off a connection, and skips all else.
type reader struct {
	*bufio.Reader
	onPacket func(channel int, packet []byte)
	isLost   bool // it has just skipped something, so a "$" may be part of that
}

var (
	messageStart  = regexp.MustCompile(`^((?i:RTSP|HTTP)/\d|(OPTIONS|ANNOUNCE|[GS]ET_PARAMETER|REDIRECT|TEARDOWN) )`)
	leadingDigits = regexp.MustCompile(`^\d{1,9}`)
)

// next reads one thing. It returns nil if that is a packet, which goes to onPacket, or a byte that starts nothing.
func (r *reader) next() (*message, error) {
	const longestStart = len("GET_PARAMETER ") // no message is shorter
	first, err := r.Peek(1)
	if err != nil {
		return nil, err
	}
	if first[0] == '$' {
		return nil, r.readPacket()
	}
	if unicode.IsLetter(rune(first[0])) {
		start, _ := r.Peek(longestStart) // an error comes again at the next read
		if messageStart.Match(start) {
			r.isLost = false
			return r.readMessage()
		}
	}
	r.skipByte()
	return nil, nil
}

func (r *reader) skipByte() {
	skipped, _ := r.ReadByte() // it has been peeked at
	r.isLost = r.isLost || skipped != '\r' && skipped != '\n'
}

// readPacket reads "$", a channel, a length of two bytes, and that many more.
func (r *reader) readPacket() error {
	const headerSize, mostChannels, rtpVersion = 4, 32, 2
	if r.isLost {
		start, err := r.Peek(headerSize + 1)
		if err != nil {
			return err
		}
		if start[1] >= mostChannels || start[headerSize]>>6 != rtpVersion {
			r.skipByte()
			return nil
		}
	}
	r.isLost = false
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	packet := make([]byte, binary.BigEndian.Uint16(header[2:]))
	if _, err := io.ReadFull(r, packet); err != nil {
		return err
	}
	r.onPacket(int(header[1]), packet)
	return nil
}

func (r *reader) readMessage() (*message, error) {
	lines, err := r.readHead()
	if err != nil {
		return nil, err
	}
	m := &message{header: textproto.MIMEHeader{}}
	words := append(strings.Fields(lines[0]), "")
	if strings.Contains(words[0], "/") {
		m.status = numberAtStart(words[1])
	} else {
		m.method, m.url = words[0], words[1]
	}
	for _, line := range lines[1:] {
		if name, value, found := strings.Cut(line, ":"); found {
			m.header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	size := numberAtStart(m.header.Get("Content-Length"))
	if size > largestMessage {
		return nil, errTooLarge
	}
	m.body = make([]byte, size)
	_, err = io.ReadFull(r, m.body)
	return m, err
}

// readHead returns the lines up to a blank one. A line that starts with a space and has no name continues the last.
func (r *reader) readHead() (lines []string, err error) {
	for room := largestMessage; ; {
		// Some cameras send from two threads, so that a packet lands between a reply's lines.
		if first, _ := r.Peek(1); string(first) == "$" {
			if err := r.readPacket(); err != nil {
				return nil, err
			}
			continue
		}
		line, err := r.readLine(room)
		if err != nil {
			return nil, err
		}
		room -= len(line) + 1
		switch {
		case line == "":
			return lines, nil
		case continuation.MatchString(line) && !indentedHeader.MatchString(line):
			lines[len(lines)-1] += line
		default:
			lines = append(lines, line)
		}
	}
}

var (
	continuation   = regexp.MustCompile(`^[ \t]`)
	indentedHeader = regexp.MustCompile(`^\s+[\w-]+:`)
)

// readLine takes LF or CRLF for a line's end.
func (r *reader) readLine(room int) (string, error) {
	var line []byte
	for {
		part, err := r.ReadSlice('\n')
		line = append(line, part...)
		if len(line) > room {
			return "", errTooLarge
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return string(bytes.TrimRight(line, "\r\n")), err
		}
	}
}

// numberAtStart returns 0 if text starts with none.
func numberAtStart(text string) int {
	n, _ := strconv.Atoi(leadingDigits.FindString(strings.TrimSpace(text)))
	return n
}
