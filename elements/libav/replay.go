//go:build cgo

package libav

import "slices"

// A replay keeps the packets that another decoder would need, to go on from where a failed one has stopped. Those are
// all from the latest key frame whose picture has come out. Pictures come out late, so a later key frame may be among
// them. The zero value is empty.
type replay struct {
	packets []keptPacket
	bytes   int
	// isPartial says that a group was too long to keep, so that the packets do not reach back to its key frame.
	isPartial bool
	// settings is the earlier packets that had parameter sets, as a stream may bring each only once. Of those with the
	// same sets, it has only the latest.
	settings []keptPacket
}

type keptPacket struct {
	packet
	packetFacts
	isDone bool // its picture has come out, or it has been counted as corrupt
}

// keep borrows the next packet.
func (r *replay) keep(p packet, facts packetFacts) error {
	for len(r.packets) >= mostHeld || r.bytes > mostHeldBytes {
		r.dropBefore(1)
		r.isPartial = true
	}
	kept, err := p.clone()
	if err != nil {
		return err
	}
	r.packets = append(r.packets, keptPacket{packet: kept, packetFacts: facts})
	r.bytes += len(p.bytes())
	return nil
}

// after returns the first packet with a higher serial number.
func (r *replay) after(serial int64) (p keptPacket, found bool) {
	i := slices.IndexFunc(r.packets, func(p keptPacket) bool { return p.serial > serial })
	if i < 0 {
		return p, false
	}
	return r.packets[i], true
}

func (r *replay) find(serial int64) int {
	return slices.IndexFunc(r.packets, func(p keptPacket) bool { return p.serial == serial })
}

// isDone reports whether a packet's picture must not be emitted again.
func (r *replay) isDone(serial int64) bool {
	i := r.find(serial)
	return i >= 0 && r.packets[i].isDone
}

// noteCorrupt takes a packet that has been reported as corrupt.
func (r *replay) noteCorrupt(serial int64) {
	if i := r.find(serial); i >= 0 {
		r.packets[i].isDone = true
	}
}

// noteShown takes a packet whose picture has come out. If that is a key frame, those before it are dropped.
func (r *replay) noteShown(serial int64) {
	i := r.find(serial)
	if i < 0 {
		return
	}
	r.packets[i].isDone = true
	if r.packets[i].isKey() {
		r.dropBefore(i)
		r.isPartial = false
	}
}

// skipToKey drops the packets that come before any key frame, if there are too few to decode them.
// It reports whether that loses a picture.
func (r *replay) skipToKey() (losesFrames bool) {
	if !r.isPartial {
		return false
	}
	end := slices.IndexFunc(r.packets, keptPacket.isKey)
	if end < 0 {
		end = len(r.packets)
	}
	losesFrames = slices.ContainsFunc(r.packets[:end], func(p keptPacket) bool { return !p.isDone })
	r.dropBefore(end)
	r.isPartial = false
	return losesFrames
}

func (r *replay) dropBefore(end int) {
	for _, p := range r.packets[:end] {
		r.bytes -= len(p.bytes())
		if p.settings != "" {
			r.keepSettings(p)
		} else {
			p.free()
		}
	}
	r.packets = slices.Delete(r.packets, 0, end)
}

// mostSettings bounds the different packets with parameter sets that are kept. Cameras have one or two.
const mostSettings = 16

func (r *replay) keepSettings(p keptPacket) {
	outdated := slices.IndexFunc(r.settings, func(earlier keptPacket) bool { return earlier.settings == p.settings })
	if outdated < 0 && len(r.settings) == mostSettings {
		outdated = 1 // the first has the best chance of being the only one with some set
	}
	if outdated >= 0 {
		r.settings[outdated].free()
		r.settings = slices.Delete(r.settings, outdated, outdated+1)
	}
	r.settings = append(r.settings, p)
}

// restart is for a decoder that has been drained, and goes on from a key frame.
func (r *replay) restart() {
	r.dropBefore(len(r.packets))
	r.isPartial = false
}

func (r *replay) free() {
	r.restart()
	for _, p := range r.settings {
		p.free()
	}
	r.settings = nil
}
