package rtp

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// Distances between sequence numbers. The first two are those of RFC 3550, appendix A.1.
const (
	maxDropout  = 3000 // further ahead is not loss, but another stream
	maxMisorder = 100  // further behind is not lateness, but another stream
	nearby      = 32   // a packet is believed only if another is this close
)

// A sorter puts the packets of one sender in order, waiting only where one is missing. Suppose that 7 is due:
//
//   - 7 is ready at once, with any that were held and now follow on.
//   - 9 is held. If 7 and 8 have not come by the end of the wait, they count as lost, and 9 is ready.
//   - 5 is late, and is dropped.
//   - 20000, or a packet with another SSRC, is unmatched. If a second packet goes with it, and the present sender has
//     fallen silent, the two start a new stream. Otherwise it is dropped as a stray.
//
// Its methods return the packets that have become ready, which are valid until the next call.
type sorter struct {
	host *pipeline.Host
	wait time.Duration // for a missing packet

	reader    packetReader
	latest    *packet   // the last to arrive of those put in order; nil until a sender is believed
	next      uint16    // the sequence number that is due
	gap       gap       // before next
	held      []*packet // past next, in order
	unmatched unmatchedPackets
	ready     []*packet
}

func (s *sorter) add(b *buffers.Buffer) []*packet {
	s.ready = s.ready[:0]
	p := s.reader.read(b, s.host)
	if p == nil {
		s.count(strayPackets, 1)
		return nil
	}
	switch settled, sorted := buffers.Attached[gap](b); {
	case sorted:
		s.passOn(p, settled)
	case !s.continues(p):
		s.unmatched.add(p, s.latest)
	case p.past(s.next) < 0:
		s.count(latePackets, 1)
	default:
		s.hold(p)
	}
	return s.release(func(due time.Time) bool { return !due.After(p.seen) })
}

// wake gives up on what has not come by now.
func (s *sorter) wake(now time.Time) []*packet {
	s.ready = s.ready[:0]
	return s.release(func(due time.Time) bool { return !due.After(now) })
}

// flush gives up on everything that has not come.
func (s *sorter) flush() []*packet {
	s.ready = s.ready[:0]
	if s.latest == nil && len(s.unmatched.packets) == 1 { // nothing speaks against a stream of one packet
		s.unmatched.newStart = s.unmatched.packets[0]
	}
	s.release(func(time.Time) bool { return true })
	s.count(strayPackets, s.unmatched.dropWhile(func(*packet) bool { return true }))
	return s.ready
}

// due returns when to call wake, or the zero time if nothing waits.
func (s *sorter) due() time.Time {
	switch newStart := s.unmatched.newStart; {
	case len(s.held) > 0:
		return s.held[s.longestHeld()].seen.Add(s.wait)
	case newStart == nil:
		return time.Time{}
	case s.latest == nil:
		return newStart.seen.Add(s.wait) // the first packet to come need not be the first that was sent
	default:
		return later(newStart.seen.Add(s.wait), s.latest.seen.Add(senderTimeout))
	}
}

// wakeAt sets the element's alarm, unless time passes only with the packets of a capture.
func (s *sorter) wakeAt(t time.Time) {
	if !s.reader.replaying {
		s.host.WakeAt(t)
	}
}

// continues reports whether a packet fits the stream so far.
func (s *sorter) continues(p *packet) bool {
	if s.latest == nil || !p.sameSender(s.latest) {
		return false
	}
	ahead := p.past(s.next)
	if ahead < 0 { // after a silence, old numbers mean that the sender has begun again
		return ahead >= -maxMisorder && p.seen.Sub(s.latest.seen) < senderTimeout
	}
	return ahead <= maxDropout
}

func (s *sorter) hold(p *packet) {
	i, repeated := slices.BinarySearchFunc(s.held, p, func(q, p *packet) int { return q.past(p.SequenceNumber) })
	if repeated {
		s.count(latePackets, 1)
		return
	}
	s.held = slices.Insert(s.held, i, p)
}

