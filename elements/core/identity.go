package core

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Identity]("identity", `Passes each buffer on unchanged, at once or at the stream's own pace.

	filesrc location=clip.mp4 ! decodebin ! identity sync=true ! preprocess ! infer ! nms ! jsonsink`)
}

// Identity passes each buffer on unchanged.
type Identity struct {
	Sync bool `doc:"pass each buffer on when the clock reaches its timestamp"`
}

// Rule implements [pipeline.Ruled].
func (i *Identity) Rule() pipeline.Rule {
	if i.Sync {
		return pipeline.Rule{Uses: pipeline.NoResults, Traits: pipeline.Clocked | passThrough}
	}
	return pipeline.Rule{Uses: pipeline.NoResults, Traits: pipeline.Quick | passThrough}
}

// Process implements [pipeline.Filter].
func (*Identity) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }
