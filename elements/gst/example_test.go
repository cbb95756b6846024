//go:build cgo

package gst_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/gst"
	"github.com/weft/weft/pipeline"
)

func ExampleFilter() {
	p, err := pipeline.New(
		pipeline.Chain{&core.VideoTestSrc{NumBuffers: 1}, &gst.Filter{Line: "videoflip method=clockwise"}},
	)
	if err != nil {
		log.Fatal(err)
	}
	for frame, err := range p.Frames(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(frame.Format.Upright())
	}
	// Output: 240 320
}
