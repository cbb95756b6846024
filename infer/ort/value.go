//go:build cgo && unix

package ort

import (
	"errors"
	"reflect"

	binding "github.com/yalue/onnxruntime_go"

	"github.com/weft/weft/internal/engine/array"
)

// An element is how the binding takes and gives one element type. It keeps scalars in memory of its own.
type element struct {
	code   binding.TensorElementDataType
	scalar func(data []byte) (binding.Value, error)
	// read returns what lies in the binding's memory, if the value does and is of this type.
	read func(binding.Value) (data []byte, ok bool)
}

var elements = map[array.DType]element{
	array.Bool:    elementOf[bool](),
	array.Int8:    elementOf[int8](),
	array.Int16:   elementOf[int16](),
	array.Int32:   elementOf[int32](),
	array.Int64:   elementOf[int64](),
	array.Uint8:   elementOf[uint8](),
	array.Uint16:  elementOf[uint16](),
	array.Uint32:  elementOf[uint32](),
	array.Uint64:  elementOf[uint64](),
	array.Float32: elementOf[float32](),
	array.Float64: elementOf[float64](),
	array.Float16: {
		code:   binding.TensorElementDataTypeFloat16,
		scalar: func([]byte) (binding.Value, error) { return nil, errors.New("ort cannot pass a float16 scalar") },
		read:   func(binding.Value) ([]byte, bool) { return nil, false },
	},
}

func elementOf[T binding.TensorData]() element {
	return element{
		code:   binding.TensorElementDataType(binding.GetTensorElementDataType[T]()),
		scalar: func(data []byte) (binding.Value, error) { return binding.NewScalar(array.As[T](data)[0]) },
		read: func(v binding.Value) ([]byte, bool) {
			switch v := v.(type) {
			case *binding.Tensor[T]:
				return array.Bytes(v.GetData()), true
			case *binding.Scalar[T]:
				return array.Bytes([]T{v.GetData()}), true
			}
			return nil, false
		},
	}
}

// wrap makes a value over the memory of each array that has a type.
func wrap(values []binding.Value, arrays []array.Array) (err error) {
	for i, a := range arrays {
		if a.DType == array.Invalid {
			continue
		}
		shape := make(binding.Shape, a.Rank())
		for axis, size := range a.Shape {
			shape[axis] = int64(size)
		}
		if len(a.Data) == 0 {
			a.Data = make([]byte, 8) // the binding wants an address even so
		}
		if e := elements[a.DType]; a.Rank() == 0 {
			values[i], err = e.scalar(a.Data)
		} else {
			values[i], err = binding.NewCustomDataTensor(shape, a.Data, e.code)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unwrap brings an output into its array, unless it was written there.
func unwrap(a *array.Array, v binding.Value) error {
	if a.DType != array.Invalid {
		data, _ := elements[a.DType].read(v)
		copy(a.Data, data)
		return nil
	}
	for dtype, e := range elements {
		if data, ok := e.read(v); ok {
			a.DType, a.Data = dtype, data
			for _, size := range v.GetShape() {
				a.Shape = append(a.Shape, int(size))
			}
			return a.Check()
		}
	}
	return errors.New("it is not a tensor of numbers, but strings, a sequence or a map")
}

func destroy(values []binding.Value) {
	for _, v := range values {
		if v != nil && !reflect.ValueOf(v).IsNil() { // a failure leaves a nil of some type
			_ = v.Destroy()
		}
	}
}
