package vision_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/pipeline"
)

// A colourReader is a model that answers by colour, and the element that reads it.
type colourReader struct {
	keys, element string
	answers       []answer
	inRowOfThree  string // the summary of its results
}

func (r colourReader) line(t testing.TB, batchSize int, properties string) string {
	return inferByColour(t, batchSize, r.keys, r.answers...) + properties + " ! " + r.element
}

const spotLabels = `"labels": ["spot", "stripe"]`

// The detectors among them find a spot in red, a stripe in green, and nothing in blue.
var colourReaders = map[string]colourReader{
	"boxes": {
		`"head": {"type": "yolo-end-to-end"}, ` + spotLabels, "nms",
		[]answer{{[]int{1, 6}, [3][]float32{{16, 8, 48, 24, 0.9, 0}, {0, 0, 8, 32, 0.8, 1}, none(6)}}},
		"thing#1; thing#2; thing#3; spot 0.9 [8 14 24 22] in thing#1@0; stripe 0.8 [40 10 44 26] in thing#2@40",
	},
	"instance masks": {
		`"head": {"type": "yolo-end-to-end", "masks": true}, ` + spotLabels, "nms",
		[]answer{
			{[]int{1, 7}, [3][]float32{{16, 8, 48, 24, 0.9, 0, 1}, {0, 0, 8, 32, 0.8, 1, -1}, none(7)}},
			{[]int{1, 2, 4}, [3][]float32{{1, 1, -1, -1, 1, 1, -1, -1}, {1, 1, 1, 1, -1, -1, -1, -1}, none(8)}},
		},
		"thing#1; thing#2; thing#3; spot 0.9 [8 14 24 22] in thing#1@0 pixels 64 of (8,14)-(16,22); " +
			"stripe 0.8 [40 10 44 26] in thing#2@40 pixels 32 of (40,18)-(44,26)",
	},
	"turned boxes": {
		`"head": {"type": "yolo-end-to-end", "angle": true}, ` + spotLabels, "nms",
		[]answer{{[]int{1, 7}, [3][]float32{{32, 16, 16, 8, 0.9, 0, 1.570796}, none(7), none(7)}}},
		"thing#1; thing#2; thing#3; spot 0.9 [14 14 18 22] in thing#1@0 corners[18 14 18 22 14 22 14 14]",
	},
	"one pose": {
		moveNetHead, "nms",
		[]answer{{[]int{1, 2, 3}, [3][]float32{{0, 0, 1, 0.5, 0.5, 0.8}, {1, 0, 0.4, 0, 1, 0.6}, none(6)}}},
		"thing#1 points[0 10 16 18] [1 0.8]; thing#2 points[40 26 72 10] [0.4 0.6]; thing#3",
	},
	"classes": {
		`"head": {"type": "classes"}, "threshold": 0.5, ` + spotLabels, "classify",
		[]answer{{[]int{2}, [3][]float32{{0.9, 0.1}, {0.2, 0.8}, {0.1, 0.1}}}},
		"thing#1 is spot; thing#2 is stripe; thing#3",
	},
	"class map": {
		`"head": {"type": "mask"}`, "segment",
		[]answer{{[]int{2, 2}, [3][]float32{{1, 0, 0, 0}, {0, 1, 1, 0}, {0, 0, 0, 0}}}},
		"thing#1 mask[0 10 32 26] [1 0 0 0]; thing#2 mask[40 10 72 26] [0 1 1 0]; thing#3 mask[80 10 112 26] [0 0 0 0]",
	},
	"text": {
		`"head": {"type": "ctc"}, "labels": ["a", "b"]`, "readtext",
		[]answer{{[]int{2, 3}, [3][]float32{{0, 0.9, 0, 0, 0, 0.7}, {0, 0, 1, 0, 0, 1}, {1, 0, 0, 1, 0, 0}}}},
		`thing#1 "ab" 0.8; thing#2 "b" 1; thing#3 "" 0`,
	},
	"embedding": {
		`"head": {"type": "embedding"}`, "embed",
		[]answer{{[]int{2}, [3][]float32{{3, 4}, {-2, 0}, {0, 0}}}},
		"thing#1 vector[0.6 0.8]; thing#2 vector[-1 0]; thing#3 vector[0 0]",
	},
}

