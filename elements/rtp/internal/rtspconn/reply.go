package rtspconn

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/bluenviron/gortsplib/v5/pkg/base"

	"github.com/weft/weft/elements/internal/camera"
)

// blankDescription is what the client is given to parse. Its Setup takes the real streams from its caller.
const blankDescription = "v=0\r\no=- 0 0 IN IP4 0.0.0.0\r\ns=-\r\nt=0 0\r\nm=audio 0 RTP/AVP 0\r\n"

// takeReply goes by the latest request, whatever the reply's CSeq: cameras leave that out, or get it wrong.
func (c *Conn) takeReply(reply *message) error {
	request := c.pending
	if request == nil || reply.status < http.StatusOK {
		return nil
	}
	c.pending, c.hasAnswered = nil, true
	again, err := c.options.Login.Reply(reply.status, reply.header)
	method := base.Method(request.method)
	switch {
	case again:
		return c.send(request)
	case c.isPlaying:
		return c.takeKeepAliveReply(request, reply)
	case err != nil:
		return err
	case reply.status < http.StatusMultipleChoices:
	case reply.status < http.StatusBadRequest && reply.header.Get("Location") != "":
		return Redirect{reply.header.Get("Location")}
	case method == base.Options: // it tells nothing that is needed
	case method == base.Setup && isKeyFailure(reply): // the client tries again, with keys of its own
		const reason = "Key Management Failure"
		return c.give(&base.Response{StatusCode: base.StatusKeyManagementFailure, StatusMessage: reason})
	default:
		return camera.Status(reply.status, base.StatusMessages[base.StatusCode(reply.status)])
	}
	clean, err := c.clean(request, reply)
	if err != nil {
		return err
	}
	return c.give(clean)
}

func isKeyFailure(reply *message) bool { return reply.status == int(base.StatusKeyManagementFailure) }

func (c *Conn) give(reply *base.Response) error {
	data, err := reply.Marshal()
	c.forClient.Write(data)
	return err
}

// takeKeepAliveReply never ends the session. If the camera does, its packets stop.
func (c *Conn) takeKeepAliveReply(request, reply *message) error {
	isUnknownMethod := reply.status >= http.StatusBadRequest && reply.status != http.StatusUnauthorized
	if isUnknownMethod && request.method == string(base.GetParameter) && !c.usesOptions {
		c.usesOptions = true
		return c.send(request)
	}
	return nil
}

// clean notes what matters of a reply that counts as a success, and returns the reply for the client.
func (c *Conn) clean(request, reply *message) (*base.Response, error) {
	clean := &base.Response{StatusCode: base.StatusOK, Header: base.Header{}}
	set := func(name, value string) { clean.Header[name] = base.HeaderValue{value} }
	session := reply.header.Get("Session")
	if session != "" && c.session == "" && request.method != string(base.Options) {
		id, _, _ := strings.Cut(session, ";")
		c.session = strings.TrimSpace(id)
		set("Session", fmt.Sprintf("0;timeout=%d", timeoutForClient(session))) // send puts the real one in its place
	}
	switch base.Method(request.method) {
	case base.Options:
		if strings.Contains(strings.Join(reply.header.Values("Public"), ""), string(base.GetParameter)) {
			set("Public", string(base.GetParameter))
		}
	case base.Describe:
		c.description = parseDescription(string(reply.body), request.url, reply.header.Get("Content-Base"))
		if len(c.description.Streams) == 0 {
			return nil, camera.Plain(errors.New("its description has no streams"))
		}
		set("Content-Type", "application/sdp")
		clean.Body = []byte(blankDescription)
	case base.Setup:
		agreed, forClient, err := c.settleTransport(request.header.Get("Transport"), reply.header.Get("Transport"))
		if err != nil {
			return nil, err
		}
		c.transports = append(c.transports, agreed)
		clean.Header["Transport"] = forClient
		if keys := reply.header.Get("KeyMgmt"); keys != "" {
			set("KeyMgmt", keys)
		}
	case base.Play:
		c.isPlaying = true
	}
	return clean, nil
}

var sessionTimeout = regexp.MustCompile(`(?i)timeout\s*=\s*(\d+)`)

// timeoutForClient returns the seconds that make the client send a keep-alive at half of the camera's timeout, and at
// least every 25 s, since cameras overstate it. The client sends one 5 s before what it is told.
func timeoutForClient(session string) int {
	const longestPeriod, clientsMargin = 25, 5
	period := longestPeriod
	if match := sessionTimeout.FindStringSubmatch(session); match != nil && numberAtStart(match[1]) > 0 {
		period = min(numberAtStart(match[1])/2, longestPeriod)
	}
	return period + clientsMargin
}
