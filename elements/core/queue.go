package core

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Queue]("queue", `Runs what follows it on a thread of its own.

With leaky=auto it loses nothing from a file, or on the way to a recording. In any other live stream it keeps up:
a burst that it can catch up on loses nothing, but once frames stay late it takes the newest. Coded frames are skipped
only to a key frame that has come, or when the queue stays full.

	filesrc location=clip.mp4 ! decodebin ! queue max-size-buffers=4 ! preprocess ! infer ! nms ! jsonsink`)
}

// Queue runs what follows it on a thread of its own.
type Queue struct {
	MaxSizeBuffers int    `doc:"the most buffers that may wait; 0 in a line is no limit" default:"200" min:"0" max:"1000000"`
	MaxSizeBytes   int    `doc:"the most bytes that may wait, though one buffer always may; 0 in a line is no limit" default:"33554432" min:"0"`
	Leaky          string `doc:"when full: wait, drop the new buffer, drop the oldest, or whichever suits the stream" default:"auto" choices:"no,upstream,downstream,auto"`
}

var overflows = map[string]pipeline.Overflow{
	"auto":       pipeline.KeepUp,
	"no":         pipeline.Wait,
	"upstream":   pipeline.DropNewest,
	"downstream": pipeline.DropOldest,
}

// Rule implements [pipeline.Ruled]. The pipeline keeps the queue and its thread.
func (q *Queue) Rule() pipeline.Rule {
	queue := pipeline.Queue{MaxBuffers: q.MaxSizeBuffers, MaxBytes: q.MaxSizeBytes, WhenFull: overflows[q.Leaky]}
	return pipeline.Rule{Queue: &queue, Uses: pipeline.NoResults, Traits: passThrough}
}

// Process implements [pipeline.Filter].
func (*Queue) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }
