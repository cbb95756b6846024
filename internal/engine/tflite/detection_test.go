package tflite

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
)

// flexMapOf writes ints, float64s and bools as a flexbuffer in which every width is 4.
func flexMapOf(values map[string]any) []byte {
	var data, types []byte
	put := func(v int) { data = binary.LittleEndian.AppendUint32(data, uint32(v)) }
	keys, starts := slices.Sorted(maps.Keys(values)), []int{}
	for _, key := range keys {
		starts, data = append(starts, len(data)), append(data, key+"\x00"...)
	}
	put(len(keys))
	for _, start := range starts {
		put(len(data) - start)
	}
	put(4 * len(keys))
	put(4)
	put(len(keys))
	for _, key := range keys {
		kind, bits := flexBool, 1
		switch v := values[key].(type) {
		case int:
			kind, bits = flexInt, v
		case float64:
			kind, bits = flexFloat, int(math.Float32bits(float32(v)))
		}
		put(bits)
		types = append(types, byte(kind<<2|2))
	}
	data = append(data, types...)
	put(5 * len(keys))
	return append(data, flexMap<<2|2, 4)
}

// detection has three boxes, of which the first two overlap, and two classes after the background.
func detection(changes map[string]any, boxes, classes, scores f, found float32) example {
	settings := map[string]any{
		"max_detections":            3,
		"max_classes_per_detection": 1,
		"num_classes":               2,
		"nms_score_threshold":       0.25,
		"nms_iou_threshold":         0.5,
		"y_scale":                   10.0,
		"x_scale":                   20.0,
		"h_scale":                   5.0,
		"w_scale":                   4,
	}
	maps.Copy(settings, changes)
	return example{"TFLite_Detection_PostProcess", fields{0: flexMapOf(settings)}, arrays{
		of(f{0, 0, 0, 0, 9, 1.25, 0, 0, 0, 9, 0, 5, 0, 4 * math.Ln2, 9}, 1, 3, 5),
		of(f{1, 0.8, 0.6, 1, 0.1, 0.9, 1, 0.25, 0}, 1, 3, 3),
		of(f{0.5, 0.5, 1, 1, 0.5, 0.5, 1, 1, 3, 3, 1, 2}, 3, 4),
	}, arrays{of(boxes, 1, len(scores), 4), of(classes, 1, len(scores)), of(scores, 1, len(scores)), of(f{found})}}
}

func detections() []example {
	first, second, third, none := f{0, 0, 1, 1}, f{0.125, 0, 1.125, 1}, f{2.5, 1.5, 3.5, 5.5}, make(f, 4)
	type set = map[string]any
	return []example{
		detection(nil, slices.Concat(second, third, none), f{1, 0, 0}, f{0.9, 0.25, 0}, 2),
		detection(set{"nms_score_threshold": 0.95}, make(f, 12), make(f, 3), make(f, 3), 0),
		detection(
			set{"max_detections": 4, "nms_iou_threshold": 0.8},
			slices.Concat(second, first, third, none),
			f{1, 0, 0, 0},
			f{0.9, 0.8, 0.25, 0},
			3,
		),
		detection(
			set{"max_detections": 1, "max_classes_per_detection": 3},
			slices.Concat(second, second, none),
			f{1, 0, 0},
			f{0.9, 0.1, 0},
			1,
		),
		detection(set{"use_regular_nms": true}, slices.Concat(second, first, third), f{1, 0, 0}, f{0.9, 0.8, 0.25}, 3),
		detection(
			set{"use_regular_nms": true, "detections_per_class": 1},
			slices.Concat(second, first, none),
			f{1, 0, 0},
			f{0.9, 0.8, 0},
			2,
		),
		detection(
			set{"use_regular_nms": true, "nms_score_threshold": 0.85},
			slices.Concat(second, none, none),
			f{1, 0, 0},
			f{0.9, 0, 0},
			1,
		),
	}
}

func TestBadDetectionOptions(t *testing.T) {
	for want, changes := range map[string]map[string]any{
		"do not suit each other and 5 classes": {"num_classes": 5},
		"max_detections cannot be -1":          {"max_detections": -1},
		"nms_iou_threshold cannot be 0":        {"nms_iou_threshold": 0},
		"h_scale and w_scale must be above 0":  {"h_scale": 0},

		`"one tensor" limit`: {"max_detections": math.MaxInt32, "max_classes_per_detection": math.MaxInt32},
	} {
		d, _ := detection(changes, nil, nil, nil, 0).draft()
		err := load(d.bytes())
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "PostProcess)") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDetectorNeedNotDeclareItsShapes(t *testing.T) {
	d, _ := detections()[0].draft()
	delete(d.tensors[d.outputs[0]], tensorShape)
	if m, err := Read(d.bytes()); err != nil || !m.Outputs[0].AnyRank || m.Outputs[1].AnyRank {
		t.Errorf("got %+v and %v", m, err)
	}
}

func TestCutFlexbuffersAreRefused(t *testing.T) {
	data := flexMapOf(map[string]any{"a": -2, "b": 0.5})
	if got, ok := flexNumbers(data); !ok || !maps.Equal(got, map[string]float64{"a": -2, "b": 0.5}) {
		t.Errorf("got %v", got)
	}
	for cut := 1; cut <= len(data); cut++ {
		if _, ok := flexNumbers(data[cut:]); ok {
			t.Errorf("it is accepted without its first %d bytes", cut)
		}
	}
}
