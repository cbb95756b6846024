//go:build cgo

package libav_test

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

const (
	pattern  = "-f lavfi -i testsrc2=s=128x96:d=3 -threads 1 "
	noise    = "-f lavfi -i anoisesrc=d=4:r=48000:a=0.1:seed=1 "
	asHEVC   = "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none:frame-threads=1:keyint=10"
	inPieces = " -movflags frag_keyframe+empty_moov+default_base_moof"
	tsPacket = 188
)

// containers are the files that show their own losses. Those whose names start with "sound" have no video.
var containers = map[string]string{
	"h264.ts": pattern + withB, "hevc.ts": pattern + asHEVC, "both.m2ts": noise + pattern + withB,
	"a.mkv": noise + pattern + withB, "a.flv": pattern + withB, "a.avi": pattern + "-c:v mpeg4",
	"fragments.mp4": pattern + withB + inPieces, "a.mpg": pattern, "a.wmv": pattern,
	"sound.ts": noise, "sound.mp3": noise, "sound.aac": noise, "sound.ac3": noise,
	"sound.ogg": noise + "-page_duration 100000", "sound.opus": noise + "-page_duration 100000", "sound.flac": noise,
}

// ffmpegsFrames returns how many frames of video, or else of sound, the ffmpeg command gets from a file.
func ffmpegsFrames(t *testing.T, path string) (frames int) {
	t.Helper()
	track := "v"
	if strings.HasPrefix(filepath.Base(path), "sound") {
		track = "a"
	}
	list := ffmpeg(t, "-max_error_rate 1 -threads 1 -i FILE -map 0:"+track+":0 -vsync passthrough -f framecrc -", path)
	for line := range bytes.Lines(list) {
		if line[0] != '#' {
			frames++
		}
	}
	return frames
}

// everyWay reads a file by each road that a line can take, and requires the same number of frames by all.
func everyWay(t *testing.T, path string, frames int, check func(*result)) {
	t.Helper()
	chains := []pipeline.Chain{
		{file(path), &libav.DecodeBin{}},
		{piped(bytes.NewReader(contents(t, path))), &libav.DecodeBin{}},
	}
	if demuxer := demuxerFor(path); demuxer != nil {
		chains = append(chains, pipeline.Chain{file(path), demuxer, &libav.DecodeBin{}})
	}
	for i, chain := range chains {
		got := run(t, chain...)
		check(got)
		if isPipe := i == 1; len(got.buffers) != frames && !isPipe { // FFmpeg searches a pipe less well
			t.Errorf("road %d: got %d frames, want %d", i, len(got.buffers), frames)
		}
	}
	if !strings.HasPrefix(filepath.Base(path), "sound") {
		check(run(t, file(path), &libav.DecodeBin{}, every(30, 0)))
	}
}

// whole requires that nothing was reported, and no frame marked.
func (r *result) whole(t *testing.T) {
	t.Helper()
	isMarked := func(b *buffers.Buffer) bool { return b.Flags&(buffers.Damaged|buffers.Discontinuous) != 0 }
	if marked := slices.IndexFunc(r.buffers, isMarked); r.err != nil || r.log.Len() > 0 || marked >= 0 {
		t.Errorf("got error %v, a mark on frame %d, and the log:\n%s", r.err, marked, &r.log)
	}
}

func randomBytes(random *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

func TestALossGivesWhatFFmpegGivesAndThenFails(t *testing.T) {
	t.Parallel()
	for name, options := range containers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data, random := contents(t, encode(t, name, options)), rand.New(rand.NewPCG(1, 3))
			from := len(data)/4 + random.IntN(len(data)/4)
			size := len(data)/5 + 1
			before, after := data[:from], data[from+size:]
			for kind, damaged := range map[string][]byte{
				"cut":     before,
				"zeros":   slices.Concat(before, make([]byte, size), after),
				"noise":   slices.Concat(before, randomBytes(random, size), after),
				"removed": slices.Concat(before, after),
			} {
				t.Run(kind, func(t *testing.T) {
					path := write(t, name, damaged)
					everyWay(t, path, ffmpegsFrames(t, path), func(got *result) {
						if kind == "cut" {
							got.failed(t, "it is truncated: nothing after ")
						}
						got.failed(t, "it is ")
					})
				})
			}
		})
	}
}

