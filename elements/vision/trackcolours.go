package vision

import (
	"errors"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/internal/rawframe"
	"github.com/weft/weft/pipeline"
)

// frameColours gives track the pixels of a frame once it asks for them, so that one which lies on a device is
// downloaded only if a box's colours are compared. Track is Blind: a frame has pixels only if they were decoded for
// something else, such as the model.
type frameColours struct {
	frame     *buffers.Buffer
	host      *pipeline.Host
	isIgnored bool

	onHost *buffers.Buffer // the same frame; nil until it is asked for
	view   *picture.Picture
	err    error // of the download
}

// pixels returns nil for a frame that has none.
func (c *frameColours) pixels() *picture.Picture {
	if c.isIgnored || c.onHost != nil {
		return c.view
	}
	c.onHost = c.frame.Retain()
	c.err = c.host.MakeReadable(c.onHost)
	if errors.Is(c.err, buffers.ErrCorruptSurface) { // its boxes are tracked all the same
		c.err = nil
	}
	if view, err := rawframe.Picture(c.onHost); err == nil {
		c.view = &view
	}
	return c.view
}

func (c *frameColours) release() {
	if c.onHost != nil {
		c.onHost.Release()
	}
}
