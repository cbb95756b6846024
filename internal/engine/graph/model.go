package graph

import "github.com/weft/weft/internal/engine/array"

// A Model is a file's network, as a reader gives it. Every shape in a graph is fixed, so a model with
// open sizes is traced again for each shape that it meets.
type Model struct {
	// Format names the file's format, such as "ONNX opset 13".
	Format string
	// Path is the file that it was first loaded from, if any.
	Path string
	// WeightFiles are the other files from which it took weights.
	WeightFiles []string
	// Inputs and Outputs are as the file declares them.
	Inputs, Outputs []Port
	// Operators counts the file's operators by its own names for them.
	Operators map[string]int
	// Unsupported lists the operators that Trace will refuse.
	Unsupported []string
	// Classes is how many classes its own post-processing picks among, or 0 if it has none.
	Classes int
	// Trace returns the outputs for arguments that fit Inputs. Errors name the file's node.
	// It is safe for concurrent use.
	Trace func(inputs []*Node) ([]*Node, error)
	// Metadata reads what the file says beside its network. Damage there does not keep a model from running.
	Metadata func() (Metadata, error)
}

// A Port is an input or output. Its shape may hold array.Open.
type Port struct {
	Name string
	array.Type
	// AnyRank is set when the file declares no shape at all.
	AnyRank bool
	// Where Scale is not 0, the port is quantised: an integer q stands for (q - Zero) * Scale.
	Scale float64
	Zero  int
}

// Metadata is what a file says of how its model is used.
type Metadata struct {
	// Properties is ONNX's free text, by key.
	Properties map[string]string
	// Inputs and Outputs are TFLite's descriptions of the ports, in order.
	Inputs, Outputs []Meaning
	// Files are packed after a TFLite model.
	Files []File
}

// A Meaning describes one port. Whatever the file does not say is zero.
type Meaning struct {
	Name string

	// A picture is "rgb" or "gray", has a usual size, and holds (byte - Mean) / Std.
	Color         string
	Width, Height int
	Mean, Std     []float64

	// Sound has so many samples a second, in each of its channels.
	Rate, Channels int

	// Boxes hold their left (0), top, right and bottom (3) in the order of Edges, in fractions unless InPixels.
	Edges    []int
	InPixels bool

	// Labels names the one of the Files that lists the classes.
	Labels string
	// Scores count from Threshold up. Calibrated ones must pass through a curve for each class first.
	Threshold  *float64
	Calibrated bool
}

// A File is packed with a model.
type File struct{ Name, Text string }
