package audio

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Resample]("audioresample", `Changes the rate of sound to suit what follows.

The rate is that of the caps after it, or else the input.rate of the model's card. Sound at that rate passes untouched.

	... ! decodebin ! audioresample ! audio/x-raw,rate=16000 ! filesink location=sound.f32`)
}

// longestPiece bounds the samples in a buffer that comes out, however much the rate rises.
const longestPiece = 1 << 16

// Resample changes the rate of sound.
type Resample struct {
	host    *pipeline.Host
	segment segment
	filter  *sinc       // nil if the rate stays
	held    [][]float32 // by channel, from the first sample that the next output needs
	phase   int         // of the next output
	samples []float32
}

// A rateUser is an element after which the rate no longer matters to those before.
type rateUser interface{ neededRate() int }

func (*Resample) neededRate() int { return 0 }

// Rule implements [pipeline.Ruled].
func (*Resample) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes: readableSound, Changes: []string{"rate"},
		Uses: pipeline.NoResults, Traits: pipeline.PerSource,
	}
}

// Start implements [pipeline.Starter].
func (e *Resample) Start(h *pipeline.Host) error {
	e.host = h
	return nil
}

// Process implements [pipeline.Filter].
func (e *Resample) Process(b *buffers.Buffer, out pipeline.Output) (err error) {
	if b.Format != e.segment.from.Format || e.filter != nil && !e.segment.continuesWith(b) {
		if err := e.restart(b, out); err != nil {
			return err
		}
	}
	if e.filter == nil {
		return out.Push(b)
	}
	e.samples, err = e.segment.take(e.samples[:0], b)
	if err != nil {
		return err
	}
	for i, sample := range e.samples {
		channel := &e.held[i%len(e.held)]
		*channel = append(*channel, sample)
	}
	return e.push(out)
}

// Flush implements [pipeline.Flusher]. Silence after the end brings out the tail.
func (e *Resample) Flush(out pipeline.Output) error {
	if e.filter == nil || e.segment.hasEnded {
		return nil
	}
	e.segment.hasEnded = true
	for c := range e.held {
		e.held[c] = append(e.held[c], make([]float32, e.filter.reach)...)
	}
	return e.push(out)
}

// StreamOffline implements [pipeline.StreamWatcher]. The last sound before an outage must not wait for its end.
func (e *Resample) StreamOffline(_ buffers.Stream, out pipeline.Output) error { return e.Flush(out) }

func (e *Resample) restart(b *buffers.Buffer, out pipeline.Output) error {
	if err := e.Flush(out); err != nil {
		return err
	}
	from, to := e.segment.from, e.segment.to
	if b.Format != from.Format {
		var err error
		from, err = soundOf(b.Format)
		if err != nil {
			return err
		}
		to, err = e.target(b.Format, out.Wanted())
		if err != nil {
			return err
		}
		e.filter = nil
		if to.Rate != from.Rate {
			e.filter = newSinc(from.Rate, to.Rate)
		}
	}
	e.segment.begin(b, from, to)
	if e.filter != nil { // silence before the start puts the first output on the first input, with no delay
		e.held, e.phase = make([][]float32, from.Channels), 0
		for c := range e.held {
			e.held[c] = make([]float32, e.filter.reach-1)
		}
	}
	return nil
}

func (e *Resample) target(f buffers.Format, wanted buffers.Caps) (sound, error) {
	preferred, highest := f, 0
	for _, user := range pipeline.Downstream[rateUser](e.host) {
		if rate := user.neededRate(); rate > highest {
			preferred.Rate, highest = rate, rate
		}
	}
	f.Rate = nearest(preferred, wanted).Rate
	return soundOf(f)
}

// push gives every output whose inputs have all come.
//
// An output lies phase/up of the way from one input sample to the next, and each is down/up samples after the last.
// From 24 kHz to 16 kHz, up is 2 and down is 3, so (first, phase) goes (0, 0), (1, 1), (3, 0), (4, 1).
func (e *Resample) push(out pipeline.Output) error {
	f := e.filter
	for len(e.held[0]) >= 2*f.reach {
		first := 0 // of the input samples that the next output needs
		e.samples = e.samples[:0]
		for first+2*f.reach <= len(e.held[0]) && len(e.samples) < longestPiece {
			for _, channel := range e.held {
				e.samples = append(e.samples, f.at(channel[first:], e.phase))
			}
			next := e.phase + f.down
			first += next / f.up
			e.phase = next % f.up
		}
		for c := range e.held {
			e.held[c] = e.held[c][first:]
		}
		if err := out.Push(e.segment.give(e.samples)); err != nil {
			return err
		}
	}
	return nil
}
