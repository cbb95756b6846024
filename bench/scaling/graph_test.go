//go:build unix

package scaling

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/engine/passes"
)

var features = array.Type{DType: array.Float32, Shape: array.Shape{1, 8, 8, 8}}

// network returns a model of residual blocks of four nodes each. They follow one another, or stand side by side, each
// with an output.
func network(nodes int, deep bool) []byte {
	m, x, blocks := onnxtest.New(13).Input("x", features.DType, features.Shape...), "x", []string(nil)
	for i := range nodes / 4 {
		name := func(pattern string) string { return strings.NewReplacer("#", fmt.Sprint(i), "$", x).Replace(pattern) }
		weights := array.New(array.Type{DType: array.Float32, Shape: array.Shape{8, 8, 3, 3}})
		array.As[float32](weights.Data)[0] = 1 / float32(i+1)
		m.Initializer(name("w#"), weights).
			Node("Conv", name("$,w#"), name("conv#"), onnxtest.Attributes{"pads": []int{1, 1, 1, 1}}).
			Node("Sigmoid", name("conv#"), name("gate#"), nil).
			Node("Mul", name("conv#,gate#"), name("silu#"), nil).
			Node("Add", name("$,silu#"), name("sum#"), nil)
		blocks = append(blocks, name("sum#"))
		if deep {
			x, blocks = blocks[0], nil
		} else {
			m.Output(name("conv#"), array.Invalid)
		}
	}
	return m.Node("Concat", strings.Join(append(blocks, x), ","), "y", onnxtest.Attributes{"axis": 1}).
		Output("y", array.Invalid).Bytes()
}

// A picky device takes only convolutions, so that a graph is cut at every block.
type picky struct{ cpu.Device }

func init() {
	device.Register("picky", device.Kind{Open: func(string) (device.Device, error) { return picky{}, nil }})
}

func (picky) String() string { return "picky" }

func (picky) Refuses(n *graph.Node) error {
	if n.FLOPs() == 0 {
		return errors.New("it is no convolution")
	}
	return nil
}

// BenchmarkNodes reads and compiles a model: for the cpu, for two devices, and as far as OpenCL's source.
func BenchmarkNodes(b *testing.B) {
	for _, shape := range []string{"deep", "wide"} {
		compiling := func(compile func(graph.Graph) error) func(*testing.B, int) func() {
			return func(b *testing.B, nodes int) func() {
				file := network(nodes, shape == "deep")
				return func() {
					m, err := engine.Read(file, "")
					must(b, err)
					g, err := engine.Specialize(m, []array.Type{features}, engine.Options{})
					must(b, err)
					must(b, compile(g))
				}
			}
		}
		for _, devices := range []string{"cpu", "picky,cpu"} {
			scale(b, shape+"/"+devices, 200, compiling(func(g graph.Graph) error {
				_, err := engine.Compile(g, engine.Options{Device: devices})
				return err
			}))
		}
		scale(b, shape+"/opencl", 200, compiling(func(g graph.Graph) error {
			g, _, err := passes.Run(g)
			if err == nil {
				_, err = gpu.Generate(g, gpu.Target{LargestGroup: 256}, device.Options{})
			}
			return err
		}))
	}
}
