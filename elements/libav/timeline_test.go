//go:build cgo

package libav_test

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/pipeline"
)

const (
	shortPattern = "-f lavfi -i testsrc2=s=64x48:d=0.8 -threads 1 "
	shortTone    = "-f lavfi -i sine=d=0.8:r=48000 "
	shortFrames  = 20
)

// joinAt encodes a file once for each start, in seconds, and joins them.
func joinAt(t *testing.T, name, options string, starts ...float64) string {
	t.Helper()
	var data []byte
	for _, start := range starts {
		data = append(data, contents(t, encode(t, name, fmt.Sprint(options, " -output_ts_offset ", start)))...)
	}
	return write(t, name, data)
}

// ffmpegsTimes returns when the ffmpeg command shows each frame of a stream, counted from the first.
func ffmpegsTimes(t *testing.T, path, stream string) (times []time.Duration) {
	t.Helper()
	list := ffmpeg(t, "-i FILE -map 0:"+stream+" -vsync passthrough -enc_time_base 1:1000000 -f framecrc -", path)
	for line := range strings.Lines(string(list)) {
		if line[0] != '#' {
			micros, _ := strconv.Atoi(strings.TrimSpace(strings.Split(line, ",")[2]))
			times = append(times, time.Duration(micros)*time.Microsecond)
		}
	}
	for i := range slices.Backward(times) {
		times[i] -= times[0]
	}
	return times
}

func (r *result) hasTimes(t *testing.T, want []time.Duration, tolerance time.Duration) {
	t.Helper()
	r.succeeded(t, len(want))
	for i, b := range r.buffers {
		if got := b.PTS - r.buffers[0].PTS; (got - want[i]).Abs() > tolerance {
			t.Fatalf("frame %d is at %v, want %v", i, got, want[i])
		}
	}
}

func TestTimeRunsOnAsInFFmpeg(t *testing.T) {
	t.Parallel()
	const wrap = 1 << 33 / 90000.0
	for _, c := range []struct {
		name, options string
		starts        []float64
	}{
		{"forwards.ts", withB, []float64{0, 5000, 90000}},
		{"back.ts", withB, []float64{3600, 0, 3590}},
		{"pause.ts", withoutB, []float64{0, 8, 0}},
		{"wrap.ts", withB, []float64{wrap - 1.8, 500}},
		{"false-wrap.ts", withB, []float64{3600, 3539.6}}, // FFmpeg unwraps what is a minute before the start
		{"hevc.ts", asHEVC, []float64{100, 0, 700}},
		{"mpeg2.ts", "-bf 2", []float64{100, 0, 700}},
		{"a.mpg", "", []float64{100, 0, 700}},
		{"a.vob", "-bf 2", []float64{100, 0, 700}},
		{"pause.flv", withB + ` -vf setpts=PTS+gte(N\,10)*60/TB -vsync vfr`, []float64{0}},
		{"pause.mkv", withB + ` -vf setpts=PTS+gte(N\,10)*60/TB -vsync vfr`, []float64{0}},
		{"slow.ts", withB + " -vf setpts=PTS*500 -r 1/20", []float64{0}},
		{"still.ogv", `-vf tpad=stop_mode=clone:stop_duration=12,drawbox=enable=gt(t\,12) -g 1000`, []float64{0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			path := joinAt(t, c.name, shortPattern+c.options, c.starts...)
			want := ffmpegsTimes(t, path, "v")
			everyWay(t, path, len(want), func(got *result) {
				got.whole(t)
				if len(got.buffers) == len(want) {
					got.hasTimes(t, want, time.Millisecond)
				}
			})
		})
	}
}

func TestSoundRunsOnAsInFFmpeg(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a.ts", "a.mpg", "a.ogg", "a.opus"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := joinAt(t, name, shortTone, 0, 700, 100)
			got, want := decodeFile(t, path), ffmpegsTimes(t, path, "a")
			got.whole(t)
			last := got.buffers[len(got.buffers)-1].PTS - got.buffers[0].PTS
			if (last - want[len(want)-1]).Abs() > 100*time.Millisecond {
				t.Errorf("the last frame is at %v, want %v", last, want[len(want)-1])
			}
		})
	}
}

