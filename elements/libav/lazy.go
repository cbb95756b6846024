//go:build cgo

package libav

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// undecodedCounter counts the frames that never reached the decoder.
const undecodedCounter = "undecoded"

// Past these bounds, the oldest packet that is held is decoded in case it is needed.
const (
	mostHeld      = 2048
	mostHeldBytes = 16 << 20
)

// lazy holds packets back from the decoder until a frame that is wanted downstream depends on them.
//
// Each packet goes through these steps:
//
//  1. It is held, and is undecided until no packet to come can be shown before it.
//  2. Its frame is given a number and a time, without being decoded, and downstream is asked what use it has for it:
//     the pixels, the metadata alone, or none. The frame is now due.
//  3. If its pixels are wanted, it is sent to the decoder, and so are the held packets before it. Of those, the ones
//     that are neither wanted nor a reference are dropped instead.
//  4. Due frames are pushed in display order, so one that has metadata alone waits behind one that is being decoded.
//
// When a key frame is decided, what is still held before it is dropped. So if only frames 2 and 5 are wanted here,
// 0, 1, 2 and 5 are decoded, and 3, 4 and 6 never are:
//
//	frame  0  1  2  3  4  5  6
//	type   I  P  P  P  P  I  P
//
// Step 2 needs a regular stream, in which each packet gives one picture, in the order of their timestamps. Until that
// is established nothing is held, and each picture gets its metadata as it comes out.
//
// While the decoder sleeps, step 3 leaves out wanted frames too: see dormant.go.
type lazy struct {
	*decoding
	out        pipeline.Output
	regularity regularity
	forecast   forecast
	raw        buffers.Format // of the latest picture
	sleep      *sleep         // nil unless it may
	keyDecoder keyDecoder

	hasDropped       bool // some packet was never sent to the decoder
	lastWantedWasKey bool
	neededUpTo       int64 // the serial number of the last packet that must be sent

	held      []*codedFrame // not yet sent, in decoding order
	heldBytes int
	sent      []*codedFrame // those whose pictures may yet come out
	undecided []*codedFrame // held or sent, by timestamp
	due       []*codedFrame // decided but not yet pushed, in display order
}

// A codedFrame is a packet, and what is to become of it.
type codedFrame struct {
	packet // until it is sent or dropped
	headerInfo
	serial          int64
	deps            dependencies
	pts, dts        time.Duration
	lacksReferences bool // what it is predicted from was jumped over

	described *buffers.Buffer // the raw frame without its planes; nil until its use is decided
	use       pipeline.Use
	isDormant bool
}

func (f *codedFrame) isWanted() bool   { return f.use >= pipeline.Sampled }
func (f *codedFrame) isUnwanted() bool { return f.described != nil && !f.isWanted() }

// take borrows the stream's next packet.
func (l *lazy) take(p packet, headers headerInfo, deps dependencies, meta buffers.Meta) error {
	kept, err := p.clone()
	if err != nil {
		return err
	}
	f := &codedFrame{
		packet: kept, headerInfo: headers, serial: deps.serial, deps: deps, pts: meta.PTS, dts: meta.DTS,
	}
	f.intra = f.intra && p.isKey()
	depth, live := l.decoder.reorderDepth(), l.decoder.options.live
	if f.pts == noTime && depth == 0 { // a bare stream that does not reorder is shown as it comes
		f.pts = time.Duration(f.serial)
	}
	if l.sleep != nil && len(f.settings) > 0 {
		if err := l.keyDecoder.keepSettings(p); err != nil {
			f.free()
			return err
		}
	}
	l.regularity.seePacket(f, l.format, depth)
	if meta.Flags.Has(buffers.Damaged) && !live {
		l.regularity.reset(f.serial) // a file was cut here
	}
	l.hold(f)
	if !l.regularity.isEstablished(depth) {
		if err := l.wake(); err != nil {
			return err
		}
		return l.sendWhile(func() bool { return true })
	}
	if !live { // a file can wait, and so notice a jump in its timestamps before it acts on them
		depth = deepestReorder
	}
	if err := l.decideAllBut(depth); err != nil {
		return err
	}
	return l.sendWhile(func() bool { return l.awaitsPicture() || l.holdsTooMuch() })
}

// awaitsPicture reports whether a wanted picture is in the decoder, and should be pushed out by the packets after it.
// An awake decoder of a file has no such hurry.
func (l *lazy) awaitsPicture() bool {
	return (l.decoder.options.live || l.isAsleep()) && len(l.due) > 0 && !l.due[0].isDormant
}