// wantBatches runs a line, and checks its results and how many batches its model ran.
func wantBatches(t *testing.T, line string, frames []*buffers.Buffer, count int64, want ...string) {
	t.Helper()
	for _, noFuse := range []bool{false, true} {
		p := fedLine(t, line)
		p.NoFuse = noFuse
		got, err := feed(t, p, frames...)
		if err != nil || batches(p) != count {
			t.Errorf("with NoFuse %v, got %d batches and %v, want %d", noFuse, batches(p), err, count)
		}
		wantResults(t, got, want...)
	}
}

func TestCropsInBatchesGiveWhatTheyDoOneByOne(t *testing.T) {
	frames := []*buffers.Buffer{rowOfThings(3), rowOfThings(0), rowOfThings(7), rowOfThings(1)}
	for name, r := range colourReaders {
		t.Run(name, func(t *testing.T) {
			const crop = "preprocess region=thing ! "
			alone := resultsAfter(t, crop+r.line(t, 1, ""), frames...)
			wantResults(t, alone[:1], r.inRowOfThree)
			want := summaries(alone)
			wantBatches(t, crop+r.line(t, array.Open, ""), frames, 3, want...) // 2+1, 4+2+1 and 1
			wantBatches(t, crop+r.line(t, 4, ""), frames, 3, want...)          // 3, 4+3 and 1
			wantBatches(t, crop+r.line(t, 4, " batch-size=2 batch-timeout=1h"), frames, 3, want...)
		})
	}
}

func TestWholeFramesThroughAFixedBatch(t *testing.T) {
	var frames []*buffers.Buffer
	for i := range 5 {
		frames = append(frames, sceneOf(thing{zoom: 10, paint: i % 3}))
		frames[i].Detections = nil
	}
	for name, want := range map[string][]string{
		"boxes":     {"spot 0.9 [80 24 240 72]", "stripe 0.8 [0 0 40 96]", ""},
		"text":      {`frame "ab" 0.8`, `frame "b" 1`, `frame "" 0`},
		"embedding": {"frame vector[0.6 0.8]", "frame vector[-1 0]", "frame vector[0 0]"},
	} {
		for batchSize, count := range map[int]int64{1: 0, 2: 2, 3: 2, 8: 2} {
			t.Run(fmt.Sprint(name, batchSize), func(t *testing.T) {
				line := colourReaders[name].line(t, 3, fmt.Sprint(" batch-timeout=1h batch-size=", batchSize))
				wantBatches(t, "preprocess ! "+line, frames, count, slices.Concat(want, want[:2])...)
			})
		}
	}
}

func TestAFixedBatchWithoutABatchAxisIsRefused(t *testing.T) {
	m := onnxtest.New(13).Input("x", array.Float32, 2, 3, 8, 8).
		Node("ReduceMax", "x", "y", onnxtest.Attributes{"axes": []int{0, 2, 3}}).
		Output("y", array.Float32, 1, 3, 1, 1)
	infer := inferOf(t, m, `"head": {"type": "classes"}`)
	_, err := feed(t, fedLine(t, "preprocess ! "+infer+" ! classify"), blank(8, 8))
	wantError(t, err, "takes 2 pictures at once", "first axis")
}

func TestTilesRunAsABatch(t *testing.T) {
	// Of three tiles, 123 pixels wide, the first is mostly red and the last mostly green.
	frame := sceneOf(thing{x: -64, zoom: 6, paint: red}, thing{x: 240, zoom: 6, paint: green})
	frame.Detections = nil
	r := colourReaders["instance masks"]
	const want = "spot 0.9 [30.77 24 92.31 72] pixels 1488 of (31,24)-(62,72); " +
		"stripe 0.8 [196.92 0 212.31 96] pixels 720 of (197,48)-(212,96)"
	for batchSize, count := range map[int]int64{1: 0, 2: 2, array.Open: 1} {
		wantBatches(t, "preprocess tiles=3x1 ! "+r.line(t, batchSize, ""), []*buffers.Buffer{frame}, count, want)
	}
}

