package cpu

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
)

// A converter moves a tile between floats and elements of another type.
type converter struct {
	load, store func(floats kernel.Matrix, memory []byte, start int, strides, extent [2]int)
}

var converters = [array.Picture + 1]converter{
	array.Bool:   converterOf[uint8](),
	array.Uint8:  converterOf[uint8](),
	array.Int8:   converterOf[int8](),
	array.Uint16: converterOf[uint16](),
	array.Int16:  converterOf[int16](),
	array.Int32:  converterOf[int32](),
	array.Int64:  converterOf[int64](),
}

type integer interface {
	uint8 | int8 | uint16 | int16 | int32 | int64
}

func converterOf[T integer]() converter {
	return converter{
		load: func(floats kernel.Matrix, memory []byte, start int, strides, extent [2]int) {
			for row := range extent[rows] {
				to, from := floats.Data[row*floats.Down:], array.As[T](memory)[start+row*strides[rows]:]
				widen(to, from, floats.Across, strides[columns], extent[columns])
			}
		},
		store: func(floats kernel.Matrix, memory []byte, start int, strides, extent [2]int) {
			for row := range extent[rows] {
				to, from := array.As[T](memory)[start+row*strides[rows]:], floats.Data[row*floats.Down:]
				for i := range extent[columns] {
					to[i*strides[columns]] = T(int64(from[i*floats.Across]))
				}
			}
		},
	}
}

func widen[T integer](to []float32, from []T, toStep, fromStep, count int) {
	if toStep == 1 && fromStep == 1 { // as a quantised model's input is
		for i, v := range from[:count] {
			to[i] = float32(v)
		}
		return
	}
	for i := range count {
		to[i*toStep] = float32(from[i*fromStep])
	}
}
