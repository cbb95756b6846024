//go:build cgo

package libav

import (
	"slices"
	"time"
)

// mostBadPackets is more than there can be packets between the latest and one whose picture is still to come.
const mostBadPackets = mostHeld + mostPending

// dependencies says which packets a picture may be predicted from: those from oldest up to, but not including, serial.
// Packets are numbered from 1, in decoding order.
type dependencies struct {
	serial     int64 // of the picture's own packet
	oldest     int64 // the first packet on which it may depend, however indirectly
	disposable bool  // no other picture is predicted from it
}

// damage follows which pictures of a stream are predicted from data that was lost or bad.
// It works in decoding order, which is the order of prediction.
//
// It does not parse reference lists. It assumes that a picture depends on every packet back to the latest point at
// which the stream recovers. With key frames at 1 and 5, and packet 2 bad:
//
//	serial    1  2  3  4  5  6
//	oldest    1  1  1  1  5  5
//	affected  .  .  x  x  .  .
//
// A gradual refresh is such a point too, but only once all its frames have passed.
type damage struct {
	badPackets []int64 // ascending: the packets that were bad, or that a loss came after
	begun      bool    // a packet with a picture has passed

	oldest  int64     // for the next packet, unless it says otherwise
	refresh []refresh // under way
	// leading is for the pictures that follow an open key frame but are shown before it, and so may refer past it.
	leading struct {
		before time.Duration // the key frame's timestamp
		oldest int64         // as it was before the key frame
		open   bool          // more such pictures may come
	}
}

// A refresh redraws the picture over several frames. A key frame is a refresh with none left.
type refresh struct {
	start int64 // the serial number of its first packet
	left  int   // reference frames, until the whole picture is redrawn
}

// markBad records that whatever is predicted from a packet is damaged.
func (d *damage) markBad(serial int64) {
	if i, known := slices.BinarySearch(d.badPackets, serial); !known {
		d.badPackets = slices.Insert(d.badPackets, i, serial)
		d.badPackets = d.badPackets[max(len(d.badPackets)-mostBadPackets, 0):]
	}
}

// affects reports whether a picture may be predicted from a bad packet.
func (d *damage) affects(deps dependencies) bool {
	i, _ := slices.BinarySearch(d.badPackets, deps.oldest)
	return i < len(d.badPackets) && d.badPackets[i] < deps.serial
}

// addPacket takes the stream's next packet, and returns what its picture may be predicted from.
func (d *damage) addPacket(serial int64, headers headerInfo, pts time.Duration) dependencies {
	if !d.begun && headers.hasPicture {
		d.begun = true
		if headers.intra {
			headers.recovery = recoveryPoint // there is nothing before it to refer to
		}
		d.markBad(serial - 1) // all that came before the stream was joined is missing
	}
	if headers.recovery == recoveryPoint {
		d.leading.before = pts
		d.leading.oldest = d.oldest
		d.leading.open = true
	}
	d.advanceRefreshes(serial, headers)
	if pts > d.leading.before || headers.recovery == instantRecovery {
		d.leading.open = false
	}
	deps := dependencies{serial: serial, oldest: d.oldest, disposable: headers.disposable}
	switch {
	case headers.intra:
		deps.oldest = serial
	case d.leading.open && pts < d.leading.before:
		deps.oldest = d.leading.oldest
	}
	return deps
}

// advanceRefreshes starts a refresh if the packet has one, and moves oldest up to the latest that is complete.
func (d *damage) advanceRefreshes(serial int64, headers headerInfo) {
	if headers.recovery != noRecovery {
		d.refresh = d.refresh[:min(len(d.refresh), mostPending)]
		d.refresh = append(d.refresh, refresh{start: serial, left: headers.refreshFrames})
	}
	for _, r := range d.refresh {
		if r.left == 0 {
			d.oldest = r.start
		}
	}
	d.refresh = slices.DeleteFunc(d.refresh, func(r refresh) bool { return r.start <= d.oldest })
	if headers.hasPicture && !headers.disposable {
		for i := range d.refresh {
			d.refresh[i].left--
		}
	}
}
