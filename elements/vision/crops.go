package vision

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/pipeline"
)

// A crop is a part of the upright frame, and where it lies in the model's input.
type crop struct {
	from, to buffers.Box
	object   int // the detection that it shows, or wholeFrame
	tiled    bool
}

const wholeFrame = -1

// crops is attached to a frame by preprocess: one for each of its parts.
type crops []crop

// cropOf returns the crop that a trace's function is called for, and whether it is the frame's last.
func cropOf(b *buffers.Buffer) (c crop, last bool, err error) {
	all, _ := buffers.Attached[crops](b)
	index, count := pipeline.PartOf(b)
	if len(all) != count || all[index].object >= len(b.Detections) {
		return c, false, errors.New("an element since preprocess has dropped the frame's metadata, or its detections")
	}
	return all[index], index == count-1, nil
}

// fit returns where a part of an upright frame is drawn in a model's input. A letterbox keeps the shape in which the
// part is shown, which is not that of its box unless the frame's pixels are square.
func fit(part buffers.Box, frame buffers.Format, in card.Input) buffers.Box {
	if in.Fit == "stretch" {
		return buffers.Box{Width: float32(in.Width), Height: float32(in.Height)}
	}
	aspect := frame.UprightPixelAspect()
	width := float64(part.Width) * float64(aspect.Num) / float64(aspect.Den)
	height := float64(part.Height)
	scale := min(float64(in.Width)/width, float64(in.Height)/height)
	w := max(int(math.RoundToEven(width*scale)), 1)
	h := max(int(math.RoundToEven(height*scale)), 1)
	to := buffers.Box{Width: float32(w), Height: float32(h)}
	if in.Fit == "letterbox" {
		to.X = float32((in.Width - w) / 2)
		to.Y = float32((in.Height - h) / 2)
	}
	return to
}

// toFrame takes a point from the model's input to the frame.
func (c crop) toFrame(p buffers.Point) buffers.Point {
	x := c.from.X + (p.X-c.to.X)/c.to.Width*c.from.Width
	y := c.from.Y + (p.Y-c.to.Y)/c.to.Height*c.from.Height
	return buffers.Point{X: x, Y: y}
}

// boxToFrame does so for a box, and clips it to the crop.
func (c crop) boxToFrame(b buffers.Box) buffers.Box {
	topLeft := c.toFrame(buffers.Point{X: b.X, Y: b.Y})
	bottomRight := c.toFrame(buffers.Point{X: b.X + b.Width, Y: b.Y + b.Height})
	return intersection(boxBetween(topLeft.X, topLeft.Y, bottomRight.X, bottomRight.Y), c.from)
}

// reversed takes the frame for the model's input, and the input for the frame.
func (c crop) reversed() crop { return crop{from: c.to, to: c.from} }

// place gives nn.Sample its placement. A videoscale may have left its work to that pass.
func (c crop) place(b *buffers.Buffer, values []float32) {
	width, height := b.Format.Upright()
	storedWidth, storedHeight := b.StoredFormat().Upright()
	from := stretched(c.from, float32(storedWidth)/float32(width), float32(storedHeight)/float32(height))
	copy(values, []float32{from.X, from.Y, from.Width, from.Height, c.to.X, c.to.Y, c.to.Width, c.to.Height})
}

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
				all = append(all, crop{from: box, object: i})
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

// NextFile implements [pipeline.FileFollower].
func (e *Preprocess) NextFile(s buffers.Stream, _ pipeline.Output) error {
	*pipeline.StateIn[map[int]frameTime](e.host, s) = nil
	return nil
}

// due leaves out the regions whose tracks were cropped too recently.
func (e *Preprocess) due(b *buffers.Buffer, regions crops) crops {
	lastCropped := pipeline.StateOf[map[int]frameTime](e.host, b) // by track
	// A new map replaces it, so that tracks which have gone are forgotten.
	recent := map[int]frameTime{}
	for _, d := range b.Detections {
		since, seen := (*lastCropped)[d.Track]
		if seen && e.host.MayRepeat() && !e.ReclassifyInterval.hasPassed(since, b) {
			recent[d.Track] = since
		}
	}
	regions = slices.DeleteFunc(regions, func(c crop) bool {
		_, isRecent := recent[b.Detections[c.object].Track]
		return isRecent
	})
	for _, c := range regions {
		recent[b.Detections[c.object].Track] = frameTime{b.Frame, b.PTS}
	}
	delete(recent, 0) // a detection without a track is always due
	*lastCropped = recent
	return regions
}
