package vision_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
)

// An object is what an encoder has a model report: a centre and size in pixels of its input, a score and a class.
type object struct {
	x, y, width, height, score float64
	class                      int
}

// An encoder is the inverse of a head.
type encoder struct {
	objects      []object
	classes      int
	unitX, unitY float64
	logits       bool
}

func logit(p float64) float64 { return math.Log(p / (1 - p)) }

func (e encoder) score(p float64) []float64 {
	if e.logits {
		p = logit(p)
	}
	return []float64{p}
}

func (e encoder) scores(class int, p float64) []float64 {
	row := slices.Repeat(e.score(0.01), e.classes)
	copy(row[class:], e.score(p))
	return row
}

func (e encoder) centred(o object) []float64 {
	return []float64{o.x / e.unitX, o.y / e.unitY, o.width / e.unitX, o.height / e.unitY}
}

func (e encoder) corners(o object) []float64 {
	return []float64{
		(o.x - o.width/2) / e.unitX,
		(o.y - o.height/2) / e.unitY,
		(o.x + o.width/2) / e.unitX,
		(o.y + o.height/2) / e.unitY,
	}
}

func (e encoder) rows(row func(object) []float64) (rows [][]float64) {
	for _, o := range e.objects {
		rows = append(rows, row(o))
	}
	return rows
}

// cells gives a row for each cell of a grid: for the object whose centre lies in it, or else for a faint one.
func (e encoder) cells(stride int, occupied bool, row func(o object, dx, dy float64) []float64) (rows [][]float64) {
	for i := range inputWidth / stride * (inputHeight / stride) {
		x, y := float64(i%(inputWidth/stride)), float64(i/(inputWidth/stride))
		cell := row(object{width: 1, height: 1, score: 0.01}, 0, 0)
		for _, o := range e.objects {
			if dx, dy := o.x/float64(
				stride,
			)-x, o.y/float64(
				stride,
			)-y; occupied && math.Floor(dx) == 0 &&
				math.Floor(dy) == 0 {
				cell = row(o, dx, dy)
			}
		}
		rows = append(rows, cell)
	}
	return rows
}

// batch makes [1,rows,columns], or another shape.
func batch(rows [][]float64, shape ...int) array.Array {
	var values []float32
	for _, v := range slices.Concat(rows...) {
		values = append(values, float32(v))
	}
	if shape == nil {
		shape = []int{1, len(rows), len(rows[0])}
	}
	return array.Of(values, shape...)
}

func transposed(rows [][]float64) [][]float64 {
	columns := make([][]float64, len(rows[0]))
	for _, row := range rows {
		for i, v := range row {
			columns[i] = append(columns[i], v)
		}
	}
	return columns
}

func yx(box []float64) []float64 { return []float64{box[1], box[0], box[3], box[2]} }

// inStrides is a box as yolox and yunet give it, on the level of stride 16.
func inStrides(o object, dx, dy float64) []float64 {
	return []float64{dx, dy, math.Log(o.width / 16), math.Log(o.height / 16)}
}

func (e encoder) withObjectness(box []float64, o object) []float64 {
	return slices.Concat(box, e.score(0.95), e.scores(o.class, o.score/0.95))
}

