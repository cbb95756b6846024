package rtp_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/pipeline"
)

func TestDepayAcrossWraps(t *testing.T) {
	packets, frames := newCamera(1, 65530, 1<<32-2*frameTicks).film(5)
	r := run(t, play(rtpCaps, packets), &rtp.H264Depay{})
	sameData(t, r.data(), frames)
	equal(t, "flags", r.flags(), "0K 1 2 3K 4")
	equal(t, "format", r.buffers[0].Format, formatOf(frameCaps))
	sameTimes(t, "PTS", each(r, ptsOf), periods(0, 1, 2, 3, 4))
	sameTimes(t, "DTS", each(r, dtsOf), periods(0, 1, 2, 3, 4))
	equal(t, "log", r.log, "")
}

func TestDepayTimes(t *testing.T) {
	const hours = 5 * 3600 * 25
	for name, test := range map[string]struct {
		stamps   []int
		pts, dts []time.Duration
	}{
		"B-frames": {
			[]int{0, 3, 1, 2, 6, 4, 5, 9, 7, 8},
			periods(0, 3, 1, 2, 6, 4, 5, 9, 7, 8),
			periods(0, 3, 3, 3, 3, 4, 5, 6, 7, 8),
		},
		"astray": {[]int{0, 1, hours, 3, 4}, periods(0, 1, 2, 3, 4), periods(0, 1, 2, 3, 4)},
	} {
		c, source := newCamera(1, 0, 0), play(rtpCaps)
		for _, stamp := range test.stamps {
			c.Timestamp = uint32(stamp * frameTicks)
			source.steps = append(source.steps, c.frame(inter(1, 5)), period)
		}
		r := run(t, source, &rtp.H264Depay{})
		sameTimes(t, name+" PTS", each(r, ptsOf), test.pts)
		sameTimes(t, name+" DTS", each(r, dtsOf), test.dts)
	}
}

func TestAFrameEndsAtItsMarker(t *testing.T) {
	p, _ := newCamera(1, 0, 0).film(2)
	r := run(t, play(rtpCaps, p[:3], time.Second, p[3:5], 3*time.Second, p[5], time.Minute), &rtp.H264Depay{})
	sameTimes(t, "given after", r.after, []time.Duration{100 * time.Millisecond, 4 * time.Second})
	equal(t, "Time", r.buffers[1].Time.Sub(r.start), 4*time.Second)
	equal(t, "Arrived", r.buffers[1].Arrived.Sub(r.start), 4*time.Second)
}

func TestAFrameWithoutMarkerEnds(t *testing.T) {
	c := newCamera(1, 0, 0)
	c.unmarked = true
	p, frames := c.film(4)
	r := run(t, play(rtpCaps, p[:3], time.Second, p[3:6], period, p[6:9], time.Second, p[9:]), &rtp.H264Depay{})
	sameData(t, r.data(), frames)
	equal(t, "flags", r.flags(), "0K 1 2 3K")
	const ms = time.Millisecond
	sameTimes(
		t,
		"by a long silence, the next frame, a short silence, and the end",
		r.after,
		[]time.Duration{600 * ms, 1040 * ms, 1090 * ms, 2040 * ms},
	)
}

func TestDepayLoss(t *testing.T) {
	packets, frames := newCamera(1, 0, 0).film(7)
	for name, test := range map[string]struct {
		lost    []int
		flags   string
		counted int64
	}{
		"first fragment":         {[]int{3}, "0K 2-! 3K 4 5 6K", 1},
		"middle fragment":        {[]int{4}, "0K 2-! 3K 4 5 6K", 1},
		"last fragment":          {[]int{5}, "0K 2-! 3K 4 5 6K", 1},
		"one end and next start": {[]int{5, 6}, "0K 3K- 4 5 6K", 2},
		"part of a key frame":    {[]int{10}, "0K 1 2 4-! 5! 6K", 1},
		"repeated sets":          {[]int{9}, "0K 1 2 3K- 4 5 6K", 1},
		"joined in a fragment":   {[]int{0, 1, 2, 3}, "1-! 2K 3 4 5K", 0},
		"ended in a fragment":    {[]int{20}, "0K 1 2 3K 4 5", 0},
	} {
		withAndWithoutJitterBuffer(
			t,
			name,
			play(rtpCaps, without(packets, test.lost...)),
			func(t *testing.T, r *result) {
				equal(t, "flags", r.flags(), test.flags)
				equal(t, "lost", r.stats.PacketsLost, test.counted)
				for _, frame := range r.data() {
					equal(
						t,
						"a frame was sent as it came",
						slices.ContainsFunc(frames, func(f []byte) bool { return bytes.Equal(f, frame) }),
						true,
					)
				}
			},
		)
	}
}

