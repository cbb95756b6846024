package pipeline

import (
	"bytes"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/rawframe"
)

// An eventLog sees that none of a stream's [buffers.Event] values is lost at a node, whichever buffers the node drops,
// holds back or repeats.
//
// A buffer with events is entered in the log as it arrives, and struck off as it leaves. If a later buffer leaves
// first, the earlier one was dropped, and the later one takes its events along. What is still in the log
// when the stream ends or goes offline goes on in a buffer of its own, which is flagged [buffers.EventsOnly].
//
// For example, frames 1 to 4 reach a videorate that passes 1 and 4, and frame 2 has a crossing. Frames 2, 3 and 4 are
// numbered as they arrive. When 4 leaves, 2 is still in the log, so 4 gets the crossing.
type eventLog struct {
	inUse atomic.Bool // it has had an entry; most never do

	mu      sync.Mutex
	arrived uint64             // buffers that were given a number
	entries map[*link][]logged // for each way out, the oldest first
}

// A logged buffer has the format, place in time, events and counts of one that arrived, and no bytes.
type logged struct {
	*buffers.Buffer
	number uint64
}

// A receipt is attached to a buffer that arrives while the log has entries, or that makes one.
type receipt struct {
	node   *node
	log    *eventLog
	number uint64
	events []buffers.Event // that it brought
}

// logEvents notes a buffer that arrives at the node.
func (n *node) logEvents(b *buffers.Buffer) {
	log := &streamOf(b).slotAt(n).events
	if len(n.outputs) == 0 || len(b.Events) == 0 && !log.inUse.Load() {
		return
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	if len(b.Events) == 0 && len(log.entries) == 0 {
		return
	}
	log.arrived++
	events := slices.Clone(b.Events)
	buffers.Attach(b, receipt{n, log, log.arrived, events})
	if len(events) == 0 {
		return
	}
	if !log.inUse.Swap(true) {
		log.entries = map[*link][]logged{}
	}
	entry := logged{buffers.New(b.Format, nil), log.arrived}
	entry.Meta = b.Place()
	entry.Results = b.OnlyCounts()
	entry.Events = events
	for _, l := range n.outputs {
		log.entries[l] = append(log.entries[l], entry)
	}
}

// strikeOff takes a buffer as it goes out by the link. It returns the entries that the buffer has overtaken, and those
// of its own events that have gone out already, with a copy of it or with a buffer that overtook it.
//
// A new buffer, which the element has made from nothing that has a receipt, overtakes all.
func (l *link) strikeOff(b *buffers.Buffer, isNew bool) (overtaken []logged, sent []buffers.Event) {
	own, _ := buffers.Attached[receipt](b)
	if isNew {
		own = receipt{node: l.from, log: &streamOf(b).slotAt(l.from).events, number: math.MaxUint64}
	}
	log := own.log
	if own.node != l.from || !log.inUse.Load() { // it arrived before all that is in the log
		return nil, nil
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	sent = own.events
	var kept []logged
	for _, entry := range log.entries[l] {
		// Encoders and decoders change the order of frames, but never across a key frame.
		isInOrder := isRaw(entry.Format) && isRaw(b.Format) || b.Flags.Has(buffers.KeyFrame)
		switch {
		case entry.number == own.number:
			sent = nil
		case entry.number < own.number && isInOrder:
			overtaken = append(overtaken, entry)
		default:
			kept = append(kept, entry)
		}
	}
	log.entries[l] = kept
	if kept == nil {
		delete(log.entries, l)
	}
	return overtaken, sent
}

func isRaw(f buffers.Format) bool { return f.Media == buffers.RawVideo || f.Media == buffers.RawAudio }

// pushWithEvents pushes a buffer with the events of those that were dropped before it.
func (l *link) pushWithEvents(b *buffers.Buffer, isNew bool) error {
	l.pushing.Lock()
	defer l.pushing.Unlock()
	overtaken, sent := l.strikeOff(b, isNew)
	if overtaken == nil && sent == nil {
		return l.push(b)
	}
	ofThisFile := len(overtaken)
	for ofThisFile > 0 && overtaken[ofThisFile-1].FileNumber == b.FileNumber {
		ofThisFile--
	}
	if err := l.pushEventsOnly(overtaken[:ofThisFile]); err != nil {
		return err
	}
	own := b.Events
	b.Events = eventsOf(overtaken[ofThisFile:])
	for _, e := range own {
		if !slices.Contains(sent, e) {
			b.Events = append(b.Events, e)
		}
	}
	return l.push(b)
}

func eventsOf(entries []logged) (events []buffers.Event) {
	for _, entry := range entries {
		events = append(events, entry.Events...)
	}
	return events
}

// flushEvents pushes what the log of a stream that ends or goes offline still has for the link.
func (l *link) flushEvents(s *stream) {
	log := &s.slotAt(l.from).events
	log.mu.Lock()
	left := log.entries[l]
	delete(log.entries, l)
	log.mu.Unlock()
	if len(left) == 0 {
		return
	}
	l.pushing.Lock()
	defer l.pushing.Unlock()
	if err := l.pushEventsOnly(left); err != nil {
		s.fail(err)
	}
}

// pushEventsOnly pushes the events of dropped buffers, in one buffer for each file.
func (l *link) pushEventsOnly(entries []logged) error {
	for len(entries) > 0 {
		count := 1
		for count < len(entries) && entries[count].FileNumber == entries[0].FileNumber {
			count++
		}
		last := entries[count-1]
		b := buffers.New(last.Format, nil)
		b.Meta = last.Meta
		b.Events = eventsOf(entries[:count])
		b.Flags = buffers.EventsOnly | buffers.Repeated
		if err := l.push(b); err != nil {
			return err
		}
		entries = entries[count:]
	}
	return nil
}

// deliverEventsOnly gives a buffer that only has events to an element that reads them, in the link's own format.
// Any other element is passed over: the events are in its log, and so go on with its next buffer, or at its end.
func (l *link) deliverEventsOnly(from *buffers.Buffer) error {
	n, format := l.to, l.format
	if format.Media == "" {
		format = n.rule.Takes.Fixate(from.Format)
	}
	if len(from.Events) == 0 || !n.rule.readsEvents() || !isRaw(format) {
		return nil
	}
	b := buffers.New(format, nil)
	if !n.rule.has(Blind) {
		b.Planes = greyPlanes(format)
	}
	defer b.Release() // the element may draw on a copy
	b.Meta = from.Meta
	return n.receive(b)
}

// greyPlanes returns the planes of a blank frame, for an element that counts on having some.
func greyPlanes(f buffers.Format) (planes []buffers.Plane) {
	layout, err := rawframe.Describe(f).Layout()
	if err != nil { // it is sound, or a replayed result
		return nil
	}
	const grey = 128 // in RGB and in YUV
	for _, plane := range layout.Planes {
		rowBytes, rows := plane.Size(f.Width, f.Height)
		data := bytes.Repeat([]byte{grey}, rowBytes*rows)
		planes = append(planes, buffers.Plane{Data: data, Stride: rowBytes})
	}
	return planes
}
