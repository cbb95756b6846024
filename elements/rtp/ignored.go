package rtp

import (
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/pipeline"
)

// Each address that is ignored gets a warning, but only mostWarnings of them do in one warningPeriod.
const (
	mostWarnings  = 8
	warningPeriod = 10 * time.Minute
)

// ignoredSenders counts the packets that a source ignores for their address, and warns of those addresses.
type ignoredSenders struct {
	host *pipeline.Host

	mu          sync.Mutex
	warned      []netip.Addr
	warnedSince time.Time
}

// add counts one packet. It asks for the reason only if it warns, so that a flood costs little.
func (s *ignoredSenders) add(from netip.Addr, reason func() string) {
	s.host.Count(nil, ignoredPackets, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.warnedSince) > warningPeriod {
		s.warned, s.warnedSince = nil, time.Now()
	}
	if len(s.warned) == mostWarnings || slices.Contains(s.warned, from) {
		return
	}
	s.warned = append(s.warned, from)
	s.host.Log().Warn(fmt.Sprintf("ignoring packets from %v, since %s", from, reason()))
}
