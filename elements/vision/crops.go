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

// fit returns where a picture of some size is drawn in a model's input.
func fit(width, height float32, in card.Input) buffers.Box {
	if in.Fit == "stretch" {
		return buffers.Box{Width: float32(in.Width), Height: float32(in.Height)}
	}
	scale := min(float64(in.Width)/float64(width), float64(in.Height)/float64(height))
	w, h := max(int(math.RoundToEven(float64(width)*scale)), 1), max(int(math.RoundToEven(float64(height)*scale)), 1)
	to := buffers.Box{Width: float32(w), Height: float32(h)}
	if in.Fit == "letterbox" {
		to.X, to.Y = float32((in.Width-w)/2), float32((in.Height-h)/2)
	}
	return to
}

// toFrame takes a point from the model's input to the frame.
func (c crop) toFrame(p buffers.Point) buffers.Point {
	return buffers.Point{X: c.from.X + (p.X-c.to.X)/c.to.Width*c.from.Width, Y: c.from.Y + (p.Y-c.to.Y)/c.to.Height*c.from.Height}
}

// boxToFrame does so for a box, and clips it to the crop.
func (c crop) boxToFrame(b buffers.Box) buffers.Box {
	first, last := c.toFrame(buffers.Point{X: b.X, Y: b.Y}), c.toFrame(buffers.Point{X: b.X + b.Width, Y: b.Y + b.Height})
	return intersection(buffers.Box{X: first.X, Y: first.Y, Width: last.X - first.X, Height: last.Y - first.Y}, c.from)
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

// tileOverlap is the share of a tile that its neighbour sees too, so that a small thing on a seam is whole in one of them.
const tileOverlap = 0.2

func (t Tiles) cut(frame buffers.Box) (tiles []buffers.Box) {
	width := frame.Width / (float32(t.Columns) - float32(t.Columns-1)*tileOverlap)
	height := frame.Height / (float32(t.Rows) - float32(t.Rows-1)*tileOverlap)
	for i := range t.Columns * t.Rows {
		x, y := float32(i%t.Columns)*width*(1-tileOverlap), float32(i/t.Columns)*height*(1-tileOverlap)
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
		if *i = (Interval{Frames: frames}); frames == 0 {
			i.Frames = math.MaxInt
		}
		return nil
	}
	d, err := time.ParseDuration(string(text))
	if *i = (Interval{Time: d}); err != nil || d < 0 {
		return errors.New("it must be a number of frames, or a time such as 2s")
	}
	return nil
}

// A moment is when a tracked object was last cropped.
type moment struct {
	frame int64
	pts   time.Duration
}

func (i Interval) hasPassed(since moment, b *buffers.Buffer) bool {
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
			if box := intersection(d.Box, frame); slices.Contains(e.Region, d.Label) && min(box.Width, box.Height) >= float32(max(e.MinSize, 1)) {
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
	*pipeline.StateIn[map[int]moment](e.host, s) = nil
	return nil
}

// due leaves out the regions whose tracks were cropped too lately.
func (e *Preprocess) due(b *buffers.Buffer, regions crops) crops {
	cropped, present := pipeline.StateOf[map[int]moment](e.host, b), map[int]moment{}
	for _, d := range b.Detections {
		if since, seen := (*cropped)[d.Track]; seen && e.host.MayRepeat() && !e.ReclassifyInterval.hasPassed(since, b) {
			present[d.Track] = since
		}
	}
	regions = slices.DeleteFunc(regions, func(c crop) bool {
		_, lately := present[b.Detections[c.object].Track]
		return lately
	})
	for _, c := range regions {
		present[b.Detections[c.object].Track] = moment{b.Frame, b.PTS}
	}
	delete(present, 0)
	*cropped = present
	return regions
}
