package mockva_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/internal/test/mockva"
	"github.com/weft/weft/internal/test/testenv"
)

const (
	frames = 12 // in each clip

	h264 = "-c:v libx264 -preset veryfast -g 6 -bf 2 -b_strategy 0 "
	hevc = "-c:v libx265 -preset ultrafast -x265-params keyint=6:bframes=2:log-level=error "
)

func encode(t *testing.T, name, source, options string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	args := slices.Concat([]string{"-v", "error", "-f", "lavfi", "-i", source, "-frames:v", strconv.Itoa(frames)},
		strings.Fields(options), []string{path})
	if output, err := exec.Command(testenv.Tool(t, "ffmpeg"), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return path
}

// decode decodes clips in one process, on the GPU if there is one. It returns each clip's checksums, and the log.
func decode(t *testing.T, gpu *mockva.Mock, clips ...string) (sums [][]string, log string) {
	t.Helper()
	cmd := exec.Command(testenv.Tool(t, "ffmpeg"), "-v", "error")
	for _, clip := range clips {
		if gpu != nil {
			cmd.Env = append(os.Environ(), gpu.Env()...)
			cmd.Args = append(cmd.Args, "-hwaccel", "vaapi", "-hwaccel_device", gpu.Node())
		}
		cmd.Args = append(cmd.Args, "-threads", "2", "-i", clip)
	}
	cmd.Dir = t.TempDir()
	for i, clip := range clips {
		cmd.Args = append(cmd.Args, "-map", strconv.Itoa(i), "-vsync", "passthrough", "-autoscale", "0")
		format := "yuv420p"
		if strings.HasPrefix(filepath.Base(clip), "10bit") {
			format = "yuv420p10le"
		}
		cmd.Args = append(cmd.Args, "-pix_fmt", format, "-f", "framemd5", strconv.Itoa(i))
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		output = append(output, err.Error()...)
	}
	sums = make([][]string, len(clips))
	for i := range clips {
		for line := range bytes.Lines(read(t, filepath.Join(cmd.Dir, strconv.Itoa(i)))) {
			if line[0] != '#' {
				sums[i] = append(sums[i], string(line[bytes.LastIndexByte(line, ' ')+1:]))
			}
		}
	}
	return sums, string(output)
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestGivesThePicturesOfSoftwareDecoding(t *testing.T) {
	resized := filepath.Join(t.TempDir(), "resized.h264")
	halves := slices.Concat(read(t, encode(t, "small.h264", "testsrc2=s=160x120", h264)),
		read(t, encode(t, "large.h264", "testsrc2=s=320x180", h264)))
	if err := os.WriteFile(resized, halves, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, clips := range map[string][]string{
		"cropped":  {encode(t, "a.mp4", "testsrc2=s=1920x1080", h264)},
		"baseline": {encode(t, "a.ts", "testsrc2=s=160x120", h264+"-profile:v baseline -slices 3")},
		"HEVC":     {encode(t, "a.mp4", "testsrc2=s=322x182", hevc)},
		"10 bits":  {encode(t, "10bit.hevc", "testsrc2=s=160x120", hevc+"-pix_fmt yuv420p10le")},
		"resized":  {resized},
		// Only their key frames differ.
		"still": {
			encode(t, "a.mkv", "color=red:s=160x120", h264+"-profile:v main -qp 20"),
			encode(t, "b.mkv", "color=blue:s=160x120", h264+"-profile:v main -qp 20"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			gpu := mockva.Device{Clips: clips}.Start(t)
			want, _ := decode(t, nil, clips...)
			got, log := decode(t, gpu, clips...)
			if !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("got %q, want %q\n%s", got, want, log)
			}
			r, total := gpu.Report(t), len(slices.Concat(want...))
			if total < frames || r.Pictures != total || r.Downloads != total || r.Contexts != total/frames {
				t.Errorf("%+v for %d frames", r, total)
			}
			if r.Displays != len(clips) || r.PeakSurfaces == 0 || r.SurfacesLeft != 0 || r.ContextsLeft != 0 {
				t.Errorf("%+v", r)
			}
		})
	}
}

func TestLimitsAndFailures(t *testing.T) {
	clips := []string{encode(t, "a.mp4", "testsrc2=s=160x120", h264), encode(t, "b.mp4", "testsrc2=s=320x176", hevc)}
	for name, c := range map[string]struct {
		device              mockva.Device
		pictures, downloads int // -1 if it depends on FFmpeg's threads
		log                 string
	}{
		"MaxWidth":           {mockva.Device{MaxWidth: 160}, frames, frames, "Hardware does not support image size"},
		"Sessions":           {mockva.Device{Sessions: 1}, -1, -1, "Failed to create decode context"},
		"NoHEVC":             {mockva.Device{NoHEVC: true}, frames, frames, "No support for codec hevc"},
		"FailDecodingAfter":  {mockva.Device{FailDecodingAfter: 5}, 10, -1, "Failed to end picture decode"},
		"FailDownloadsAfter": {mockva.Device{FailDownloadsAfter: -1}, -1, 0, "Failed to read image from surface"},
		"FailsOnlyWidth": {
			mockva.Device{FailDecodingAfter: 5, FailsOnlyWidth: 320}, frames + 5, -1, "Failed to end picture decode",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.device.Clips = clips
			gpu := c.device.Start(t)
			_, log := decode(t, gpu, clips...)
			r := gpu.Report(t)
			if c.pictures >= 0 && r.Pictures != c.pictures || c.downloads >= 0 && r.Downloads != c.downloads {
				t.Errorf("%+v, want %d pictures and %d downloads", r, c.pictures, c.downloads)
			}
			if !strings.Contains(log, c.log) {
				t.Errorf("the log lacks %q:\n%s", c.log, log)
			}
		})
	}
}

func TestPicturesOfOtherClipsAreGarbage(t *testing.T) {
	clip := encode(t, "a.mp4", "testsrc2=s=160x120", h264)
	gpu := mockva.Device{}.Start(t)
	sums, _ := decode(t, gpu, clip)
	if r := gpu.Report(t); r.Unknown != frames || len(slices.Compact(sums[0])) != 1 {
		t.Errorf("%+v, %q", r, sums)
	}
}
