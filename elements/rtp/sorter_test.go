package rtp_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/pipeline"
)

// withAndWithoutJitterBuffer checks that the depayloader gives and counts the same either way.
func withAndWithoutJitterBuffer(t *testing.T, name string, source *script, check func(*testing.T, *result)) {
	t.Run(name, func(t *testing.T) { check(t, run(t, source, &rtp.H264Depay{})) })
	t.Run(
		name+" with rtpjitterbuffer",
		func(t *testing.T) { check(t, run(t, source, &rtp.JitterBuffer{}, &rtp.H264Depay{})) },
	)
}

func TestStraysDoNotDisturbTheStream(t *testing.T) {
	otherType, otherVersion := newCamera(1, 1004, 0), newCamera(1, 1004, 0)
	otherType.PayloadType, otherVersion.Version = 97, 1
	senderReport := append([]byte{0x80, 200, 0, 6}, make([]byte, 24)...)
	strays := map[string][]byte{
		"empty":          {},
		"text":           []byte("this is no RTP packet at all"),
		"cut short":      {0x8f, 96, 3, 236, 0, 0, 0, 0, 0, 0, 0, 1},
		"RTCP":           senderReport,
		"other version":  otherVersion.packet(idr(9, 9), true),
		"other type":     otherType.packet(idr(9, 9), true),
		"other SSRC":     newCamera(2, 1004, 0).packet(idr(9, 9), true),
		"far ahead":      newCamera(1, 31000, 0).packet(idr(9, 9), true),
		"half the range": newCamera(1, 1000+1<<15, 0).packet(idr(9, 9), true),
		"ahead":          newCamera(1, 1100, 0).packet(idr(9, 9), true),
		"behind":         newCamera(1, 500, 0).packet(idr(9, 9), true),
	}
	packets, frames := newCamera(1, 1000, 0).film(6)
	for name, stray := range strays {
		for _, at := range []int{0, 1, 4, len(packets)} {
			for _, pause := range []time.Duration{0, time.Second} {
				source := play(rtpCaps, packets[:at], stray, pause, packets[at:])
				withAndWithoutJitterBuffer(
					t,
					fmt.Sprint(name, " at ", at, " then ", pause),
					source,
					func(t *testing.T, r *result) {
						sameData(t, r.data(), frames)
						equal(t, "flags", r.flags(), "0K 1 2 3K 4 5")
						equal(t, "strays", r.count("stray_packets"), 1)
						equal(t, "lost", r.stats.PacketsLost, 0)
					},
				)
			}
		}
	}
}

func TestRTCPIsStrayWhereCapsNameNoPayloadType(t *testing.T) {
	reports := newCamera(7, 0, 0)
	reports.PayloadType = 200 - 128
	packets, frames := newCamera(1, 0, 0).film(2)
	r := run(
		t,
		play(
			"application/x-rtp",
			reports.packet(idr(1, 9), true),
			reports.packet(idr(1, 9), true),
			time.Second,
			packets,
		),
		&rtp.H264Depay{},
	)
	sameData(t, r.data(), frames)
	equal(t, "strays", r.count("stray_packets"), 2)
}

func TestWrongPayloadTypeGetsOneWarning(t *testing.T) {
	c := newCamera(1, 0, 0)
	c.PayloadType = 97
	packets, _ := c.film(20)
	r := run(t, play(rtpCaps, packets), &rtp.H264Depay{})
	equal(t, "warnings", strings.Count(r.log, "packets=97 caps=96"), 1)
}

func TestAnotherSenderTakesOver(t *testing.T) {
	before, first := newCamera(1, 1000, 5e6).film(3)
	for name, next := range map[string]struct {
		*camera
		pause time.Duration
	}{
		"new SSRC at once":          {newCamera(2, 1009, 77), 0},
		"new SSRC later":            {newCamera(2, 60000, 4e9), time.Minute},
		"same SSRC, far numbers":    {newCamera(1, 40000, 5e6), 0},
		"same SSRC, same numbers":   {newCamera(1, 1000, 5e6), time.Second},
		"same SSRC, across the top": {newCamera(1, 65534, 0), time.Second},
	} {
		after, second := next.film(3)
		withAndWithoutJitterBuffer(t, name, play(rtpCaps, before, next.pause, after), func(t *testing.T, r *result) {
			sameData(t, r.data(), slices.Concat(first, second))
			equal(t, "flags", r.flags(), "0K 1 2 3K- 4 5")
			equal(t, "lost and stray", r.count(pipeline.PacketsLost)+r.count("stray_packets"), 0)
			resumed := 2*period + max(next.pause, time.Millisecond)
			sameTimes(t, "PTS", each(r, ptsOf), append(periods(0, 1, 2), resumed, resumed+period, resumed+2*period))
		})
	}
}

