package card_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/internal/test/testenv"
)

const open = array.Open

func port(shape ...int) graph.Port {
	return graph.Port{Type: array.Type{DType: array.Float32, Shape: shape}}
}

// carrying returns a model of open size with this metadata. Traced, it gives a column for every 8x8 pixels.
func carrying(metadata graph.Metadata, outputs ...graph.Port) *graph.Model {
	return &graph.Model{
		Inputs: []graph.Port{port(open, 3, open, open)}, Outputs: outputs,
		Metadata: func() (graph.Metadata, error) { return metadata, nil },
		Trace: func(in []*graph.Node) ([]*graph.Node, error) {
			return []*graph.Node{graph.Input(port(1, 6, in[0].Shape[2]/8*(in[0].Shape[3]/8)).Type)}, nil
		},
	}
}

// properties takes pairs such as "task=detect|stride=32".
func properties(pairs string) graph.Metadata {
	m := graph.Metadata{Properties: map[string]string{}}
	for pair := range strings.SplitSeq(pairs, "|") {
		key, value, _ := strings.Cut(pair, "=")
		m.Properties[key] = value
	}
	return m
}

func packed(text string) graph.Metadata { return graph.Metadata{Files: []graph.File{{Text: text}}} }

// implied also checks that the card, as it is printed, reads back the same.
func implied(t *testing.T, m *graph.Model) *card.Card {
	t.Helper()
	c, err := card.Implied(m)
	if err != nil {
		t.Fatal(err)
	}
	if again, err := read(t, c.String(), ""); err != nil || !reflect.DeepEqual(again, c) {
		t.Errorf("%v reads back as %v, %v", c, again, err)
	}
	return c
}

func TestSoundIsDescribedByItsMetadata(t *testing.T) {
	hearing := func(channels int, input graph.Port) *graph.Model {
		m := carrying(graph.Metadata{Inputs: []graph.Meaning{{Rate: 8000, Channels: channels}}})
		m.Inputs = []graph.Port{input}
		return m
	}
	for want, input := range map[*card.Input]graph.Port{
		{Rate: 8000, Window: 4000, Overlap: 2000}: port(1, 4000),
		{Rate: 8000}: port(1, open),
	} {
		if got := implied(t, hearing(1, input)).Input; !reflect.DeepEqual(got, *want) {
			t.Errorf("got %+v, want %+v", got, *want)
		}
	}
	if _, err := card.Implied(hearing(2, port(1, 4000))); err == nil || !strings.Contains(err.Error(), "2 channels") {
		t.Errorf("got %v", err)
	}
}

