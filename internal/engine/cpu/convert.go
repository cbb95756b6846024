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
			distinct := distinctPart(strides, extent)
			for row := range distinct[rows] {
				to, from := floats.Data[row*floats.Down:], array.As[T](memory)[start+row*strides[rows]:]
				widen(to, from, floats.Across, strides[columns], distinct[columns])
			}
			repeat(floats, distinct, extent)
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

// distinctPart returns the extent of an operand without the rows or columns that only repeat its first, as a mask's do.
func distinctPart(strides, extent [2]int) [2]int {
	for dimension, stride := range strides {
		if stride == 0 {
			extent[dimension] = 1
		}
	}
	return extent
}

// repeat spreads a matrix's first column, or its first row, over the rest.
func repeat(m kernel.Matrix, distinct, extent [2]int) {
	if more := extent[columns] - distinct[columns]; more > 0 {
		kernel.Copy(m.From(0, 1, m.Down, m.Across), m.From(0, 0, m.Down, 0), distinct[rows], more)
	}
	if more := extent[rows] - distinct[rows]; more > 0 {
		kernel.Copy(m.From(1, 0, m.Down, m.Across), m.From(0, 0, 0, m.Across), more, extent[columns])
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
