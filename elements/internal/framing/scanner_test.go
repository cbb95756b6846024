package framing_test

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/elements/internal/framing"
	"github.com/weft/weft/internal/test/testenv"
)

// samples returns a short file in each container, by FFmpeg's name for its demuxer.
func samples(t testing.TB) map[string][]byte {
	t.Helper()
	muxers := map[string][]string{
		"mpegts": {"mpegts"}, "mpeg": {"vob"}, "matroska": {"matroska", "-c:a", "mp3"}, "avi": {"avi"}, "flv": {"flv"},
		"asf": {"asf"}, "ogg": {"ogg"}, "mp3": {"mp3"}, "aac": {"adts"}, "ac3": {"ac3"}, "eac3": {"eac3"},
		"mov": {"mp4", "-frag_duration", "200000", "-movflags", "empty_moov"},
		"wav": {"wav"}, "w64": {"w64"}, "aiff": {"aiff"}, "caf": {"caf"},
	}
	folder, args := t.TempDir(), []string{
		"-nostdin",
		"-v",
		"error",
		"-f",
		"lavfi",
		"-i",
		"anoisesrc=d=1:r=44100:seed=1",
	}
	args = append(args, "-f", "lavfi", "-i", "testsrc2=d=1")
	for name, options := range muxers {
		args = slices.Concat(args, []string{"-vn", "-f"}, options, []string{filepath.Join(folder, name)})
	}
	for name, options := range map[string][]string{
		"gif": {"-s", "32x32"}, "apng": {"-s", "32x32"}, "dv": {"-s", "720x576", "-pix_fmt", "yuv420p", "-an"},
	} {
		muxers[name] = options
		args = slices.Concat(args, options, []string{"-frames:v", "2", "-f", name, filepath.Join(folder, name)})
	}
	if output, err := exec.Command(testenv.Tool(t, "ffmpeg"), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	files := map[string][]byte{}
	for name := range muxers {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = data
	}
	return files
}

type findings struct {
	Faults []framing.Fault
	Ending framing.Ending
}

// scan gives a scanner a file in pieces of one size.
func scan(container string, data []byte, piece int) findings {
	s := framing.NewScanner(container)
	for offset := 0; offset < len(data); offset += piece {
		s.Scan(int64(offset), data[offset:min(offset+piece, len(data))])
	}
	ending := s.Finish(int64(len(data)))
	slices.Sort(ending.Unfinished)
	return findings{s.Faults(), ending}
}

func TestWholeFilesHaveNoFault(t *testing.T) {
	t.Parallel()
	for name, data := range samples(t) {
		if got := scan(name, data, 1); got.Faults != nil || got.Ending.Truncated || got.Ending.Short {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestFindingsDoNotDependOnHowTheBytesCome(t *testing.T) {
	t.Parallel()
	files := samples(t)
	names := slices.Sorted(maps.Keys(files))
	rapid.Check(t, func(r *rapid.T) {
		name := rapid.SampledFrom(names).Draw(r, "container")
		data := bytes.Clone(files[name])
		for range rapid.IntRange(1, 5).Draw(r, "changes") {
			from := rapid.IntRange(0, len(data)).Draw(r, "from")
			to := min(from+rapid.IntRange(0, 2000).Draw(r, "removed"), len(data))
			data = slices.Replace(data, from, to, rapid.SliceOf(rapid.Byte()).Draw(r, "added")...)
		}
		got, want := scan(name, data, rapid.IntRange(1, 5000).Draw(r, "piece")), scan(name, data, len(data))
		if !reflect.DeepEqual(got, want) {
			r.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func FuzzScanner(f *testing.F) {
	for name, data := range samples(f) {
		f.Add(name, data)
	}
	f.Fuzz(func(_ *testing.T, container string, data []byte) {
		if framing.NewScanner(container) != nil {
			scan(container, data, 1000)
		}
		new(framing.JPEGChecker).HasHole(data)
	})
}
