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

// A surfaceQuota counts the surfaces of one of FFmpeg's pools that are downstream. A decoder cannot go on once its pool
// is empty. So when the elements hold all that were meant for them, further frames are spilled: they go in host memory.
type surfaceQuota struct {
	*streamSurfaces
	most int
	lent atomic.Int32
}

// streamSurfaces is what the successive pools of one stream share.
type streamSurfaces struct {
	poolsHeld   atomic.Int32 // those with a surface downstream
	failedSyncs atomic.Int32 // in a row; see checkDownload

	// mayFallBack is set for a camera with device=auto. If a download fails, the frame is dropped, and the decoder
	// finds the cause in failure, and goes on to the next device. A file must lose no frame, so it gets the error.
	mayFallBack bool
	failure     atomic.Pointer[deviceError]
}

// mostPoolsHeld bounds a device's memory. One surface keeps its whole pool, and H.264 gets a new pool after every jump.
const mostPoolsHeld = 2

func newSurfaceQuota(most int) *surfaceQuota {
	return &surfaceQuota{streamSurfaces: &streamSurfaces{}, most: most}
}

// next returns the quota for the stream's next pool.
func (q *surfaceQuota) next(most int) *surfaceQuota {
	return &surfaceQuota{streamSurfaces: q.streamSurfaces, most: most}
}

func (q *surfaceQuota) hasRoom() bool {
	lent := int(q.lent.Load())
	return lent < q.most && (lent > 0 || q.poolsHeld.Load() < mostPoolsHeld)
}

// lend returns a buffer that takes a surface over. It counts against the pool for as long as anyone holds it.
func (q *surfaceQuota) lend(s *surface) *buffers.Buffer {
	s.quota = q
	s.isOverQuota = !q.hasRoom()
	if q.lent.Add(1) == 1 {
		q.poolsHeld.Add(1)
	}
	return buffers.FromSurface(s.format, s, func() {
		s.free()
		if q.lent.Add(-1) == 0 {
			q.poolsHeld.Add(-1)
		}
	})
}

// spill frees a frame's surface if that is over its quota. The frame moves to the host, unless nobody will read it.
func spill(b *buffers.Buffer, h *pipeline.Host, out pipeline.Output) error {
	if s, isOnDevice := b.Surface().(*surface); !isOnDevice || !s.isOverQuota {
		return nil
	}
	if _, most := out.Uses(); most < pipeline.Sampled || out.UseOf(b) < pipeline.Sampled {
		b.Release() // which leaves its format and metadata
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
