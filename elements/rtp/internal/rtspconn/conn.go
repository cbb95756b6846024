// Package rtspconn stands between gortsplib's client and a camera.
//
// The client keeps the session: it sends the requests in order, keeps it alive, opens the UDP sockets and decrypts
// SRTP. But it gives up at any reply that is not to the letter, and its Digest has no qop and is answered only once.
// So a [Conn] logs in, takes whatever the camera says, and gives the client a clean reply with only what that needs.
package rtspconn

import (
	"bufio"
	"bytes"
	"fmt"
	"maps"
	"net"
	"net/textproto"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/base"

	"github.com/weft/weft/elements/internal/camera"
)

// writeTimeout is how long a request may take to send. It bounds the wait for a stop, which sends TEARDOWN.
const writeTimeout = time.Second

// A Redirect is the error with which a connection ends if the camera names another address.
type Redirect struct{ Location string }

func (Redirect) Error() string { return "it redirects" }

// Options are what a [Conn] needs to know.
type Options struct {
	Login *camera.Login
	// Multicast asks for that in each SETUP. The client should ask for TCP: its own multicast sockets would hold
	// packets back after a loss, and refuse any that are large, or come from another port.
	Multicast bool
	// SkipsOptions answers the client's first request, OPTIONS, for a camera that does not.
	SkipsOptions bool
	// OnPacket takes what comes in the connection for the stream of the nth SETUP. If it returns false, the client
	// gets the packet.
	OnPacket func(stream int, isRTCP bool, packet []byte) (taken bool)
}

// A Conn is a camera's connection, as the client should see it.
type Conn struct {
	net.Conn
	options   Options
	reader    reader
	forClient bytes.Buffer // only Read uses it

	mu          sync.Mutex // the client writes on one thread, and reads on another
	sequence    int        // the CSeq of the latest request
	pending     *message   // the latest request, until it is answered
	session     string
	description *Description
	settingUp   *Stream
	hasAnswered bool        // the camera has, to any request
	transports  []Transport // one for each SETUP
	isPlaying   bool
	usesOptions bool // as its keep-alive, since the camera has refused GET_PARAMETER
}

// New takes over a connection.
func New(conn net.Conn, options Options) *Conn {
	c := &Conn{Conn: conn, options: options}
	c.reader = reader{Reader: bufio.NewReaderSize(conn, 16<<10), onPacket: c.takePacket}
	if options.SkipsOptions {
		c.forClient.WriteString("RTSP/1.0 200 OK\r\n\r\n")
	}
	return c
}

// Description returns the camera's reply to DESCRIBE, once the client has had its own.
func (c *Conn) Description() *Description {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.description
}

// HasAnswered reports whether the camera has replied to anything.
func (c *Conn) HasAnswered() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hasAnswered
}

// SetUpNext names the stream that the client's next SETUP is for.
func (c *Conn) SetUpNext(s *Stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settingUp = s
}

// Transport returns what the camera agreed to in the latest SETUP.
func (c *Conn) Transport() Transport {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.transports[len(c.transports)-1]
}

// Write takes one whole request, which is all that the client writes while it plays a camera.
func (c *Conn) Write(data []byte) (int, error) {
	request, err := (&reader{Reader: bufio.NewReader(bytes.NewReader(data))}).readMessage()
	if err != nil {
		return 0, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case request.method == string(base.Options) && c.description == nil && c.options.SkipsOptions:
		return len(data), nil // New has put the reply there
	case request.method == string(base.Setup):
		request.url = c.settingUp.URL
	case c.description != nil:
		request.url = c.description.URL
	}
	return len(data), c.send(request)
}

func (c *Conn) send(request *message) error {
	c.pending = request
	c.sequence++
	method, header := request.method, maps.Clone(request.header)
	if method == string(base.GetParameter) && c.usesOptions {
		method = string(base.Options)
	}
	if method == string(base.Setup) && c.options.Multicast {
		header.Set("Transport", "RTP/AVP;multicast")
	}
	if answer := c.options.Login.Authorization(method, request.url); answer != "" {
		header.Set("Authorization", answer)
	}
	if c.session != "" {
		header.Set("Session", c.session)
	}
	return c.write(method+" "+request.url+" RTSP/1.0", strconv.Itoa(c.sequence), header)
}

// write sends a message that has no body. Some cameras look for CSeq only in the second line.
func (c *Conn) write(firstLine, sequence string, header textproto.MIMEHeader) error {
	header.Del("CSeq")
	text := fmt.Appendf(nil, "%s\r\nCSeq: %s\r\n", firstLine, sequence)
	for _, name := range slices.Sorted(maps.Keys(header)) {
		spelling := name
		if name == "Keymgmt" {
			spelling = "KeyMgmt"
		}
		text = fmt.Appendf(text, "%s: %s\r\n", spelling, header.Get(name))
	}
	if err := c.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	_, err := c.Conn.Write(append(text, "\r\n"...))
	return err
}

// Read gives the client its replies.
func (c *Conn) Read(to []byte) (int, error) {
	for c.forClient.Len() == 0 {
		m, err := c.reader.next()
		if err != nil {
			return 0, err
		}
		if m == nil {
			continue
		}
		if err := c.takeMessage(m); err != nil {
			return 0, err
		}
	}
	return c.forClient.Read(to)
}

func (c *Conn) takeMessage(m *message) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.method != "" {
		return c.answer(m)
	}
	return c.takeReply(m)
}

// answer replies to a request of the camera's. Those that only ask whether anyone is there succeed.
func (c *Conn) answer(request *message) error {
	status := "501 Not Implemented"
	if request.method == string(base.Options) || request.method == string(base.GetParameter) {
		status = "200 OK"
	}
	header := textproto.MIMEHeader{}
	if c.session != "" {
		header.Set("Session", c.session)
	}
	return c.write("RTSP/1.0 "+status, request.header.Get("CSeq"), header)
}

// takePacket finds a packet's stream by the channels that the camera chose. The client knows only those it asked for.
func (c *Conn) takePacket(channel int, packet []byte) {
	c.mu.Lock()
	stream := slices.IndexFunc(c.transports, func(t Transport) bool { return t.channels[0] == channel })
	isRTCP := stream < 0
	if isRTCP {
		stream = slices.IndexFunc(c.transports, func(t Transport) bool { return t.channels[1] == channel })
	}
	clientTakesPackets := c.isPlaying || c.pending != nil && c.pending.method == string(base.Play)
	c.mu.Unlock()
	if stream < 0 || c.options.OnPacket(stream, isRTCP, packet) || !clientTakesPackets {
		return
	}
	frame := base.InterleavedFrame{Channel: 2 * stream, Payload: packet}
	if isRTCP {
		frame.Channel++
	}
	data, _ := frame.Marshal() // it cannot fail
	c.forClient.Write(data)
}
