package framing

// The bytes that start the blocks of the GIF89a specification.
const (
	gifExtension = 0x21
	gifImage     = 0x2c
	gifTrailer   = 0x3b
)

// gifSlack is the padding that a few encoders leave between two blocks.
const gifSlack = 4

// gif follows the blocks of a GIF, and the sub-blocks that hold their data.
type gif struct {
	inBlock bool // sub-blocks come next, up to an empty one
	ended   bool // the trailer has come
}

func (*gif) needs([]byte, bool) int { return 13 }

func (g *gif) parse(data []byte, _ int64, synced bool) unit {
	const fileHeader, extensionHeader, imageHeader = 13, 2, 11
	var size int64
	switch signature := string(data[:6]); {
	case signature == "GIF87a", signature == "GIF89a":
		g.inBlock, g.ended = false, false
		return unit{next: fileHeader + colorTableSize(data[10]), starts: true}
	case !synced && !startsGIFFrame(data), synced && g.ended:
		return unit{}
	case g.inBlock:
		size, g.inBlock = 1+int64(data[0]), data[0] != 0
	case data[0] == gifExtension:
		size, g.inBlock, g.ended = extensionHeader, true, false
	case data[0] == gifImage:
		size, g.inBlock = imageHeader+colorTableSize(data[9]), true
	case data[0] == gifTrailer:
		g.ended = true
		return unit{next: 1}
	}
	return unit{next: size, size: size}
}

// startsGIFFrame looks for a graphic control extension, and the image that it is for.
func startsGIFFrame(data []byte) bool {
	return string(data[:3]) == "\x21\xf9\x04" && data[7] == 0 && data[8] == gifImage
}

func colorTableSize(flags byte) int64 {
	const hasTable, colorSize = 0x80, 3
	if flags&hasTable == 0 {
		return 0
	}
	return colorSize << (flags&7 + 1)
}

// finish asks for no trailer, since some encoders leave it out.
func (g *gif) finish(e *Ending) { e.Truncated = e.Truncated || g.inBlock }
