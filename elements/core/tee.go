package core

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Tee]("tee", `Gives each buffer to several branches.

They share its bytes, and each has its own metadata. A branch that lacks a queue is given one.

	videotestsrc ! tee name=t ! jsonsink  t. ! filesink location=frames.yuv`)
}

// Tee gives each buffer to several branches.
type Tee struct {
	branches []pipeline.Output
}

// Rule implements [pipeline.Ruled].
func (*Tee) Rule() pipeline.Rule {
	return pipeline.Rule{Pads: []string{"src_%u"}, Uses: pipeline.NoResults, Traits: pipeline.Quick | passThrough}
}

// Start implements [pipeline.Starter].
func (t *Tee) Start(h *pipeline.Host) error {
	t.branches = h.Outputs()
	return nil
}

// Process implements [pipeline.Filter].
func (t *Tee) Process(b *buffers.Buffer, _ pipeline.Output) error {
	for _, branch := range t.branches {
		shared := b.Retain() // as a second holder, so that no branch draws on the pixels of the next
		err := branch.Push(shared)
		shared.Release()
		if err != nil {
			return err
		}
	}
	return nil
}
