package vision

import (
	"math/bits"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/rawframe"
)

// A motionDetector compares the thumbnails of one stream's frames with a reference.
type motionDetector struct {
	threshold float32
	// isSparse is set where it sees only some seconds of the stream, as it does for a decoder that sleeps.
	isSparse bool

	latest, reference thumbnail
	second            time.Duration // the latest PTS, in whole seconds
	cells             []cell        // nil until there is a reference
}

// A cell is the recent past of one place in the picture.
type cell struct {
	residual float32 // how far it lay from the reference in the frame before
	jumps    uint16  // bit n is set if it changed from one frame to the next, n seconds ago
}

// lastFourSeconds picks the jumps of the four seconds before this one.
const lastFourSeconds = 0b11110

// ticks reports whether the cell changed in three of the four seconds before this one.
func (c cell) ticks() bool { return bits.OnesCount16(c.jumps&lastFourSeconds) >= 3 }

// reset makes the next frame count as motion.
func (d *motionDetector) reset() { d.cells = nil }

// seesMotion takes a frame as the latest, and reports whether it differs from the reference.
func (d *motionDetector) seesMotion(b *buffers.Buffer) (bool, error) {
	frame, err := rawframe.Picture(b)
	if err != nil {
		return false, err
	}
	d.latest.draw(&frame)
	d.age(b.PTS)
	if len(d.latest.levels) != len(d.cells) { // the planes are of another size, behind a videoscale that draws nothing
		d.reset()
	}
	return d.cells == nil || !d.isStill(), nil
}

// age shifts each cell's history of changes by the whole seconds that have passed. Those that a sparse detector did not
// see do not count, so that it still knows a clock after a long sleep.
func (d *motionDetector) age(now time.Duration) {
	seconds := now/time.Second - d.second
	d.second += seconds
	if seconds == 0 {
		return
	}
	if d.isSparse {
		seconds = 1
	}
	for i := range d.cells {
		d.cells[i].jumps <<= uint64(seconds)
	}
}

// renewReference makes the latest frame the reference.
func (d *motionDetector) renewReference() {
	d.latest, d.reference = d.reference, d.latest
	if d.cells == nil {
		d.cells = make([]cell, len(d.reference.levels))
		d.expectCaptions()
	}
	for i := range d.cells {
		d.cells[i].residual = 0
	}
}

// isStill compares the latest thumbnail with the reference, and notes in each cell what it found.
//
// A cell has changed if it differs from the reference by more than exposure, noise and a swaying edge explain. One such
// cell is motion, unless it belongs to a clock. Even clock cells are motion if they fill more than a fifth of a row, or
// lie in more than a seventh of the rows: a timestamp in a corner does neither, but a television does.
func (d *motionDetector) isStill() bool {
	exposure, noise := fitExposure(d.reference.levels, d.latest.levels)
	// Noise passes 5.5 deviations in one frame of thousands. More than 6 levels of it is a camera that moves.
	threshold := max(d.threshold, 5.5*min(noise, 6))
	moved := false
	tickingRows := 0
	for start := 0; start < len(d.cells); start += d.latest.columns {
		ticking := 0
		for i := start; i < start+d.latest.columns; i++ {
			c := &d.cells[i]
			residual := exposure.residual(d.reference.levels[i], d.latest.levels[i])
			// Half as much is enough here, so that the faint edge of a digit is known before it counts.
			if abs(residual-c.residual) > threshold/2 {
				c.jumps |= 1
			}
			c.residual = residual
			if moved || abs(residual) <= threshold { // the loop goes on, to bring every cell up to date
				continue
			}
			if abs(residual) > threshold+d.reference.sway(i, residual) {
				moved = !d.isClock(i) && !d.isCaption(i)
				ticking++
			}
		}
		if ticking > d.latest.columns/5 {
			moved = true
		}
		if ticking > 0 {
			tickingRows++
		}
	}
	return !moved && tickingRows <= d.latest.rows/7 && exposure.isDrift()
}

// isClock reports whether a cell ticks. Not every stroke of a digit changes each second, so it is enough to lie beside
// one that does, and to have changed three seconds ago or earlier. Whatever walks soon meets a cell that has not.
func (d *motionDetector) isClock(i int) bool {
	for beside := range d.latest.around(i) {
		if d.cells[beside].ticks() && d.cells[i].jumps>>3 != 0 {
			return true
		}
	}
	return false
}

// isCaption reports whether a cell may be one of a clock's slower digits: it lies at the top or bottom of the picture,
// on a line with one that ticks, and near it. Only a sparse detector asks. For a gate, the tens of seconds cost one run
// of the model, but they would wake a decoder for a whole group.
func (d *motionDetector) isCaption(i int) bool {
	columns, rows := d.latest.columns, d.latest.rows
	x, y := i%columns, i/columns
	if !d.isSparse || !isMargin(y, rows) {
		return false
	}
	reach := columns / 8 // about the width of "00:00:00"
	for row := max(y-1, 0); row <= min(y+1, rows-1); row++ {
		for column := max(x-reach, 0); column <= min(x+reach, columns-1); column++ {
			if d.cells[row*columns+column].ticks() {
				return true
			}
		}
	}
	return false
}

// isMargin reports whether a row is in the top or bottom eighth, where cameras write.
func isMargin(row, rows int) bool { return min(row, rows-1-row) < rows/8 }

// expectCaptions lets a sparse detector start as if the margins had been ticking. It would otherwise keep a decoder
// awake for the four seconds that it takes to know a clock, and at start-up all cameras would pay that at once.
// By the time that this past has aged, a real clock has one of its own.
func (d *motionDetector) expectCaptions() {
	for i := range d.cells {
		if d.isSparse && isMargin(i/d.reference.columns, d.reference.rows) {
			d.cells[i].jumps = lastFourSeconds | 1
		}
	}
}
