package shm

import (
	"encoding/json"
	"hash/crc32"
	"net"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/rawframe"
)

func socketPair(t *testing.T) (ends [2]*net.UnixConn) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	for i, fd := range fds {
		file := os.NewFile(uintptr(fd), "socket")
		conn, err := net.FileConn(file)
		must(t, err)
		file.Close()
		ends[i] = conn.(*net.UnixConn)
	}
	return ends
}

// FuzzReader sends a sound packet of any text, with a descriptor, and then any bytes at all.
func FuzzReader(f *testing.F) {
	mask := &buffers.Mask{Width: 2, Height: 1, Classes: []uint8{0, 1}}
	results := buffers.Results{Detections: []buffers.Detection{{Label: "cat"}}, Mask: mask}
	for _, m := range []message{
		{Serial: 1, File: 1, Planes: []plane{{0, 8, 4}}, Buffer: &description{
			Caps: grey.String(), Results: results, Masks: map[int]*buffers.Mask{0: mask},
		}},
		{Serial: 1, File: 1, Planes: []plane{{0, 4, 2}, {4, 2, 2}}, Buffer: &description{
			Caps: "video/x-raw,format=NV12,width=2,height=2",
		}},
		{Serial: 2, Freed: []uint64{1}, Buffer: &description{
			Caps: "video/x-h264", Shapes: buffers.Shapes{{Points: [][2]float64{{}, {}}}},
		}},
		{Refusal: "no"},
		{End: true},
	} {
		text, err := json.Marshal(m)
		must(f, err)
		f.Add(text, append([]byte{byte(len(text)), byte(len(text) >> 8), 0, 0, 0, 0, 0, 0}, text...))
	}
	memory, err := newPool(f).Get("")
	must(f, err)
	defer memory.Release()
	f.Fuzz(func(t *testing.T, text, rest []byte) {
		ends, before, written := socketPair(t), holdings(), make(chan struct{})
		go func() {
			defer close(written)
			_ = packet{text: text, file: memory.File()}.write(ends[0]) // the reader may hang up at any point
			_, _ = ends[0].Write(rest)
			_ = ends[0].CloseWrite()
		}()
		r := newReader(t.Context(), path, ends[1])
		for b, err := r.Read(); err == nil; b, err = r.Read() {
			for _, p := range b.Planes {
				crc32.ChecksumIEEE(p.Data) // faults on what is not mapped
			}
			if _, err := rawframe.Picture(b); b.Format.Media == buffers.RawVideo && b.Size() > 0 && err != nil {
				t.Errorf("a frame was let through: %v", err)
			}
			b.Release()
		}
		r.Close()
		<-written
		ends[0].Close()
		if holdings() != before || ends[1].Close() == nil {
			t.Errorf("the connection is open, or %d descriptors and mappings are left", holdings()-before)
		}
	})
}
