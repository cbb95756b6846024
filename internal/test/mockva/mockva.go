// Package mockva stands in for VA-API, so that FFmpeg's own code for hardware decoding runs in a child process on a
// machine that has no GPU. It decodes H.264 (constrained baseline, main and high) and HEVC (main and main 10).
//
//	gpu := mockva.Device{Clips: []string{clip}}.Start(t)
//	cmd := exec.Command("ffmpeg", "-hwaccel", "vaapi", "-hwaccel_device", gpu.Node(), "-i", clip, "-f", "null", "-")
//	cmd.Env = append(os.Environ(), gpu.Env()...)
//
// The child decodes the clips in software when it first opens the device, keeps every picture in memory, and then
// recognises each picture by its slices. So the slices may come in any container or over RTP, and a picture is whole
// even if those that it refers to were left out.
package mockva

import (
	"bytes"
	"cmp"
	_ "embed" // for the C source
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

// Device describes a GPU.
type Device struct {
	Clips    []string // the files whose pictures it can decode
	MaxWidth int      // the largest coded width; 0 means 4096
	Sessions int      // how many contexts a process may have at once; 0 means any number
	NoHEVC   bool     // it has no profile for HEVC

	// Each context decodes this many pictures, and then vaEndPicture always fails.
	// With 0 it never fails, and with -1 it fails from the start.
	FailDecodingAfter int
	// The same for vaGetImage, which reads back the surfaces that a context has decoded into.
	FailDownloadsAfter int
	// If set, those two failures hit only streams of this coded width.
	FailsOnlyWidth int
	// If set, one call of vaSyncSurface in so many reports a decoding error, as Intel's driver does for bad data.
	FailSyncsEvery int
}

// Mock is a Device that child processes can use.
type Mock struct {
	env          []string
	node, report string
}

// Report says what the child processes have done with the device, all together.
type Report struct {
	Displays     int // calls of vaInitialize
	Contexts     int // contexts made
	Pictures     int // pictures decoded
	Unknown      int // those of the pictures that are in no clip, and so came out as garbage
	Downloads    int // surfaces read back
	LargestPool  int // the most surfaces that a context was made with
	PeakSurfaces int // the most surfaces that a process had at once
	SurfacesLeft int // made and not destroyed
	ContextsLeft int // made and not destroyed
}

// counters is the content of the report file: the fields of Report, in order.
type counters [9]int32

// Start prepares the device. It skips the test on systems other than Linux, and where the mock cannot be compiled
// for want of a tool or a header.
func (d Device) Start(t testing.TB) *Mock {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the mock of VA-API needs Linux")
	}
	testenv.Tool(t, "cc")
	if exec.Command(testenv.Tool(t, "pkg-config"), "--exists", "libva-drm", "libavformat").Run() != nil {
		testenv.Missing(t, "libva-dev or libavformat-dev")
	}
	library, err := compileOnce()
	if err != nil {
		t.Fatal(err)
	}
	clips := make([]string, len(d.Clips))
	for i, clip := range d.Clips {
		clips[i], err = filepath.Abs(clip)
		if err != nil {
			t.Fatal(err)
		}
	}

	folder := t.TempDir()
	write := func(name string, content []byte) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	m := &Mock{node: write("renderD128", nil), report: write("report", make([]byte, binary.Size(counters{})))}
	m.env = []string{
		"LD_PRELOAD=" + write("mockva.so", library),
		"MOCKVA_REPORT=" + m.report,
		"MOCKVA_CLIPS=" + strings.Join(clips, "\n"),
		fmt.Sprint("MOCKVA_MAX_WIDTH=", cmp.Or(d.MaxWidth, 4096)),
		fmt.Sprint("MOCKVA_SESSIONS=", d.Sessions),
		fmt.Sprint("MOCKVA_FAIL_DECODING_AFTER=", d.FailDecodingAfter),
		fmt.Sprint("MOCKVA_FAIL_DOWNLOADS_AFTER=", d.FailDownloadsAfter),
		fmt.Sprint("MOCKVA_FAILS_ONLY_WIDTH=", d.FailsOnlyWidth),
		fmt.Sprint("MOCKVA_FAIL_SYNCS_EVERY=", d.FailSyncsEvery),
	}
	if d.NoHEVC {
		m.env = append(m.env, "MOCKVA_NO_HEVC=1")
	}
	return m
}

// Env returns the variables to add to a child's environment.
func (m *Mock) Env() []string { return slices.Clone(m.env) }

// Node returns a path to use as the render node. Any other file that the child can read and write would do.
func (m *Mock) Node() string { return m.node }

// Report returns the counts so far. A child may still be running, or have been killed.
func (m *Mock) Report(t testing.TB) Report {
	t.Helper()
	content, err := os.ReadFile(m.report)
	if err != nil {
		t.Fatal(err)
	}
	var c counters
	if _, err := binary.Decode(content, binary.NativeEndian, &c); err != nil {
		t.Fatal(err)
	}
	return Report{
		Displays: int(c[0]), Contexts: int(c[1]), Pictures: int(c[2]), Unknown: int(c[3]), Downloads: int(c[4]),
		LargestPool: int(c[5]), PeakSurfaces: int(c[6]), SurfacesLeft: int(c[7]), ContextsLeft: int(c[8]),
	}
}

//go:embed testdata/mockva.c
var source []byte

var compileOnce = sync.OnceValues(compile)

// compile returns the content of the shared library, so that no file outlives the test that uses it.
func compile() ([]byte, error) {
	folder, err := os.MkdirTemp("", "mockva")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	flags, err := exec.Command("pkg-config", "--cflags", "--libs", "libva", "libavformat", "libavcodec",
		"libavutil").Output()
	if err != nil {
		return nil, fmt.Errorf("pkg-config: %w", err)
	}
	path := filepath.Join(folder, "mockva.so")
	cc := exec.Command("cc", "-Wall", "-Werror", "-O2", "-shared", "-fPIC", "-pthread", "-o", path, "-x", "c", "-")
	cc.Args = append(cc.Args, strings.Fields(string(flags))...)
	cc.Stdin = bytes.NewReader(source)
	if output, err := cc.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("compiling mockva.c: %w\n%s", err, output)
	}
	return os.ReadFile(path)
}
