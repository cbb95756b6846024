package core_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// A demuxer reads whole files, and finds fault with those that say "bad".
type demuxer struct {
	before func()

	got   []string
	seeks bool
}

func (*demuxer) Rule() pipeline.Rule {
	return pipeline.Rule{Takes: buffers.MustParseCaps("video/x-h264;" + buffers.WholeFile)}
}

func (d *demuxer) Consume(b *buffers.Buffer) error {
	if d.before != nil {
		d.before()
	}
	file, _ := buffers.Attached[buffers.File](b)
	r, err := file.Open()
	if err != nil {
		return file.Unreadable(err)
	}
	defer r.Close()
	_, d.seeks = r.(io.Seeker)
	contents, err := io.ReadAll(r)
	if string(contents) == "bad" {
		err = errors.New("it is no video")
	}
	if err != nil {
		return file.Unreadable(err)
	}
	d.got = append(d.got, b.File+"="+string(contents))
	return nil
}

func run(t *testing.T, elements ...pipeline.Element) (pipeline.Stats, error) {
	t.Helper()
	p, err := pipeline.New(elements)
	if err != nil {
		t.Fatal(err)
	}
	err = p.Run(t.Context())
	return p.Stats(), err
}

// pipeAsStdin returns the other end of standard input.
func pipeAsStdin(t *testing.T) *os.File {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	before := os.Stdin
	os.Stdin = r
	t.Cleanup(func() {
		os.Stdin = before
		r.Close()
		w.Close()
	})
	return w
}

func TestCopy(t *testing.T) {
	contents := strings.Repeat("0123456789", 50_000)
	inFolder(t, "in", contents)
	for _, middle := range []string{"identity", "queue", "video/x-h265", buffers.WholeFile + " ! queue"} {
		p := parse(t, "filesrc location=in ! "+middle+" ! filesink location=out")
		if err := p.Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile("out"); string(got) != contents || p.Stats().Progress != 1 {
			t.Errorf("through %s, %d bytes came, with a progress of %v", middle, len(got), p.Stats().Progress)
		}
	}
}

func TestFileSrcGivesWhatIsWanted(t *testing.T) {
	inFolder(t, "in", "bytes")
	for caps, want := range map[string]string{
		"ANY":                               buffers.Bytes,
		"video/x-h264;" + buffers.WholeFile: buffers.WholeFile,
		"video/x-h264,framerate=25/1":       "video/x-h264,alignment=none,framerate=25/1,stream-format=byte-stream",
	} {
		got := pipelinetest.Run(
			t,
			nil,
			&core.FileSrc{Location: "in"},
			&core.CapsFilter{Caps: buffers.MustParseCaps(caps)},
		)
		if len(got) != 1 || got[0].Format.String() != want || got[0].File != "" {
			t.Errorf("for %s it gave %v, want %s", caps, got, want)
		}
	}
	_, err := pipeline.Parse("filesrc location=in ! video/x-h264,alignment=au ! fakesink")
	wantError(t, err, "cannot link filesrc0 to capsfilter0")
}

func TestFileOutlivesRun(t *testing.T) {
	inFolder(t, "in", "whole")
	synctest.Test(t, func(t *testing.T) {
		d := &demuxer{before: synctest.Wait}
		stats, err := run(t, &core.FileSrc{Location: "in"}, &core.Queue{}, d)
		if err != nil || !slices.Equal(d.got, []string{"=whole"}) || !d.seeks || stats.Progress != 1 {
			t.Errorf("got %+v, a progress of %v, and the error %v", d, stats.Progress, err)
		}
	})
}

func TestFDSrc(t *testing.T) {
	w := pipeAsStdin(t)
	_, _ = w.WriteString("piped")
	w.Close()
	inFolder(t, "in", "open")
	file, err := os.Open("in")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for fd, want := range map[int]string{0: "=piped", int(file.Fd()): "=open"} {
		d := &demuxer{}
		if _, err := run(t, &core.FDSrc{FD: fd}, d); err != nil || !slices.Equal(d.got, []string{want}) {
			t.Errorf("got %+v, and the error %v", d, err)
		}
	}
}

func TestStandardInput(t *testing.T) {
	w := pipeAsStdin(t)
	_, _ = w.WriteString("piped")
	w.Close()
	d := &demuxer{}
	_, err := run(t, &core.FileSrc{Location: "-"}, d)
	if err != nil || !slices.Equal(d.got, []string{"=piped"}) ||
		d.seeks {
		t.Errorf("got %+v, and the error %v", d, err)
	}
	_, err = run(t, &core.FileSrc{Location: "/dev/stdin"}, &core.FakeSink{})
	wantError(t, err, "filesrc0: cannot read standard input: it is empty")
}

func TestStopInterruptsASilentPipe(t *testing.T) {
	_, _ = pipeAsStdin(t).WriteString("and then nothing")
	p := parse(t, "filesrc location=- ! queue")
	for _, err := range p.Frames(t.Context()) {
		p.Stop()
		if err != nil {
			t.Error(err)
		}
	}
}