func TestAKeyFrameThatLacksASliceIsDamaged(t *testing.T) {
	c := newCamera(1, 0, 0)
	parts := [][]byte{idr(1, 5), further(idr(2, 5)), further(idr(3, 5))}
	packets := slices.Concat(c.frame(sps, pps, idr(0, 5)), c.frame(parts...), c.frame(inter(4, 5)), c.frame(parts...))
	for lost, flags := range []string{"0K 1K-! 2! 3K", "0K 1K-! 2! 3K", "0K 1K-! 2-! 3K"} {
		r := run(t, play(rtpCaps, without(packets, 3+lost)), &rtp.H264Depay{})
		equal(t, "flags", r.flags(), flags)
		sameData(t, r.data()[1:2], [][]byte{annexB(append([][]byte{sps, pps}, without(parts, lost)...)...)})
	}
}

func TestDepayQuirks(t *testing.T) {
	key, recovery := annexB(sps, pps, idr(1, 19)), []byte{6, 5, 2, 6, 6, 6, 1, 0xc4, 0x80}
	for name, test := range map[string]struct {
		send  func(c *camera) [][]byte
		frame []byte
		flags string
	}{
		"one packet in all": {func(c *camera) [][]byte { return c.frame(aggregate(sps, pps, idr(1, 19))) }, key, "0K"},
		"sets with times and markers of their own": {func(c *camera) [][]byte {
			return slices.Concat(c.frame(sps), c.frame(pps), c.frame(idr(1, 19)))
		}, key, "0K"},
		"a marker on each fragment": {func(c *camera) [][]byte {
			halves := fragments(idr(1, 19), 10)
			return [][]byte{c.packet(aggregate(sps, pps), false), c.packet(halves[0], true), c.packet(halves[1], true)}
		}, key, "0K"},
		"start codes in a unit": {func(c *camera) [][]byte { return c.frame(fragments(key[4:], 10)...) }, key, "0K"},
		"padding and reserved types": {func(c *camera) [][]byte {
			return c.frame(sps, pps, nil, []byte{30, 1}, idr(1, 19))
		}, key, "0K"},
		"a recovery point": {func(c *camera) [][]byte {
			return c.frame(sps, pps, recovery, inter(1, 5))
		}, annexB(sps, pps, recovery, inter(1, 5)), "0K"},
		"another SEI": {func(c *camera) [][]byte {
			return c.frame([]byte{6, 5, 2, 6, 6, 0x80}, inter(1, 5))
		}, annexB([]byte{6, 5, 2, 6, 6, 0x80}, inter(1, 5)), "0!"},
		"sets before each slice": {func(c *camera) [][]byte {
			return c.frame(sps, pps, idr(1, 19), sps, pps, further(idr(2, 9)))
		}, annexB(sps, pps, idr(1, 19), further(idr(2, 9))), "0K"},
		"an aggregate whose slice is cut short": {func(c *camera) [][]byte {
			whole := aggregate(sps, pps, idr(1, 29))
			return c.frame(whole[:len(whole)-10])
		}, key, "0K-!"},
		"an aggregate whose parameter set is cut short": {func(c *camera) [][]byte {
			return c.frame(sps, pps, aggregate(pps)[:5], idr(1, 19))
		}, key, "0K-"},
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, play(rtpCaps, test.send(newCamera(1, 0, 0))), &rtp.H264Depay{})
			sameData(t, r.data(), [][]byte{test.frame})
			equal(t, "flags", r.flags(), test.flags)
		})
	}
}

