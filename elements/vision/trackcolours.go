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

	wasAsked   bool
	downloaded *buffers.Buffer // the same frame, if that lies on a device
	view       *picture.Picture
	err        error // of the download
}

// pixels returns nil for a frame that has none.
func (c *frameColours) pixels() *picture.Picture {
	if c.isIgnored || c.wasAsked {
		return c.view
	}
	c.wasAsked = true
	onHost := c.frame
	if onHost.Surface() != nil {
		onHost = c.download()
	}
	if view, err := rawframe.Picture(onHost); err == nil {
		c.view = &view
	}
	return c.view
}

// download leaves the frame itself as it is, since the sightings point into its detections.
func (c *frameColours) download() *buffers.Buffer {
	c.downloaded = c.frame.Retain()
	c.err = c.host.MakeReadable(c.downloaded)
	if errors.Is(c.err, buffers.ErrCorruptSurface) { // its boxes are tracked all the same
		c.err = nil
	}
	return c.downloaded
}

func (c *frameColours) release() {
	if c.downloaded != nil {
		c.downloaded.Release()
	}
}
