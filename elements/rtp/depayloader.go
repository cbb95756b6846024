package rtp

import (
	"fmt"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/camera"
	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/pipeline"
)

const (
	// reorderWait is how long a depayloader waits for a missing packet.
	reorderWait = 100 * time.Millisecond
	// A silence ends a frame that has no marker. It is short only for a sender that is known to leave markers out,
	// since a busy machine may pause in mid-frame.
	shortSilence = 50 * time.Millisecond
	longSilence  = 500 * time.Millisecond
)

const afterLoss = buffers.Discontinuous | buffers.Damaged

// A depayloader does all that is the same for every codec: order, loss, senders, the ends of frames, and times.
type depayloader struct {
	host      *pipeline.Host
	fixed     *payloadFormat // nil if the packets choose
	payload   *payloadFormat
	codec     assembler
	sorter    sorter
	timeline  timeline
	nextFlags buffers.Flags // to be set on the next frame
	frame     int64

	isCodecSure bool              // the sender's payloads have shown it
	connection  camera.Connection // counts the senders

	previous    *packet
	open        bool      // previous belongs to a frame that is being assembled
	unusable    bool      // some of that frame's packets could not be used
	idle        time.Time // when previous was added; time spent downstream is not the sender's silence
	unmarked    bool      // the sender left the marker off its last frame
	earlyMarker bool      // the sender has put the marker in mid-frame, so markers are ignored
	oversized   bool      // a frame has been too large, and the warning is given
}

func (d *depayloader) start(h *pipeline.Host, fixed *payloadFormat) error {
	*d = depayloader{host: h, fixed: fixed, sorter: sorter{host: h, wait: reorderWait}, timeline: timeline{host: h}}
	return nil
}

// Process implements [pipeline.Filter].
func (d *depayloader) Process(b *buffers.Buffer, out pipeline.Output) error {
	defer d.setAlarm()
	return d.assemble(d.sorter.add(b), out)
}

// Wake implements [pipeline.Waker].
func (d *depayloader) Wake(out pipeline.Output) error {
	defer d.setAlarm()
	d.missingSets().warnIfDue()
	now := time.Now()
	if err := d.assemble(d.sorter.wake(now), out); err != nil {
		return err
	}
	if due := d.due(); !due.IsZero() && !due.After(now) {
		d.unmarked = true
		return d.finish(out)
	}
	return nil
}

// Flush implements [pipeline.Flusher].
func (d *depayloader) Flush(out pipeline.Output) error {
	defer func() { d.missingSets().warn() }()
	if err := d.assemble(d.sorter.flush(), out); err != nil {
		return err
	}
	return d.finish(out)
}

func (d *depayloader) missingSets() *missingSets {
	if units, ok := d.codec.(*nalAssembler); ok {
		return &units.missing
	}
	return &missingSets{}
}

func (d *depayloader) setAlarm() { d.sorter.wakeAt(sooner(d.due(), d.missingSets().due)) }

// sooner takes the zero time for never.
func sooner(a, b time.Time) time.Time {
	if b.IsZero() || !a.IsZero() && a.Before(b) {
		return a
	}
	return b
}

// due returns when to stop waiting for packets, or the zero time if nothing waits.
func (d *depayloader) due() time.Time {
	switch due := d.sorter.due(); {
	case !due.IsZero() || !d.open || !d.codec.mayEnd():
		return due
	case d.unmarked:
		return d.idle.Add(shortSilence)
	default:
		return d.idle.Add(longSilence)
	}
}

func (d *depayloader) assemble(packets []*packet, out pipeline.Output) error {
	for i, p := range packets {
		if err := d.prepare(p, out); err != nil {
			return err
		}
		d.add(p)
		if i+1 < len(packets) {
			d.checkMarker(p, packets[i+1])
		}
		// Some cameras also put the marker on parameter sets, or on every fragment.
		if (p.Marker && !d.earlyMarker || d.payload.endsAtEachPacket()) && (d.codec.mayEnd() || d.unusable) {
			d.unmarked = false
			if err := d.finish(out); err != nil {
				return err
			}
		}
	}
	return nil
}

// prepare ends the frame so far, and changes the codec, if a packet calls for that.
func (d *depayloader) prepare(p *packet, out pipeline.Output) error {
	last := d.previous
	changed := last == nil || p.restart || p.buffer.Format != last.buffer.Format
	if d.open && (changed || p.Timestamp != last.Timestamp) {
		if p.lost > 0 {
			d.interrupt()
		}
		d.unmarked = !p.breaksStream() && d.codec.mayEnd()
		if err := d.finish(out); err != nil {
			return err
		}
	}
	if !changed {
		d.checkMarker(last, p)
	} else if err := d.follow(p); err != nil {
		return err
	}
	return d.checkCodec(p)
}