func TestParameterSetsFromCaps(t *testing.T) {
	c := newCamera(1, 0, 0)
	packets := slices.Concat(c.frame(inter(1, 5)), c.frame(inter(2, 5)), c.frame(aud, idr(3, 5)))
	r := run(t, play(rtpCaps+`,sprop-parameter-sets="`+sprop+`"`, packets), &rtp.H264Depay{})
	sameData(
		t,
		r.data(),
		[][]byte{annexB(sps, pps, inter(1, 5)), annexB(inter(2, 5)), annexB(aud, sps, pps, idr(3, 5))},
	)
	equal(t, "log", r.log, "")
}

func TestDepayRefusesBadCaps(t *testing.T) {
	packets, _ := newCamera(1, 0, 0).film(1)
	failsWith(
		t,
		try(t, play(rtpCaps+`,sprop-parameter-sets="?"`, packets), &rtp.H264Depay{}).err,
		"sprop-parameter-sets",
		"base64",
	)
	failsWith(t, try(t, play("application/x-rtp,clock-rate=0", packets), &rtp.H264Depay{}).err, "clock-rate=0")
}

func TestAnEndlessFrameIsSkipped(t *testing.T) {
	c := newCamera(1, 0, 0)
	huge := c.frame(fragments(idr(1, 33<<20), 60000)...)
	packets, frames := c.film(2)
	r := run(t, play(rtpCaps, huge, packets), &rtp.H264Depay{})
	sameData(t, r.data(), frames)
	equal(t, "flags", r.flags(), "1K- 2")
	equal(t, "warnings", strings.Count(r.log, "coded frame"), 1)
}

func TestMissingParameterSetsGetOneWarning(t *testing.T) {
	for name, line := range map[string]func() pipeline.Chain{
		"depay":           func() pipeline.Chain { return pipeline.Chain{&rtp.H264Depay{}} },
		"depay and parse": func() pipeline.Chain { return pipeline.Chain{&rtp.H264Depay{}, &rtp.H264Parse{}} },
	} {
		t.Run(name, func(t *testing.T) {
			c := newCamera(1, 0, 0)
			bare, more := slices.Concat(c.frame(idr(1, 5)), c.frame(inter(2, 5))), c.frame(idr(3, 5))
			for at, source := range map[time.Duration]*script{
				0:                       play(rtpCaps, bare),
				5100 * time.Millisecond: play(rtpCaps, bare, time.Minute, more, time.Minute),
			} {
				r := run(t, append(pipeline.Chain{source}, line()...)...)
				equal(t, "warnings", strings.Count(r.log, "\n"), 1)
				equal(t, "warned after", r.loggedAt, at)
				advice := []string{"parameter sets", "config-interval=-1", "h264_mp4toannexb", "sprop-parameter-sets"}
				for _, words := range advice {
					equal(t, "it names "+words, strings.Contains(r.log, words), true)
				}
			}
			late := play(rtpCaps, bare, more, 2*time.Second, c.frame(sps, pps, idr(4, 5)), time.Minute)
			equal(t, "log when they come in time", run(t, append(pipeline.Chain{late}, line()...)...).log, "")
		})
	}
}

func TestEachSourceHasItsOwnStream(t *testing.T) {
	first, framesA := newCamera(1, 0, 0).film(4)
	second, framesB := newCamera(2, 500, 0).film(4)
	r := &result{}
	p, err := pipeline.New(
		pipeline.Chain{
			pipeline.Named("a", play(rtpCaps, first)),
			pipeline.Named("f", &core.Funnel{}),
			&rtp.JitterBuffer{},
			&rtp.H264Depay{},
			&rtp.H264Parse{},
			r,
		},
		pipeline.Chain{pipeline.Named("b", play(rtpCaps, second)), pipeline.Ref("f")},
	)
	if err != nil {
		t.Fatal(err)
	} else if err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	slices.SortStableFunc(r.buffers, func(a, b *buffers.Buffer) int { return strings.Compare(a.Source, b.Source) })
	sameData(t, r.data(), slices.Concat(framesA, framesB))
}
