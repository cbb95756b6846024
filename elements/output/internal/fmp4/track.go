package fmp4

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/bluenviron/mediacommon/v2/pkg/formats/fmp4"
	"github.com/bluenviron/mediacommon/v2/pkg/formats/fmp4/seekablebuffer"
	mp4 "github.com/bluenviron/mediacommon/v2/pkg/formats/mp4/codecs"

	"github.com/weft/weft/buffers"
)

const (
	trackID        = 1
	ticksPerSecond = 90000
)

// A Track is what a player must know before it gets samples. It never changes.
type Track struct {
	// Init is the initialization segment.
	Init []byte
	// Codec is its name by RFC 6381, such as "avc1.640028".
	Codec string

	sets        parameterSets // those in Init: one of each kind
	orientation buffers.Orientation
	pixelAspect buffers.Fraction // what the source's container said, if anything
}

func newTrack(c *codec, sets parameterSets, f buffers.Format) (*Track, error) {
	t := &Track{orientation: f.Orientation, pixelAspect: f.PixelAspect}
	for kind, all := range sets {
		t.sets[kind] = all[:min(len(all), 1)]
	}
	var described mp4.Codec = &mp4.H264{SPS: sets[sps][0], PPS: sets[pps][0]}
	name := avcName
	if c == hevc {
		described, name = &mp4.H265{VPS: sets[vps][0], SPS: sets[sps][0], PPS: sets[pps][0]}, hevcName
	}
	var segment seekablebuffer.Buffer
	header := fmp4.Init{Tracks: []*fmp4.InitTrack{{ID: trackID, TimeScale: ticksPerSecond, Codec: described}}}
	if err := header.Marshal(&segment); err != nil {
		return nil, fmt.Errorf("the stream's parameter sets cannot be read: %w", err)
	}
	t.Init, t.Codec = segment.Bytes(), name(h264.EmulationPreventionRemove(sets[sps][0]))
	setOrientation(t.Init, f.Orientation)
	coded := codedPixelAspect(c, sets[sps][0])
	if shown := cmp.Or(f.PixelAspect, coded); !isSquare(shown) || !isSquare(coded) {
		t.Init = withPixelAspect(t.Init, shown)
	}
	return t, nil
}

// suits ignores the PPS, which some cameras change at every key frame. It then travels in the sample.
func (t *Track) suits(sets parameterSets, f buffers.Format) bool {
	if t == nil || t.orientation != f.Orientation || t.pixelAspect != f.PixelAspect {
		return false
	}
	return bytes.Equal(t.sets[sps][0], sets[sps][0])
}

func (t *Track) holds(sets parameterSets) bool {
	return slices.EqualFunc(t.sets[:], sets[:], func(a, b [][]byte) bool { return slices.EqualFunc(a, b, bytes.Equal) })
}

// avcName and hevcName follow ISO/IEC 14496-15, annex E. The SPS has been parsed, so it is long enough.
func avcName(sps []byte) string { return fmt.Sprintf("avc1.%x", sps[1:4]) }

func hevcName(sps []byte) string {
	general := sps[3:15] // of profile_tier_level
	space := [...]string{"", "A", "B", "C"}[general[0]>>6]
	tier, profile, level := "LH"[general[0]>>5&1], general[0]&31, general[11]
	compatibility := bits.Reverse32(binary.BigEndian.Uint32(general[1:]))
	name := fmt.Appendf(nil, "hvc1.%s%d.%X.%c%d", space, profile, compatibility, tier, level)
	for _, constraints := range bytes.TrimRight(general[5:11], "\x00") {
		name = fmt.Appendf(name, ".%X", constraints)
	}
	return string(name)
}

// matrices holds a, b, c and d, which show (x, y) at (ax + cy, bx + dy).
var matrices = map[buffers.Orientation][4]int32{
	buffers.Upright:         {1, 0, 0, 1},
	buffers.MirrorLeftRight: {-1, 0, 0, 1},
	buffers.MirrorTopBottom: {1, 0, 0, -1},
	buffers.Rotate180:       {-1, 0, 0, -1},
	buffers.Transpose:       {0, 1, 1, 0},
	buffers.Rotate90:        {0, 1, -1, 0},
	buffers.Rotate270:       {0, -1, 1, 0},
	buffers.Transverse:      {0, -1, -1, 0},
}

// setOrientation sets the matrix of the track header (ISO/IEC 14496-12, 8.3.2), which mediacommon leaves upright.
func setOrientation(init []byte, orientation buffers.Orientation) {
	const matrixAt = 40
	_, header, _ := bytes.Cut(init, []byte("tkhd"))
	for i, cell := range [...]int{0, 1, 3, 4} {
		binary.BigEndian.PutUint32(header[matrixAt+4*cell:], uint32(matrices[orientation][i]<<16))
	}
}

// Fragment returns one or more samples of a Track, in their order, as a media segment. Its times count from origin:
// zero to keep the stream's timeline, or for a file the Decoded of its first sample.
func Fragment(origin time.Duration, samples ...*Sample) []byte {
	ticks := func(t time.Duration) int64 { return ((t-origin).Microseconds()*(ticksPerSecond/1000) + 500) / 1000 }
	run := &fmp4.PartTrack{ID: trackID, BaseTime: uint64(ticks(samples[0].Decoded))}
	for i, s := range samples {
		start, end := ticks(s.Decoded), ticks(s.Decoded+s.Duration)
		if i+1 < len(samples) { // the caller may have left some out
			end = ticks(samples[i+1].Decoded)
		}
		run.Samples = append(run.Samples, &fmp4.Sample{
			Duration:        uint32(end - start),
			PTSOffset:       int32(ticks(s.Shown) - start),
			IsNonSyncSample: !s.Key,
			Payload:         s.data,
		})
	}
	var segment seekablebuffer.Buffer
	part := fmp4.Part{SequenceNumber: samples[0].number, Tracks: []*fmp4.PartTrack{run}}
	_ = part.Marshal(&segment) // a write to memory cannot fail
	return segment.Bytes()
}