// A partSummer is a user's traced element. It notes on each part's detection the sum of the part's tensor, times the
// part's number.
type partSummer struct{ rule pipeline.Rule }

func (e *partSummer) Rule() pipeline.Rule { return e.rule }

func (*partSummer) Trace(t *pipeline.Trace) error {
	factor := t.Argument(func(b *buffers.Buffer, values []float32) error {
		index, _ := pipeline.PartOf(b)
		values[0] = float32(index + 1)
		return nil
	})
	t.Result(func(b *buffers.Buffer, values []tensor.Tensor) error {
		sum, err := tensor.ToSlice[float32](values[0])
		if err != nil {
			return err
		}
		index, _ := pipeline.PartOf(b)
		notes := &b.Detections[index].Attributes
		return notes.Set(fmt.Sprint("sum", len(*notes)), rounded(sum...))
	}, tensor.Sum(tensor.Multiply(t.Tensors[0], factor)))
	return nil
}

func TestAUsersTracedElementSeesEachPartOfABatch(t *testing.T) {
	r := colourReaders["embedding"]
	m := byColour(array.Open, r.answers...).Output("y0", array.Float32, array.Open, 2)
	model := save(t, m, `{"input": {"color": "rgb", "std": 255}, `+r.keys+`}`)
	for _, noFuse := range []bool{false, true} {
		p := build(t,
			pipeline.Named("in", &core.AppSrc{}),
			&vision.Preprocess{Region: []string{"thing"}},
			&partSummer{pipeline.Rule{Reads: pipeline.ModelInputs, Attaches: pipeline.ModelInputs}},
			&vision.Infer{Model: model},
			&partSummer{pipeline.Rule{Reads: pipeline.ModelOutputs, Attaches: pipeline.ModelOutputs}},
			&vision.Embed{},
		)
		p.NoFuse = noFuse
		got, err := feed(t, p, rowOfThings(7))
		if err != nil || batches(p) != 2 {
			t.Fatalf("got %d batches and %v", batches(p), err)
		}
		for i, d := range got[0].Detections {
			want := fmt.Sprintf("map[sum0:[%d] sum1:[%d]]", (i+1)*inputWidth*inputHeight, (i+1)*[]int{7, -2, 0}[i%3])
			if sums := fmt.Sprintf("%s", d.Attributes); sums != want {
				t.Errorf("with NoFuse %v, part %d has %s, want %s", noFuse, i, sums, want)
			}
		}
	}
}

func TestTheModelAndThresholdOfBatchedCropsChangeWhileRunning(t *testing.T) {
	boxes, masks := colourReaders["boxes"], colourReaders["instance masks"]
	modelOf := func(r colourReader, batchSize int) string {
		return parse(t, "appsrc ! preprocess ! "+r.line(t, batchSize, "")).Element("infer0").(*vision.Infer).Model
	}
	p := fedLine(t, "preprocess region=thing ! "+boxes.line(t, array.Open, ""))
	source := p.Element("in").(*core.AppSrc)
	results := make(chan buffers.Results)
	go func() {
		defer close(results)
		for b, err := range p.Frames(t.Context()) {
			if err != nil {
				t.Error(err)
				return
			}
			results <- b.Clone()
		}
	}()
	withoutStripe, _, _ := strings.Cut(masks.inRowOfThree, "; stripe")
	for _, step := range []struct{ element, property, value, want string }{
		{"nms0", "threshold", "0.5", boxes.inRowOfThree},
		{"infer0", "model", modelOf(masks, 4), masks.inRowOfThree},
		{"nms0", "threshold", "0.85", withoutStripe},
		{"infer0", "model", modelOf(masks, 1), withoutStripe},
		{"infer0", "model", modelOf(masks, array.Open), withoutStripe},
	} {
		if err := p.Set(step.element, step.property, step.value); err != nil {
			t.Error(err)
		}
		if err := source.PushBuffer(t.Context(), rowOfThings(3)); err != nil {
			t.Error(err)
		}
		wantResults(t, []buffers.Results{<-results}, step.want)
	}
	source.End()
	<-results
}

