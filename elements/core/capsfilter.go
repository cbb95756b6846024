package core

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[CapsFilter]("capsfilter", `Limits the formats that a link may carry.

Caps between two links are short for it.

	videotestsrc ! video/x-raw,width=640,height=480 ! fakesink`)
}

// CapsFilter limits the formats that a link may carry.
type CapsFilter struct {
	Caps buffers.Caps `doc:"the formats to allow"`
}

// Rule implements [pipeline.Ruled].
func (f *CapsFilter) Rule() pipeline.Rule {
	return pipeline.Rule{Takes: f.Caps, Uses: pipeline.NoResults, Traits: pipeline.Quick | passThrough}
}

// Process implements [pipeline.Filter].
func (*CapsFilter) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }
