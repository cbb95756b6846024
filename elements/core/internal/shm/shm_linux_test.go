package shm

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const path = "s"

var grey = buffers.Format{Media: buffers.RawVideo, Pixels: buffers.Gray8, Width: 4, Height: 2}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %s", err, want)
	}
}

func eventually(done func() bool) {
	for !done() {
		time.Sleep(time.Millisecond)
	}
}

// A rig is a writer, in a folder of its own, with a pool of frames.
type rig struct {
	*Writer
	t       *testing.T
	pool    *allocator.Pool
	streams map[string]*Stream
}

func newPool(t testing.TB) *allocator.Pool {
	pool := allocator.NewPool(allocator.Requirement{Domain: allocator.Shared}, 8, 8)
	t.Cleanup(pool.Close)
	return pool
}

func newRig(t *testing.T, patience time.Duration) *rig {
	t.Chdir(t.TempDir())
	r := &rig{
		&Writer{MostFrames: 2, MaxWait: patience, Log: slog.New(slog.DiscardHandler)},
		t,
		newPool(t),
		map[string]*Stream{},
	}
	must(t, r.Listen(path))
	t.Cleanup(func() { r.Close() })
	return r
}

func (r *rig) reader() *Reader {
	reader, err := Dial(r.t.Context(), path, time.Minute)
	must(r.t, err)
	r.t.Cleanup(reader.Close)
	return reader
}

func (r *rig) frame(pixels string) *buffers.Buffer {
	memory, err := r.pool.Get("")
	must(r.t, err)
	copy(memory.Bytes(), pixels)
	return buffers.New(grey, memory, buffers.Plane{Data: memory.Bytes(), Stride: 4})
}

func (r *rig) send(b *buffers.Buffer) Outcome {
	defer b.Release()
	if r.streams[b.Source] == nil {
		r.streams[b.Source] = &Stream{}
	}
	outcome, err := r.Send(b, r.streams[b.Source])
	must(r.t, err)
	return outcome
}

func (r *rig) read(from *Reader) *buffers.Buffer {
	b, err := from.Read()
	must(r.t, err)
	return b
}

func (r *rig) held() (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.clients {
		n += c.load()
	}
	return n
}

func TestAllOfABufferCrosses(t *testing.T) {
	r := newRig(t, time.Minute)
	reader := r.reader()
	mask := &buffers.Mask{
		Box:     buffers.Box{Width: 4, Height: 2},
		Width:   2,
		Height:  1,
		Classes: []uint8{0, 1},
		Labels:  []string{"none", "cat"},
	}
	rapid.Check(t, func(rt *rapid.T) {
		pixels := rapid.SliceOfN(rapid.Byte(), 8, 8).Draw(rt, "pixels")
		b := r.frame(string(pixels))
		b.Format.Orientation = buffers.Orientation(rapid.IntRange(0, 7).Draw(rt, "orientation"))
		b.Format.Color.Matrix = rapid.SampledFrom([]buffers.Matrix{0, buffers.BT601, buffers.BT709, buffers.BT2020}).
			Draw(rt, "matrix")
		b.Format.Color.FullRange = rapid.Bool().Draw(rt, "range")
		b.Format.FrameRate = rapid.SampledFrom([]buffers.Fraction{{}, {Num: 30000, Den: 1001}}).Draw(rt, "rate")
		if rapid.Bool().Draw(rt, "sound") {
			b.Format = buffers.Format{Media: buffers.RawAudio, Rate: 8000, Channels: 1}.With("format", "S16LE")
		}
		score, zero := rapid.Float32Range(0, 1).Draw(rt, "score"), 0.0
		classes := []buffers.Class{{Label: "tabby", Class: 3, Score: score, Model: "m"}}
		b.Meta = buffers.Meta{
			Source: rapid.String().
				Draw(rt, "source"),
			File:     "a.mp4",
			Frame:    rapid.Int64().Draw(rt, "frame"),
			PTS:      3,
			DTS:      -2,
			Duration: 1,
			Time:     time.Unix(1e9, 7).UTC(),
			Flags:    buffers.Flags(rapid.IntRange(0, 15).Draw(rt, "flags")),
			Results: buffers.Results{
				Detections: []buffers.Detection{
					{},
					{
						Label:     "cat",
						Score:     score,
						Box:       mask.Box,
						Track:     2,
						Zones:     []string{"z"},
						Classes:   classes,
						Mask:      mask,
						Keypoints: []buffers.Point{{X: score}},
					},
				},
				Classes:  classes,
				Mask:     mask,
				Events:   []buffers.Event{{Type: "speech", Start: &zero}},
				Counts:   map[string]map[string]int{"z": {"inside": 0}},
				Saliency: &buffers.Heatmap{Width: 4, Height: 2, Heat: pixels},
			},
		}
		buffers.Attach(b, buffers.Shapes{{Name: "z", Points: [][2]float64{{0, 0}, {1, 1}}, Line: true}})
		copied := r.send(b).Copied
		got := r.read(reader)
		defer got.Release()
		if got.Format != b.Format || !reflect.DeepEqual(got.Meta, b.Meta) || !bytes.Equal(got.Bytes(), pixels) ||
			copied != (b.Format.Rate > 0) {
			rt.Fatalf("sent %+v\ngot %+v", b, got)
		}
	})
	r.End()
	if _, err := reader.Read(); !errors.Is(err, io.EOF) {
		t.Errorf("at the end: %v", err)
	}
}

