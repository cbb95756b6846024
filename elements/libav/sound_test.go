//go:build cgo

package libav_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

const tones = "-f lavfi -i aevalsrc=sin(2000*t)/2|sin(5000*t)/4:s=48000:d=0.5 "

func encode(t *testing.T, name, options string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	ffmpeg(t, options+" FILE", path)
	return path
}

func only(caps string) *core.CapsFilter { return &core.CapsFilter{Caps: buffers.MustParseCaps(caps)} }

func demuxerFor(name string) pipeline.Element {
	return map[string]pipeline.Element{
		".mp4": &libav.QTDemux{}, ".mov": &libav.QTDemux{}, ".mkv": &libav.MatroskaDemux{}, ".ts": &libav.TSDemux{},
	}[filepath.Ext(name)]
}

// sameSound requires ffmpeg's samples, in buffers that each start where the last ended.
func sameSound(t *testing.T, got *result, path string) {
	t.Helper()
	samples, want := got.pixels(), ffmpeg(t, "-i FILE -f f32le -", path)
	if got.err != nil || len(samples) != len(want) {
		t.Fatalf("got %d bytes and error %v, want %d", len(samples), got.err, len(want))
	}
	at := func(data []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(data))) }
	for i := 0; i < len(want); i += 4 {
		if math.Abs(at(samples[i:])-at(want[i:])) > 1e-6 {
			t.Fatalf("sample %d is %v, want %v", i/4, at(samples[i:]), at(want[i:]))
		}
	}
	var due time.Duration
	for i, b := range got.buffers {
		f := b.Format
		length := time.Duration(b.Size()/4/f.Channels) * time.Second / time.Duration(f.Rate)
		if b.Frame != int64(i) || (b.PTS-due).Abs() > 8*time.Millisecond || (b.Duration-length).Abs() > 1 ||
			f.Field("format") != "F32LE" {
			t.Fatalf("buffer %d is due at %v, and has %v and %+v", i, due, f, b.Meta)
		}
		due += b.Duration
	}
}

func TestSoundEqualsFFmpegs(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]string{
		"8.wav": "-c:a pcm_u8", "24.wav": "-c:a pcm_s24le -ac 6", "64.wav": "-c:a pcm_f64le",
		"a.mp3": "-ar 44100", "a.m4a": "", "a.opus": "", "a.flac": "", "a.ac3": "",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := encode(t, name, tones+options)
			sameSound(t, decodeFile(t, path), path)
		})
	}
	streamed := write(t, "streamed.wav", ffmpeg(t, tones+"-f wav -"))
	sameSound(t, run(t, piped(bytes.NewReader(contents(t, streamed))), &libav.DecodeBin{}), streamed)
	speech := testenv.Shared(t, "media/audio/jfk.wav")
	sameSound(t, decodeFile(t, speech), speech)
}

func TestCodedSound(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, options, want string }{
		{
			"aac.mp4", "",
			"audio/mpeg,channels=2,codec_data=119056e500,framed=true,mpegversion=4,rate=48000,stream-format=raw",
		},
		{"aac.ts", "-c:a aac", "audio/mpeg,channels=2,framed=true,mpegversion=4,rate=48000,stream-format=adts"},
		{"mp3.ts", "-c:a mp3", "audio/mpeg,channels=2,layer=3,mpegaudioversion=1,mpegversion=1,parsed=true,rate=48000"},
		{"ac3.mkv", "-c:a ac3", "audio/x-ac3,alignment=frame,channels=2,framed=true,rate=48000"},
		{"opus.mkv", "-c:a libopus", "audio/x-opus,channel-mapping-family=0,channels=2,codec_data=4f70"},
		{"alaw.mov", "-c:a pcm_alaw -ar 8000 -ac 1", "audio/x-alaw,channels=1,rate=8000"},
		{"mulaw.mkv", "-c:a pcm_mulaw -ar 16000", "audio/x-mulaw,channels=2,rate=16000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			path := encode(t, c.name, tones+c.options)
			coded := run(t, file(path), demuxerFor(c.name))
			if coded.err != nil || !strings.HasPrefix(coded.buffers[0].Format.String(), c.want) {
				t.Fatalf("got %v and error %v", coded.buffers[:min(len(coded.buffers), 1)], coded.err)
			}
			got := run(t, &feed{buffers: coded.buffers}, &libav.DecodeBin{})
			if c.name == "opus.mkv" { // the padding at its end is known to the container alone
				if want := decodeFile(t, path).pixels(); got.err != nil || !bytes.HasPrefix(got.pixels(), want) {
					t.Errorf("got other samples, or error %v", got.err)
				}
				return
			}
			sameSound(t, got, path)
		})
	}
}

