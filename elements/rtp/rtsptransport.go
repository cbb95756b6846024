package rtp

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/elements/internal/camera"
)

// A transport is a way for a camera's packets to come. Each is a bit of GStreamer's GstRTSPLowerTrans,
// which lines may give as a number.
type transport uint64

const (
	overUDP       transport = 1
	overMulticast transport = 2
	overTCP       transport = 4
)

func (t transport) String() string {
	return map[transport]string{overUDP: "UDP", overMulticast: "multicast", overTCP: "TCP"}[t]
}

var errTransports = errors.New("it must be udp, tcp or udp-mcast, or several joined by +")

// parseTransports returns those that a text names, in the order to try them.
func parseTransports(text string) ([]transport, error) {
	named := map[string]transport{"udp": overUDP, "udp-mcast": overMulticast, "tcp": overTCP, "http": 16, "tls": 32}
	var all transport
	for name := range strings.SplitSeq(strings.ToLower(text), "+") {
		name = strings.ReplaceAll(strings.TrimPrefix(name, "gst_rtsp_lower_trans_"), "_", "-")
		bits, known := named[name]
		if number, err := strconv.ParseUint(name, 0, 32); err == nil {
			bits = transport(number)
		} else if !known {
			return nil, errTransports
		}
		all |= bits
	}
	isLeftOut := func(t transport) bool { return all&t == 0 }
	allowed := slices.DeleteFunc([]transport{overUDP, overTCP, overMulticast}, isLeftOut)
	if len(allowed) == 0 {
		return nil, errTransports
	}
	return allowed, nil
}

// A transportChoice finds the transport that works, by trying each in turn.
type transportChoice struct {
	allowed []transport
	current int
	worked  transport // the last that did
	// isPatient is set once all have failed. Until then, UDP has only the short timeout for its first packet, since
	// a firewall drops it in silence.
	isPatient bool
}

func (c *transportChoice) transport() transport { return c.allowed[c.current] }

// hurries reports whether the next session should give up soon if no packet comes.
func (c *transportChoice) hurries() bool {
	return c.transport() == overUDP && len(c.allowed) > 1 && !c.isPatient
}

// judge takes a session that has ended, and its error. It moves on to another transport if that may do better.
func (c *transportChoice) judge(s *rtspSession, err error) error {
	if s.isPlaying {
		c.worked, c.isPatient = c.transport(), false
		return err
	}
	isSilent := errors.Is(err, camera.ErrSilence)
	switch {
	case !s.isDescribed, len(c.allowed) == 1, camera.IsPermanent(err), errors.Is(err, camera.ErrUnauthorized):
		return err
	case isSilent && c.worked == overTCP && c.transport() == overTCP: // the camera has nothing to send
		return err
	}
	c.current++
	// Multicast floods a network that is not set up for it, so it is only for a camera that refuses the others.
	if c.current == len(c.allowed) || isSilent && c.transport() == overMulticast && len(c.allowed) > 2 {
		c.current, c.isPatient = 0, true
	}
	return camera.Fallback{Err: err, Next: c.transport().String()}
}
