package vision_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"log"
	"os"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

func ExampleDetector() {
	photo, err := decode("street.jpg")
	if err != nil {
		log.Fatal(err)
	}
	var detector vision.Detector // with the default model, which the first call fetches
	found, err := detector.Detect(context.Background(), photo)
	fmt.Println(found, err)
}

func decode(name string) (image.Image, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return jpeg.Decode(bytes.NewReader(data))
}

func ExampleVideoScale() {
	p, err := pipeline.New(pipeline.Chain{
		&core.VideoTestSrc{
			NumBuffers: 1,
		},
		&vision.VideoScale{},
		&core.CapsFilter{Caps: buffers.MustParseCaps("video/x-raw,width=160")},
	})
	if err != nil {
		log.Fatal(err)
	}
	for frame, err := range p.Frames(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(frame.Format.Upright())
	}
	// Output: 160 120
}
