package vision

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/objectkey"
	"github.com/weft/weft/pipeline"
)

// Tiles is a grid of columns by rows, written as "3x2".
type Tiles struct{ Columns, Rows int }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Tiles) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(string(text)+"\n", "%dx%d\n", &t.Columns, &t.Rows); err != nil {
		return errors.New("it must be columns by rows, such as 3x2")
	}
	return t.check()
}

func (t Tiles) check() error {
	if t != (Tiles{}) && (min(t.Columns, t.Rows) < 1 || max(t.Columns, t.Rows) > 32) {
		return errors.New("tiles must be from 1 to 32 each way")
	}
	return nil
}

// tileOverlap is the share of a tile that its neighbour sees too, so that a small thing on a seam is whole in one.
const tileOverlap = 0.2

func (t Tiles) cut(frame buffers.Box) (tiles []buffers.Box) {
	width := frame.Width / (float32(t.Columns) - float32(t.Columns-1)*tileOverlap)
	height := frame.Height / (float32(t.Rows) - float32(t.Rows-1)*tileOverlap)
	for i := range t.Columns * t.Rows {
		x := float32(i%t.Columns) * width * (1 - tileOverlap)
		y := float32(i/t.Columns) * height * (1 - tileOverlap)
		tiles = append(tiles, intersection(buffers.Box{X: x, Y: y, Width: width, Height: height}, frame))
	}
	return tiles
}

// An Interval is a number of frames, written as "10", or a time, written as "2s".
type Interval struct {
	Frames int
	Time   time.Duration
}

// UnmarshalText implements [encoding.TextUnmarshaler]. As in DL Streamer, 0 is for ever.
func (i *Interval) UnmarshalText(text []byte) error {
	if frames, err := strconv.Atoi(string(text)); err == nil && frames >= 0 {
		*i = Interval{Frames: frames}
		if frames == 0 {
			i.Frames = math.MaxInt
		}
		return nil
	}
	d, err := time.ParseDuration(string(text))
	*i = Interval{Time: d}
	if err != nil || d < 0 {
		return errors.New("it must be a number of frames, or a time such as 2s")
	}
	return nil
}

// isWrittenAsZero reports whether the text was "0", which for some properties means none at all.
func (i Interval) isWrittenAsZero() bool { return i.Frames == math.MaxInt }

// A frameTime is the number and the timestamp of a frame.
type frameTime struct {
	frame int64
	pts   time.Duration
}

func (i Interval) hasPassed(since frameTime, b *buffers.Buffer) bool {
	return b.Frame < since.frame || b.Frame-since.frame >= int64(i.Frames) && b.PTS-since.pts >= i.Time
}

// Divide implements [pipeline.Divider].
func (e *Preprocess) Divide(b *buffers.Buffer) int {
	all := e.cut(b)
	if len(e.Region) > 0 {
		all = e.due(b, all)
	}
	buffers.Attach(b, all)
	return len(all)
}

// cut returns the parts of a frame: its regions, or else itself and any tiles.
func (e *Preprocess) cut(b *buffers.Buffer) (all crops) {
	width, height := b.Format.Upright()
	frame := buffers.Box{Width: float32(width), Height: float32(height)}
	if len(e.Region) > 0 {
		for i, d := range b.Detections {
			box := intersection(d.Box, frame)
			isLargeEnough := min(box.Width, box.Height) >= float32(max(e.MinSize, 1))
			if isLargeEnough && slices.Contains(e.Region, d.Label) {
				all = append(all, crop{from: box, corners: d.Corners, object: i})
			}
		}
		return all
	}
	all = crops{{from: frame, object: wholeFrame}}
	if e.Tiles.Columns*e.Tiles.Rows > 1 {
		all[0].tiled = true // it stays, for what is too large for a tile
		for _, tile := range e.Tiles.cut(frame) {
			all = append(all, crop{from: tile, object: wholeFrame, tiled: true})
		}
	}
	return all
}

// lastCropped is when each of a stream's objects was.
type lastCropped map[objectkey.Key]frameTime

// NextFile implements [pipeline.FileFollower].
func (e *Preprocess) NextFile(s buffers.Stream, _ pipeline.Output) error {
	*pipeline.StateIn[lastCropped](e.host, s) = nil
	return nil
}

// due leaves out the regions whose objects were cropped too recently. One that cannot be known again is always due.
func (e *Preprocess) due(b *buffers.Buffer, regions crops) crops {
	last := pipeline.StateOf[lastCropped](e.host, b)
	keys := objectkey.Of(b.Detections)
	// A new map replaces the last, so that objects which have gone are forgotten.
	recent := lastCropped{}
	for _, key := range keys {
		since, seen := (*last)[key]
		if seen && e.host.MayRepeat() && !e.ReclassifyInterval.hasPassed(since, b) {
			recent[key] = since
		}
	}
	regions = slices.DeleteFunc(regions, func(c crop) bool {
		_, isRecent := recent[keys[c.object]]
		return isRecent
	})
	for _, c := range regions {
		if key := keys[c.object]; key.Lasts() {
			recent[key] = frameTime{b.Frame, b.PTS}
		}
	}
	*last = recent
	return regions
}
