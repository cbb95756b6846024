package vision

import (
	"image"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision/internal/canvas"
	"github.com/weft/weft/internal/boxes/nearby"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Redact]("redact", `Pixelates what was detected, and blacks out fixed masks.

A box gets at most six blocks each way, whatever its size. What the detector misses for a moment stays covered, and the
cover stretches the way that it was moving. What was never detected is not covered, so set a low threshold. The detector
runs on every frame, whatever inference-interval and motiongate say, and what stands in an ignore zone is covered too.
Text that was read in a covered place is removed from the results.

With shape=mask, the same blocks are cut to each object's instance mask, grown by mask-margin. An object with no mask,
or with one that fills under a fifth of its box or stops well short of a side, is covered by its box.

	... ! preprocess ! infer ! nms threshold=0.1 ! redact classes=person ! x264enc ! ...`)
}

// Redact pixelates detections, and blacks out fixed parts of the picture.
type Redact struct {
	Classes    []string      `doc:"the labels to cover; if unset, all"`
	Margin     float64       `doc:"how far the cover reaches past each side of a box, as a share of the box's size" default:"0.4" min:"0" max:"10"`
	Shape      string        `doc:"what the cover follows: each object's box, or its instance mask where it has one" default:"box" choices:"box,mask"`
	MaskMargin float64       `doc:"with shape=mask, how far the cover reaches past a mask, as a share of the box's size" default:"0.15" min:"0" max:"10"`
	Hold       time.Duration `doc:"how long a place stays covered once nothing is detected there" default:"2s" min:"0s"`
	Masks      string        `doc:"a zones file, or its JSON, whose zones are always blacked out; with it, and no classes, no detector is needed" file:"read"`

	host    *pipeline.Host
	masks   *fixedMasks
	clock   sceneClock
	covered []coveredObject
}

// A coveredObject is something to cover, as it was last detected.
type coveredObject struct {
	box        buffers.Box   // in fractions of the frame, whose size may change
	speed      buffers.Point // in those a second
	silhouette *silhouette   // nil if it is covered by its box
	track      int
	seen       time.Duration
}

const (
	// mostBlocks leaves a face about four blocks across, too few to show its features.
	mostBlocks = 6
	leastBlock = 4 // pixels
)

// Rule implements [pipeline.Ruled].
func (e *Redact) Rule() pipeline.Rule {
	rule := pipeline.Rule{Takes: buffers.KnownVideo, Uses: pipeline.Detections}
	rule.Traits = pipeline.PerSource | pipeline.Alters | pipeline.Fresh
	if e.needsDetector() {
		rule.Needs = pipeline.Detections
	}
	return rule
}

func (e *Redact) needsDetector() bool { return e.Masks == "" || len(e.Classes) > 0 }

// Start implements [pipeline.Starter].
func (e *Redact) Start(h *pipeline.Host) (err error) {
	e.host = h
	if e.Masks != "" {
		e.masks, err = readMasks(h, e.Masks)
		if err != nil {
			return err
		}
	}
	return checkLabels(h, "classes", e.Classes)
}

// NextFile implements [pipeline.FileFollower]. Nobody from the last file is in the next.
func (e *Redact) NextFile(buffers.Stream, pipeline.Output) error {
	e.covered = nil
	return nil
}

// Process implements [pipeline.Filter].
func (e *Redact) Process(b *buffers.Buffer, out pipeline.Output) error {
	if err := e.checkSought(b); err != nil {
		return err
	}
	e.clock.advance(b)
	// No detector has looked at a repeated frame, so someone new may be anywhere in it.
	// None is repeated within the pipeline, but another process may have sent it.
	isUnseen := b.Flags.Has(buffers.Repeated)
	if !isUnseen {
		e.renew(e.objectsToCover(b))
	}
	if len(e.covered) == 0 && e.masks == nil && !isUnseen {
		return out.Push(b)
	}
	c, err := canvasOf(b, out)
	if err != nil {
		return err
	}
	var hidden []image.Rectangle
	for _, s := range e.covered {
		hidden = append(hidden, e.cover(c, s))
	}
	if isUnseen {
		pixelate(c, c.Bounds, nil)
		hidden = append(hidden, c.Bounds)
	}
	if e.masks != nil {
		e.masks.draw(c, b.Source)
		hidden = append(hidden, e.masks.rows...)
	}
	forgetText(&b.Results, hidden)
	return out.Push(b)
}

