package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/onnx"
	"github.com/weft/weft/internal/engine/tensorflow"
	"github.com/weft/weft/internal/engine/tflite"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/inuse"
	"github.com/weft/weft/internal/limit"
)

// Load reads an ONNX or TFLite file, or a frozen TensorFlow graph. It goes by the contents, not by the name.
// Streams that load the same file share the model, for as long as it is in use.
func Load(path string) (*graph.Model, error) { return LoadCut(path, graph.Cut{}) }

// LoadCut is Load, for the part of a TensorFlow graph between some inputs and outputs.
func LoadCut(path string, cut graph.Cut) (*graph.Model, error) {
	data, err := readModel(path)
	if err != nil {
		return nil, err
	}
	key := modelKey{filepath.Dir(path), len(data), maphash.Bytes(seed, data), fmt.Sprintf("%q", cut)}
	m, err := loaded.Get(key, func() (*graph.Model, error) {
		m, err := read(data, key.folder, cut)
		if err == nil {
			m.Path = path
		}
		return m, err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

type modelKey struct {
	folder string
	size   int
	hash   uint64
	cut    string
}

var (
	loaded inuse.Map[modelKey, graph.Model]
	seed   = maphash.MakeSeed()
)

func readModel(path string) ([]byte, error) {
	info, err := os.Stat(path) // before opening, which blocks on a pipe
	if err != nil {
		return nil, fmt.Errorf("cannot read the model %s: %w", path, errors.Unwrap(err))
	}
	if info.IsDir() && fileio.IsRegular(filepath.Join(path, "saved_model.pb")) {
		return nil, fmt.Errorf("%s: %w", path, tensorflow.ErrSavedModel)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a folder or a device, not a model file", path)
	}
	if err := limit.ModelFile.Check(info.Size()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// Read reads a model from the bytes of its file, which it keeps.
// Weights that lie in other files are looked for in folder.
func Read(data []byte, folder string) (*graph.Model, error) { return read(data, folder, graph.Cut{}) }

func read(data []byte, folder string, cut graph.Cut) (m *graph.Model, err error) {
	var metadata func([]byte) (graph.Metadata, error)
	switch {
	case len(data) >= 8 && string(data[4:8]) == "TFL3":
		m, err = tflite.Read(data)
		metadata = tflite.Metadata
	case tensorflow.IsGraph(data):
		return tensorflow.Read(data, cut)
	default:
		m, err = onnx.Read(data, folder)
		if err != nil {
			return nil, cmp.Or(otherKind(data), err)
		}
		metadata = onnx.Metadata
	}
	if err != nil {
		return nil, err
	}
	if !cut.IsZero() {
		return nil, fmt.Errorf("inputs and outputs can be named only in a TensorFlow graph, and this is %s", m.Format)
	}
	m.Metadata = func() (graph.Metadata, error) { return metadata(data) }
	return m, nil
}

// otherKind says what a file is that failed to read as ONNX. It returns nil if that is what it seems meant to be.
func otherKind(data []byte) error {
	starts := func(text string) bool {
		return bytes.HasPrefix(bytes.TrimSpace(data[:min(len(data), 200)]), []byte(text))
	}
	switch {
	case len(data) == 0:
		return errors.New("the model file is empty")
	case starts("version https://git-lfs"):
		return errors.New(`it is a Git LFS pointer, not the model itself; fetch that with "git lfs pull"`)
	case starts("<"):
		return errors.New("it is a web page or XML, not a model; download the raw file")
	case starts("PK\x03\x04"):
		return errors.New("it is a zip archive, such as a PyTorch checkpoint; export the model to ONNX or TFLite")
	}
	if err := tensorflow.OtherForm(data); err != nil {
		return err
	}
	if data[0] != onnxFirstByte {
		return errors.New("it is not an ONNX or TFLite model, nor a frozen TensorFlow graph")
	}
	return nil
}

// onnxFirstByte is the tag of the IR version, which exporters write first.
const onnxFirstByte = 0x08

// Specialize returns a model's graph for inputs of the given types.
func Specialize(m *graph.Model, inputs []array.Type, options Options) (g graph.Graph, err error) {
	for _, t := range inputs {
		g.Inputs = append(g.Inputs, graph.Input(t))
	}
	g.Outputs, err = Trace(m, g.Inputs, options)
	return g, err
}

// Trace applies a model to inputs, once it has checked them against what the file declares.
func Trace(m *graph.Model, inputs []*graph.Node, options Options) ([]*graph.Node, error) {
	if failed := graph.Failed(inputs...); failed != nil {
		return nil, failed.Err
	}
	if graph.AnyCounted(inputs...) {
		return traceCounted(m, inputs, options)
	}
	if err := CheckModel(m, options.Device); err != nil {
		return nil, err
	}
	if len(inputs) != len(m.Inputs) {
		return nil, fmt.Errorf("the model takes %s, but was given %d inputs", DescribePorts(m.Inputs), len(inputs))
	}
	sizeFits := func(want, got int) bool { return want == array.Open || want == got }
	for i, port := range m.Inputs {
		fits := port.AnyRank || slices.EqualFunc(port.Shape, inputs[i].Shape, sizeFits)
		if !fits || port.DType != inputs[i].DType {
			return nil, fmt.Errorf("the model's input %q is %v, but was given %v", port.Name, port.Type, inputs[i].Type)
		}
	}
	devices, err := device.Open(options.Device)
	if err != nil {
		return nil, err
	}
	var refusal error
	for _, d := range devices {
		if runtime, takesModels := d.(device.Runtime); takesModels {
			refusal = runtime.Reads(m)
			if refusal == nil {
				return runtime.Apply(m, inputs, device.Options{Threads: max(options.Threads, 1)})
			}
			continue
		}
		outputs, err := m.Trace(inputs)
		if len(m.Unsupported) == 0 && !errors.Is(err, graph.ErrUnsupported) {
			return outputs, err
		}
		refusal = withAdvice(m, err)
	}
	return nil, refusal
}

// CheckModel fails, and names the operator, if a model has one that no device in a list can run.
// Ask it first: such a model's inputs may be of kinds that cannot even be read.
func CheckModel(m *graph.Model, list string) error {
	if len(m.Unsupported) == 0 {
		return nil
	}
	devices, err := device.Open(list)
	if err != nil {
		return err
	}
	for _, d := range devices {
		if runtime, takesModels := d.(device.Runtime); takesModels && runtime.Reads(m) == nil {
			return nil
		}
	}
	_, err = m.Trace(nil)
	return withAdvice(m, err)
}

func withAdvice(m *graph.Model, refusal error) error {
	if !strings.HasPrefix(m.Format, "ONNX") {
		return refusal
	}
	return fmt.Errorf("%w; device=ort may run it", refusal)
}

// DescribePorts lists inputs or outputs for an error.
func DescribePorts(ports []graph.Port) string {
	texts := make([]string, len(ports))
	for i, port := range ports {
		texts[i] = fmt.Sprintf("%q %v", port.Name, port.Type)
	}
	return strings.Join(texts, ", ")
}
