package rtp

import (
	"slices"
	"time"
)

// senderTimeout is how long a sender must have been silent before another may replace it.
const senderTimeout = 500 * time.Millisecond

// unmatchedPackets do not fit the stream so far. They are strays, or the start of the next stream.
type unmatchedPackets struct {
	packets []*packet // in order of arrival
	// newStart is where a new stream seems to start, or nil. It is the first of two packets that have one sender and
	// close sequence numbers, and that came after the last packet of the stream so far.
	newStart *packet
}

// add takes an unmatched packet. Latest is the last packet of the stream so far, if there is one.
func (s *unmatchedPackets) add(p, latest *packet) {
	recent := s.packets[max(len(s.packets)-nearby, 0):]
	s.packets = append(s.packets, p)
	if s.newStart != nil {
		return
	}
	for _, q := range recent {
		apart := max(p.past(q.SequenceNumber), q.past(p.SequenceNumber))
		if p.sameSender(q) && apart > 0 && apart <= nearby && (latest == nil || q.serial > latest.serial) {
			s.newStart = q
			return
		}
	}
}

// resetNewStart forgets the new start if the stream so far has since sent another packet.
func (s *unmatchedPackets) resetNewStart(latest *packet) {
	if s.newStart != nil && s.newStart.serial < latest.serial {
		s.newStart = nil
	}
}

// takeStream removes the new start and the packets that go with it, and returns them in order.
// Those are its sender's later packets, and the earlier ones that lead up to it with no large gap.
func (s *unmatchedPackets) takeStream() []*packet {
	newStart, all := s.newStart, s.packets
	stream := slices.DeleteFunc(slices.Clone(all), func(p *packet) bool {
		ahead := p.past(newStart.SequenceNumber)
		return !p.sameSender(newStart) || ahead < -maxDropout || ahead > maxDropout
	})
	slices.SortStableFunc(stream, func(p, q *packet) int { return p.past(q.SequenceNumber) })
	first := slices.Index(stream, newStart)
	for first > 0 && stream[first].past(stream[first-1].SequenceNumber) <= nearby {
		first--
	}
	stream = stream[first:]
	lowest, highest := stream[0].SequenceNumber, stream[len(stream)-1].SequenceNumber
	*s = unmatchedPackets{}
	for _, p := range all {
		if !p.sameSender(newStart) || p.past(lowest) < 0 || p.past(highest) > 0 {
			s.add(p, nil)
		}
	}
	return stream
}

// dropWhile removes the oldest packets for as long as they are stray, and returns how many.
func (s *unmatchedPackets) dropWhile(stray func(*packet) bool) (n int) {
	for ; len(s.packets) > 0 && stray(s.packets[0]); n++ {
		if s.packets[0] == s.newStart {
			s.newStart = nil
		}
		s.packets[0], s.packets = nil, s.packets[1:]
	}
	return n
}