// bothPads returns the video and the sound that an element gives of a file.
func bothPads(t *testing.T, path string, e pipeline.Element) (video, sound *result) {
	t.Helper()
	video, sound = &result{}, &result{}
	err := build(t,
		pipeline.Chain{file(path), pipeline.Named("d", e)},
		pipeline.Chain{pipeline.Ref("d.video_0"), video},
		pipeline.Chain{pipeline.Ref("d.audio_0"), sound},
	).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return video, sound
}

func TestSoundAndVideoStayInStepAcrossJumps(t *testing.T) {
	t.Parallel()
	const longerTone = "-f lavfi -i sine=d=1.3:r=48000 "
	for _, c := range []struct {
		name, options string
		starts        []float64
	}{
		{"a.ts", shortTone + shortPattern + withB, []float64{3600, 10, 9000, 9000}},
		{"longer-sound.ts", longerTone + shortPattern + withB, []float64{3600, 10, 9000, 9000}},
		{"a.mkv", longerTone + shortPattern + withB + " -c:a mp2", []float64{0, 0}},
		{"a.mp4", longerTone + shortPattern + withB + " -c:a mp2" + inPieces, []float64{0, 0, 0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			one, all := joinAt(t, c.name, c.options, c.starts[0]), joinAt(t, c.name, c.options, c.starts...)
			for _, element := range []func() pipeline.Element{
				func() pipeline.Element { return &libav.DecodeBin{} },
				func() pipeline.Element { return demuxerFor(c.name) },
			} {
				firstVideo, firstSound := bothPads(t, one, element())
				video, sound := bothPads(t, all, element())
				video.succeeded(t, len(c.starts)*shortFrames)
				want, got := firstSound.end()-firstVideo.end(), sound.end()-video.end()
				longest := time.Duration(len(c.starts)) * 1500 * time.Millisecond
				if (got-want).Abs() > 2*time.Millisecond || sound.end() > longest {
					t.Errorf("the sound ends at %v, %v after the video, want %v after", sound.end(), got, want)
				}
			}
		})
	}
}

// end returns the time of the frame that is shown last.
func (r *result) end() (end time.Duration) {
	for _, b := range r.buffers {
		end = max(end, b.PTS)
	}
	return end
}

func TestAPauseInOneTrackIsNoJump(t *testing.T) {
	t.Parallel()
	const paused = `-f lavfi -i sine=d=14:r=16000 ` + shortPattern + `-vf setpts=PTS+gte(N\,10)*12/TB -vsync vfr `
	video, _ := bothPads(t, encode(t, "a.ts", paused+withoutB), &libav.DecodeBin{})
	if got := video.end() - video.buffers[0].PTS; got != 12*time.Second+19*period {
		t.Errorf("the video lasts %v", got)
	}
}

func TestALossAtAJumpIsReported(t *testing.T) {
	t.Parallel()
	first := contents(t, joinAt(t, "a.ts", pattern+withB, 0))
	second := contents(t, joinAt(t, "a.ts", pattern+withB, 5000))
	at := len(first) / tsPacket / 2 * tsPacket
	for first[at+1] != 1 || first[at+3]&0x20 != 0 { // until it is a full packet in the middle of a frame
		at += tsPacket
	}
	got := run(t, piped(bytes.NewReader(slices.Concat(first[:at], second))), &libav.DecodeBin{})
	got.failed(t, "it is damaged between 1.")
	if got.end() > 5*time.Second {
		t.Errorf("the last frame is at %v", got.end())
	}
}

func TestSegmentsThatAreFarApartAreNoError(t *testing.T) {
	t.Parallel()
	first := contents(t, joinAt(t, "a.ts", shortPattern+withB, 0))
	second := contents(t, joinAt(t, "a.ts", shortPattern+withB, 5000))
	for at := 0; at < len(second); at += tsPacket { // as from a muxer that does not mark key frames
		if second[at+3]&0x20 != 0 && second[at+4] > 0 {
			second[at+5] &^= 0x40
		}
	}
	got := decodeFile(t, write(t, "a.ts", slices.Concat(first, second))).succeeded(t, 2*shortFrames)
	if got.end() != (2*shortFrames-1)*period {
		t.Errorf("the last frame is at %v", got.end())
	}
}
