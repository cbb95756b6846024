//go:build cgo

package libav_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/pipeline"
)

// losing returns a stream without one of its packets, as a depayloader would give it.
func losing(units []*buffers.Buffer, lost int) []*buffers.Buffer {
	next := units[lost+1].Retain()
	next.Flags |= buffers.Discontinuous
	return slices.Concat(units[:lost], []*buffers.Buffer{next}, units[lost+2:])
}

// damagedFrames decodes a live stream, requires that each frame is either marked or exact, and returns those marked.
func damagedFrames(t *testing.T, units []*buffers.Buffer, whole *result) (damaged []int64) {
	t.Helper()
	got := run(
		t,
		&feed{buffers: units, traits: pipeline.Live},
		&libav.DecodeBin{},
		&lossless{tap{func(*buffers.Buffer) {}}},
	)
	if got.err != nil || got.buffers[len(got.buffers)-1].PTS != whole.buffers[len(whole.buffers)-1].PTS {
		t.Fatalf("got %d frames and error %v", len(got.buffers), got.err)
	}
	for _, b := range got.buffers {
		if i := int64(b.PTS / period); b.Flags.Has(buffers.Damaged) {
			damaged = append(damaged, i)
		} else if !bytes.Equal(b.Bytes(), whole.buffers[i].Bytes()) {
			t.Fatalf("frame %d is wrong, and not marked", i)
		}
	}
	return damaged
}

func TestFramesAfterALossAreMarkedOrExact(t *testing.T) {
	t.Parallel()
	const x265 = "-c:v libx265 -preset ultrafast " +
		"-x265-params log-level=none:pools=none:frame-threads=1:keyint=10:min-keyint=10"
	for name, options := range map[string]string{
		"plain": withoutB, "pyramid": withB, "open": withB + " -x264-params open-gop=1",
		"refresh": withoutB + " -intra-refresh 1",
		"hevc":    x265 + ":bframes=3", "vp9": "-c:v libvpx-vp9 -g 10 -cpu-used 8 -deadline realtime",
		"mpeg4": "-c:v mpeg4 -g 10 -bf 2",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			units := packets(t, 50, options)
			whole := run(t, &feed{buffers: units}, &libav.DecodeBin{}).succeeded(t, 50)
			if damaged := damagedFrames(t, units, whole); damaged != nil {
				t.Fatalf("with no loss, frames %v are marked", damaged)
			}
			for lost := 8; lost < 22; lost++ {
				damaged := damagedFrames(t, losing(units, lost), whole)
				if slices.ContainsFunc(damaged, func(i int64) bool { return i >= 40 }) {
					t.Errorf("without packet %d, frames %v are marked", lost, damaged)
				}
			}
		})
	}
}

func TestWhatDamageSpoils(t *testing.T) {
	t.Parallel()
	units := packets(t, 20, withoutB)
	whole := run(t, &feed{buffers: units}, &libav.DecodeBin{})
	for _, c := range []struct {
		at   int
		flag buffers.Flags
		want []int64
	}{
		{4, buffers.Damaged, count(4, 10)},
		{4, buffers.Discontinuous, count(4, 10)},
		{10, buffers.Damaged, count(10, 20)},
		{10, buffers.Discontinuous, nil},
	} {
		marked := slices.Clone(units)
		marked[c.at] = units[c.at].Retain()
		marked[c.at].Flags |= c.flag
		if got := damagedFrames(t, marked, whole); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAnIPictureHealsOnlyIfNothingCanReferPastIt(t *testing.T) {
	t.Parallel()
	for refs, want := range map[string][]int64{"1": count(5, 8), "3": slices.Concat(count(5, 8), count(9, 20))} {
		const sceneCut = "-vf negate=enable=gte(n\\,8) -g 30 -keyint_min 16 -sc_threshold 100" // too early for an IDR
		units := packets(t, 20, "-c:v libx264 -bf 0 -weightp 0 -refs "+refs+" "+sceneCut)
		whole := run(t, &feed{buffers: units}, &libav.DecodeBin{})
		if got := damagedFrames(t, losing(units, 4), whole); !slices.Equal(got, want) {
			t.Errorf("with %s references: got %v, want %v", refs, got, want)
		}
	}
}