func TestMemoryIsMappedOnceAndUntilItIsFreed(t *testing.T) {
	r := newRig(t, time.Minute)
	reader := r.reader()
	pass := func() (address *byte) {
		sent := r.frame("original")
		pixels := sent.Bytes()
		r.send(sent)
		b := r.read(reader)
		pixels[0] = 'X'
		if string(b.Bytes()) != "Xriginal" || b.Memory().Exclusive() ||
			unix.Mprotect(b.Memory().Bytes(), unix.PROT_WRITE) == nil {
			t.Errorf("the reader's %q is not a read-only view of the writer's memory", b.Bytes())
		}
		address = &b.Bytes()[0]
		b.Release()
		eventually(func() bool { return r.held() == 0 })
		return address
	}
	if first, second := pass(), pass(); first != second || len(reader.files) != 1 {
		t.Errorf("the same memory was mapped at %p and %p", first, second)
	}
	r.pool.Close()
	r.pool = newPool(t)
	pass()
	if len(reader.files) != 1 {
		t.Errorf("%d files are mapped after a change of pool", len(reader.files))
	}
}

func TestAStalledReaderLosesFramesAlone(t *testing.T) {
	r := newRig(t, 0)
	stalled, other := r.reader(), r.reader()
	dropped := 0
	for i := range 20 { // more than the pool has
		dropped += r.send(r.frame("abcdefgh")).Dropped
		r.read(other).Release()
		eventually(func() bool { return r.held() == min(i+1, 2) })
	}
	r.read(stalled).Release()
	r.read(stalled).Release()
	eventually(func() bool { return r.held() == 0 })
	r.send(r.frame("resuming"))
	b := r.read(stalled)
	if dropped != 18 || string(b.Bytes()) != "resuming" || !b.Flags.Has(buffers.Discontinuous) {
		t.Errorf("%d dropped, and then %q with the flags %b", dropped, b.Bytes(), b.Flags)
	}
	b.Release()
}

func TestCodedVideoStartsAndResumesAtAKeyFrame(t *testing.T) {
	r := newRig(t, 0)
	send := func(text string, flags buffers.Flags) Outcome {
		b := buffers.FromBytes(buffers.Format{Media: "video/x-h264"}, []byte(text))
		b.Flags = flags
		return r.send(b)
	}
	send("early", buffers.KeyFrame)
	reader := r.reader()
	send("useless", 0)
	for send("key", buffers.KeyFrame).Dropped == 0 {
		continue
	}
	for range mostHeld {
		if b := r.read(reader); string(b.Bytes()) != "key" {
			t.Fatalf("got %q", b.Bytes())
		}
	}
	eventually(func() bool { return r.held() == 0 })
	if after, key := send(
		"useless",
		0,
	), send(
		"again",
		buffers.KeyFrame,
	); after.Dropped != 1 || !key.Copied ||
		string(r.read(reader).Bytes()) != "again" {
		t.Errorf("after a gap: %+v, then %+v", after, key)
	}
}

