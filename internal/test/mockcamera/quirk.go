package mockcamera

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pion/rtp"
)

// A Quirk is one way in which a camera is odd or wrong.
type Quirk struct {
	Name string
	// For is the protocols that can have it.
	For Protocol
	// Transport is the "protocols" property that an RTSP client needs to meet the quirk. If it is empty, any will do.
	Transport string
	// FFmpegFails is the protocols in which FFmpeg 5.1 loses frames or gets none, over some transport or codec.
	FFmpegFails Protocol
	// NotForFFmpeg marks one that FFmpeg must not be run on: it would turn to an address that the camera does not hold.
	NotForFFmpeg bool
	// Slow marks one that tries a client's patience, so that tests must leave its timeouts at their defaults.
	Slow bool
	// Late marks one that shows only after keep-alives, so that tests must watch for [LateFrames].
	Late bool
	// Lossy marks one with which a client may fairly miss the frames before the second key frame.
	Lossy bool
	// Unplayable marks one that a client must refuse to play.
	Unplayable bool

	// aspects names what it changes, with spaces between. Two quirks that share an aspect cannot be combined.
	aspects string

	// A quirk has one or more of these hooks.
	set    func(*settings)           // before the camera starts
	reply  func(*exchange)           // on every reply
	sdp    func(string) string       // on the description, whose lines end in "\n" here
	packet func(*rtp.Packet)         // on every video packet
	stray  func(*track, *rtp.Packet) // before the first packet of every fifth frame, which it is given a copy of
	part   func(*part)               // on every part of a Motion JPEG stream
	tag    func(flvTag) []flvTag     // on every tag of an FLV stream
}

// Quirks lists every quirk. A camera applies its own in this order.
var Quirks = slices.Concat(
	mediaQuirks, loginQuirks, tlsQuirks, redirectQuirks, transportQuirks, sdpQuirks, urlQuirks,
	headerQuirks, keepAliveQuirks, replyQuirks, packetQuirks, httpQuirks, mjpegQuirks, flvQuirks,
)

// quirksFor gives the protocols to those quirks that name none.
func quirksFor(protocols Protocol, quirks []Quirk) []Quirk {
	for i := range quirks {
		if quirks[i].For == 0 {
			quirks[i].For = protocols
		}
	}
	return quirks
}

// Conflicts reports whether one camera cannot have both quirks.
func (q Quirk) Conflicts(other Quirk) bool {
	if q.Name == other.Name {
		return true
	}
	if q.Transport != "" && other.Transport != "" && q.Transport != other.Transport {
		return true
	}
	for aspect := range strings.FieldsSeq(q.aspects) {
		if slices.Contains(strings.Fields(other.aspects), aspect) {
			return true
		}
	}
	return false
}

// TouchesVideo reports whether the quirk is about how video is described or packetized, so that the codec matters.
func (q Quirk) TouchesVideo() bool {
	return q.Conflicts(Quirk{aspects: "sprop rtpmap packetization marker"})
}

// Find returns the quirk of that name.
func Find(name string) (Quirk, bool) {
	i := slices.IndexFunc(Quirks, func(q Quirk) bool { return q.Name == name })
	if i < 0 {
		return Quirk{}, false
	}
	return Quirks[i], true
}

// lookUp returns the named quirks in the order of the table.
func lookUp(protocol Protocol, names []string) ([]Quirk, error) {
	for _, name := range names {
		if q, _ := Find(name); q.For&protocol == 0 {
			return nil, fmt.Errorf("%v cameras have no quirk %q", protocol, name)
		}
	}
	var quirks []Quirk
	for _, q := range Quirks {
		if !slices.Contains(names, q.Name) {
			continue
		}
		if i := slices.IndexFunc(quirks, q.Conflicts); i >= 0 {
			return nil, fmt.Errorf("the quirks %q and %q cannot be combined", quirks[i].Name, q.Name)
		}
		quirks = append(quirks, q)
	}
	return quirks, nil
}
