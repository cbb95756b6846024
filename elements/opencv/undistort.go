//go:build opencv

package opencv

import (
	"errors"
	"image"
	"image/color"

	"gocv.io/x/gocv"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Undistort]("undistort", `Straightens the lines that a lens has bent.

It moves pixels and not detections, so it must come before the model.

	... ! decodebin ! undistort calibration=camera.yml ! preprocess ! infer ! nms ! jsonsink`)
}

// Undistort removes a lens's distortion from frames, and keeps their size and camera matrix.
type Undistort struct {
	Calibration  string    `doc:"a YAML, XML or JSON file from OpenCV's calibration, in place of the other properties" file:"read"`
	CameraMatrix []float64 `doc:"fx,0,cx,0,fy,cy,0,0,1, in pixels of the frame"`
	Distortion   []float64 `doc:"k1,k2,p1,p2[,k3[,k4,k5,k6[,s1,s2,s3,s4[,tx,ty]]]]"`

	lens             lens
	size             image.Point // that the maps are for
	whole, fractions gocv.Mat    // of the place that each pixel comes from
}

// Rule implements [pipeline.Ruled].
func (*Undistort) Rule() pipeline.Rule {
	const traits = pipeline.PerSource | pipeline.Relays | pipeline.Alters | pipeline.Displaces
	return pipeline.Rule{Takes: packed, Uses: pipeline.NoResults, Traits: traits}
}

// Start implements [pipeline.Starter].
func (e *Undistort) Start(*pipeline.Host) (err error) {
	switch given := len(e.CameraMatrix)+len(e.Distortion) > 0; {
	case given == (e.Calibration != ""):
		return errors.New("set either calibration, or camera-matrix and distortion")
	case given:
		e.lens = lens{matrix: e.CameraMatrix, distortion: e.Distortion}
		err = e.lens.check()
	default:
		e.lens, err = readLens(e.Calibration)
	}
	if err == nil {
		e.whole, e.fractions = gocv.NewMat(), gocv.NewMat()
	}
	return err
}

// Process implements [pipeline.Filter].
func (e *Undistort) Process(b *buffers.Buffer, out pipeline.Output) error {
	frame, err := out.NewFrame(b.Format)
	if err != nil {
		return err
	}
	defer frame.Release()
	if err := e.prepare(image.Pt(b.Format.Width, b.Format.Height)); err != nil {
		return err
	}
	err = View(b, func(from *gocv.Mat) error {
		return View(frame, func(to *gocv.Mat) error {
			black := color.RGBA{A: 255}
			return gocv.Remap(*from, to, &e.whole, &e.fractions, gocv.InterpolationLinear, gocv.BorderConstant, black)
		})
	})
	if err != nil {
		return err
	}
	frame.Inherit(b)
	return out.Push(frame)
}

// prepare computes the maps, unless they are for this size already.
func (e *Undistort) prepare(size image.Point) error {
	if size == e.size {
		return nil
	}
	scaled, err := e.lens.matrixFor(size)
	if err != nil {
		return err
	}
	matrix, distortion, noRotation := matOf(3, scaled), matOf(1, e.lens.distortion), gocv.NewMat()
	defer matrix.Close()
	defer distortion.Close()
	defer noRotation.Close()
	e.size = size
	const fixedPoint = int(gocv.MatTypeCV16SC2)
	return gocv.InitUndistortRectifyMap(matrix, distortion, noRotation, matrix, size, fixedPoint, e.whole, e.fractions)
}

func matOf(rows int, values []float64) gocv.Mat {
	columns := len(values) / rows
	m := gocv.NewMatWithSize(rows, columns, gocv.MatTypeCV64F)
	for i, value := range values {
		m.SetDoubleAt(i/columns, i%columns, value)
	}
	return m
}

// Close implements [io.Closer].
func (e *Undistort) Close() error { return errors.Join(e.whole.Close(), e.fractions.Close()) }