// FFmpeg searches 64 KiB for a sync byte, and then asks to be called again.
func TestALongStretchOfDamageDoesNotEndATransportStream(t *testing.T) {
	t.Parallel()
	path := encode(t, "a.ts", pattern+withoutB)
	data, whole := contents(t, path), decodeFile(t, path).succeeded(t, 75)
	damaged := write(t, "a.ts", slices.Concat(data[:100*tsPacket], make([]byte, 1000*tsPacket), data[130*tsPacket:]))
	everyWay(t, damaged, ffmpegsFrames(t, damaged), func(got *result) {
		got.failed(t, "(188000 bytes at offset 18800 cannot be read)")
		got.failed(t, "it is damaged between ")
		if last := got.buffers[len(got.buffers)-1]; len(got.buffers) > 3 && last.PTS != whole.buffers[74].PTS {
			t.Errorf("the last frame is at %v", last.PTS)
		}
	})
}

func TestFramesOfADamagedFileAreMarkedOrExact(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]string{
		"a.ts": asHEVC, "a.mkv": asHEVC, "a.flv": withB, "a.avi": "-c:v mpeg4 -g 10", "a.mp4": withB + inPieces,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := encode(t, name, pattern+options)
			data, whole := contents(t, path), decodeFile(t, path).succeeded(t, 75)
			clear(data[len(data)/2:][:len(data)/12])
			damaged := write(t, name, data)
			got := decodeFile(t, damaged)
			got.failed(t, "it is damaged")
			for _, b := range got.buffers {
				isInTurn := b.PTS%period == 0
				want := whole.buffers[min(b.PTS/period, 74)]
				if isInTurn && !b.Flags.Has(buffers.Damaged) && !bytes.Equal(b.Bytes(), want.Bytes()) {
					t.Errorf("the frame at %v is wrong, and not marked", b.PTS)
				}
			}
		})
	}
}

func TestPacketsThatATransportStreamLacks(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]string{
		"h264.ts": pattern + withB, "hevc.ts": pattern + asHEVC, "mpeg2.ts": pattern + "-bf 2", "sound.ts": noise,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data, random := contents(t, encode(t, name, options)), rand.New(rand.NewPCG(1, 2))
			for range 8 {
				at := tsPacket * (20 + random.IntN(len(data)/tsPacket-60))
				for data[at+1] != 1 || data[at+3]&0x20 != 0 { // until it is a full packet in the middle of a frame
					at += tsPacket
				}
				for words, damaged := range map[string][]byte{
					"is truncated":                   data[:at],
					"packets are missing at offset ": slices.Concat(data[:at], data[at+tsPacket:]),
				} {
					path := write(t, name, damaged)
					decodeFile(t, path).failed(t, words)
					run(t, file(path), &libav.TSDemux{}).failed(t, words)
				}
			}
		})
	}
}

func TestCutH265(t *testing.T) {
	t.Parallel()
	data, random := contents(t, encode(t, "a.hevc", pattern+asHEVC)), rand.New(rand.NewPCG(1, 2))
	var ends []int // of the frames
	for end := 3000; end < len(data); end++ {
		if bytes.HasPrefix(data[end:], []byte{0, 0, 0, 1}) && data[end+4]>>1 < 16 {
			ends = append(ends, end)
		}
	}
	const cuts = 20
	found := 0
	for range cuts {
		end := ends[random.IntN(len(ends))]
		decodeFile(t, write(t, "whole.hevc", data[:end])).whole(t)
		err := decodeFile(t, write(t, "cut.hevc", data[:end-10-random.IntN(30)])).err
		if err != nil && strings.Contains(err.Error(), "is truncated") {
			found++
		}
	}
	if found < cuts*8/10 { // a frame's last few bytes may hold nothing but motion, which a lone frame does not show
		t.Errorf("%d of %d cuts were found", found, cuts)
	}
}