func (l *lazy) holdsTooMuch() bool { return len(l.held) > mostHeld || l.heldBytes > mostHeldBytes }

// hold queues a packet, and makes it undecided if it has a picture to show.
func (l *lazy) hold(f *codedFrame) {
	l.held = append(l.held, f)
	l.heldBytes += len(f.bytes())
	if f.hasPicture && !f.isCut() {
		byTime := func(u *codedFrame, pts time.Duration) int { return cmp.Compare(u.pts, pts) }
		i, _ := slices.BinarySearchFunc(l.undecided, f.pts, byTime)
		l.undecided = slices.Insert(l.undecided, i, f)
	}
}

// isRegular reports whether frames can be numbered without being decoded.
func (l *lazy) isRegular() bool { return l.regularity.isEstablished(l.decoder.reorderDepth()) }

// decideAllBut asks the use of each frame in turn. It leaves the last count, which a packet to come may overtake.
func (l *lazy) decideAllBut(count int) error {
	for len(l.undecided) > count && l.isRegular() {
		f := l.undecided[0]
		l.undecided = slices.Delete(l.undecided, 0, 1)
		if err := l.decide(f); err != nil {
			return err
		}
	}
	return nil
}

// decide takes a frame through steps 2 to 4.
func (l *lazy) decide(f *codedFrame) error {
	f.described = buffers.New(l.raw, nil)
	l.frames.describe(f.described, f.serial, f.dts)
	f.use = l.out.UseOf(f.described)
	neededSoon := l.forecast.needs(f.intra, f.isWanted())
	if err := l.followAsleep(f); err != nil {
		return err
	}
	l.due = append(l.due, f)
	if f.intra {
		if err := l.jumpTo(f); err != nil {
			return err
		}
	}
	if f.isWanted() && !f.isDormant || neededSoon && l.decoder.options.live && !l.isAsleep() {
		l.need(f)
	}
	if err := l.sendNeeded(); err != nil {
		return err
	}
	return l.pushDescribed(0)
}

// need notes that a frame's packet, and those before it, must be sent.
func (l *lazy) need(f *codedFrame) { l.neededUpTo = max(l.neededUpTo, f.serial) }

// longCatchUp is more packets than an ordinary group has.
const longCatchUp = 128

func (l *lazy) sendNeeded() error {
	send := func() error {
		return l.sendWhile(func() bool { return l.held[0].serial <= l.neededUpTo })
	}
	if len(l.held) > longCatchUp && l.held[longCatchUp].serial <= l.neededUpTo {
		return l.host.CatchUp(send)
	}
	return send()
}

// jumpTo drops what is held before a key frame, as a seek does. All frames that are shown before it are decided.
func (l *lazy) jumpTo(key *codedFrame) error {
	if err := l.sendNeeded(); err != nil { // for frames that were dormant until now
		return err
	}
	before := slices.Index(l.held, key)
	if before < 0 { // it has been sent already
		return nil
	}
	if l.decoder.isQuickSync() && len(key.settings) == 0 {
		return nil
	}
	isReference := func(f *codedFrame) bool { return !f.disposable }
	if !slices.ContainsFunc(l.held[:before], isReference) { // sendWhile drops those, with no need to restart
		return nil
	}
	isEarlier := func(f *codedFrame) bool { return f.serial < key.serial }
	if slices.ContainsFunc(l.undecided, isEarlier) { // it may yet be wanted
		return nil
	}
	l.drop(before)
	for _, f := range l.held {
		f.lacksReferences = f.pts < key.pts
	}
	err := l.drain(key.described.Frame)
	l.decoder.restart()
	return err
}

// next takes out the oldest packet that is held.
func (l *lazy) next() *codedFrame {
	f := l.held[0]
	l.held = slices.Delete(l.held, 0, 1)
	l.heldBytes -= len(f.bytes())
	return f
}

func (l *lazy) drop(count int) {
	for range count {
		l.next().free()
	}
	if count > 0 {
		l.hasDropped = true
		l.host.Count(nil, undecodedCounter, count)
	}
}