func TestFileErrors(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the messages, and /dev/full, are Linux's")
	}
	inFolder(t, "empty", "", "folder/file", "precious", "bad", "bad")
	for _, c := range []struct{ line, want string }{
		{
			"filesrc location=missing ! filesink location=folder/file",
			"filesrc0: cannot read missing: no such file or directory",
		},
		{"filesrc location=empty ! fakesink", "filesrc0: cannot read empty: it is empty"},
		{"filesrc location=folder ! fakesink", "filesrc0: cannot read folder: it is a folder"},
		{
			"filesrc location=bad ! filesink location=/dev/full",
			"filesink0: cannot write /dev/full: no space left on device",
		},
		{"videotestsrc ! filesink location=/dev/full", "filesink0: cannot write /dev/full: no space left on device"},
		{"videotestsrc ! filesink location=folder", "filesink0: cannot write folder: is a directory"},
		{"multifilesrc location=*.jpg ! fakesink", "multifilesrc0: no file matches *.jpg"},
		{"multifilesrc location=%d.jpg ! fakesink", "no file matches %d.jpg"},
		{"multifilesrc location=[ ! fakesink", "[: syntax error in pattern"},
		{"multifilesrc location=folder ! fakesink", `has no photos, videos or sound; write "folder/*"`},
		{"multifilesrc location=empty ! fakesink", "1 of 1 files could not be read"},
	} {
		err := parse(t, c.line).Run(t.Context())
		wantError(t, err, c.want)
		if errors.Is(err, pipeline.ErrInvalid) {
			t.Errorf("%s: the line is blamed for a file", c.line)
		}
	}
	if kept, _ := os.ReadFile("folder/file"); string(kept) != "precious" {
		t.Errorf("a line that could not run left %q", kept)
	}
	_, err := run(t, &core.FileSrc{Location: "bad"}, &demuxer{})
	wantError(t, err, "bad: it is no video")
}

func TestMultiFileSrcFinds(t *testing.T) {
	inFolder(t, "f01.x", "a", "f02.x", "b", "f03.x", "c", "f05.x", "d", "folder.x/f", "e", "[1].y", "f", "100%-0", "g")
	for properties, want := range map[string]string{
		"location=*.x":     "f01.x f02.x f03.x f05.x",
		"location=f%02d.x": "f01.x f02.x f03.x",
		"location=f%02d.x start-index=2 stop-index=2": "f02.x",
		"location=f%02d.x stop-index=5":               "f01.x f02.x f03.x f05.x",
		"location=f%02d.x index=2":                    "f02.x f03.x",
		"location=[1].y":                              "[1].y",
		"location=100%%-%d":                           "100%-0",
	} {
		var got []string
		for _, b := range collect(t, parse(t, "multifilesrc "+properties)) {
			got = append(got, b.File)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gave %v, want %s", properties, got, want)
		}
	}
}

func TestBadFilesAreCountedAndTheRestGoOn(t *testing.T) {
	inFolder(t, "1", "one", "2", "bad", "3", "", "4", "four")
	synctest.Test(t, func(t *testing.T) {
		d := &demuxer{before: synctest.Wait}
		stats, err := run(t, &core.MultiFileSrc{Location: "*"}, &core.Queue{}, d)
		wantError(t, err, "multifilesrc0: 2 of 4 files could not be read")
		if !slices.Equal(d.got, []string{"1=one", "4=four"}) ||
			stats.Elements["multifilesrc0"].Counters["unreadable"] != 2 ||
			stats.Progress != 1 {
			t.Errorf("got %v, with %+v", d.got, stats)
		}
	})
}

func TestFileSinkLeavesPaddingOut(t *testing.T) {
	inFolder(t)
	img := image.NewYCbCr(image.Rect(0, 0, 6, 4), image.YCbCrSubsampleRatio420)
	copy(img.Y, "abc---def---ghi---")
	copy(img.Cb, "jk-lm-")
	copy(img.Cr, "no-pq-")
	pipelinetest.Run(
		t,
		[]*buffers.Buffer{buffers.FromImage(img.SubImage(image.Rect(0, 0, 3, 3)))},
		&core.FileSink{Location: "out"},
	)
	if got, _ := os.ReadFile("out"); !bytes.Equal(got, []byte("abcdefghijklmnopq")) {
		t.Errorf("wrote %q", got)
	}
}

func TestCancelInterruptsAStalledPipe(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func(before *os.File) { os.Stdout = before }(os.Stdout)
	defer r.Close()
	defer w.Close()
	os.Stdout = w
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_, _ = r.Read(make([]byte, 1))
	}()
	if err := parse(
		t,
		"videotestsrc ! video/x-raw,width=1920,height=1080 ! filesink location=-",
	).Run(ctx); !errors.Is(
		err,
		context.Canceled,
	) {
		t.Errorf("got %v", err)
	}
}
