//go:build cgo

package sleep

import (
	"image"
	"sync"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

// Thumbnails keeps the latest picture, as a user's own element would.
type Thumbnails struct {
	mu     sync.Mutex
	latest *buffers.Buffer
}

func (*Thumbnails) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes: buffers.KnownVideo, Uses: pipeline.NoResults, Holds: 2, Traits: pipeline.Samples | pipeline.HidesNothing,
	}
}

func (e *Thumbnails) Process(b *buffers.Buffer, out pipeline.Output) error {
	if b.HasPixels() {
		e.keep(b.Retain())
	}
	return out.Push(b)
}

func (e *Thumbnails) Close() error {
	e.keep(nil)
	return nil
}

func (e *Thumbnails) keep(b *buffers.Buffer) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.latest != nil {
		e.latest.Release()
	}
	e.latest = b
}

// picture may be called from any goroutine, once a frame has come.
func (e *Thumbnails) picture() (img image.Image, frame int, err error) {
	e.mu.Lock()
	b := e.latest.Retain()
	e.mu.Unlock()
	defer b.Release()
	img, err = b.Image()
	return img, int(b.Frame), err
}

func TestAThumbnailerLetsItSleep(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		scene
		before pipeline.Chain
	}{
		"plain":      {scene: quiet},
		"10 bits":    {scene: quiet.as("quiet-10-bits.mp4", h264+" -pix_fmt yuv420p10le")},
		"full range": {scene: quiet.as("quiet-full-range.mp4", h264+" -pix_fmt yuvj420p")},
		"max-rate":   {scene: quiet, before: chain(rate(10, 1))},
		"half":       {scene: quiet, before: chain(rate(5, 1))},
		"converted":  {scene: quiet, before: chain(&vision.VideoConvert{}, caps(t, "video/x-raw,format=BGR"))},
	} {
		t.Run(name, func(t *testing.T) {
			w, thumbnails := newShow(t, c.scene), &Thumbnails{}
			w.start(c.before, gated(), &vision.Track{}, thumbnails)
			pictureAt := func(now int) (frame int) {
				w.sendUpTo(now + 1)
				await(w.ctx, func() bool { return len(w.log.results().between(now, now+1)) > 0 })
				img, frame, err := thumbnails.picture()
				must(t, err)
				wantPicture(t, img, c.scene, frame)
				return frame
			}
			pictureAt(3 * group) // whose picture the sleeping decoder has long left behind
			w.log.results().wantAsleep(t, 2*group, 3*group)
			if frame := pictureAt(shortVisit.to - 2); !shortVisit.has(int64(frame)) {
				t.Errorf("during the visit it has frame %d", frame)
			}
			if frame := pictureAt(6 * group); frame < shortVisit.to {
				t.Errorf("after the visit it has frame %d", frame)
			}
			w.log.results().wantAsleep(t, 5*group, 6*group)
		})
	}
}
