package tensor

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"os"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/npy"
	"github.com/weft/weft/internal/limit"
)

// Element lists the Go types that a tensor's elements convert to and from.
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// FromSlice returns a tensor of a copy of values, in row-major order. Without a shape, it has one axis.
func FromSlice[T Element](values []T, shape ...int) Tensor {
	list := wrap(graph.Const(array.Of(slices.Clone(values), len(values))))
	if len(shape) == 0 {
		return list
	}
	return Reshape(list, shape...)
}

// ToSlice returns a copy of the elements in row-major order, converted to T.
func ToSlice[T Element](t Tensor) ([]T, error) {
	a, err := t.node().Cast(array.DTypeOf[T]()).Value()
	return slices.Clone(array.As[T](a.Data)), err
}

// Item returns the one element of a tensor, converted to T.
func Item[T Element](t Tensor) (item T, err error) {
	values, err := ToSlice[T](t)
	if err != nil {
		return item, err
	}
	if len(values) != 1 {
		return item, fmt.Errorf("item of %v: it must have one element", t)
	}
	return values[0], nil
}

// Load reads a NumPy .npy file.
func Load(path string) (Tensor, error) {
	if info, err := os.Stat(path); err == nil && limit.Tensor.Check(info.Size()) != nil {
		return Tensor{}, fmt.Errorf("%s: %w", path, limit.Tensor.Check(info.Size()))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Tensor{}, err
	}
	a, err := npy.Read(data)
	if err != nil {
		return Tensor{}, fmt.Errorf("%s: %w", path, err)
	}
	return wrap(graph.Const(a)), nil
}

// Save writes a NumPy .npy file.
func Save(path string, t Tensor) error {
	a, err := t.node().Value()
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	writeErr := npy.Write(file, a)
	closeErr := file.Close()
	return cmp.Or(writeErr, closeErr)
}

// FromImage returns a picture as uint8 [height, width, 3]: red, green and blue. It leaves any alpha out.
func FromImage(picture image.Image) Tensor {
	return do("from_image", func() node {
		if picture == nil {
			return graph.Failf("the picture is nil")
		}
		bounds := picture.Bounds()
		whole := graph.Input(array.Type{DType: array.Uint8, Shape: []int{bounds.Dy(), bounds.Dx(), 3}})
		if whole.Err != nil {
			return whole
		}
		samples := make([]uint8, 0, whole.Len())
		for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
			for x := bounds.Min.X; x < bounds.Max.X; x++ {
				c := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
				samples = append(samples, c.R, c.G, c.B)
			}
		}
		return graph.Const(array.Of(samples, whole.Shape...))
	})
}

// ToImage returns the picture in uint8 [height, width], or [height, width, channels] with 1, 3 or 4: grey, RGB or RGBA.
func ToImage(t Tensor) (image.Image, error) {
	a, err := t.node().Value()
	if err != nil {
		return nil, err
	}
	shape := append(slices.Clone(a.Shape), 1)
	if a.DType != array.Uint8 || a.Rank() != 2 && a.Rank() != 3 || !slices.Contains([]int{1, 3, 4}, shape[2]) {
		return nil, fmt.Errorf("to_image of %v: it must be uint8 [height, width], or have 1, 3 or 4 channels last", t)
	}
	bounds, channels := image.Rect(0, 0, shape[1], shape[0]), shape[2]
	if channels == 1 {
		return &image.Gray{Pix: slices.Clone(a.Data), Stride: shape[1], Rect: bounds}, nil
	}
	picture := image.NewNRGBA(bounds)
	for i := range shape[0] * shape[1] {
		picture.Pix[4*i+3] = 255
		copy(picture.Pix[4*i:], a.Data[i*channels:][:channels])
	}
	return picture, nil
}