// sendWhile decodes the oldest packets, apart from those that nothing needs.
func (l *lazy) sendWhile(more func() bool) error {
	for len(l.held) > 0 && more() {
		if l.held[0].isUnwanted() && l.held[0].disposable {
			l.drop(1)
			continue
		}
		f := l.next()
		l.sent = append(l.sent, f)
		if len(l.sent) > mostPending {
			l.forget(l.sent[0])
		}
		facts := l.factsOf(f.headerInfo, f.deps, f.dts)
		facts.isDamaged = facts.isDamaged || f.lacksReferences
		err := l.decoder.decode(f.packet, facts, l.receive)
		f.free()
		if f.lacksReferences && errors.Is(err, errCorrupt) {
			continue
		}
		if err := l.skipIfCorrupt(err, f.serial); err != nil {
			return err
		}
	}
	return nil
}

// forget stops waiting for a packet's picture.
func (l *lazy) forget(f *codedFrame) {
	is := func(other *codedFrame) bool { return other == f }
	l.sent = slices.DeleteFunc(l.sent, is)
	l.undecided = slices.DeleteFunc(l.undecided, is)
}

// receive takes a picture from the decoder, and pushes it if it is wanted or was never asked about.
func (l *lazy) receive(p picture) error {
	f := &codedFrame{pts: noTime} // for a packet's second picture
	if i := slices.IndexFunc(l.sent, func(f *codedFrame) bool { return f.serial == p.serial }); i >= 0 {
		f = l.sent[i]
	}
	l.forget(f)
	if f.lacksReferences {
		return nil
	}
	l.regularity.seePicture(p, f.pts)
	number := l.frames.next()
	if f.described != nil {
		number = f.described.Frame
	}
	if err := l.pushDescribed(number); err != nil {
		return err
	}
	if f.described == nil {
		// Whatever was sent, and should have been shown before this, gave no picture.
		gaveNothing := func(u *codedFrame) bool { return u.pts <= f.pts && u.serial <= l.latestSent() }
		l.undecided = slices.DeleteFunc(l.undecided, gaveNothing)
		l.frames.label(p)
		if err := l.followUndescribed(f, p.Buffer); err != nil {
			return err
		}
	} else {
		p.Meta = f.described.Meta
		completeFormat(&p.Format, l.format)
		l.frames.flagDamage(p, entry{dependencies: f.deps})
	}
	l.raw = p.Format
	if f.isUnwanted() {
		l.noteDamage(p)
		return nil
	}
	l.due = slices.DeleteFunc(l.due, func(due *codedFrame) bool { return due == f })
	if f.described != nil {
		if err := l.look(p.Buffer); err != nil {
			return err
		}
		if l.isStillFromStart() {
			f.described.Flags = p.Flags
			p.Buffer = f.described
		}
	}
	if err := l.push(p, l.out); err != nil {
		return err
	}
	return l.pushDescribed(0)
}

func (l *lazy) latestSent() int64 { return l.frames.latest.serial - int64(len(l.held)) }

// pushDescribed pushes the frames that need no picture, up to the first that waits for one.
// Those numbered below overdue will never get theirs.
func (l *lazy) pushDescribed(overdue int64) error {
	for len(l.due) > 0 && (!l.due[0].isWanted() || l.due[0].described.Frame < overdue) {
		f := l.due[0]
		l.due = slices.Delete(l.due, 0, 1)
		if f.use != pipeline.Described && !f.isDormant {
			continue
		}
		if l.frames.damage.affects(f.deps) {
			f.described.Flags |= buffers.Damaged
		}
		if err := l.out.Push(f.described); err != nil {
			return err
		}
	}
	return nil
}

// drain empties the decoder. Frames that are numbered below overdue have then had their chance of a picture.
func (l *lazy) drain(overdue int64) error {
	err := l.decoder.drain(l.receive)
	if err := l.skipIfCorrupt(err, l.latestSent()); err != nil {
		return err
	}
	return l.pushDescribed(overdue)
}

// finish ends the stream. What is held is dropped, unless only decoding it can tell whether the file is whole.
func (l *lazy) finish() error {
	if err := l.decideAllBut(0); err != nil {
		return err
	}
	if l.host.Context().Err() != nil { // a group for each of many cameras would delay the stop
		l.passDormant()
	}
	l.needDormant()
	if err := l.sendNeeded(); err != nil {
		return err
	}
	if l.checksEnd && len(l.held) > 0 {
		l.held[len(l.held)-1].disposable = false
	}
	if err := l.sendWhile(func() bool { return l.checksEnd || !l.isRegular() }); err != nil {
		return err
	}
	l.drop(len(l.held))
	return l.drain(l.frames.next())
}

func (l *lazy) free() {
	for _, f := range l.held {
		f.free()
	}
	l.keyDecoder.close()
}