var encoders = map[string]struct {
	keys   string
	units  []string // the default first
	encode func(encoder) []array.Array
}{
	"yolov5": {"", []string{"pixels", "fractions"}, func(e encoder) []array.Array {
		return []array.Array{batch(e.rows(func(o object) []float64 { return e.withObjectness(e.centred(o), o) }))}
	}},
	"yolov8": {"", []string{"pixels", "fractions"}, func(e encoder) []array.Array {
		return []array.Array{
			batch(
				transposed(
					e.rows(func(o object) []float64 { return append(e.centred(o), e.scores(o.class, o.score)...) }),
				),
			),
		}
	}},
	"yolo-end-to-end": {"", []string{"pixels", "fractions"}, func(e encoder) []array.Array {
		return []array.Array{
			batch(
				e.rows(func(o object) []float64 { return append(e.corners(o), e.score(o.score)[0], float64(o.class)) }),
			),
		}
	}},
	"boxes": {`, "boxes": 1, "scores": 0`, []string{"fractions", "pixels"}, func(e encoder) []array.Array {
		return []array.Array{
			batch(e.rows(func(o object) []float64 { return e.scores(o.class, o.score) })),
			batch(e.rows(e.corners)),
		}
	}},
	"postprocessed": {"", []string{"fractions"}, func(e encoder) []array.Array {
		count := float64(len(e.objects))
		e.objects = append(slices.Clone(e.objects), object{30, 5, 8, 8, 0.99, 0}) // past the count
		return []array.Array{
			batch(e.rows(func(o object) []float64 { return yx(e.corners(o)) })),
			batch(
				transposed(e.rows(func(o object) []float64 { return []float64{float64(o.class)} })),
				1,
				len(e.objects),
			),
			batch(transposed(e.rows(func(o object) []float64 { return e.score(o.score) })), 1, len(e.objects)),
			batch([][]float64{{count}}, 1),
		}
	}},
	"ssd": {
		`, "boxes": 0, "scores": 1, "order": "yx", "variance": [0.1, 0.2],
		"anchors": [{"grid": [2, 1], "sizes": [[30, 30]]}, {"grid": [4, 2], "sizes": [[20, 10]]}]`,
		[]string{"pixels"}, func(e encoder) []array.Array {
			box := func(o object, dx, dy float64) []float64 {
				return yx(
					[]float64{
						(dx - 0.5) * 16 / 20 / 0.1,
						(dy - 0.5) * 16 / 10 / 0.1,
						math.Log(o.width/20) / 0.2,
						math.Log(o.height/10) / 0.2,
					},
				)
			}
			scores := func(o object, _, _ float64) []float64 { return e.scores(o.class, o.score) }
			return []array.Array{
				batch(append(e.cells(32, false, box), e.cells(16, true, box)...)),
				batch(append(e.cells(32, false, scores), e.cells(16, true, scores)...)),
			}
		},
	},
	"yolox": {`, "strides": [8, 16]`, []string{"pixels"}, func(e encoder) []array.Array {
		row := func(o object, dx, dy float64) []float64 { return e.withObjectness(inStrides(o, dx, dy), o) }
		return []array.Array{batch(append(e.cells(8, false, row), e.cells(16, true, row)...))}
	}},
	"yunet": {`, "strides": [8, 16]`, []string{"pixels"}, func(e encoder) (outputs []array.Array) {
		class := func(o object, _, _ float64) []float64 { return e.score(o.score / 0.95) }
		objectness := func(object, float64, float64) []float64 { return e.score(0.95) }
		for _, row := range []func(object, float64, float64) []float64{class, objectness, inStrides} {
			outputs = append(outputs, batch(e.cells(8, false, row)), batch(e.cells(16, true, row)))
		}
		return outputs
	}},
	"fastestdet": {"", []string{"fractions"}, func(e encoder) []array.Array {
		rows := e.cells(16, true, func(o object, dx, dy float64) []float64 {
			box := []float64{math.Atanh(dx), math.Atanh(dy), logit(o.width / inputWidth), logit(o.height / inputHeight)}
			return slices.Concat(e.score(math.Pow(o.score/math.Pow(0.95, 0.4), 1/0.6)), box, e.scores(o.class, 0.95))
		})
		return []array.Array{batch(transposed(rows), 1, 5+e.classes, 2, 4)}
	}},
}

func alike(a, b []buffers.Detection) bool {
	numbers := func(d buffers.Detection) []float64 {
		all := []float64{
			float64(d.Class),
			100 * float64(d.Score),
			float64(d.Box.X),
			float64(d.Box.Y),
			float64(d.Box.Width),
			float64(d.Box.Height),
		}
		for _, p := range d.Keypoints {
			all = append(all, float64(p.X), float64(p.Y))
		}
		return all
	}
	return slices.EqualFunc(a, b, func(a, b buffers.Detection) bool {
		return a.Label == b.Label && len(a.Keypoints) == len(b.Keypoints) && distance(numbers(a), numbers(b)) < 0.01
	})
}

func TestHeads(t *testing.T) {
	for name, head := range encoders {
		for i, units := range head.units {
			for _, classes := range []int{1, 2, 80} {
				for _, logits := range []bool{false, true} {
					if name == "yunet" && classes > 1 {
						continue
					}
					keys := fmt.Sprintf(`"type": %q, "logits": %v%s`, name, logits, head.keys)
					if i > 0 {
						keys += fmt.Sprintf(`, "units": %q`, units)
					}
					e := encoder{classes: classes, unitX: 1, unitY: 1, logits: logits}
					if units == "fractions" {
						e.unitX, e.unitY = inputWidth, inputHeight
					}
					t.Run(
						fmt.Sprint(name, ",", units, ",", classes, ",", logits),
						func(t *testing.T) { checkHead(t, keys, e, head.encode) },
					)
				}
			}
		}
	}
}

