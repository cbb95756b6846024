package tflite

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A detector is a call of TFLite_Detection_PostProcess, the last node of SSD and EfficientDet. It takes encoded
// boxes [1,N,4], scores [1,N,classes] that may start with the background's, and anchors [N,4]. It gives boxes, classes
// and scores, best first and then zeros, and their count. All are float32, and their shapes are fixed.
type detector struct {
	call
	settings      map[string]float64
	boxes, scores *graph.Node // [N,4] and [N,classes]
}

func detectionPostProcess(c call) *graph.Node {
	settings, ok := flexNumbers(c.custom)
	if !ok {
		return c.Failf("its options are missing or damaged")
	}
	d := detector{call: c, settings: settings}
	encoded, scores, anchors := c.Arg(0), c.Arg(1), c.Arg(2)
	count, classes := anchors.Size(0), d.count("num_classes")
	background := scores.Size(2) - classes
	if count == 0 || background < 0 || background > 1 || !isSingle(anchors, count, 4) ||
		!isSingle(encoded, 1, count, max(encoded.Size(2), 4)) || !isSingle(scores, 1, count, classes+background) {
		return c.Failf("the boxes %v, scores %v and anchors %v do not suit each other and %d classes",
			encoded.Type, scores.Type, anchors.Type, classes)
	}
	d.boxes, d.scores = d.decode(encoded.Squeeze(0), anchors), scores.Squeeze(0).Slice(1, background, classes, 1)
	if settings["use_regular_nms"] != 0 {
		return d.suppressEachClass()
	}
	return d.suppressByBestClass()
}

// detectedClasses returns the option num_classes, or 0 if that is damaged, which a trace reports.
func detectedClasses(options []byte) int {
	settings, _ := flexNumbers(options)
	if count := settings["num_classes"]; count >= 1 && count <= math.MaxInt32 {
		return int(count)
	}
	return 0
}

func isSingle(x *graph.Node, shape ...int) bool {
	return x.Type.Equal(array.Type{DType: array.Float32, Shape: shape})
}

func (d detector) count(name string) int {
	v := d.settings[name]
	if !(v >= 1 && v <= math.MaxInt32) {
		d.Failf("its option %s cannot be %v", name, v)
		return 1
	}
	return int(v)
}

// decode returns corners, y before x. An anchor is a centre and a size. Keypoints may follow a box's four values.
func (d detector) decode(encoded, anchors *graph.Node) *graph.Node {
	scale := func(y, x string) *graph.Node {
		if !(d.settings[y] > 0 && d.settings[x] > 0) {
			return d.Failf("its options %s and %s must be above 0", y, x)
		}
		return graph.Const(array.Of([]float32{float32(d.settings[y]), float32(d.settings[x])}, 2, 1))
	}
	// With the anchors along the rows, the kernels get long ones.
	pair := func(x *graph.Node, first int) *graph.Node { return x.Slice(1, first, 2, 1).Transpose(1, 0) }
	size := pair(anchors, 2)
	centre := pair(encoded, 0).Mul(size.Div(scale("y_scale", "x_scale"))).Add(pair(anchors, 0))
	half := pair(encoded, 2).Div(scale("h_scale", "w_scale")).Unary(op.Exp).Mul(size.Mul(size.Like(0.5)))
	return graph.Concat(0, centre.Sub(half), centre.Add(half)).Transpose(1, 0)
}

// survivors returns, for each row of scores, the anchors that are kept, and then -1.
func (d detector) survivors(scores *graph.Node, keep int) *graph.Node {
	overlap := d.settings["nms_iou_threshold"]
	if !(overlap > 0 && overlap <= 1) {
		return d.Failf("its option nms_iou_threshold cannot be %v", overlap)
	}
	least := justBelow(d.settings["nms_score_threshold"])
	keep = min(keep, d.boxes.Size(0))
	return d.boxes.Unsqueeze(0).Suppress(scores.Unsqueeze(0), least.Like(overlap), least, keep).Squeeze(0)
}

// suppressByBestClass lets each box compete once, and then lists its best few classes.
func (d detector) suppressByBestClass() *graph.Node {
	most, perBox := d.count("max_detections"), d.count("max_classes_per_detection")
	anchors := d.survivors(d.scores.Reduce(op.Max, 1).Reshape(1, -1), most).Reshape(-1)
	scores := d.scores.Take(0, anchors)
	classes := scores.ArgSort(1, min(perBox, scores.Size(1)), true)
	return d.results(anchors, classes, scores.TakeAlong(1, classes), most, perBox)
}

// suppressEachClass lets boxes compete within each class, and keeps the best of all.
func (d detector) suppressEachClass() *graph.Node {
	most, perClass := d.count("max_detections"), 100
	if _, given := d.settings["detections_per_class"]; given {
		perClass = d.count("detections_per_class")
	}
	byClass := d.scores.Transpose(1, 0)
	anchors := d.survivors(byClass, min(perClass, most))
	scores := isFound(anchors).Where(byClass.TakeAlong(1, anchors), byClass.Like(math.Inf(-1))).Reshape(-1, 1)
	best := scores.Reshape(-1).ArgSort(0, min(most, scores.Size(0)), true)
	classes := best.Div(best.Like(float64(anchors.Size(1)))).Unsqueeze(1)
	rows := most * d.count("max_classes_per_detection")
	return d.results(anchors.Reshape(-1).Take(0, best), classes, scores.Take(0, best), rows, 1)
}

// results lays out a row of classes and scores for each of anchors, in so many rows and columns.
func (d detector) results(anchors, classes, scores *graph.Node, rows, columns int) *graph.Node {
	found, zero := isFound(anchors), scores.Like(0)
	fill := func(x *graph.Node) *graph.Node {
		x = found.Along(x, 0).Where(x.Cast(array.Float32), zero)
		return x.Pad(make([]int, 3), []int{rows - x.Size(0), columns - x.Size(1), 0}, zero)
	}
	boxes := d.boxes.Take(0, anchors).Unsqueeze(1).Broadcast(classes.Size(0), classes.Size(1), 4)
	boxes = fill(boxes).Reshape(1, -1, 4)
	classes = fill(classes.Unsqueeze(2)).Reshape(1, -1)
	scores = fill(scores.Unsqueeze(2)).Reshape(1, -1)
	count := found.Cast(array.Float32).Reduce(op.Add, 0)
	return d.Several(boxes, classes, scores, count)
}
