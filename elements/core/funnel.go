package core

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Funnel]("funnel", `Joins several streams into one, in the order in which their buffers come.

Each buffer keeps the name of its source. The stream ends when all of them have.

	funnel name=f ! jsonsink  videotestsrc name=a ! f.  videotestsrc name=b ! f.`)
}

// Funnel joins several streams into one.
type Funnel struct {
	Open bool `doc:"need no input, and take sources that a Go program adds and removes, until the pipeline is stopped"`
}

// Rule implements [pipeline.Ruled]. A funnel is not Quick, since one input waits while another pushes.
func (f *Funnel) Rule() pipeline.Rule {
	rule := pipeline.Rule{Uses: pipeline.NoResults, Traits: pipeline.Joins | passThrough}
	if f.Open {
		rule.Traits |= pipeline.Open
	}
	return rule
}

// Process implements [pipeline.Filter].
func (*Funnel) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }
