//go:build cgo

package libav_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/pipeline"
)

// A hoard retains every buffer until the test ends.
type hoard []*buffers.Buffer

func (h *hoard) tap(t *testing.T) pipeline.Element {
	t.Cleanup(func() {
		for _, b := range *h {
			b.Release()
		}
	})
	return pipeline.Named("hoarder", &tap{func(b *buffers.Buffer) { *h = append(*h, b.Retain()) }})
}

func TestRetainedFramesStayAsTheyWere(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]string{
		"predicted.mp4": withB, "drawn-over.mov": "-c:v qtrle -pix_fmt rgb24", "wrapped.nut": "-c:v rawvideo",
	} {
		path := clip(t, name, "128x96", 12, options)
		var kept hoard
		run(t, file(path), &libav.DecodeBin{}, kept.tap(t)).succeeded(t, 12)
		var got []byte
		for _, b := range kept {
			data, _ := packed(b)
			got = append(got, data...)
		}
		if !bytes.Equal(got, reference(t, path, "")) {
			t.Errorf("%s: the frames changed after they were pushed", name)
		}
	}
}

func TestFramesAreNeverWritable(t *testing.T) {
	t.Parallel()
	check := func(b *buffers.Buffer) {
		if b.Memory().Exclusive() {
			t.Error("an element could draw on what the decoder predicts from")
		}
	}
	run(t, file(clip(t, "a.mp4", "128x96", 12, withB)), &libav.DecodeBin{}, &tap{check}).succeeded(t, 12)
}

func TestExhaustedPoolNamesItsHolder(t *testing.T) {
	t.Parallel()
	path := clip(t, "a.mp4", "64x48", 100, withB)
	for _, chain := range []pipeline.Chain{
		{file(path), &libav.DecodeBin{}},
		{file(path), &libav.DecodeBin{MaxThreads: 3}},
		{&core.MultiFileSrc{Location: path}, &libav.DecodeBin{}},
		{file(path), &libav.QTDemux{}, &libav.AVDecH264{}},
	} {
		got := run(t, append(chain, new(hoard).tap(t))...)
		got.failed(t, "hoarder")
		if !errors.Is(got.err, allocator.ErrExhausted) || got.log.Len() > 0 {
			t.Errorf("got %v, and the log:\n%s", got.err, &got.log)
		}
	}
}

// memoryInUse returns the resident bytes, less what Go has set aside but does not use.
func memoryInUse(t *testing.T) int {
	t.Helper()
	debug.FreeOSMemory()
	statm, err := os.ReadFile("/proc/self/statm")
	var size, resident int
	if _, scanErr := fmt.Sscan(string(statm), &size, &resident); err != nil || scanErr != nil {
		t.Skip("this system does not tell resident memory")
	}
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return resident*os.Getpagesize() - int(m.Sys-m.HeapReleased-m.HeapAlloc)
}

func TestMemoryIsFlat(t *testing.T) {
	info, _ := debug.ReadBuildInfo()
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector's own memory grows")
	}
	path := clip(t, "a.mp4", "64x48", 20, withB)
	t.Run("frames", func(t *testing.T) {
		long := filepath.Join(t.TempDir(), "long.mp4")
		ffmpeg(t, "-stream_loop 999 -i FILE -c copy FILE", path, long)
		var samples []int
		measure := &tap{func(b *buffers.Buffer) {
			if b.Frame%4000 == 3999 {
				samples = append(samples, memoryInUse(t))
			}
		}}
		err := build(
			t,
			pipeline.Chain{file(long), &libav.QTDemux{}, &libav.AVDecH264{}, measure, &core.FakeSink{}},
		).Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		checkFlat(t, samples)
	})
	t.Run("starts", func(t *testing.T) {
		deep := clip(t, "deep.mp4", "64x48", 3, withB+" -pix_fmt yuv420p10le")
		bad := write(t, "bad.mp4", contents(t, path)[:500])
		var samples []int
		for i := range 1500 {
			name := []string{path, deep, bad}[i%3]
			for _, err := range build(t, pipeline.Chain{file(name), &libav.DecodeBin{}}).Frames(t.Context()) {
				if (err != nil) != (name == bad) {
					t.Fatalf("%s: got error %v", name, err)
				} else if i%2 == 0 {
					break
				}
			}
			if i%150 == 149 {
				samples = append(samples, memoryInUse(t))
			}
		}
		checkFlat(t, samples)
	})
}

// checkFlat fails if memory grew at every step. A leak does that; a new thread, with its own heap in C, makes one jump.
func checkFlat(t *testing.T, samples []int) {
	t.Helper()
	const slack = 64 << 10
	for i := 1; i < len(samples); i++ {
		if samples[i]-samples[i-1] < slack {
			return
		}
	}
	t.Errorf("the bytes in use were %v", samples)
}
