package rtspconn

import (
	"encoding/base64"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/bluenviron/gortsplib/v5/pkg/mikey"
)

// mostStreams is far more than any camera offers.
const mostStreams = 64

// A Description is what a camera offers: the parts of its SDP (RFC 8866) that it takes to play it.
type Description struct {
	URL     string // where PLAY goes
	Streams []*Stream
}

// A Stream is one "m=" section.
type Stream struct {
	Media        string // such as "video"
	PayloadTypes []uint8
	// RTPMaps and Parameters hold each payload type's "a=rtpmap" and "a=fmtp".
	RTPMaps, Parameters map[uint8]string
	URL                 string // where its SETUP goes
	IsLoudspeaker       bool
	Group               netip.Addr // for multicast, as is Port
	Port                int
	Keys                *mikey.Message // nil unless it is SRTP

	control  string
	isSecure bool
}

// parseDescription reads each line by itself, and skips any that it does not understand. SDP parsers refuse the whole
// for a line that is missing, misplaced or malformed, even in a stream that nobody wants.
func parseDescription(sdp, requested, contentBase string) *Description {
	d := &Description{}
	session := newStream() // takes the lines before the first stream
	current := session
	for _, line := range strings.FieldsFunc(sdp, func(r rune) bool { return r == '\n' || r == '\r' || r == 0 }) {
		kind, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		switch kind {
		case "m":
			current = newStream()
			current.Group, current.Keys = session.Group, session.Keys
			current.readMedia(value)
			d.Streams = append(d.Streams, current)
		case "c":
			current.readConnection(value)
		case "a":
			current.readAttribute(value)
		}
	}
	d.Streams = d.Streams[:min(len(d.Streams), mostStreams)]
	d.URL = baseURL(requested, contentBase, session.control)
	// A camera that marks every stream so means its own side of it.
	onlySends := !slices.ContainsFunc(d.Streams, func(s *Stream) bool { return !s.IsLoudspeaker })
	for _, s := range d.Streams {
		s.URL = streamURL(d.URL, s.control)
		s.IsLoudspeaker = s.IsLoudspeaker && s.Media == "audio" && !onlySends
		if !s.isSecure {
			s.Keys = nil
		}
	}
	return d
}

func newStream() *Stream { return &Stream{RTPMaps: map[uint8]string{}, Parameters: map[uint8]string{}} }

// readMedia reads a line such as "video 0 RTP/AVP 96 97".
func (s *Stream) readMedia(value string) {
	words := strings.Fields(strings.ToLower(value))
	if len(words) < 3 {
		return
	}
	s.Media, s.Port, s.isSecure = words[0], numberAtStart(words[1]), strings.Contains(words[2], "savp")
	for _, word := range words[3:] {
		s.addPayloadType(word)
	}
}

func (s *Stream) addPayloadType(text string) (payloadType uint8, ok bool) {
	number, err := strconv.ParseUint(text, 10, 7)
	if err == nil && !slices.Contains(s.PayloadTypes, uint8(number)) {
		s.PayloadTypes = append(s.PayloadTypes, uint8(number))
	}
	return uint8(number), err == nil
}

// readConnection reads a line such as "IN IP4 239.0.0.1/16".
func (s *Stream) readConnection(value string) {
	address, _, _ := strings.Cut(value[strings.LastIndex(value, " ")+1:], "/")
	s.Group, _ = netip.ParseAddr(address)
}

func (s *Stream) readAttribute(text string) {
	name, value, _ := strings.Cut(text, ":")
	value = strings.TrimSpace(value)
	first, rest := value, ""
	if space := strings.IndexAny(value, " \t"); space >= 0 {
		first, rest = value[:space], strings.TrimSpace(value[space:])
	}
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "control":
		s.control = value
	case "sendonly":
		s.IsLoudspeaker = true
	case "rtpmap": // it may be for a payload type that the "m=" line lacks
		if payloadType, ok := s.addPayloadType(first); ok {
			s.RTPMaps[payloadType] = rest
		}
	case "fmtp":
		s.Parameters[uint8(numberAtStart(first))] += rest + ";"
	case "key-mgmt":
		s.Keys = parseKeys(rest)
	}
}

// parseKeys returns nil for anything but a MIKEY message (RFC 4567).
func parseKeys(text string) *mikey.Message {
	data, err := base64.StdEncoding.DecodeString(text)
	keys := &mikey.Message{}
	if err != nil || keys.Unmarshal(data) != nil {
		return nil
	}
	return keys
}