func TestARetainedFrameOutlastsItsReader(t *testing.T) {
	r := newRig(t, 0)
	reader := r.reader()
	r.send(r.frame("retained"))
	kept := r.read(reader)
	reader.Close()
	for range 20 {
		r.send(r.frame("overdraw"))
	}
	if string(kept.Bytes()) != "retained" {
		t.Errorf("it became %q", kept.Bytes())
	}
	kept.Release()
	eventually(func() bool { return r.held() == 0 })
}

// holdings counts this process's descriptors and mappings of shared memory.
func holdings() (n int) {
	open, _ := filepath.Glob("/proc/self/fd/*")
	for _, fd := range open {
		target, _ := os.Readlink(fd)
		n += strings.Count(target, "memfd:weft")
	}
	maps, _ := os.ReadFile("/proc/self/maps")
	return n + bytes.Count(maps, []byte("memfd:weft"))
}

func TestNothingIsLeftWhenEitherSideVanishes(t *testing.T) {
	for _, vanish := range []func(*rig, *Reader){
		func(_ *rig, reader *Reader) { reader.conn.Close() },
		func(r *rig, _ *Reader) { r.Close() },
	} {
		r := newRig(t, time.Minute)
		reader := r.reader()
		r.send(r.frame("borrowed"))
		r.send(r.frame("not read"))
		kept := r.read(reader)
		vanish(r, reader)
		r.send(r.frame("too late"))
		eventually(func() bool { return r.held() == 0 })
		r.pool.Close()
		reader.Close()
		if holdings() == 0 {
			t.Error("a retained frame was unmapped")
		}
		kept.Release()
		if holdings() != 0 {
			t.Errorf("%d descriptors and mappings are left", holdings())
		}
	}
}

func TestTooManyReaders(t *testing.T) {
	r := newRig(t, 0)
	for range MostReaders {
		r.reader()
	}
	_, err := r.reader().Read()
	wantError(t, err, "it has 16 readers already")
}

func TestTheSocket(t *testing.T) {
	defer unix.Umask(unix.Umask(0))
	r := newRig(t, 0)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v; error %v", info, err)
	}
	must(t, os.WriteFile("file", nil, 0o600))
	for path, want := range map[string]string{
		path: "another writer is using s", "file": "file exists and is not a socket", "@s": "abstract",
		strings.Repeat("s", 108): "has 108 bytes", "no/folder": "no such file",
	} {
		_, err := listen(path)
		wantError(t, err, want)
	}
	select {
	case <-r.Connected():
		t.Error("a second writer was taken for a reader")
	default:
	}
	must(t, r.socket.UnixListener.Close()) // as a killed writer leaves it
	_, err := Dial(t.Context(), path, time.Millisecond)
	wantError(t, err, "no writer came to s within 1ms")
	second, err := listen(path)
	must(t, err)
	must(t, second.Close())
	if left, _ := os.ReadDir("."); len(left) != 1 || left[0].Name() != "file" {
		t.Errorf("the folder has %v", left)
	}
}