func TestTwoStreamsKeepTheirOwnCrops(t *testing.T) {
	r := colourReaders["instance masks"]
	scenes := map[string]*buffers.Buffer{"a": rowOfThings(3), "b": sceneOf(thing{100, 0, 2, red, 1})}
	want := map[string]string{
		"a": r.inRowOfThree,
		"b": "thing#1; spot 0.9 [116 8 148 24] in thing#1@100 pixels 256 of (116,8)-(132,24)",
	}
	for _, properties := range []string{"", " batch-size=3"} {
		p := parse(t, "appsrc name=a ! all.  appsrc name=b ! all.  funnel name=all ! "+
			"preprocess region=thing reclassify-interval=3 ! "+r.line(t, array.Open, properties))
		for name, scene := range scenes {
			go func() {
				source := p.Element(name).(*core.AppSrc)
				defer source.End()
				for range 20 {
					_ = source.PushBuffer(t.Context(), scene) // the loop below gets any error
				}
			}()
		}
		frames := 0
		each(t, p, func(b *buffers.Buffer) {
			frames++
			wantResults(t, []buffers.Results{b.Results}, want[b.Source])
		})
		if frames != 40 {
			t.Errorf("got %d frames", frames)
		}
	}
}

func TestSaliencyOfAFixedBatch(t *testing.T) {
	m := windowScores(onnxtest.New(13).Input("x", array.Float32, 3, 1, windowSide, windowSide)).
		Output("scores", array.Float32, 3, 2)
	infer := "infer model=" + pipeline.Quote(save(t, m, fmt.Sprintf(windowCard, "classes")))
	frame := buffers.FromImage(chequered(2*windowSide, windowSide, 2))
	frame.Detections = []buffers.Detection{
		sighting("thing", 0, 0, windowSide, windowSide), sighting("thing", windowSide, 0, windowSide, windowSide),
	}
	for _, properties := range []string{"", " batch-size=3"} {
		for cropper, want := range map[string][]buffers.Box{
			"preprocess":              {around("left", 2, 1, 0, 0)},
			"preprocess region=thing": {around("left", 1, 1, 0, 0), around("left", 1, 1, windowSide, 0)},
		} {
			got := resultsAfter(t, cropper+" ! "+infer+properties+" ! classify ! saliency", frame)
			explained := &buffers.Buffer{Format: frame.Format, Meta: buffers.Meta{Results: got[0]}}
			wantHeat(t, cropper+properties, explained, want...)
		}
	}
}

// A traceCounter passes its tensors on.
type traceCounter struct{ traces int }

func (e *traceCounter) Trace(*pipeline.Trace) error {
	e.traces++
	return nil
}

func TestAFixedBatchIsCompiledOnceForAnyNumberOfCrops(t *testing.T) {
	r := colourReaders["embedding"]
	m := byColour(4, r.answers...).Output("y0", array.Float32, 4, 2)
	model := save(t, m, `{"input": {"color": "rgb", "std": 255}, `+r.keys+`}`)
	counter := &traceCounter{}
	p := build(t, pipeline.Named("in", &core.AppSrc{}), &vision.Preprocess{Region: []string{"thing"}},
		&vision.Infer{Model: model}, counter, &vision.Embed{})
	got, err := feed(t, p, rowOfThings(2), rowOfThings(7), rowOfThings(3))
	if err != nil || len(got[1].Detections[6].Embedding) != 2 {
		t.Fatalf("got %v and %v", got, err)
	}
	if counter.traces != 1+4 { // for one part before any frame, and then for each place in the batch
		t.Errorf("it was traced for %d parts", counter.traces)
	}
}