func TestUltralyticsHeads(t *testing.T) {
	const one, two = "stride=32|names={0: 'a'}", "stride=32|names={0: 'a', 1: 'b'}"
	for _, c := range []struct {
		pairs         string
		rows, columns int
		want          string
	}{
		{two + "|task=detect", 6, 8400, "yolov8"},
		{two + "|task=detect|end2end=False|args={'batch': 1, 'opset': None, 'nms': False}", 6, open, "yolov8"},
		{two + "|task=detect|imgsz=[32, 64]", open, open, "yolov8"},
		{two + "|task=detect", open, open, ""},
		{two, 25200, 7, "yolov5"},
		{one, 25200, 6, "yolov5"},
		{one + "|task=detect|end2end=False", 25200, 6, "yolov5"},
		{one + "|task=detect", 25200, 6, ""},
		{one + "|task=detect", 300, 6, "yolo-end-to-end"},
		{two + "|task=detect", 100, 6, "yolo-end-to-end"},
		{two + "|task=detect|end2end=True", 6, 6, "yolo-end-to-end"},
		{one + "|task=detect|end2end=False|args={'nms': True}", 100, 6, "yolo-end-to-end"},
		{two + "|task=detect", 6, 6, ""},
		{two, 6, 7, ""},
		{two, 25200, 39, ""},
		{two + "|task=detect|description=Ultralytics rtdetr-l model", 300, 6, ""},
		{two + "|task=detect|description=Ultralytics YOLO11n model trained on detritus.yaml", 6, 8400, "yolov8"},
		{"names={0: 'a', 1: 'b'}", 6, 8400, ""},
	} {
		if got := implied(t, carrying(properties(c.pairs), port(1, c.rows, c.columns))); got.Head.Type != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestUltralyticsTasks(t *testing.T) {
	const (
		plain    = "names=['a', 'b']|end2end=False|task="
		endToEnd = "names=['a', 'b']|end2end=True|task="
		masked   = `"yolov8", "units": "auto", "masks": true}`
		picked   = `{"type": "rows", "units": "fractions", "columns": ["cx","cy","w","h","score","class"]}`
	)
	type shapes = [][]int
	for _, c := range []struct {
		pairs     string
		outputs   shapes
		operators map[string]int
		head, fit string
	}{
		{plain + "segment", shapes{{1, 38, 99}, {1, 32, 8, 8}}, nil, masked, "letterbox"},
		{plain + "segment", shapes{{1, 8, 8, 32}, {1, 38, 99}}, nil, masked, "letterbox"},
		{
			"stride=32|names=['a']", shapes{{1, 99, 38}, {1, 32, 8, 8}}, nil,
			`"yolov5", "units": "auto", "masks": true}`, "letterbox",
		},
		{
			endToEnd + "pose|kpt_shape=[4, 2]", shapes{{1, 300, 14}}, nil,
			`"yolo-end-to-end", "units": "auto", "keypoints": [4,2]}`, "letterbox",
		},
		{plain + "obb", shapes{{4, 7, 99}}, nil, `"yolov8", "units": "auto", "angle": true}`, "letterbox"},
		{plain + "classify", shapes{{1, 2}}, nil, `{"type": "classes"}`, "crop"},
		{plain + "detect|head=RTDETRDecoder", shapes{{1, 300, 6}}, map[string]int{"TopK": 2}, picked, "stretch"},
		{
			plain + "detect", shapes{{1, 300, 6}}, map[string]int{"TopK": 1, "GridSample": 18},
			`{"type": "rt-detr"}`, "stretch",
		},
		// These fit no head.
		{plain + "segment", shapes{{1, 39, 99}, {1, 32, 8, 8}}, nil, "", "letterbox"},
		{plain + "segment", shapes{{1, 6, 99}}, nil, "", "letterbox"},
		{plain + "pose", shapes{{1, 57, 99}}, nil, "", "letterbox"},
		{plain + "depth", shapes{{1, 6, 99}}, nil, "", "letterbox"},
	} {
		m := carrying(properties(c.pairs))
		m.Operators = c.operators
		for _, shape := range c.outputs {
			m.Outputs = append(m.Outputs, port(shape...))
		}
		got := implied(t, m)
		hasHead := got.Head.Type != ""
		if hasHead != (c.head != "") || !strings.Contains(got.String(), c.head) || got.Input.Fit != c.fit {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAReadersCharactersAreTakenAsTheyStand(t *testing.T) {
	c, err := read(t, `{"head": {"type": "ctc"}, "labels": "labels.txt"}`, "\u3000\r\n0  \r\n#\r\n1\r\n \r\n")
	if want := []string{"\u3000", "0", "#", "1", " "}; err != nil || !slices.Equal(c.Labels.Names, want) {
		t.Errorf("got %v, %v", c, err)
	}
}

func TestUltralyticsCards(t *testing.T) {
	const python = `{0: 'it\'s "1:" (True)', 1: "caf\xe9's 猫"}`
	for _, metadata := range []graph.Metadata{
		properties("task=detect|imgsz=[32, 64]|names=" + python),
		packed(`{'task': 'detect', 'imgsz': (32, 64), 'names': ` + python + `}`),
		packed(`{"task": "detect", "imgsz": [32, 64], "end2end": false,
			"names": {"1": "caf\u00e9's \u732b", "0": "it's \"1:\" (True)"}}`),
	} {
		want := &card.Card{
			Input: card.Input{
				Width:  64,
				Height: 32,
				Color:  "rgb",
				Fit:    "letterbox",
				Fill:   114,
				Std:    card.Numbers{255},
			},
			Head:   card.Head{Type: "yolov8", Units: "auto"},
			Labels: card.Labels{Names: []string{`it's "1:" (True)`, "café's 猫"}},
		}
		if got := implied(t, carrying(metadata, port(1, 6, 42))); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestUltralyticsEscapes(t *testing.T) {
	for names, want := range map[string]string{
		`["\ud83d\ude00 a\/b"]`:      "😀 a/b",
		`('\U0001f600 a/b',)`:        "😀 a/b",
		`{0: '\\u0041\t\x00\u200b'}`: "\\u0041\t\x00\u200b",
	} {
		for _, metadata := range []graph.Metadata{
			properties("stride=32|names=" + names),
			packed(`{"stride": 32, "names": ` + names + `}`),
		} {
			if got := implied(t, carrying(metadata)).Labels.Names; !slices.Equal(got, []string{want}) {
				t.Errorf("%s gives %q, want %q", names, got, want)
			}
		}
	}
}

func TestRefusedMetadata(t *testing.T) {
	output := func(m graph.Meaning) graph.Metadata { return graph.Metadata{Outputs: []graph.Meaning{m}} }
	cases := map[string]graph.Metadata{
		`names cannot be "{7: 'a'}"`: properties("stride=8|names={7: 'a'}"),
		`names cannot be "{0: 'a"`:   properties("stride=8|names={0: 'a"),
		`"frame side" limit`:         properties("task=detect|names=['a']|imgsz=[99999, 1]"),
		`"gone.txt", which are not`:  output(graph.Meaning{Labels: "gone.txt"}),
		"asks to calibrate":          output(graph.Meaning{Calibrated: true}),
		"threshold is NaN":           output(graph.Meaning{Threshold: new(math.NaN())}),
		"input.std divides":          {Inputs: []graph.Meaning{{Mean: []float64{0}, Std: []float64{0}}}},
	}
	for want, metadata := range cases {
		_, err := card.Implied(carrying(metadata, port(1, 5, 9)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDescribedInputs(t *testing.T) {
	normalised := graph.Meaning{Color: "rgb", Mean: []float64{127}, Std: []float64{128}}
	scaled := card.Input{Color: "rgb", Mean: normalised.Mean, Std: normalised.Std}
	for _, c := range []struct {
		dtype   array.DType
		scale   float64
		meaning graph.Meaning
		want    card.Input
	}{
		{array.Float32, 0, normalised, scaled},
		{array.Int8, 0.01, normalised, scaled},
		{array.Uint8, 0.01, normalised, card.Input{Color: "rgb"}},
		{array.Float32, 0, graph.Meaning{Color: "rgb", Width: 8, Height: 4}, card.Input{Width: 8, Height: 4}},
	} {
		m := carrying(graph.Metadata{Inputs: []graph.Meaning{c.meaning}})
		m.Inputs[0].DType, m.Inputs[0].Scale = c.dtype, c.scale
		if got := implied(t, m).Input; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestDescribedDetectors(t *testing.T) {
	head := func(boxes graph.Meaning) card.Head {
		boxes.Name = "location"
		outputs := []graph.Meaning{{Name: "score"}, boxes, {Name: "number of detections"}, {Name: "category"}}
		return implied(t, carrying(graph.Metadata{Outputs: outputs}, make([]graph.Port, 4)...)).Head
	}
	want := card.Head{
		Type:    "postprocessed",
		Scores:  new(0),
		Boxes:   new(1),
		Count:   new(2),
		Classes: new(3),
		Order:   "xy",
		Units:   "pixels",
	}
	if got := head(graph.Meaning{Edges: []int{0, 1, 2, 3}, InPixels: true}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := head(graph.Meaning{Edges: []int{0, 2, 1, 3}}); got.Type != "" {
		t.Errorf("got %+v for boxes in an order that no head reads", got)
	}
}

func TestPackedLabelsMustFitTheClasses(t *testing.T) {
	model := func(labels string) *graph.Model {
		outputs := []graph.Meaning{
			{Name: "location", Edges: []int{1, 0, 3, 2}}, {Name: "category", Labels: "labels.txt"},
			{Name: "score"}, {Name: "number of detections"},
		}
		files := []graph.File{{Name: "labels.txt", Text: labels}}
		m := carrying(graph.Metadata{Outputs: outputs, Files: files}, make([]graph.Port, 4)...)
		m.Classes = 2
		return m
	}
	for labels, want := range map[string][]string{
		"cat\ndog": {"cat", "dog"}, "???\ncat\ndog": {"cat", "dog"}, "???\ndog": {"???", "dog"}, "cat": {"cat", ""},
	} {
		if got := implied(t, model(labels)).Labels.Names; !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %q, want %q", labels, got, want)
		}
	}
	if _, err := card.Implied(model("bird\ncat\ndog")); err == nil || !strings.Contains(err.Error(), "2 classes") {
		t.Errorf("one label too many gives %v", err)
	}
}

func TestRealMetadata(t *testing.T) {
	for _, name := range []string{"ssd_mobilenet_v1_coco_uint8.tflite", "mobilenet_v2_int8.tflite", "fastestdet.onnx"} {
		path := testenv.Shared(t, "models/"+name)
		m, err := engine.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		want := &card.Card{}
		if strings.HasSuffix(name, ".tflite") {
			want, err = card.Read(card.Beside(path))
			if err != nil {
				t.Fatal(err)
			}
		}
		got := implied(t, m)
		if got.Head.Type != want.Head.Type || got.Input.Color != want.Input.Color ||
			!slices.Equal(got.Labels.Names, want.Labels.Names) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func FuzzImplied(f *testing.F) {
	f.Add("task=detect|imgsz=[32, 64]|names={0: 'a\\xe9', 1: \"b\"}|end2end=False|args={'nms': True}|channels=1")
	f.Add(`{'stride': 32, 'imgsz': (8, 8), 'names': ['a', 'b']}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, metadata := range []graph.Metadata{properties(text), packed(text)} {
			c, err := card.Implied(carrying(metadata, port(1, open, open)))
			if err == nil && c.Head.Type != "" && c.Input.Color == "" {
				t.Errorf("%v has a head, but no input", c)
			}
		}
	})
}
