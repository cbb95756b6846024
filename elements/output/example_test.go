package output_test

import (
	"context"
	"log"

	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
)

func ExampleJSONSink() {
	p, err := pipeline.New(
		pipeline.Chain{pipeline.Named("porch", &core.VideoTestSrc{NumBuffers: 1}), &output.JSONSink{}},
	)
	if err != nil {
		log.Fatal(err)
	}
	if err := p.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: {"source":"porch","frame":0,"pts":0,"width":320,"height":240,"detections":[]}
}
