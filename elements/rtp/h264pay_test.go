package rtp_test

import (
	"bytes"
	"cmp"
	"slices"
	"testing"
	"time"

	pion "github.com/pion/rtp"
	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/pipeline"
)

// timed plays frames at a steady rate, by their timestamps.
func timed(caps string, step time.Duration, frames ...[]byte) *script {
	source := play(caps)
	for i, frame := range frames {
		b := buffers.FromBytes(buffers.Format{}, frame)
		b.PTS, b.DTS = time.Duration(i)*step, time.Duration(i)*step
		source.steps = append(source.steps, b)
	}
	return source
}

func TestPayPackets(t *testing.T) {
	source := timed(avcCaps(4), period, avc(4, aud, idr(1, 60)), avc(4, inter(2, 5)))
	source.steps[1].(*buffers.Buffer).PTS = 3 * period
	r := run(t, source, &rtp.H264Pay{PT: 102, MTU: 50, SSRC: new(uint32(7))})
	var first pion.Packet
	if err := first.Unmarshal(r.buffers[0].Bytes()); err != nil {
		t.Fatal(err)
	}
	c := newCamera(7, first.SequenceNumber, first.Timestamp)
	c.PayloadType = 102
	want := c.frame(append([][]byte{sps, pps}, fragments(idr(1, 60), 36)...)...)
	c.Timestamp += 2 * frameTicks
	sameData(t, r.data(), append(want, c.frame(inter(2, 5))...))
	sameTimes(t, "PTS", each(r, ptsOf), periods(0, 0, 0, 0, 3))
	sameTimes(t, "DTS", each(r, dtsOf), periods(0, 0, 0, 0, 1))
	equal(t, "format", r.buffers[0].Format, formatOf(rtpCaps).With("payload", "102"))
}

func TestPayConfigInterval(t *testing.T) {
	keys := slices.Repeat([][]byte{avc(4, idr(1, 5))}, 6)
	for interval, want := range map[int]int{-1: 6, 2: 3, 60: 1} {
		r := run(t, timed(avcCaps(4), time.Second, keys...), &rtp.H264Pay{ConfigInterval: interval})
		equal(t, "pairs of parameter sets", (len(r.buffers)-len(keys))/2, want)
	}
}

// drawPackets makes up frames, and pays them.
func drawPackets(t *testing.T, rt *rapid.T) (frames [][]byte, paid *result) {
	for i := range rapid.IntRange(2, 12).Draw(rt, "frames") {
		size, slice, units := rapid.IntRange(1, 400), inter, [][]byte{}
		if i == 0 || rapid.Bool().Draw(rt, "key") {
			slice, units = idr, [][]byte{sps, pps}
		}
		units = append(units, slice(byte(i), size.Draw(rt, "size")))
		for n := range rapid.IntRange(0, 2).Draw(rt, "further slices") {
			units = append(units, further(slice(byte(100+n), size.Draw(rt, "size"))))
		}
		frames = append(frames, annexB(units...))
	}
	return frames, run(
		t,
		timed(frameCaps, period, frames...),
		&rtp.H264Pay{MTU: rapid.IntRange(40, 500).Draw(rt, "mtu")},
	)
}

// jumble repeats some packets, and lets each be overtaken by up to 20 others. Its line may have a jitter buffer.
func jumble(rt *rapid.T, packets [][]byte) pipeline.Chain {
	type flight struct {
		arrival int
		packet  []byte
	}
	var flights []flight
	for i, p := range packets {
		for _, delay := range rapid.SliceOfN(rapid.IntRange(0, 20), 1, 2).Draw(rt, "delays") {
			flights = append(flights, flight{i + delay, p})
		}
	}
	slices.SortStableFunc(flights, func(a, b flight) int { return cmp.Compare(a.arrival, b.arrival) })
	source, now := play(rtpCaps), 0
	for _, f := range flights {
		source.steps, now = append(source.steps, time.Duration(f.arrival-now)*2*time.Millisecond, f.packet), f.arrival
	}
	if rapid.Bool().Draw(rt, "jitter buffer") {
		return pipeline.Chain{source, &rtp.JitterBuffer{}, &rtp.H264Depay{}}
	}
	return pipeline.Chain{source, &rtp.H264Depay{}}
}

func TestJumbledPacketsGiveTheSameFrames(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		frames, paid := drawPackets(t, rt)
		r := run(t, jumble(rt, paid.data())...)
		sameData(rt, r.data(), frames)
		equal(rt, "lost", r.stats.PacketsLost, 0)
		for i, b := range r.buffers {
			equal(rt, "PTS", b.PTS, time.Duration(i)*period)
			equal(rt, "flags", b.Flags&^buffers.KeyFrame, 0)
		}
	})
}

func TestLossIsCountedAndMarked(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		frames, paid := drawPackets(t, rt)
		// Nothing can tell of a loss before the first packet or after the last.
		lost := rapid.SliceOfNDistinct(rapid.IntRange(3, len(paid.buffers)+2), 1, 5, rapid.ID).Draw(rt, "lost")
		lost = slices.DeleteFunc(lost, func(i int) bool { return i >= len(paid.buffers)-1 || paid.buffers[i].PTS == 0 })
		r := run(t, jumble(rt, without(paid.data(), lost...))...)
		equal(rt, "lost", r.stats.PacketsLost, int64(len(lost)))
		exact := -1 // the last frame that a decoder could get right
		for _, b := range r.buffers {
			i := int(b.PTS / period)
			for unit := range bytes.SplitSeq(b.Bytes()[4:], []byte{0, 0, 0, 1}) {
				equal(rt, "a unit is whole", bytes.Contains(annexB(frames[i], nil), append(annexB(unit), 0)), true)
			}
			if bytes.Equal(b.Bytes(), frames[i]) && (b.Flags.Has(buffers.KeyFrame) || exact == i-1) {
				exact = i
			}
			equal(rt, "damaged", b.Flags.Has(buffers.Damaged), exact != i)
		}
	})
}
