//go:build cgo

package libav

import (
	"bytes"
	"strings"
	"testing"
	"unsafe"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/libav/internal/drmtest"
)

// pointTo sets a pointer to one of C's types, which a test cannot name.
func pointTo[T any](pointer **T, to unsafe.Pointer) { *pointer = (*T)(to) }

func drmSurface(t *testing.T, data []byte, modifier uint64) (*surface, error) {
	frame, context := drmtest.NV12(t, 8, 4, data, modifier)
	var s surface
	var d device
	pointTo(&s.frame, frame)
	pointTo(&d.context, context)
	return newSurface(s.frame, newDevice(deviceName{kind: "drm"}, d.context), nil)
}

func TestALinearDRMFrameIsMapped(t *testing.T) {
	data := append(bytes.Repeat([]byte("luma"), 8), bytes.Repeat([]byte("uv"), 8)...)
	s, err := drmSurface(t, data, linear)
	if err != nil {
		t.Fatal(err)
	}
	s.format = buffers.Format{Media: buffers.RawVideo, Pixels: buffers.NV12, Width: 8, Height: 4}
	quota := newSurfaceQuota(1)
	b := quota.lend(s)
	downloaded, err := b.MoveToHost()
	if err != nil || downloaded || len(b.Planes) != 2 {
		t.Fatalf("got %d planes, by a download: %v; %v", len(b.Planes), downloaded, err)
	}
	if got := append(bytes.Clone(b.Planes[0].Data), b.Planes[1].Data...); !bytes.Equal(got, data) || quota.hasRoom() {
		t.Errorf("got %q, or the mapping does not hold its surface", got)
	}
	b.Release()
	if !quota.hasRoom() {
		t.Error("the surface is still held")
	}
}

func TestTilesThatFFmpegWouldCopyAsRowsAreRefused(t *testing.T) {
	const broadcomSand128 = 0x700000000000004
	_, err := drmSurface(t, make([]byte, 48), broadcomSand128)
	if err == nil || !strings.Contains(err.Error(), "tiled (modifier 0x700000000000004)") {
		t.Errorf("got %v", err)
	}
}