func TestCutsThatLeaveTheFramingWhole(t *testing.T) {
	t.Parallel()
	ogg := contents(t, encode(t, "a.ogg", noise))
	decodeFile(t, write(t, "a.ogg", ogg[:bytes.LastIndex(ogg, []byte("OggS"))])).failed(t, "is truncated")

	const mp3Frame = 192 // bytes, at 64 kbit/s
	mp3 := contents(t, encode(t, "a.mp3", noise+"-b:a 64k"))
	decodeFile(t, write(t, "a.mp3", mp3[:len(mp3)-9*mp3Frame])).failed(t, "is truncated")

	mkv := contents(t, encode(t, "a.mkv", pattern+withB))
	decodeFile(t, write(t, "a.mkv", mkv[:bytes.LastIndex(mkv, []byte("\x1f\x43\xb6\x75"))])).failed(t, "is truncated")

	flv := contents(t, encode(t, "a.flv", pattern+withB))
	clear(flv[len(flv)/2:]) // as a download leaves it
	decodeFile(t, write(t, "a.flv", flv)).failed(t, "is truncated")

	for name, options := range map[string]string{"a.aiff": noise, "a.y4m": pattern, "a.mxf": pattern} {
		data := contents(t, encode(t, name, options))
		decodeFile(t, write(t, name, data[:len(data)/2])).failed(t, "is truncated")
	}
}

// Such damage is followed by no header, and so looks like a tag at the end.
func TestDamageThatTakesTheLastHeader(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	live := ffmpeg(t, pattern+withB+" -cluster_time_limit 500 -f matroska -")
	decodeFile(t, write(t, "a.mkv", slices.Concat(live, []byte("TAG"), randomBytes(random, 125)))).whole(t)
	decodeFile(t, write(t, "a.mkv", slices.Concat(live, make([]byte, 3000)))).whole(t)
	damaged := bytes.Clone(live)
	copy(damaged[bytes.LastIndex(live, []byte("\x1f\x43\xb6\x75")):], randomBytes(random, 100))
	path := write(t, "a.mkv", damaged)
	everyWay(t, path, ffmpegsFrames(t, path), func(got *result) { got.failed(t, "it is damaged from ") })
	decodeFile(t, write(t, "a.mkv", slices.Concat(damaged, live))).failed(t, "it is damaged ")

	// Elsewhere it may be a recorder's own data.
	for _, name := range []string{"h264.ts", "fragments.mp4"} {
		data := slices.Concat(contents(t, encode(t, name, containers[name])), randomBytes(random, 5000))
		got := decodeFile(t, write(t, name, data))
		if got.err != nil || !strings.Contains(got.log.String(), "nothing after offset ") {
			t.Errorf("%s: got error %v, and the log:\n%s", name, got.err, &got.log)
		}
	}
}

func TestAMissingFragment(t *testing.T) {
	t.Parallel()
	fragments := bytes.Split(contents(t, encode(t, "a.mp4", pattern+withoutB+inPieces)), []byte("moof"))
	copy(fragments[2][len(fragments[2])-4:], fragments[3][len(fragments[3])-4:]) // the next one's size
	got := decodeFile(t, write(t, "a.mp4", bytes.Join(slices.Delete(fragments, 3, 4), []byte("moof"))))
	got.failed(t, "it is damaged between 760ms and 1.2s (a fragment is missing")
}

func TestWholeFilesAreNotReported(t *testing.T) {
	t.Parallel()
	const variableRate = `-vf select=lt(n\,20)+gt(n\,50) -vsync vfr `
	for name, options := range containers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := encode(t, name, strings.Replace(options, pattern, pattern+variableRate, 1))
			data, frames := contents(t, path), ffmpegsFrames(t, path)
			everyWay(t, path, frames, func(got *result) { got.whole(t) })
			decodeFile(t, write(t, name, slices.Concat(data, id3v1))).whole(t)
			decodeFile(t, write(t, name, slices.Concat(data, make([]byte, 3000)))).whole(t)
		})
	}
}

// gstLaunch runs a line that writes a file of this name, and returns the file's path.
func gstLaunch(t *testing.T, name, line string) string {
	t.Helper()
	command := exec.Command("sh", "-c", testenv.Tool(t, "gst-launch-1.0")+" -q "+line)
	command.Dir = t.TempDir()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return filepath.Join(command.Dir, name)
}

func TestGStreamersFilesAreWhole(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{
		"a.flv":  "videotestsrc num-buffers=10 ! x264enc ! flvmux ! filesink location=a.flv",
		"a.wav":  "audiotestsrc num-buffers=20 ! wavenc ! fdsink | cat > a.wav",
		"a.aiff": "audiotestsrc num-buffers=20 ! audioconvert ! aiffmux ! fdsink | cat > a.aiff",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			decodeFile(t, gstLaunch(t, name, line)).whole(t)
		})
	}
}

