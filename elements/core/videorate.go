package core

import (
	"math"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[VideoRate]("videorate", `Leaves frames out, so that each source has no more than a given rate.

The rate is max-rate, or the framerate of the caps that follow if that is lower. It never repeats a frame.
Where key frames come at least that often, it takes only those. A decoder before it does no work for the frames left out.

	filesrc location=clip.mp4 ! decodebin ! videorate max-rate=1/2 ! preprocess ! infer ! nms ! jsonsink`)
}

// VideoRate leaves frames out, by their timestamps, so that each source has no more than a given rate.
type VideoRate struct {
	MaxRate buffers.Fraction `doc:"the most frames a second, such as 5 or 1/2; 0 is no limit"`

	host  *pipeline.Host
	taken buffers.Format   // the latest, for which limit and label hold
	limit buffers.Fraction // zero for none
	label buffers.Fraction // the rate in the format that it gives
}

var (
	anyRawVideo = buffers.MustParseCaps(buffers.RawVideo)
	fastest     = buffers.Fraction{Num: math.MaxInt32, Den: 1}
)

// Rule implements [pipeline.Ruled].
func (*VideoRate) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes: anyRawVideo, Changes: []string{"framerate"},
		Uses: pipeline.NoResults, Traits: pipeline.Quick | plumbing,
	}
}

// Start implements [pipeline.Starter].
func (r *VideoRate) Start(h *pipeline.Host) error {
	r.host = h
	return nil
}

// NewPick implements [pipeline.Picker].
func (r *VideoRate) NewPick() func(*buffers.Buffer) bool {
	var taken buffers.Format
	var p pacer
	return func(b *buffers.Buffer) bool {
		if b.Format != taken {
			limit, _ := r.settle(b.Format)
			p.setRate(limit)
			taken = b.Format
		}
		return p.isDue(b)
	}
}

// Process implements [pipeline.Filter]. It gets only the frames that were picked.
func (r *VideoRate) Process(b *buffers.Buffer, out pipeline.Output) error {
	if b.Format != r.taken {
		r.taken = b.Format
		r.limit, r.label = r.settle(b.Format)
	}
	b.Format.FrameRate = r.label
	b.Duration = max(b.Duration, r.limit.Period(1))
	return out.Push(b)
}

func (r *VideoRate) settle(f buffers.Format) (limit, label buffers.Fraction) {
	wanted := r.host.Outputs()[0].Wanted()
	nearest := func(rate buffers.Fraction) buffers.Fraction {
		preferred := f
		preferred.FrameRate = slower(rate, fastest)
		if rate = wanted.Fixate(preferred).FrameRate; rate == fastest {
			return buffers.Fraction{}
		}
		return rate
	}
	limit, label = r.MaxRate, slower(f.FrameRate, r.MaxRate)
	if asked := nearest(label); asked != label && slower(label, asked) == asked {
		limit, label = asked, asked
	} else if asked.Period(1) != label.Period(1) {
		label = buffers.Fraction{} // more is wanted than there is, and an unknown rate is no lie
	}
	return limit, label
}

// slower returns the lower rate, or the one that is known.
func slower(a, b buffers.Fraction) buffers.Fraction {
	if a.Num <= 0 || b.Num > 0 && float64(b.Num)*float64(a.Den) < float64(a.Num)*float64(b.Den) {
		return b
	}
	return a
}
