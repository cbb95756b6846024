package core_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func TestVideoRate(t *testing.T) {
	all := []int64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}
	for _, c := range []struct {
		line, rate string
		want       []int64
	}{
		{"videorate", "10/1", all},
		{"videorate max-rate=10", "10/1", all},
		{"videorate max-rate=60", "10/1", all},
		{"videorate max-rate=5", "5/1", []int64{0, 2, 4, 6, 8}},
		{"videorate max-rate=4", "4/1", []int64{0, 3, 5, 8}},
		{"videorate max-rate=1/2", "1/2", []int64{0}},
		{"videorate ! video/x-raw,framerate=2/1", "2/1", []int64{0, 5}},
		{"videorate ! video/x-raw,framerate=[1/1,2/1]", "2/1", []int64{0, 5}},
		{"videorate ! video/x-raw,framerate=[1/1,20/1]", "10/1", all},
		{"videorate max-rate=5 ! video/x-raw,framerate=2/1", "2/1", []int64{0, 5}},
		{"videorate max-rate=2 ! video/x-raw,framerate=5/1", "", []int64{0, 5}},
		{"videorate ! video/x-raw,framerate=60/1", "", all},
		{"videorate ! video/x-raw,framerate=0/1", "", all},
	} {
		p := parse(t, "videotestsrc num-buffers=10 ! video/x-raw,framerate=10/1 ! "+c.line)
		got := collect(t, p)
		if !slices.Equal(numbers(got), c.want) || got[0].Format.Field("framerate") != c.rate {
			t.Errorf("%s kept %v as %v, want %v at %s", c.line, numbers(got), got[0].Format, c.want, c.rate)
		}
		if stats := p.Stats(); stats.Dropped != 0 ||
			int(stats.Elements["videorate0"].Counters["skipped"]) != 10-len(got) {
			t.Errorf("%s counted %+v", c.line, stats)
		}
	}
}

func TestVideoRateFollowsTimestamps(t *testing.T) {
	for name, c := range map[string]struct {
		milliseconds []time.Duration
		newFileAt    int
		want         []int64
	}{
		"jitter":     {milliseconds: []time.Duration{0, 95, 205, 292, 400}, want: []int64{0, 1, 2, 3, 4}},
		"a gap":      {milliseconds: []time.Duration{0, 50, 9000, 9010, 9020, 9100}, want: []int64{0, 2, 5}},
		"a restart":  {milliseconds: []time.Duration{9000, 9050, 0, 50, 100}, want: []int64{0, 2, 4}},
		"a new file": {milliseconds: []time.Duration{0, 50, 0, 50}, newFileAt: 2, want: []int64{0, 2}},
	} {
		inputs := frames(len(c.milliseconds), buffers.Fraction{})
		for i, b := range inputs {
			b.PTS = c.milliseconds[i] * time.Millisecond
			if i >= c.newFileAt {
				b.File = "next"
			}
		}
		tenASecond := &core.CapsFilter{Caps: buffers.MustParseCaps("video/x-raw,framerate=[1,10]")}
		if got := numbers(pipelinetest.Run(t, inputs, &core.VideoRate{}, tenASecond)); !slices.Equal(got, c.want) {
			t.Errorf("%s: kept %v, want %v", name, got, c.want)
		}
	}
}

func TestVideoRateGivesTheRate(t *testing.T) {
	rate := rapid.Custom(func(r *rapid.T) buffers.Fraction {
		return buffers.Fraction{Num: rapid.IntRange(1, 120).Draw(r, "num"), Den: rapid.IntRange(1, 4).Draw(r, "den")}
	})
	rapid.Check(t, func(r *rapid.T) {
		const count = 200
		in, most := rate.Draw(r, "in"), rate.Draw(r, "most")
		got := float64(len(pipelinetest.Run(t, frames(count, in), &core.VideoRate{MaxRate: most})))
		if want := min(count, count*float64(in.Period(1))/float64(most.Period(1))); got < want-1 || got > want+1 {
			r.Fatalf("kept %v, want %v", got, want)
		}
	})
}

// paced returns the frames that a rate of one in every few keeps of a camera's, whose timestamps waver.
func paced(r *rapid.T, t *testing.T, count, few int, isKey func(int) bool) []*buffers.Buffer {
	inputs := frames(count, buffers.Fraction{Num: 25, Den: 1})
	jitter := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
	most := time.Duration(rapid.IntRange(0, 5).Draw(r, "jitter")) * time.Millisecond
	for i, b := range inputs {
		b.PTS += time.Duration(jitter.Int64N(int64(2*most)+1)) - most
		if isKey(i) {
			b.Flags |= buffers.KeyFrame
		}
	}
	got := pipelinetest.Run(t, inputs, &core.VideoRate{MaxRate: buffers.Fraction{Num: 25, Den: few}})
	for i, b := range got {
		if off := int(b.Frame) - i*few; 3*max(off, -off) > 2*few+6 {
			r.Fatalf("kept %v: number %d is %d frames from its time", numbers(got), i, off)
		}
	}
	if len(got) < count/few-1 {
		r.Fatalf("kept only %v", numbers(got))
	}
	return got
}

func TestVideoRatePrefersKeyFrames(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		few := rapid.IntRange(2, 50).Draw(r, "few")
		group := rapid.OneOf(rapid.Just(few), rapid.IntRange(1, few)).Draw(r, "group")
		first, stop := rapid.IntRange(0, group-1).Draw(r, "first"), rapid.IntRange(0, 900).Draw(r, "stop")
		for _, b := range paced(r, t, 600, few, func(i int) bool { return i%group == first && i < stop }) {
			if i := int(b.Frame); first+group < i && i < stop && !b.Flags.Has(buffers.KeyFrame) {
				r.Fatalf("kept frame %d, which is no key frame", i)
			}
		}
	})
}

func TestVideoRateHoldsWithIrregularKeyFrames(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		few, next := rapid.IntRange(2, 15).Draw(r, "few"), 0
		paced(r, t, 300, few, func(i int) bool {
			if i < next {
				return false
			}
			next += rapid.IntRange(1, 3*few).Draw(r, "group")
			return true
		})
	})
}

func TestVideoRateFollowsSlightlySlowKeyFrames(t *testing.T) {
	inputs := frames(2000, buffers.Fraction{Num: 25, Den: 1})
	var keys []int64
	for i := 0; i < len(inputs); i += 51 {
		inputs[i].Flags |= buffers.KeyFrame
		keys = append(keys, int64(i))
	}
	got := numbers(pipelinetest.Run(t, inputs, &core.VideoRate{MaxRate: buffers.Fraction{Num: 1, Den: 2}}))
	if !slices.Equal(got[2:], keys[2:]) { // it takes two to know their step
		t.Errorf("kept %v, want %v", got, keys)
	}
}
