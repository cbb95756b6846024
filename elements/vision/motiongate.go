package vision

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/rawframe"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[MotionGate]("motiongate",
		`Keeps the model from running while the picture stands still: the last results go on, marked as repeated.

It compares a thumbnail of each frame's brightness with that of the last frame that it let through. Noise, a drift
in exposure, and edges that sway by about 1% of the picture do not count. Nor does a place as low as a line of text
that has kept changing for three seconds, such as a clock.

	... ! decodebin ! motiongate ! preprocess ! infer ! nms ! jsonsink`)
}

// MotionGate flags the frames in which nothing has changed as [buffers.Repeated].
type MotionGate struct {
	Threshold float64       `doc:"the change in brightness, out of 255, that counts anywhere in the thumbnail; noise raises it" default:"12" min:"1" max:"255"`
	Refresh   time.Duration `doc:"let a frame through this often in any case" default:"3s" min:"1ms"`

	host              *pipeline.Host
	latest, reference thumbnail
	format            buffers.Format // of the reference
	passed            time.Duration  // the reference's PTS
	second            time.Duration  // the latest PTS, in whole seconds
	cells             []cell         // nil until there is a reference
}

// A cell is the recent past of one place in the picture.
type cell struct {
	residual float32 // how far it lay from the reference in the frame before
	jumps    uint16  // bit n is set if it changed from one frame to the next, n seconds ago
}

// ticks reports whether the cell changed in three of the four seconds before this one.
func (c cell) ticks() bool { return bits.OnesCount16(c.jumps&0b11110) >= 3 }

// Rule implements [pipeline.Ruled].
func (*MotionGate) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes:  buffers.KnownVideo,
		Uses:   pipeline.NoResults,
		Traits: pipeline.PerSource | pipeline.Relays | pipeline.HidesNothing | pipeline.Samples,
	}
}

// Start implements [pipeline.Starter].
func (e *MotionGate) Start(h *pipeline.Host) error {
	e.host = h
	if !h.MayRepeat() {
		h.Remark("lets every frame through, because an element after it cannot work with repeated results")
		return nil
	}
	const remark = "while the picture stands still, the model runs only every %v and its results are repeated"
	h.Remark(fmt.Sprintf(remark, e.Refresh))
	return nil
}

// NextFile implements [pipeline.FileFollower].
func (e *MotionGate) NextFile(buffers.Stream, pipeline.Output) error {
	e.cells = nil
	return nil
}

// StreamOffline implements [pipeline.StreamWatcher]. The first frame after an outage is let through.
func (e *MotionGate) StreamOffline(buffers.Stream, pipeline.Output) error {
	e.cells = nil
	return nil
}

// Process implements [pipeline.Filter].
func (e *MotionGate) Process(b *buffers.Buffer, out pipeline.Output) error {
	if !e.host.MayRepeat() {
		return out.Push(b)
	}
	if b.Format != e.format || b.PTS < e.passed || b.Flags.Has(buffers.Discontinuous) {
		e.format = b.Format
		e.cells = nil
	}
	// A frame that the model will not see must not become the reference.
	if b.Flags.Has(buffers.Repeated) || len(b.Planes) == 0 || out.UseOf(b) < pipeline.Sampled {
		return out.Push(b)
	}
	frame, err := rawframe.Picture(b)
	if err != nil {
		return err
	}
	e.latest.draw(&frame)
	e.age(b.PTS)
	if e.cells != nil && e.isStill() && b.PTS-e.passed < e.Refresh {
		b.Flags |= buffers.Repeated
		e.host.Count(b.Stream, "repeated", 1)
	} else {
		e.renewReference(b.PTS)
	}
	return out.Push(b)
}

// age shifts each cell's history of changes by the whole seconds that have passed.
func (e *MotionGate) age(now time.Duration) {
	if seconds := now/time.Second - e.second; seconds != 0 {
		for i := range e.cells {
			e.cells[i].jumps <<= uint64(seconds)
		}
		e.second += seconds
	}
}

func (e *MotionGate) renewReference(now time.Duration) {
	e.latest, e.reference = e.reference, e.latest
	e.passed = now
	if e.cells == nil {
		e.cells = make([]cell, len(e.reference.levels))
	}
	for i := range e.cells {
		e.cells[i].residual = 0
	}
}

// isStill compares the latest thumbnail with the reference, and notes in each cell what it found.
//
// A cell has changed if it differs from the reference by more than exposure, noise and a swaying edge explain. One such
// cell is motion, unless it belongs to a clock. Even clock cells are motion if they fill more than a fifth of a row, or
// lie in more than a seventh of the rows: a timestamp in a corner does neither, but a television does.
func (e *MotionGate) isStill() bool {
	if len(e.latest.levels) != len(e.cells) { // the planes are of another size, behind a videoscale that draws nothing
		e.cells = nil
		return false
	}
	exposure, noise := fitExposure(e.reference.levels, e.latest.levels)
	// Noise passes 5.5 deviations in one frame of thousands. More than 6 levels of it is a camera that moves.
	threshold := max(float32(e.Threshold), 5.5*min(noise, 6))
	moved := false
	tickingRows := 0
	for start := 0; start < len(e.cells); start += e.latest.columns {
		ticking := 0
		for i := start; i < start+e.latest.columns; i++ {
			c := &e.cells[i]
			residual := exposure.residual(e.reference.levels[i], e.latest.levels[i])
			// Half as much is enough here, so that the faint edge of a digit is known before it counts.
			if abs(residual-c.residual) > threshold/2 {
				c.jumps |= 1
			}
			c.residual = residual
			if moved || abs(residual) <= threshold { // the loop goes on, to bring every cell up to date
				continue
			}
			if abs(residual) > threshold+e.reference.sway(i, residual) {
				moved = !e.isClock(i)
				ticking++
			}
		}
		if ticking > e.latest.columns/5 {
			moved = true
		}
		if ticking > 0 {
			tickingRows++
		}
	}
	return !moved && tickingRows <= e.latest.rows/7 && exposure.isDrift()
}

// isClock reports whether a cell ticks. Not every stroke of a digit changes each second, so it is enough to lie beside
// one that does, and to have changed three seconds ago or earlier. Whatever walks soon meets a cell that has not.
func (e *MotionGate) isClock(i int) bool {
	for beside := range e.latest.around(i) {
		if e.cells[beside].ticks() && e.cells[i].jumps>>3 != 0 {
			return true
		}
	}
	return false
}
