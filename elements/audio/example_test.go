package audio_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/audio"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

func ExampleConvert() {
	stereo := buffers.MustParseCaps("audio/x-raw,format=S16LE,layout=interleaved,rate=16000,channels=2")
	mono := buffers.MustParseCaps("audio/x-raw,channels=1")
	in := &core.AppSrc{}
	p, err := pipeline.New(pipeline.Chain{in, &audio.Convert{}, &core.CapsFilter{Caps: mono}})
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		defer in.End()
		silence := buffers.FromBytes(stereo.Fixate(buffers.Format{}), make([]byte, 640))
		_ = in.PushBuffer(context.Background(), silence) // the loop gets the cause of any error
	}()
	for frame, err := range p.Frames(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(frame.Format.Channels, len(frame.Bytes()))
	}
	// Output: 1 320
}