func TestAJoinIsNoLoss(t *testing.T) {
	t.Parallel()
	for name, options := range containers {
		if name == "a.wmv" || name == "sound.flac" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := encode(t, name, options)
			frames, data := len(decodeFile(t, path).buffers), contents(t, path)
			got := decodeFile(t, write(t, name, slices.Concat(data, data)))
			got.whole(t)
			if len(got.buffers) < 2*frames {
				t.Errorf("got %d frames from two files of %d", len(got.buffers), frames)
			}
		})
	}
	mp4 := contents(t, clip(t, "a.mp4", "64x48", 5, withB))
	decodeFile(t, write(t, "a.mp4", slices.Concat(mp4, mp4))).failed(t, "another file joined on")
	first, second := clip(t, "a.ts", "64x48", 9, withB), clip(t, "b.ts", "64x48", 9, withB+" -mpegts_start_pid 500")
	otherPIDs := write(t, "a.ts", slices.Concat(contents(t, first), contents(t, second)))
	decodeFile(t, otherPIDs).failed(t, "another file joined on")
}

func TestJoinedSegments(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]string{
		"counted afresh":  "-f segment -segment_time 0.8 FILE",
		"timed afresh":    "-f segment -segment_time 0.8 -reset_timestamps 1 FILE",
		"cut at any time": "-f segment -segment_time 0.7 -break_non_keyframes 1 FILE",
		"counted on":      "-hls_time 0.8 -hls_segment_filename FILE FILE",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			ffmpeg(t, noise+pattern+withB+" "+options, filepath.Join(folder, "%d.ts"), filepath.Join(folder, "a.m3u8"))
			var segments [][]byte
			for i := range 4 {
				segments = append(segments, contents(t, filepath.Join(folder, strconv.Itoa(i)+".ts")))
			}
			joined := write(t, "a.ts", slices.Concat(segments...))
			everyWay(t, joined, ffmpegsFrames(t, joined), func(got *result) { got.whole(t) })
			if name == "counted on" {
				got := decodeFile(t, write(t, "a.ts", slices.Concat(segments[0], segments[2])))
				got.succeeded(t, 40)
				if !strings.Contains(got.log.String(), "its segments leave out 760ms to 1.6s") {
					t.Errorf("the log is:\n%s", &got.log)
				}
			}
		})
	}
}

func TestRealFilesAreWhole(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"media/video/odd", "media/audio"} {
		err := filepath.WalkDir(testenv.Shared(t, folder), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || slices.Contains([]string{".txt", ".rttm"}, filepath.Ext(path)) {
				return err
			}
			run(t, file(path), &libav.DecodeBin{}, every(1000, 0)).whole(t)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestDamageThatOnlyADecoderSeesIsAWarning(t *testing.T) {
	t.Parallel()
	clips := map[string]string{"a.h264": pattern + withB, "a.hevc": pattern + asHEVC, "a.m4a": noise}
	for name, options := range clips {
		data := contents(t, encode(t, name, options))
		clear(data[len(data)/2:][:len(data)/20])
		if got := decodeFile(t, write(t, name, data)); got.err != nil || !strings.Contains(got.log.String(), "near=") {
			t.Errorf("%s: got error %v, and the log:\n%s", name, got.err, &got.log)
		}
	}
}

func TestALossStopsNothingElse(t *testing.T) {
	t.Parallel()
	long := clip(t, "long.mp4", "128x96", 200, withB)
	data := contents(t, clip(t, "a.ts", "64x48", 20, withB))
	cut := write(t, "cut.ts", data[:len(data)-100])
	first, second, other := &result{}, &result{}, &result{}
	first.err = build(t,
		pipeline.Chain{file(cut), pipeline.Named("t", &core.Tee{}), &libav.DecodeBin{}, first},
		pipeline.Chain{pipeline.Ref("t"), &libav.TSDemux{}, &libav.DecodeBin{}, second},
		pipeline.Chain{file(long), &libav.DecodeBin{}, other},
	).Run(t.Context())
	first.failed(t, "cut.ts: it is truncated")
	second.succeeded(t, len(first.buffers))
	other.succeeded(t, 200)
}