func TestASecondSenderCannotInterrupt(t *testing.T) {
	ours, frames := newCamera(1, 0, 0).film(60)
	theirs, _ := newCamera(2, 9, 0).film(60)
	source := play(rtpCaps)
	for i := 0; i < len(ours); i += 3 {
		source.steps = append(source.steps, period, ours[i:i+3], theirs[i:i+3])
	}
	source.steps = source.steps[:len(source.steps)-1]
	withAndWithoutJitterBuffer(t, "interleaved", source, func(t *testing.T, r *result) {
		sameData(t, r.data(), frames)
		equal(t, "strays", r.count("stray_packets"), len(theirs)-3)
	})
}

func TestLongLossIsCountedOnce(t *testing.T) {
	packets, frames := newCamera(1, 65000, 0).film(306)
	quick := play(rtpCaps, packets[:9], time.Second, packets[900:])
	slow := play(
		rtpCaps,
		packets[:9],
		time.Second,
		packets[900],
		300*time.Millisecond,
		packets[901],
		300*time.Millisecond,
		packets[902:],
	)
	for name, source := range map[string]*script{"quick": quick, "one packet at a time": slow} {
		withAndWithoutJitterBuffer(t, name, source, func(t *testing.T, r *result) {
			sameData(t, r.data(), slices.Concat(frames[:3], frames[300:]))
			equal(t, "lost", r.stats.PacketsLost, 891)
		})
	}
}

func TestWaitsOnlyForAGap(t *testing.T) {
	p, _ := newCamera(1, 0, 0).film(3)
	const ms = time.Millisecond
	source := play(rtpCaps, p[1], 50*ms, p[0], 950*ms, p[2], p[4], 250*ms, p[3], p[6], time.Second, p[7], p[5], p[7])
	r := run(t, source, &rtp.JitterBuffer{Latency: 300 * ms})
	sameData(t, r.data(), without(p, 5, 8))
	sameTimes(
		t,
		"times",
		r.after,
		[]time.Duration{300 * ms, 300 * ms, 1000 * ms, 1250 * ms, 1250 * ms, 1550 * ms, 2250 * ms},
	)
	equal(t, "flags after the gap", r.buffers[5].Flags, buffers.Discontinuous)
	equal(t, "lost", r.stats.PacketsLost, 1)
	equal(t, "late", r.count("late_packets"), 2)
}

func TestWaitingPacketsAreBounded(t *testing.T) {
	for size, most := range map[int]int{10: 2048, 60000: 140} {
		c := newCamera(1, 0, 0)
		var packets [][]byte
		for range 2*most + 20 {
			packets = append(packets, c.packet(bytes.Repeat([]byte{1}, size), false))
		}
		r := run(t, play(rtpCaps, without(packets, most+10), time.Minute), &rtp.JitterBuffer{Latency: time.Hour})
		equal(t, "packets", len(r.buffers), len(packets)-1)
		equal(t, "the longest wait", slices.Max(r.after), 0)
	}
}

// dropper loses one buffer.
type dropper struct{ countdown int }

func (d *dropper) Process(b *buffers.Buffer, out pipeline.Output) error {
	d.countdown--
	if d.countdown == -1 {
		return nil
	}
	return out.Push(b)
}

func TestLossAfterTheJitterBufferIsCountedToo(t *testing.T) {
	packets, _ := newCamera(1, 0, 0).film(6)
	r := run(t, play(rtpCaps, without(packets, 4)), &rtp.JitterBuffer{}, &dropper{12}, &rtp.H264Depay{})
	equal(t, "flags", r.flags(), "0K 2-! 3K 5-!")
	equal(t, "lost", r.stats.PacketsLost, 2)
}
