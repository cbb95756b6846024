//go:build cgo

package libav

import (
	"iter"
	"slices"
)

// A replay keeps the packets that another decoder would need, to go on from where a failed one has stopped. Those are
// all from the latest key frame whose picture has come out. Pictures come out late, so a later key frame may be among
// them. The zero value is empty.
type replay struct {
	packets []keptPacket
	bytes   int
	// isPartial says that a group was too long to keep, so that the packets do not reach back far enough.
	isPartial bool
	// first is the stream's first key frame, which may be the only one with parameter sets.
	first *keptPacket
}

type keptPacket struct {
	packet
	serial int64
	isDone bool // its picture has come out, or it has been counted as corrupt
}

// keep borrows the next packet.
func (r *replay) keep(p packet, serial int64) error {
	if len(r.packets) >= mostHeld || r.bytes > mostHeldBytes {
		r.dropBefore(len(r.packets))
		r.isPartial = true
	}
	kept, err := p.clone()
	if err != nil {
		return err
	}
	r.packets = append(r.packets, keptPacket{packet: kept, serial: serial})
	r.bytes += len(p.bytes())
	if r.first != nil || !p.isKey() {
		return nil
	}
	first, err := p.clone()
	if err == nil {
		r.first = &keptPacket{packet: first, serial: serial}
	}
	return err
}

// all yields the packets in order. Those that it has passed may be dropped meanwhile.
func (r *replay) all() iter.Seq[keptPacket] {
	return func(yield func(keptPacket) bool) {
		for i := 0; i < len(r.packets); {
			p := r.packets[i]
			if !yield(p) {
				return
			}
			i = r.find(p.serial) + 1
		}
	}
}

func (r *replay) find(serial int64) int {
	return slices.IndexFunc(r.packets, func(p keptPacket) bool { return p.serial == serial })
}

func (r *replay) has(serial int64) bool { return r.find(serial) >= 0 }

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

// noteShown takes a packet whose picture has come out.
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

func (r *replay) dropBefore(end int) {
	for _, p := range r.packets[:end] {
		r.bytes -= len(p.bytes())
		p.free()
	}
	r.packets = slices.Delete(r.packets, 0, end)
}

// restart is for a decoder that has been drained, and goes on from a key frame.
func (r *replay) restart() {
	r.dropBefore(len(r.packets))
	r.isPartial = false
}

func (r *replay) free() {
	r.restart()
	if r.first != nil {
		r.first.free()
		r.first = nil
	}
}