// checkCodec corrects a camera that has announced the wrong one of H.264 and H.265.
func (d *depayloader) checkCodec(p *packet) error {
	if d.isCodecSure || !d.payload.isNAL() {
		return nil
	}
	sent := nalCodecOf(p.Payload)
	d.isCodecSure = sent != nil
	if sent == nil || sent == d.payload {
		return nil
	}
	if d.fixed != nil {
		const problem = "the packets carry %s, not %s; leave this element out, and let decodebin tell the codec"
		return fmt.Errorf(problem, sent.encoding, d.fixed.encoding)
	}
	d.host.Log().Info(fmt.Sprintf("the stream is announced as %s, but is %s", d.payload.encoding, sent.encoding))
	d.open, d.unusable = false, false
	return d.use(sent, p)
}

// checkMarker stops believing markers once a frame has gone on after one.
func (d *depayloader) checkMarker(p, next *packet) {
	sameFrame := !next.restart && next.Timestamp == p.Timestamp
	if p.Marker && sameFrame && len(next.Payload) > 0 && d.codec.resumes(next.Payload) {
		d.earlyMarker = true
	}
}

// follow adapts to a new sender, or new caps.
func (d *depayloader) follow(p *packet) (err error) {
	payload := d.fixed
	if payload == nil {
		payload, err = payloadOf(p)
		if err != nil {
			return err
		}
	}
	// A camera that has announced the wrong codec will do so again.
	isSameCaps := d.previous != nil && p.buffer.Format == d.previous.buffer.Format
	if isSameCaps && payload.isNAL() && d.payload.isNAL() {
		payload = d.payload
	}
	d.isCodecSure = false
	d.connection++
	return d.use(payload, p)
}

// use reads packets like p as those of a payload format.
func (d *depayloader) use(payload *payloadFormat, p *packet) error {
	isConfigured := payload == d.payload && p.buffer.Format == d.previous.buffer.Format
	if payload != d.payload {
		// A stream that is joined between key frames lacks what they are predicted from.
		d.payload, d.codec, d.nextFlags = payload, payload.newAssembler(d.host), buffers.Damaged
		if d.previous != nil {
			d.timeline.restart = true
			d.nextFlags |= afterLoss
		}
	}
	rate := numberField(p.buffer.Format, "clock-rate", payload.clockRate)
	if rate < 1 {
		const message = "clock-rate=%d in the caps: it must be above 0, and for %s is usually %d"
		return fmt.Errorf(message, rate, payload.encoding, payload.clockRate)
	}
	d.timeline.state(rate)
	d.earlyMarker = false
	if isConfigured { // the caps' parameter sets must not replace those that the stream has since sent
		return nil
	}
	return d.codec.configure(p.buffer.Format)
}

func (d *depayloader) add(p *packet) {
	d.previous, d.open, d.idle = p, true, time.Now()
	d.timeline.restart = d.timeline.restart || p.restart
	if p.breaksStream() {
		d.interrupt()
	}
	if len(p.Payload) == 0 { // only padding
		return
	}
	if !d.codec.add(p.Payload) {
		d.host.Count(nil, unusablePackets, 1)
		d.unusable = true
		d.interrupt()
	}
	if err := limit.CodedFrame.Check(int64(d.codec.size())); err != nil {
		if !d.oversized {
			d.host.Log().Warn("skipping a frame: " + err.Error())
		}
		d.host.Count(nil, oversizedFrames, 1)
		d.codec.discard()
		d.oversized, d.unusable = true, true
		d.interrupt()
	}
}

func (d *depayloader) interrupt() {
	d.nextFlags |= afterLoss
	d.codec.interrupt()
}

// finish pushes the frame that is being assembled. A packet of sound may hold several, and each of those starts when
// the one before it ends.
func (d *depayloader) finish(out pipeline.Output) error {
	if !d.open {
		return nil
	}
	unusable := d.unusable
	d.open, d.unusable = false, false
	b, err := d.codec.take()
	if err != nil {
		return err
	}
	if b == nil || b.Size() == 0 {
		if b != nil || unusable { // there was a frame, but none of it is left
			d.frame++
			d.nextFlags |= afterLoss
		}
		return nil
	}
	if b.Format.IsContainer() { // the container has the times
		buffers.Attach(b, d.connection)
		return d.push(b, out)
	}
	b.PTS, b.DTS = d.timeline.times(d.previous)
	for {
		end := b.PTS + b.Duration
		if err := d.push(b, out); err != nil || !d.codec.mayEnd() {
			return err
		}
		b, err = d.codec.take()
		if err != nil {
			return err
		}
		b.PTS, b.DTS = end, end
	}
}

func (d *depayloader) push(b *buffers.Buffer, out pipeline.Output) error {
	last := d.previous.buffer
	b.Stream, b.File, b.FileNumber = last.Stream, last.File, last.FileNumber
	b.Time, b.Arrived = last.Time, last.Arrived
	b.Frame = d.frame
	d.frame++
	if b.Flags == buffers.KeyFrame { // a decoder knows which frames still refer past it
		d.nextFlags &^= buffers.Damaged
	}
	b.Flags |= d.nextFlags
	d.nextFlags = b.Flags & buffers.Damaged
	return out.Push(b)
}
