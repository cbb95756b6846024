//go:build cgo

package libav_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/internal/rawframe"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// ffmpeg runs the command, and returns its standard output. Files are listed apart, as their names may hold spaces.
func ffmpeg(t testing.TB, args string, files ...string) []byte {
	t.Helper()
	words := strings.Fields("-nostdin -v error -y " + args)
	for i := range words {
		if words[i] == "FILE" {
			words[i], files = files[0], files[1:]
		}
	}
	var log strings.Builder
	command := exec.Command(testenv.Tool(t, "ffmpeg"), words...)
	command.Stderr = &log
	output, err := command.Output()
	if err != nil {
		t.Fatalf("ffmpeg %s: %v\n%s", args, err, &log)
	}
	return output
}

// clip encodes a moving pattern at 25 frames a second, and returns the file's path.
func clip(t testing.TB, name, size string, frames int, options string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	ffmpeg(
		t,
		fmt.Sprintf("-f lavfi -i testsrc2=s=128x96,scale=%s -frames:v %d -threads 1 %s FILE", size, frames, options),
		path,
	)
	return path
}

const (
	withB    = "-c:v libx264 -g 10 -sc_threshold 0 -bf 3 -b_strategy 0"
	withoutB = "-c:v libx264 -g 10 -sc_threshold 0 -bf 0"
)

// reference returns the packed planes of every frame, as the ffmpeg command decodes them.
func reference(t testing.TB, path, options string) []byte {
	t.Helper()
	return ffmpeg(t, "-noautorotate -i FILE -map 0:v:0 -vsync passthrough -autoscale 0 "+options+" -f rawvideo -", path)
}

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// packed copies a buffer's bytes, with no gaps between the rows of a raw frame.
func packed(b *buffers.Buffer) (data []byte, err error) {
	if b.Format.Media != buffers.RawVideo {
		return bytes.Clone(b.Bytes()), nil
	}
	p, err := rawframe.Picture(b)
	if err != nil {
		return nil, err
	}
	for i, layout := range p.Layout.Planes {
		rowBytes, rows := layout.Size(p.Width, p.Height)
		for y := range rows {
			data = append(data, p.Planes[i].Data[y*p.Planes[i].Stride:][:rowBytes]...)
		}
	}
	return data, nil
}

// A result is what reached the end of a chain.
type result struct {
	buffers []*buffers.Buffer // packed copies
	pooled  int               // how many lay in a pool's memory
	stats   pipeline.Stats
	log     bytes.Buffer
	err     error
}

func (r *result) Consume(b *buffers.Buffer) error {
	data, err := packed(b)
	kept := buffers.FromBytes(b.Format, data)
	kept.Meta = b.Meta
	r.buffers = append(r.buffers, kept)
	if inPool(b) {
		r.pooled++
	}
	return err
}

// inPool reports whether every plane lies in the buffer's memory, which starts at a page as a pool's does.
func inPool(b *buffers.Buffer) bool {
	if b.Memory() == nil {
		return false
	}
	all := b.Memory().Bytes()
	start := address(all)
	for _, plane := range b.Planes {
		if at := address(plane.Data); at < start || at+len(plane.Data) > start+len(all) {
			return false
		}
	}
	return start%os.Getpagesize() == 0
}

func address(data []byte) int { return int(reflect.ValueOf(data).Pointer()) }

func (r *result) pixels() (all []byte) {
	for _, b := range r.buffers {
		all = append(all, b.Bytes()...)
	}
	return all
}

func (r *result) numbers() (all []int64) {
	for _, b := range r.buffers {
		all = append(all, b.Frame)
	}
	return all
}

func (r *result) succeeded(t testing.TB, frames int) *result {
	t.Helper()
	if r.err != nil || len(r.buffers) != frames {
		t.Fatalf("got %d frames and error %v, want %d frames", len(r.buffers), r.err, frames)
	}
	return r
}

func (r *result) failed(t testing.TB, words string) {
	t.Helper()
	if r.err == nil || !strings.Contains(r.err.Error(), words) {
		t.Errorf("got %d frames and error %v, want an error with %q", len(r.buffers), r.err, words)
	}
}

func build(t testing.TB, chains ...pipeline.Chain) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.New(chains...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func run(t testing.TB, chain ...pipeline.Element) *result {
	t.Helper()
	r := &result{}
	p := build(t, append(chain, r))
	p.Log = slog.New(slog.NewTextHandler(&r.log, nil))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	r.err, r.stats = p.Run(ctx), p.Stats()
	return r
}

func file(path string) *core.FileSrc { return &core.FileSrc{Location: path} }

func decodeFile(t testing.TB, path string) *result {
	t.Helper()
	return run(t, file(path), &libav.DecodeBin{})
}

// A feed is a source of the given buffers.
type feed struct {
	buffers []*buffers.Buffer
	traits  pipeline.Traits
	pushed  func(context.Context) // called after each
}

func (f *feed) Rule() pipeline.Rule { return pipeline.Rule{Traits: f.traits} }

func (f *feed) Run(ctx context.Context, out pipeline.Output) error {
	for _, b := range f.buffers {
		if err := out.Push(b.Retain()); err != nil {
			return err
		}
		if f.pushed != nil {
			f.pushed(ctx)
		}
	}
	return nil
}

// piped is a source of a file that cannot seek.
func piped(r io.Reader) *feed {
	return &feed{buffers: []*buffers.Buffer{buffers.File{
		Name:       "pipe",
		Open:       func() (io.ReadCloser, error) { return io.NopCloser(r), nil },
		Unreadable: func(err error) error { return err },
	}.Buffer()}}
}

// A tap is a filter that shows each buffer to a function.
type tap struct{ see func(*buffers.Buffer) }

func (e *tap) Process(b *buffers.Buffer, out pipeline.Output) error {
	e.see(b)
	return out.Push(b)
}

var byteStream = buffers.MustParseCaps("video/x-h264,stream-format=byte-stream,alignment=au").Fixate(buffers.Format{})

// accessUnits encodes H.264 as a depayloader gives it, and returns the decoded pixels too.
func accessUnits(t testing.TB, size string, frames int, options string) (units []*buffers.Buffer, pixels []byte) {
	t.Helper()
	path := clip(t, "units.h264", size, frames, options+" -x264-params aud=1")
	delimiter := []byte{0, 0, 0, 1, 9}
	for i, unit := range bytes.Split(contents(t, path), delimiter)[1:] {
		b := buffers.FromBytes(byteStream, slices.Concat(delimiter, unit))
		b.Frame = int64(i)
		if bytes.Contains(unit, []byte{0, 0, 1, 0x65}) {
			b.Flags = buffers.KeyFrame
		}
		units = append(units, b)
	}
	return units, reference(t, path, "")
}

// count returns the numbers from one up to, but not including, another.
func count(from, to int64) (numbers []int64) {
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}