func TestAReaderChecksWhatItIsSent(t *testing.T) {
	t.Chdir(t.TempDir())
	memory, err := newPool(t).Get("")
	must(t, err)
	defer memory.Release()
	fd, err := unix.MemfdCreate("unsealed", unix.MFD_CLOEXEC)
	must(t, err)
	unsealed := os.NewFile(uintptr(fd), "unsealed")
	defer unsealed.Close()
	s, err := listen(path)
	must(t, err)
	defer s.Close()
	raw := func(text string) func(*net.UnixConn) error {
		return func(conn *net.UnixConn) error { _, err := io.WriteString(conn, text); return err }
	}
	frame := func(change func(*message, **os.File)) func(*net.UnixConn) error {
		m, file := message{
			Serial: 1,
			File:   1,
			Planes: []plane{{0, 8, 4}},
			Buffer: &description{Caps: grey.String()},
		}, memory.File()
		change(&m, &file)
		p, _ := pack(m, nil, file)
		return func(conn *net.UnixConn) error { return errors.Join(greet(conn), p.write(conn)) }
	}
	changed := func(change func(*message)) func(*net.UnixConn) error {
		return frame(func(m *message, _ **os.File) { change(m) })
	}
	for want, write := range map[string]func(*net.UnixConn) error{
		"version 9 of the protocol": raw("weftshm\x09"),
		"does not speak":            raw("HTTP/1.1"),
		"went away":                 raw("weftshm\x03\x09\x00\x00\x00\x00\x00\x00\x00{"),
		`"shared message" limit`:    raw("weftshm\x03\xff\xff\xff\xff\x00\x00\x00\x00"),
		`"coded frame" limit`:       raw("weftshm\x03\x00\x00\x00\x00\xff\xff\xff\xff"),
		"invalid character":         raw("weftshm\x03\x01\x00\x00\x00\x00\x00\x00\x00?"),
		"not sealed":                frame(func(_ *message, f **os.File) { *f = unsealed }),
		"descriptor never came":     frame(func(_ *message, f **os.File) { *f = nil }),
		"no description":            changed(func(m *message) { m.Buffer = nil }),
		"name no format":            changed(func(m *message) { m.Buffer.Caps = "ANY" }),
		"they alone":                changed(func(m *message) { m.Buffer.Caps = "audio/x-raw" }),
		`"frame side" limit`: changed(func(m *message) {
			m.Buffer.Caps = grey.With("width", "99999").String()
		}),
		"it has 0 planes":            changed(func(m *message) { m.Planes = nil }),
		"8 bytes at 1,":              changed(func(m *message) { m.Planes[0].Offset = 1 }),
		"8 bytes at -1,":             changed(func(m *message) { m.Planes[0].Offset = -1 }),
		"8 bytes with a stride of 5": changed(func(m *message) { m.Planes[0].Stride = 5 }),
		"8 bytes with a stride of 0": changed(func(m *message) { m.Planes[0].Stride = 0 }),
		"mask of 2x2 has 0 cells":    changed(func(m *message) { m.Buffer.Mask = &buffers.Mask{Width: 2, Height: 2} }),
		"heatmap of 1x1 has 0 cells": changed(func(m *message) {
			m.Buffer.Saliency = &buffers.Heatmap{Width: 1, Height: 1}
		}),
		"mask for detection 0, of 0": changed(func(m *message) { m.Buffer.Masks = map[int]*buffers.Mask{0: {}} }),
		"has 0 points":               changed(func(m *message) { m.Buffer.Shapes = buffers.Shapes{{}} }),
	} {
		written := make(chan error)
		go func() {
			conn, err := s.AcceptUnix()
			if err == nil {
				err = errors.Join(readGreeting(conn), write(conn), conn.Close())
			}
			written <- err
		}()
		reader, err := Dial(t.Context(), path, 0)
		must(t, <-written)
		if err == nil {
			_, err = reader.Read()
			reader.Close()
		}
		wantError(t, err, want)
	}
}

func TestASlowReaderGetsEachSourcesLastEvents(t *testing.T) {
	r := newRig(t, 0)
	reader := r.reader()
	send := func(source string, events ...buffers.Event) Outcome {
		b := buffers.FromBytes(buffers.Format{Media: "image/jpeg"}, make([]byte, 1<<19)) // more than a socket holds
		b.Source, b.Events = source, events
		return r.send(b)
	}
	for send("a").Dropped == 0 {
		continue
	}
	want := map[string]int{"a": 1, "b": 1, "c": 1}
	for source := range want {
		send(source, buffers.Event{Type: "exit"})
		r.EndStream(source, r.streams[source])
	}
	r.clients[0].end()
	var ended []string
	reader.StreamEnded = func(name string) { ended = append(ended, name) }
	got := map[string]int{}
	for {
		b, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		got[b.Source] += len(b.Events)
		b.Release()
	}
	if !reflect.DeepEqual(got, want) || len(ended) != len(want) {
		t.Errorf("got the events %v and the ends %v, want %v", got, ended, want)
	}
}
