package audio

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Convert]("audioconvert",
		`Changes how samples are stored, and mixes channels, to suit what follows.

Before audiowindow, that is one channel. Sound that suits already passes untouched.

	... ! decodebin ! audioconvert ! audio/x-raw,format=S16LE,channels=2 ! filesink location=sound.s16`)
}

// Convert changes the format of samples, and the number of channels.
type Convert struct {
	host     *pipeline.Host
	from, to sound
	mix      mix
	samples  []float32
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
	if b.Format != e.from.Format {
		if err := e.configure(b.Format, out.Wanted()); err != nil {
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
	converted := buffers.FromBytes(e.to.Format, e.to.encode(e.mix.apply(e.samples)))
	defer converted.Release()
	converted.Inherit(b)
	return out.Push(converted)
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
