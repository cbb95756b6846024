package vision

import (
	"image"
	"math"
	"slices"

	"github.com/weft/weft/elements/vision/internal/canvas"
	"github.com/weft/weft/pipeline"
)

// fixedMasks is the parts of the picture that redact always blacks out. They are the zones of a zones file.
type fixedMasks struct {
	host   *pipeline.Host
	config *ZoneConfig
	rows   map[maskedView][]image.Rectangle
}

// A maskedView is what the masks' pixels depend on.
type maskedView struct {
	source string
	size   image.Point
}

// mostMaskedViews bounds what is remembered: a folder of photos has no end of sizes.
const mostMaskedViews = 64

func readMasks(h *pipeline.Host, path string) (*fixedMasks, error) {
	config, err := readZoneConfig(path)
	if err != nil {
		return nil, err
	}
	if len(config.Zones) == 0 || len(config.Lines) > 0 {
		return nil, pipeline.Invalidf(`%s: a file of masks has one or more "zones", and no "lines"`, path)
	}
	if _, err := config.shapesFeeding(h, path); err != nil {
		return nil, err
	}
	return &fixedMasks{host: h, config: config, rows: map[maskedView][]image.Rectangle{}}, nil
}

func (m *fixedMasks) draw(c *canvas.Canvas, source string) {
	view := maskedView{source, c.Bounds.Size()}
	rows, known := m.rows[view]
	if !known {
		size := vector{float64(view.size.X), float64(view.size.Y)}
		for _, shape := range m.config.shapesOf(source) {
			rows = append(rows, rowsOf(scale(shape.Points, size), view.size.Y)...)
		}
		if _, complete := m.host.SourceNames(); rows == nil && !complete { // so its name could not be checked at the start
			m.host.Log().Warn("no mask is for the source " + source)
		}
		if len(m.rows) == mostMaskedViews {
			clear(m.rows)
		}
		m.rows[view] = rows
	}
	for _, row := range rows {
		c.BlackOut(row)
	}
}

// rowsOf returns the pixels inside a polygon, as rectangles that are one pixel high.
func rowsOf(p polygon, height int) (rows []image.Rectangle) {
	for y := range height {
		crossings := slices.Sorted(p.crossings(float64(y) + 0.5))
		for ends := range slices.Chunk(crossings, 2) {
			rows = append(rows, image.Rect(int(ends[0]), y, int(math.Ceil(ends[1])), y+1))
		}
	}
	return rows
}
