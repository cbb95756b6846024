//go:build cgo

package libav

import (
	"sync/atomic"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// spilledCounter counts the frames that went on in host memory because no surface could be spared.
const spilledCounter = "spilled"

// A surfaceDemand returns how many surfaces of a size the elements downstream may hold.
type surfaceDemand func(size int, offers []allocator.Requirement) int

// A surfacePool counts the surfaces of one of FFmpeg's pools that are downstream. A decoder cannot go on once its pool
// is empty. So when the elements hold all that were meant for them, further frames are spilled: they go in host memory.
type surfacePool struct {
	*streamSurfaces
	most int
	lent atomic.Int32
}

// streamSurfaces is what the successive pools of one stream share.
type streamSurfaces struct {
	poolsHeld   atomic.Int32 // those with a surface downstream
	failedSyncs atomic.Int32 // in a row; see surface.explain
}

// mostPoolsHeld bounds a device's memory. One surface keeps its whole pool, and H.264 gets a new pool after every jump.
const mostPoolsHeld = 2

func newSurfacePool(most int) *surfacePool {
	return &surfacePool{streamSurfaces: &streamSurfaces{}, most: most}
}

// next returns the pool that follows this one in its stream.
func (p *surfacePool) next(most int) *surfacePool {
	return &surfacePool{streamSurfaces: p.streamSurfaces, most: most}
}

func (p *surfacePool) hasRoom() bool {
	lent := int(p.lent.Load())
	return lent < p.most && (lent > 0 || p.poolsHeld.Load() < mostPoolsHeld)
}

// lend returns a buffer that takes a surface over. It counts against the pool for as long as anyone holds it.
func (p *surfacePool) lend(s *surface) *buffers.Buffer {
	s.pool = p
	s.isOneTooMany = !p.hasRoom()
	if p.lent.Add(1) == 1 {
		p.poolsHeld.Add(1)
	}
	return buffers.FromSurface(s.format, s, func() {
		s.free()
		if p.lent.Add(-1) == 0 {
			p.poolsHeld.Add(-1)
		}
	})
}

// spill moves a frame to the host if its pool cannot spare its surface.
func spill(b *buffers.Buffer, h *pipeline.Host) error {
	if s, isOnDevice := b.Surface().(*surface); !isOnDevice || !s.isOneTooMany {
		return nil
	}
	h.Remark("downloads some frames, as the elements after it hold all the surfaces that it can spare")
	h.Count(b.Stream, spilledCounter, 1)
	downloaded, err := b.MoveToHost()
	if downloaded {
		h.Count(b.Stream, pipeline.FrameDownloads, 1)
	}
	return err
}
