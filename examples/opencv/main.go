//go:build opencv

// Opencv draws what is detected in a video with OpenCV, and saves the first frame that has anything in it.
//
//	go run -tags opencv,gocv_specific_modules,gocv_calib3d,gocv_videoio ./examples/opencv street.mp4 found.jpg
package main

import (
	"context"
	"errors"
	"image"
	"image/color"
	"log"
	"os"

	"gocv.io/x/gocv"

	"github.com/weft/weft/buffers"
	_ "github.com/weft/weft/elements/core" // for the queue that follows a camera
	"github.com/weft/weft/elements/opencv"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: opencv VIDEO|CAMERA PICTURE")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(video, picture string) error {
	p, err := pipeline.New(pipeline.Chain{
		&opencv.Capture{Location: video},
		&vision.Preprocess{},
		&vision.Infer{},
		&vision.NMS{},
		&opencv.Draw{Func: label},
	})
	if err != nil {
		return err
	}
	for frame, err := range p.Frames(context.Background()) {
		if err != nil {
			return err
		}
		if len(frame.Detections) > 0 {
			return opencv.View(frame, func(m *gocv.Mat) error {
				if !gocv.IMWrite(picture, *m) {
					return errors.New("cannot write " + picture)
				}
				return nil
			})
		}
	}
	return errors.New("nothing was detected")
}

func label(m *gocv.Mat, frame *buffers.Buffer) (err error) {
	green := color.RGBA{G: 255}
	for _, d := range frame.Detections {
		box := image.Rect(int(d.Box.X), int(d.Box.Y), int(d.Box.X+d.Box.Width), int(d.Box.Y+d.Box.Height))
		err = errors.Join(err,
			gocv.Rectangle(m, box, green, 2),
			gocv.PutText(m, d.Label, box.Min.Add(image.Pt(0, -5)), gocv.FontHersheySimplex, 0.5, green, 1))
	}
	return err
}
