//go:build opencv

package opencv

import (
	"cmp"
	"errors"

	"gocv.io/x/gocv"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

var (
	errNoFunc   = errors.New("its Func is nil")
	errReplaced = errors.New("its Func replaced the Mat, so the frame is unchanged; " +
		"for another size or type, use opencv.Map")
)

// Inspect shows each frame to a function, which may change the metadata but not the pixels.
type Inspect struct {
	Pixels buffers.PixelFormat `doc:"what frames are converted to" default:"BGR" choices:"BGR,RGB,BGRA,RGBA,BGRx,RGBx,GRAY8"`
	// Func borrows m, as in [View].
	Func func(m *gocv.Mat, frame *buffers.Buffer) error
}

// Rule implements [pipeline.Ruled].
func (e *Inspect) Rule() pipeline.Rule {
	return pipeline.Rule{Takes: framesOf(e.Pixels), Traits: pipeline.HidesNothing}
}

// Process implements [pipeline.Filter].
func (e *Inspect) Process(b *buffers.Buffer, out pipeline.Output) error {
	if e.Func == nil {
		return errNoFunc
	}
	if err := View(b, func(m *gocv.Mat) error { return e.Func(m, b) }); err != nil {
		return err
	}
	return out.Push(b)
}

// Draw lets a function change each frame in place. The frame is copied first only if it is not writable.
type Draw struct {
	Pixels       buffers.PixelFormat `doc:"what frames are converted to" default:"BGR" choices:"BGR,RGB,BGRA,RGBA,BGRx,RGBx,GRAY8"`
	HidesNothing bool                `doc:"Func only adds marks, so clipsink and websink may use the source's own video"`
	// Func borrows m, as in [View], and must keep its size and type.
	Func func(m *gocv.Mat, frame *buffers.Buffer) error
}

// Rule implements [pipeline.Ruled].
func (e *Draw) Rule() pipeline.Rule {
	rule := pipeline.Rule{Takes: framesOf(e.Pixels), Traits: pipeline.Alters}
	if e.HidesNothing {
		rule.Traits = pipeline.HidesNothing
	}
	return rule
}

// Process implements [pipeline.Filter].
func (e *Draw) Process(b *buffers.Buffer, out pipeline.Output) error {
	if e.Func == nil {
		return errNoFunc
	}
	if err := out.MakeWritable(b); err != nil {
		return err
	}
	if err := View(b, func(m *gocv.Mat) error { return e.draw(m, b) }); err != nil {
		return err
	}
	return out.Push(b)
}

func (e *Draw) draw(m *gocv.Mat, b *buffers.Buffer) error {
	if err := e.Func(m, b); err != nil {
		return err
	}
	// OpenCV silently gives new memory to a destination that does not fit.
	if !m.Closed() && (m.Empty() || len(m.Size()) != 2 || !within(planeOf(*m).Data, b.Bytes())) {
		return errReplaced
	}
	return nil
}

// Map replaces each frame's picture with the one that a function returns, of any size. The metadata is kept,
// but for detections whose boxes the function has not moved: those no longer fit, unless KeepsGeometry is set.
type Map struct {
	Pixels        buffers.PixelFormat `doc:"what frames are converted to" default:"BGR" choices:"BGR,RGB,BGRA,RGBA,BGRx,RGBx,GRAY8"`
	Gives         buffers.PixelFormat `doc:"the pixel format of the results, if it is another"`
	KeepsGeometry bool                `doc:"all stays where it was in the picture, as after a blur, so detections still fit"`
	// Func borrows m, as in [View], and only reads it. It returns a new Mat, a Region of m, or *m itself.
	// Whatever it returns is closed for it, with an error too.
	Func func(m *gocv.Mat, frame *buffers.Buffer) (gocv.Mat, error)
}

// Rule implements [pipeline.Ruled].
func (e *Map) Rule() pipeline.Rule {
	rule := pipeline.Rule{Takes: framesOf(e.Pixels), Gives: framesOf(cmp.Or(e.Gives, e.Pixels))}
	rule.Traits = pipeline.Alters
	if !e.KeepsGeometry {
		rule.Traits |= pipeline.Displaces
	}
	return rule
}

// Process implements [pipeline.Filter].
func (e *Map) Process(b *buffers.Buffer, out pipeline.Output) error {
	if e.Func == nil {
		return errNoFunc
	}
	var frame *buffers.Buffer
	err := View(b, func(m *gocv.Mat) (err error) {
		frame, err = e.apply(m, b)
		return err
	})
	if frame != nil {
		defer frame.Release()
	}
	if err != nil {
		return err
	}
	frame.Format.Orientation, frame.Format.FrameRate = b.Format.Orientation, b.Format.FrameRate
	frame.Format.PixelAspect = b.Format.PixelAspect
	frame.Format.Interlace, frame.Format.FieldOrder = b.Format.Interlace, b.Format.FieldOrder
	if frame.Format.Pixels == b.Format.Pixels {
		frame.Format.Color = b.Format.Color
	}
	return out.Push(frame)
}

func (e *Map) apply(m *gocv.Mat, b *buffers.Buffer) (*buffers.Buffer, error) {
	result, err := e.Func(m, b)
	if result.Ptr() == m.Ptr() {
		*m = gocv.Mat{} // so that it is closed once
	}
	defer result.Close()
	if err != nil {
		return nil, err
	}
	format, plane, err := describe(result, cmp.Or(e.Gives, e.Pixels))
	if err != nil {
		return nil, err
	}
	if within(plane.Data, b.Bytes()) {
		part := b.Retain()
		part.Format, part.Planes[0] = format, plane
		return part, nil
	}
	frame, err := FromMat(&result, format.Pixels)
	if err == nil {
		frame.Inherit(b)
	}
	return frame, err
}
