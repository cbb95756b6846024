package pipeline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

func ExamplePipeline_Frames() {
	p, err := pipeline.Parse("videotestsrc num-buffers=3 ! video/x-raw,width=64,height=48,framerate=25/1")
	if err != nil {
		log.Fatal(err)
	}
	for frame, err := range p.Frames(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(frame.PTS, frame.Format.Width)
	}
	// Output:
	// 0s 64
	// 40ms 64
	// 80ms 64
}

func ExampleNew() {
	p, err := pipeline.New(
		pipeline.Chain{
			&core.VideoTestSrc{NumBuffers: 60},
			pipeline.Named("t", &core.Tee{}),
			pipeline.Named("all", &core.FakeSink{}),
		},
		pipeline.Chain{
			pipeline.Ref("t"),
			&core.VideoRate{MaxRate: buffers.Fraction{Num: 5, Den: 1}},
			pipeline.Named("few", &core.FakeSink{}),
		},
	)
	if err != nil {
		log.Fatal(err)
	}
	if err := p.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	elements := p.Stats().Elements
	fmt.Println(elements["all"].Buffers, elements["few"].Buffers)
	// Output: 60 10
}

func ExamplePipeline_Explain() {
	p, err := pipeline.Parse("videotestsrc is-live=true ! fakesink")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := p.Explain(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(plan)
	// Output:
	// thread 1
	//   videotestsrc0 (live)
	//     -> queue0: video/x-raw,format=I420,framerate=30/1,height=240,width=320
	// thread 2
	//   queue0 (added so that videotestsrc0 never waits)
	//     -> fakesink0: video/x-raw,format=I420,framerate=30/1,height=240,width=320
	//   fakesink0
}

func ExampleQuote() {
	fmt.Println("filesrc location=" + pipeline.Quote(`my "best" clip!.mp4`))
	// Output: filesrc location="my \"best\" clip!.mp4"
}
