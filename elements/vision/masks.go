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
	size   image.Point       // of the latest frame
	rows   []image.Rectangle // in a frame of that size
}

func readMasks(h *pipeline.Host, value string) (*fixedMasks, error) {
	config, path, err := readZoneConfig(value)
	if err != nil {
		return nil, err
	}
	if len(config.Zones) == 0 || len(config.Lines) > 0 {
		return nil, pipeline.Invalidf(`%s: a file of masks has one or more "zones", and no "lines"`, path)
	}
	if _, err := config.shapesFeeding(h, path); err != nil {
		return nil, err
	}
	return &fixedMasks{host: h, config: config}, nil
}

func (m *fixedMasks) draw(c *canvas.Canvas, source string) {
	if size := c.Bounds.Size(); size != m.size {
		m.resize(size, source)
	}
	for _, row := range m.rows {
		c.BlackOut(row)
	}
}

func (m *fixedMasks) resize(size image.Point, source string) {
	isFirstFrame := m.size == image.Point{}
	m.size = size
	m.rows = nil
	for _, shape := range m.config.shapesOf(source) {
		corners := scale(shape.Points, vector{float64(size.X), float64(size.Y)})
		m.rows = append(m.rows, rowsOf(corners, size.Y)...)
	}
	_, wasChecked := m.host.SourceNames()
	if isFirstFrame && m.rows == nil && !wasChecked {
		m.host.Log().Warn("no mask is for the source " + source)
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
