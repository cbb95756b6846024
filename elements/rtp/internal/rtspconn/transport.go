package rtspconn

import (
	"errors"
	"math"
	"net/netip"
	"strings"

	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/headers"

	"github.com/weft/weft/elements/internal/camera"
)

var errOtherTransport = camera.Plain(errors.New("it answers with another transport than it was asked for"))

// A Transport is how the packets of one stream will come. A field is zero if the camera did not say.
type Transport struct {
	// Source is the address that sends them, and Group and Ports are where multicast goes.
	Source, Group netip.Addr
	Ports         [2]int

	channels [2]int // of RTP and RTCP, in the connection
}

// settleTransport takes the Transport headers of a SETUP and of its reply. For the client, it returns the one that
// was asked, with only the camera's ports added.
func (c *Conn) settleTransport(request, reply string) (agreed Transport, forClient base.HeaderValue, err error) {
	var asked headers.Transport
	if err := asked.Unmarshal(base.HeaderValue{request}); err != nil {
		return agreed, nil, err
	}
	said := transportParameters(reply)
	has := func(name string) bool {
		_, found := said[name]
		return found
	}
	saysTCP := has("rtp/avp/tcp") || has("rtp/savp/tcp") || has("interleaved") && !has("server_port")
	agreed.Source, _ = netip.ParseAddr(said["source"])
	agreed.channels = [2]int{-1, -1}
	var isAsAsked bool
	switch {
	case c.options.Multicast:
		agreed.Group, _ = netip.ParseAddr(said["destination"])
		agreed.Ports = numberPair(said["port"])
		if !has("port") {
			agreed.Ports = numberPair(said["client_port"])
		}
		isAsAsked = !saysTCP && !has("unicast")
	case asked.Protocol == headers.TransportProtocolTCP:
		agreed.channels = *asked.InterleavedIDs
		if said["interleaved"] != "" {
			agreed.channels = numberPair(said["interleaved"])
		}
		isAsAsked = saysTCP || has("interleaved") || !has("server_port") && !has("multicast")
	default:
		asked.ServerPorts = new(numberPair(said["server_port"]))
		isAsAsked = !saysTCP && !has("multicast")
	}
	if !isAsAsked {
		return agreed, nil, errOtherTransport
	}
	return agreed, asked.Marshal(), nil
}

// transportParameters reads the first transport of a header, such as "RTP/AVP;unicast;server_port=6970-6971".
func transportParameters(header string) map[string]string {
	first, _, _ := strings.Cut(strings.ToLower(header), ",")
	parameters := map[string]string{}
	for parameter := range strings.SplitSeq(first, ";") {
		name, value, _ := strings.Cut(parameter, "=")
		parameters[strings.TrimSpace(name)] = strings.Trim(value, `" `)
	}
	return parameters
}

// numberPair reads "4-5", or "4" for the same. It returns zeros for what cannot be ports.
func numberPair(text string) [2]int {
	first, second, hasSecond := strings.Cut(text, "-")
	pair := [2]int{numberAtStart(first), numberAtStart(first) + 1}
	if hasSecond {
		pair[1] = numberAtStart(second)
	}
	if max(pair[0], pair[1]) > math.MaxUint16 {
		return [2]int{}
	}
	return pair
}