// cover pixelates an object, and returns the bounds of what it has hidden.
func (e *Redact) cover(c *canvas.Canvas, s coveredObject) image.Rectangle {
	width, height := float32(c.Bounds.Dx()), float32(c.Bounds.Dy())
	blocks := rectOf(stretched(s.coverAt(e.clock.now, float32(e.Margin)), width, height))
	if s.silhouette == nil {
		pixelate(c, blocks, nil)
		return blocks
	}
	mask := s.silhouette.grown(s.box, s.coverAt(e.clock.now, float32(e.MaskMargin)), c.Bounds)
	pixelate(c, blocks.Union(mask.Rect), mask)
	return mask.Rect
}

func pixelate(c *canvas.Canvas, r image.Rectangle, mask *image.Alpha) {
	c.Pixelate(r, max((max(r.Dx(), r.Dy())+mostBlocks-1)/mostBlocks, leastBlock), mask)
}

func (e *Redact) objectsToCover(b *buffers.Buffer) (found []coveredObject) {
	width, height := b.Format.Upright()
	frame := buffers.Box{Width: float32(width), Height: float32(height)}
	for _, d := range slices.Concat(b.Detections, b.Ignored) {
		isWanted := len(e.Classes) == 0 || slices.Contains(e.Classes, d.Label)
		if !isWanted || rectOf(d.Box).Empty() {
			continue
		}
		box := stretched(intersection(d.Box, frame), 1/frame.Width, 1/frame.Height)
		if area(box) > 0 {
			object := coveredObject{box: box, track: d.Track, seen: e.clock.now}
			if e.Shape == "mask" {
				object.silhouette = silhouetteOf(d, image.Rect(0, 0, width, height))
			}
			found = append(found, object)
		}
	}
	return found
}

// renew adds the objects that were found to those that are covered, and drops those that have been missed for too long.
// Each found object replaces at most one earlier one, so that a face does not uncover its missed neighbour.
func (e *Redact) renew(found []coveredObject) {
	earlier := e.covered
	replaced := make([]bool, len(earlier))
	byTrack := map[int]int{}
	grid := nearby.For(earlier, func(s *coveredObject) nearby.Box { return nearby.Box(s.box) })
	for i, s := range slices.Backward(earlier) {
		grid.Add(i, nearby.Box(s.box))
		if s.track != 0 {
			byTrack[s.track] = i
		}
	}
	// match returns the index of the earlier object with the same track, or else with the most overlap, or -1.
	match := func(s coveredObject) int {
		if i, tracked := byTrack[s.track]; tracked && !replaced[i] {
			return i
		}
		at, best := -1, float32(0.2)
		for i := range grid.Near(nearby.Box(s.box)) {
			if shared := overlap(s.box, earlier[i].box); shared > best && !replaced[i] {
				at = i
				best = shared
			}
		}
		return at
	}
	for i := range found {
		if at := match(found[i]); at >= 0 {
			found[i].estimateSpeed(earlier[at])
			replaced[at] = true
		}
	}
	e.covered = earlier[:0]
	for i, s := range earlier {
		if !replaced[i] && e.clock.now-s.seen <= e.Hold {
			e.covered = append(e.covered, s)
		}
	}
	e.covered = append(e.covered, found...)
}

// estimateSpeed takes the speed since an earlier detection, smoothed over a tenth of a second since boxes jitter.
func (s *coveredObject) estimateSpeed(earlier coveredObject) {
	const smoothing = 0.1
	from, to := earlier.box, s.box
	seconds := float32((s.seen - earlier.seen).Seconds())
	s.speed.X = (to.X - from.X + (to.Width-from.Width)/2 + smoothing*earlier.speed.X) / (seconds + smoothing)
	s.speed.Y = (to.Y - from.Y + (to.Height-from.Height)/2 + smoothing*earlier.speed.Y) / (seconds + smoothing)
}

// coverAt returns a box around where the object was, and where up to a second at its speed has taken it.
func (s *coveredObject) coverAt(now time.Duration, margin float32) buffers.Box {
	x, y := s.box.Width*margin, s.box.Height*margin
	seconds := float32(min((now - s.seen).Seconds(), 1))
	was := buffers.Box{X: s.box.X - x, Y: s.box.Y - y, Width: s.box.Width + 2*x, Height: s.box.Height + 2*y}
	is := was
	is.X += s.speed.X * seconds
	is.Y += s.speed.Y * seconds
	return union(was, is)
}
