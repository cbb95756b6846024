package core

import (
	"math"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[VideoRate]("videorate", `Leaves frames out, so that each source has no more than a given rate.

The rate is max-rate, or the framerate of the caps that follow if that is lower. It never repeats a frame.
Where key frames come at least that often, it takes only those.
A decoder before it does no work for the frames left out.

	filesrc location=clip.mp4 ! decodebin ! videorate max-rate=1/2 ! preprocess ! infer ! nms ! jsonsink`)
}

// VideoRate leaves frames out, by their timestamps, so that each source has no more than a given rate.
type VideoRate struct {
	MaxRate buffers.Fraction `doc:"the most frames a second, such as 5 or 1/2; 0 is no limit"`

	host  *pipeline.Host
	taken buffers.Format   // the latest input format, from which limit and label come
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
		Takes:   anyRawVideo,
		Changes: []string{"framerate"},
		Uses:    pipeline.NoResults,
		Traits:  pipeline.Quick | passThrough,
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
			limit, _ := r.ratesFor(b.Format)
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
		r.limit, r.label = r.ratesFor(b.Format)
	}
	b.Format.FrameRate = r.label
	b.Duration = max(b.Duration, r.limit.Period(1))
	return out.Push(b)
}

// ratesFor returns the rate to limit frames of a format to, and the rate to put in the format that it gives.
// For example, 30/1 with max-rate=50 has the limit 50/1 and the label 30/1. If caps of 10/1 follow, both are 10/1.
func (r *VideoRate) ratesFor(f buffers.Format) (limit, label buffers.Fraction) {
	label = slower(f.FrameRate, r.MaxRate)
	wanted := r.nearestWanted(f, label)
	switch {
	case wanted != label && slower(label, wanted) == wanted:
		return wanted, wanted
	case wanted.Period(1) != label.Period(1): // more is wanted than there is; only an unknown rate fits and is true
		return r.MaxRate, buffers.Fraction{}
	}
	return r.MaxRate, label
}

// nearestWanted returns the rate nearest to the given one that the following caps allow. Zero is no limit, in both.
func (r *VideoRate) nearestWanted(f buffers.Format, rate buffers.Fraction) buffers.Fraction {
	f.FrameRate = slower(rate, fastest)
	nearest := r.host.Outputs()[0].Wanted().Fixate(f).FrameRate
	if nearest == fastest {
		return buffers.Fraction{}
	}
	return nearest
}

// slower returns the lower rate, or the one that is known.
func slower(a, b buffers.Fraction) buffers.Fraction {
	if a.Num <= 0 {
		return b
	}
	if b.Num > 0 && float64(b.Num)*float64(a.Den) < float64(a.Num)*float64(b.Den) {
		return b
	}
	return a
}
