package audio

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Convert]("audioconvert",
		`Changes how samples are stored, and mixes channels, to suit what follows.

Before audiowindow, that is one channel. Sound that suits already passes untouched. A channel that is an inverted copy
of another, and would cancel it, is inverted again before they are mixed.

	... ! decodebin ! audioconvert ! audio/x-raw,format=S16LE,channels=2 ! filesink location=sound.s16`)
}

// Convert changes the format of samples, and the number of channels.
type Convert struct {
	host     *pipeline.Host
	from, to sound
	mix      mix
	samples  []float32

	fileNumber int
	polarity   *polarityCorrector // of that file; nil before its first buffer
	waiting    []waitingBuffer    // whose samples the corrector holds, the oldest first
}

// A waitingBuffer has all but the bytes of one that came in.
type waitingBuffer struct {
	*buffers.Buffer
	frames int
}

// A channelUser is an element after which the channels no longer matter to those before.
type channelUser interface{ needsMono() bool }

func (*Convert) needsMono() bool { return false }

// Rule implements [pipeline.Ruled].
func (*Convert) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes: readableSound, Changes: []string{"format", "channels", "channel-mask"},
		Uses: pipeline.NoResults, Traits: pipeline.PerSource,
	}
}

// Start implements [pipeline.Starter].
func (e *Convert) Start(h *pipeline.Host) error {
	e.host = h
	return nil
}

// Process implements [pipeline.Filter].
func (e *Convert) Process(b *buffers.Buffer, out pipeline.Output) (err error) {
	if b.Format != e.from.Format || b.FileNumber != e.fileNumber {
		if err := e.restart(b, out); err != nil {
			return err
		}
	}
	if e.to == e.from {
		return out.Push(b)
	}
	e.samples, err = e.from.read(e.samples[:0], b)
	if err != nil {
		return err
	}
	e.polarity.take(e.samples)
	next := waitingBuffer{buffers.New(e.to.Format, nil), len(e.samples) / e.from.Channels}
	next.Inherit(b)
	e.waiting = append(e.waiting, next)
	return e.pushSettled(out)
}

// Flush implements [pipeline.Flusher].
func (e *Convert) Flush(out pipeline.Output) error {
	if e.polarity == nil {
		return nil
	}
	e.polarity.finish()
	return e.pushSettled(out)
}

// StreamOffline implements [pipeline.StreamWatcher]. The last sound before an outage must not wait for its end.
func (e *Convert) StreamOffline(_ buffers.Stream, out pipeline.Output) error { return e.Flush(out) }

// Close implements [io.Closer].
func (e *Convert) Close() error {
	for _, b := range e.waiting {
		b.Release() // it may have tensors
	}
	e.waiting = nil
	return nil
}

// restart takes the first buffer of a file or a format, whose channels may be wired in another way than the last.
func (e *Convert) restart(b *buffers.Buffer, out pipeline.Output) error {
	if err := e.Flush(out); err != nil {
		return err
	}
	if err := e.configure(b.Format, out.Wanted()); err != nil {
		return err
	}
	e.fileNumber = b.FileNumber
	e.polarity = newPolarityCorrector(e.from, e.mix)
	return nil
}

// pushSettled pushes each waiting buffer whose samples all have their signs.
func (e *Convert) pushSettled(out pipeline.Output) error {
	for len(e.waiting) > 0 && e.waiting[0].frames <= e.polarity.settled() {
		oldest := e.waiting[0]
		e.waiting = e.waiting[1:]
		mixed := e.mix.apply(e.polarity.give(oldest.frames))
		converted := buffers.FromBytes(e.to.Format, e.to.encode(mixed))
		converted.Inherit(oldest.Buffer)
		oldest.Release()
		err := out.Push(converted)
		converted.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// configure chooses the format that comes out, and the mix, for sound that comes in as f.
func (e *Convert) configure(f buffers.Format, wanted buffers.Caps) (err error) {
	e.from, err = soundOf(f)
	if err != nil {
		return err
	}
	for _, user := range pipeline.Downstream[channelUser](e.host) {
		if user.needsMono() {
			f = f.With("channels", "1").With("format", "F32LE")
		}
	}
	wanted = wanted.Without("rate")
	f = nearest(f, wanted)
	if f.Channels != e.from.Channels { // the old mask no longer fits
		f = nearest(f.With("channel-mask", ""), wanted)
	}
	e.to, err = soundOf(f)
	if err != nil {
		return err
	}
	e.mix = newMix(e.from.Channels, e.to.Channels)
	return nil
}

// nearest returns the wanted format that is most like f. If none can be made it returns f, for the link to refuse.
func nearest(f buffers.Format, wanted buffers.Caps) buffers.Format {
	wanted = wanted.Intersect(readableSound)
	if wanted.IsEmpty() {
		return f
	}
	return wanted.Fixate(f)
}
