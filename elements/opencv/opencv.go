//go:build opencv

// Package opencv joins pipelines to OpenCV, through gocv. [View] and [FromMat] turn frames into Mats and back without
// a copy, and [Inspect], [Draw] and [Map] make an element of any function on Mats. Importing it registers opencvsrc
// and undistort.
//
// It needs OpenCV 4 and the build tag opencv. These tags also leave out the parts of gocv that it does not use:
//
//	go build -tags opencv,gocv_specific_modules,gocv_calib3d,gocv_videoio
package opencv

import (
	"fmt"

	"gocv.io/x/gocv"

	"github.com/weft/weft/buffers"
)

// packed is the frames that a Mat can stand for.
var packed = buffers.MustParseCaps(buffers.RawVideo + ",format={BGR,RGB,BGRA,RGBA,BGRx,RGBx,GRAY8}")

func matType(pixels buffers.PixelFormat) (gocv.MatType, error) {
	switch pixels {
	case buffers.Gray8:
		return gocv.MatTypeCV8UC1, nil
	case buffers.BGR, buffers.RGB:
		return gocv.MatTypeCV8UC3, nil
	case buffers.BGRA, buffers.RGBA, buffers.BGRx, buffers.RGBx:
		return gocv.MatTypeCV8UC4, nil
	}
	const problem = "a Mat cannot hold the pixel format %q; ask for a packed one, such as video/x-raw,format=BGR"
	return 0, fmt.Errorf(problem, pixels)
}

func framesOf(pixels buffers.PixelFormat) buffers.Caps {
	return buffers.Format{Media: buffers.RawVideo, Pixels: pixels}.Caps()
}