func checkHead(t *testing.T, keys string, e encoder, encode func(encoder) []array.Array) {
	last := e.classes - 1
	e.objects = []object{
		{10, 9, 12, 6, 0.7, 0},
		{47, 20, 20, 14, 0.9, last},
		{49, 20, 20, 14, 0.8, last}, // suppressed
		{25, 25, 6, 6, 0.4, 0},      // too faint
	}
	model := save(t, emit(encode(e)...), `{"input": {"color": "rgb"}, "head": {`+keys+`}}`)
	want := []buffers.Detection{
		{Label: fmt.Sprint(last), Class: last, Score: 0.9, Box: buffers.Box{X: 74, Y: 39, Width: 40, Height: 42}},
		{Label: "0", Score: 0.7, Box: buffers.Box{X: 8, Y: 18, Width: 24, Height: 18}},
	}
	if got := detect(
		t,
		&vision.Detector{Infer: vision.Infer{Model: model}},
		grey(2*inputWidth, 3*inputHeight, 0),
	); !alike(
		got,
		want,
	) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBackgroundIsNeverReported(t *testing.T) {
	boxes, scores := batch(
		[][]float64{{0, 0, 0.5, 0.5}, {0.5, 0.5, 1, 1}},
	), batch(
		[][]float64{{0.9, 0.1, 0.6}, {0.9, 0.1, 0.1}},
	)
	model := save(t, emit(boxes, scores), `{"input": {"color": "rgb"}, "labels": ["nothing", "cat", "dog"],
		"head": {"type": "boxes", "boxes": 0, "scores": 1, "background": true}}`)
	want := []buffers.Detection{{Label: "dog", Class: 2, Score: 0.6, Box: buffers.Box{Width: 5, Height: 5}}}
	if got := detect(t, &vision.Detector{Infer: vision.Infer{Model: model}}, grey(10, 10, 0)); !alike(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPostprocessedInOtherOrders(t *testing.T) {
	for keys, order := range map[string][]int{
		"": {2, 0, 3, 1}, // TensorFlow 2's
		`, "count": 0, "scores": 1, "classes": 2, "boxes": 3`: {3, 2, 1, 0},
	} {
		e := encoder{classes: 2, unitX: inputWidth, unitY: inputHeight}
		checkHead(t, `"type": "postprocessed"`+keys, e, func(e encoder) (outputs []array.Array) {
			for _, i := range order {
				outputs = append(outputs, encoders["postprocessed"].encode(e)[i])
			}
			return outputs
		})
	}
}

func TestNoRows(t *testing.T) {
	for keys, model := range map[string]*onnxtest.Model{
		`"yolo-end-to-end"`:                emit(zeros(0, 6)),
		`"yolov5"`:                         emit(zeros(1, 0, 7)),
		`"yolov8"`:                         emit(zeros(1, 6, 0)),
		`"boxes", "boxes": 0, "scores": 1`: emit(zeros(0, 4), zeros(0, 2)),
		`"postprocessed"`:                  emit(zeros(1, 0, 4), zeros(1, 0), zeros(1, 0), zeros(1)),
	} {
		d := vision.Detector{
			Infer: vision.Infer{Model: save(t, model, `{"input": {"color": "rgb"}, "head": {"type": `+keys+`}}`)},
		}
		if got, err := d.Detect(t.Context(), grey(8, 8, 0)); len(got) > 0 || err != nil {
			t.Errorf("%s: got %v, %v", keys, got, err)
		}
	}
}

func TestKeypoints(t *testing.T) {
	e := encoder{classes: 1, objects: []object{{40, 20, 8, 8, 0.9, 0}}}
	offsets := func(object, float64, float64) []float64 { return []float64{0, 0, 1, 0, 0.5, 0.25, 0, -1, -2, 0} }
	outputs := append(encoders["yunet"].encode(e), batch(e.cells(8, false, offsets)), batch(e.cells(16, true, offsets)))
	model := save(
		t,
		emit(outputs...),
		`{"input": {"color": "bgr", "fit": "letterbox"}, "head": {"type": "yunet", "strides": [8, 16]}}`,
	)
	want := []buffers.Detection{{
		Label: "0", Score: 0.9, Box: buffers.Box{X: 40, Y: 32, Width: 16, Height: 16},
		Keypoints: []buffers.Point{{X: 32, Y: 32}, {X: 64, Y: 32}, {X: 48, Y: 40}, {X: 32, Y: 0}, {X: -32, Y: 32}},
	}}
	if got := detect(t, &vision.Detector{Infer: vision.Infer{Model: model}}, grey(64, 64, 0)); !alike(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRowsThatDependOnThePicture(t *testing.T) {
	m := onnxtest.New(13).Input("x", array.Float32, 1, 3, inputHeight, inputWidth).
		Initializer("rows", array.Of([]float32{0, 0, 8, 8, 0.9, 0, 16, 16, 24, 24, 0.8, 0}, 2, 6)).
		Initializer("levels", array.Of([]float32{50, 150}, 2)).
		Node("ReduceMax", "x", "brightest", onnxtest.Attributes{"keepdims": 0}).
		Node("Less", "levels,brightest", "seen", nil).
		Node("Compress", "rows,seen", "y", onnxtest.Attributes{"axis": 0}).Output("y", array.Float32, array.Open, 6)
	d := vision.Detector{
		Infer: vision.Infer{Model: save(t, m, `{"input": {"color": "rgb"}, "head": {"type": "yolo-end-to-end"}}`)},
	}
	for _, count := range []int{1, 0, 2, 1, 0} {
		if got := detect(t, &d, grey(8, 8, byte(100*count))); len(got) != count {
			t.Errorf("got %v, want %d", got, count)
		}
	}
}
