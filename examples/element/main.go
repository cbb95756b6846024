// Element adds an element of its own to Weft, and uses it in a launch line.
//
//	go run ./examples/element street.mp4
package main

import (
	"context"
	"log"
	"os"

	"github.com/weft/weft/buffers"
	_ "github.com/weft/weft/elements/all"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Blank]("blank", `Drops the frames in which nothing was detected.

	... ! nms ! blank keep-every=25 ! jsonsink`)
}

// Blank drops the frames in which nothing was detected.
type Blank struct {
	KeepEvery int `doc:"still pass one empty frame in this many; 0 passes none" min:"0"`

	skipped int
}

// Rule gives each source its own count.
func (*Blank) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.PerSource} }

// Process implements [pipeline.Filter].
func (e *Blank) Process(b *buffers.Buffer, out pipeline.Output) error {
	if len(b.Detections) == 0 {
		e.skipped++
		if e.skipped != e.KeepEvery {
			return nil
		}
	}
	e.skipped = 0
	return out.Push(b)
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: element VIDEO")
	}
	p, err := pipeline.Parse("filesrc location=" + pipeline.Quote(os.Args[1]) +
		" ! decodebin ! preprocess ! infer ! nms ! blank keep-every=25 ! jsonsink")
	if err == nil {
		err = p.Run(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
}