// passOn takes a packet from a sorter upstream, which has already waited for, and counted, what it missed.
func (s *sorter) passOn(p *packet, settled gap) {
	s.gap = settled
	if s.latest != nil && !settled.restart {
		s.gap = s.gapTo(p)
		s.count(pipeline.PacketsLost, s.gap.lost-settled.lost)
	}
	s.emit(p)
}

// gapTo returns what a jump to a packet would skip.
func (s *sorter) gapTo(p *packet) gap {
	if s.latest == nil {
		return gap{}
	} else if ahead := p.past(s.next); p.sameSender(s.latest) && ahead >= 0 && ahead <= maxDropout {
		return gap{lost: ahead}
	}
	return gap{restart: true}
}

// release makes ready every packet that need wait no longer. It asks passed whether a wait is over.
func (s *sorter) release(passed func(due time.Time) bool) []*packet {
	for {
		holding := len(s.held) > 0
		switch {
		case holding && s.held[0].SequenceNumber == s.next:
			s.emit(s.held[0])
			s.held[0], s.held = nil, s.held[1:]
		case holding && (overfull(s.held) || passed(s.due())):
			s.stopWaiting()
		case !holding && s.unmatched.newStart != nil && (overfull(s.unmatched.packets) || passed(s.due())):
			s.changeSender()
		default:
			s.count(strayPackets, s.unmatched.dropWhile(s.isStray))
			return s.ready
		}
	}
}

// isStray reports whether to drop the oldest unmatched packet: there is no room, or the stream has gone on without it.
func (s *sorter) isStray(p *packet) bool {
	return overfull(s.unmatched.packets) || s.latest != nil && s.latest.seen.Sub(p.seen) > s.wait
}

func (s *sorter) emit(p *packet) {
	p.gap, s.gap = s.gap, gap{}
	s.next = p.SequenceNumber + 1
	if s.latest == nil || p.restart || p.serial > s.latest.serial {
		s.latest = p
		s.unmatched.resetNewStart(p)
	}
	s.ready = append(s.ready, p)
}

// stopWaiting gives up on the first missing packets. But if the packet that has waited longest is far from all others,
// its number is more likely wrong than that so many are lost, and it is moved to the unmatched packets instead.
func (s *sorter) stopWaiting() {
	i, below := s.longestHeld(), s.next
	if i > 0 {
		below = s.held[i-1].SequenceNumber
	}
	p := s.held[i]
	farFromBelow := p.past(below) > nearby
	farFromAbove := i == len(s.held)-1 || s.held[i+1].past(p.SequenceNumber) > nearby
	if farFromBelow && farFromAbove {
		s.held = slices.Delete(s.held, i, i+1)
		s.unmatched.add(p, s.latest)
		return
	}
	s.jumpTo(s.held[0])
}

func (s *sorter) changeSender() {
	stream := s.unmatched.takeStream()
	for _, p := range stream {
		s.hold(p)
	}
	s.jumpTo(stream[0])
}

func (s *sorter) jumpTo(p *packet) {
	s.gap, s.next = s.gapTo(p), p.SequenceNumber
	s.count(pipeline.PacketsLost, s.gap.lost)
}

func (s *sorter) longestHeld() int {
	first := slices.MinFunc(s.held, func(p, q *packet) int { return cmp.Compare(p.serial, q.serial) })
	return slices.Index(s.held, first)
}

func (s *sorter) count(counter string, n int) {
	if n > 0 {
		s.host.Count(nil, counter, n)
	}
}

// overfull bounds waiting packets to 8 MiB, and to 2,048 however small they are.
func overfull(packets []*packet) bool {
	size := 0
	for _, p := range packets {
		size += max(len(p.buffer.Bytes()), 4<<10)
	}
	return size > 8<<20
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
