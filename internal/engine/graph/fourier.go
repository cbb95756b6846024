package graph

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/op"
)

// Transforms are products with a constant matrix, which the fast kernels serve well at the lengths that models use.
// The last axis of a signal holds its real part, and its imaginary part if it has one.

// mostCoefficients bounds that matrix. It admits a real signal of 4096 samples.
const mostCoefficients = 1 << 25

// A Fourier is a discrete Fourier transform of Length points.
type Fourier struct {
	Length  int
	Inverse bool
	// OneSided leaves out the half of the spectrum that a real signal's other half implies:
	// from the result, or for the inverse, from the input. The inverse then gives only real parts.
	OneSided bool
}

// matrix returns [points, parts of a point, results, parts of a result], for at most so many points of x.
func (f Fourier) matrix(x *Node, points int) *Node {
	parts, results, resultParts, half := x.Size(-1), f.Length, 2, f.Length/2+1
	points = min(points, f.Length)
	if f.OneSided && f.Inverse {
		points, resultParts = min(points, half), 1
	} else if f.OneSided {
		results = half
	}
	if !x.DType.IsFloat() || parts != 1 && parts != 2 {
		return Failf("%v is not a real or complex signal", x.Type)
	}
	if f.Length < 1 || float64(max(points, 1))*float64(results)*float64(parts*resultParts) > mostCoefficients {
		return Failf("cannot transform %d points: the matrix must have 1 to %d elements", f.Length, mostCoefficients)
	}
	direction, gain := -1.0, 1.0
	if f.Inverse {
		direction, gain = 1, 1/float64(f.Length)
	}
	return Table(x.DType, points*parts*results*resultParts, func(i int) float64 {
		point, part := i/resultParts/results/parts, i/resultParts/results%parts
		result, resultPart := i/resultParts%results, i%resultParts
		turns := direction*float64(point*result%f.Length)/float64(f.Length) + float64(part-resultPart)/4
		if resultParts == 1 && point > 0 && 2*point < f.Length { // it stands for its mirror image too
			return 2 * gain * math.Cos(2*math.Pi*turns)
		}
		return gain * math.Cos(2*math.Pi*turns)
	}).Reshape(points, parts, results, resultParts)
}

// Transform transforms along an axis, which is cut to length or padded with zeros.
func (n *Node) Transform(axis int, f Fourier) *Node {
	if failed := n.lacking(axis); failed != nil {
		return failed
	}
	axis = n.Axis(axis)
	if axis == n.Rank()-1 {
		return Failf("cannot transform the last axis of %v, which holds the parts of each number", n.Type)
	}
	m := f.matrix(n, n.Size(axis))
	x := n.Slice(axis, 0, m.Size(0), 1).MoveAxis(axis, -2)
	if failed := Failed(m, x); failed != nil {
		return failed
	}
	leading, depth := x.Shape[:x.Rank()-2], m.Shape[:2].Len()
	product := x.Reshape(leading.Len(), depth).MatMul(m.Reshape(depth, m.Shape[2:].Len()))
	return product.Reshape(slices.Concat(leading, m.Shape[2:])...).MoveAxis(-2, axis)
}

// Spectrogram transforms frames of [N,samples,parts], step apart, each multiplied by a window.
// It gives [N,frames,bins,2].
func (n *Node) Spectrogram(window *Node, step int, oneSided bool) *Node {
	if failed := Failed(n, window); failed != nil {
		return failed
	}
	m := Fourier{Length: window.Len(), OneSided: oneSided}.matrix(n, window.Len())
	weights := m.Mul(window.Along(m, 0)).Reshape(1, m.Size(0), m.Size(1), 2*m.Size(2)).MoveAxis(3, 0)
	frames := n.Unsqueeze(1).Conv(weights, nil, op.Window{Stride: [2]int{1, step}, Dilation: [2]int{1, 1}}, Border{}, 1)
	return frames.Reshape(frames.Size(0), frames.Size(2), m.Size(2), 2)
}
