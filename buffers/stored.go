package buffers

import (
	"strings"

	"github.com/weft/weft/internal/picture"
)

// KnownVideo is raw video in each pixel format that Weft's own elements can read.
var KnownVideo = knownVideo()

func knownVideo() Caps {
	var names []string
	for _, layout := range picture.Layouts {
		names = append(names, layout.Name)
	}
	return MustParseCaps(RawVideo + ",format={" + strings.Join(names, ",") + "}")
}

// unconverted is attached to a frame whose planes are not in the format that the frame claims.
type unconverted struct {
	format Format
	pixels any // so that a new frame which merely inherits this is not taken for unconverted
}

// DeferConversion gives a raw frame another format, and leaves its planes as they are. That saves a pass over the
// pixels where every later element only samples them, and so can convert just those that it needs.
func (b *Buffer) DeferConversion(to Format) {
	if pixels := b.pixels(); pixels != nil && to != b.Format {
		Attach(b, unconverted{b.StoredFormat(), pixels})
	}
	b.Format = to
}

// StoredFormat returns the format of a frame's planes. It differs from Format only after [Buffer.DeferConversion].
func (b *Buffer) StoredFormat() Format {
	stored, ok := Attached[unconverted](b)
	if ok && stored.pixels == b.pixels() {
		return stored.format
	}
	return b.Format
}

// pixels returns what tells a frame's pixels from any others, or nil if it has none.
func (b *Buffer) pixels() any {
	if d := b.deviceFrame(); d != nil {
		return d
	}
	if len(b.Bytes()) > 0 {
		return &b.Bytes()[0]
	}
	return nil
}