func TestPadsShareAClock(t *testing.T) {
	t.Parallel()
	const delay = 400 * time.Millisecond
	picture, sound := "-f lavfi -i testsrc2=s=64x48:d=0.4 ", tones
	for name, c := range map[string]struct {
		inputs string
		lag    time.Duration // of the sound
	}{
		"a.mp4": {picture + "-itsoffset 0.4 " + sound, delay},
		"a.mkv": {"-itsoffset 0.4 " + picture + sound, -delay},
		"a.ts":  {picture + "-itsoffset 0.4 " + sound, delay},
	} {
		path := encode(t, name, c.inputs+withB+" -vsync passthrough -c:a ac3")
		for _, splitter := range []pipeline.Element{demuxerFor(name), &libav.DecodeBin{}} {
			video, audio := &result{}, &result{}
			video.err = build(
				t,
				pipeline.Chain{file(path), pipeline.Named("d", splitter)},
				pipeline.Chain{
					pipeline.Ref("d.audio_0"),
					audio,
				},
				pipeline.Chain{pipeline.Ref("d.video_0"), video},
			).Run(t.Context())
			v, a := video.succeeded(t, 10).buffers[0], audio.buffers[0]
			if (a.PTS-v.PTS-c.lag).Abs() > 10*time.Millisecond || min(a.PTS, v.PTS).Abs() > time.Millisecond ||
				v.Format.Width != 64 ||
				a.Format.Rate != 48000 {
				t.Errorf("%s, %T: %v starts at %v, and %v at %v", name, splitter, v.Format, v.PTS, a.Format, a.PTS)
			}
		}
	}
}

func TestALinkGetsWhatSuitsIt(t *testing.T) {
	t.Parallel()
	both := encode(t, "both.mp4", tones+"-f lavfi -i testsrc2=s=64x48:d=0.4 -map 0 -map 1")
	decodeFile(t, both).succeeded(t, 10)
	sameSound(t, run(t, file(both), &libav.DecodeBin{}, only(buffers.RawAudio)), both)
	sameSound(t, run(t, file(both), &libav.QTDemux{}, only("audio/mpeg"), &libav.DecodeBin{}), both)
	run(
		t,
		file(both),
		&libav.QTDemux{},
		&libav.DecodeBin{},
		only(buffers.RawAudio),
	).failed(t, "is given video/x-h264, but what follows it wants audio_0")
	run(t, file(encode(t, "a.wav", tones)), &libav.DecodeBin{}, only(buffers.RawVideo)).failed(t, "has no video stream")
	run(
		t,
		file(clip(t, "a.mp4", "64x48", 1, withB)),
		&libav.DecodeBin{},
		only(buffers.RawAudio),
	).failed(t, "has no audio stream")
}

func TestTruncatedSound(t *testing.T) {
	t.Parallel()
	data := contents(t, encode(t, "a.wav", tones))
	got := decodeFile(t, write(t, "cut.wav", data[:len(data)-4000]))
	got.failed(t, "is truncated")
	if len(got.pixels()) != 2*(96000-4000) {
		t.Errorf("got %d bytes", len(got.pixels()))
	}
}

func TestTelephoneSoundNeedsNoRate(t *testing.T) {
	t.Parallel()
	loudest := buffers.FromBytes(buffers.Format{Media: "audio/x-mulaw"}, bytes.Repeat([]byte{0x80}, 160))
	got := run(t, &feed{buffers: []*buffers.Buffer{loudest, loudest}}, &libav.DecodeBin{}).succeeded(t, 2).buffers[1]
	sample := math.Float32frombits(binary.LittleEndian.Uint32(got.Bytes()))
	if got.Format.Rate != 8000 || got.Format.Channels != 1 || got.PTS != 20*time.Millisecond ||
		sample != 32124.0/32768 {
		t.Errorf("got %v at %v, starting with %v", got.Format, got.PTS, sample)
	}
}
