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
	pixels *byte // so that a new frame which merely inherits this is not taken for unconverted
}

// DeferConversion gives a raw frame another format, and leaves its planes as they are. That saves a pass over the
// pixels where every later element only samples them, and so can convert just those that it needs.
func (b *Buffer) DeferConversion(to Format) {
	if len(b.Bytes()) > 0 {
		Attach(b, unconverted{b.StoredFormat(), &b.Bytes()[0]})
	}
	b.Format = to
}

// StoredFormat returns the format of a frame's planes. It differs from Format only after [Buffer.DeferConversion].
func (b *Buffer) StoredFormat() Format {
	stored, ok := Attached[unconverted](b)
	if ok && len(b.Bytes()) > 0 && stored.pixels == &b.Bytes()[0] {
		return stored.format
	}
	return b.Format
}
