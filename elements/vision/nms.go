package vision

import (
	"cmp"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[NMS]("nms",
		`Turns a detector's outputs into detections: decodes the boxes, and keeps the best of those that overlap.

The card of the infer before it says what the outputs mean. Some models give keypoints, masks, turned boxes or lines of
text. It adds to any detections that the frame has, and what it finds in a crop names its parent.

	... ! infer ! nms threshold=0.6 classes=person,car ! jsonsink`)
}

// NMS attaches detections to each frame, by greedy non-maximum suppression.
type NMS struct {
	Threshold     *float64 `doc:"the lowest score that counts; if unset, the card's, or else 0.5" min:"0" max:"1" live:"true"`
	IOU           *float64 `doc:"the overlap above which the lesser box goes; if unset, the card's, or else 0.45" min:"0" max:"1" live:"true"`
	Classes       []string `doc:"the labels to keep; if unset, all" live:"true"`
	ClassAgnostic bool     `doc:"let boxes of different classes suppress each other" live:"true"`
	MaxDetections int      `doc:"the most detections in a frame; 0 is no limit" min:"0" live:"true"`

	outputReader
}

const usualIOU = 0.45

// Rule implements [pipeline.Ruled].
func (*NMS) Rule() pipeline.Rule {
	return pipeline.Rule{Reads: pipeline.ModelOutputs, Adds: pipeline.Detections}
}

// Trace implements [pipeline.Traced].
func (e *NMS) Trace(t *pipeline.Trace) error {
	t.MayOverlap()
	model, input, err := e.upstream()
	if err != nil {
		return err
	}
	outputs := input.outputsOf(model, t.Tensors)
	s := &nmsDecoder{NMS: e, model: model, most: e.MaxDetections}
	if pipeline.Downstream[*Redact](e.host) != nil { // it must cover those past the limit too
		s.most = 0
	}
	s.feedsTrack = pipeline.Downstream[*Track](e.host) != nil
	s.iou = float32(*cmp.Or(e.IOU, model.card.IOU, new(usualIOU)))
	if heads.Is[heads.TextFinder](model.card.Head.Type) {
		err = s.traceText(t, outputs)
	} else {
		err = s.traceBoxes(t, outputs)
	}
	if err != nil {
		return err
	}
	t.Result(s.report)
	if err := s.labels.check("classes", e.Classes); err != nil {
		return err
	}
	if err := s.checkSeesAll(input); err != nil {
		return err
	}
	return e.checkRedacts()
}

// Finish implements [pipeline.Finisher]. It has looked even in a frame that had no crop for it.
func (e *NMS) Finish(b *buffers.Buffer) {
	b.Sought = append(slices.Clip(b.Sought), e.sought()...)
}

func (e *NMS) sought() []string {
	if len(e.Classes) == 0 {
		return []string{buffers.AnyLabel}
	}
	return e.Classes
}

// keeps reports whether a label is among those that are wanted.
func (e *NMS) keeps(label string) bool {
	return len(e.Classes) == 0 || slices.Contains(e.Classes, label)
}

// DetectedLabels names each class of the model before it but any background, or is nil if its card does not.
// That element must have started.
func (e *NMS) DetectedLabels() (names []string) {
	models := pipeline.Upstream[*Infer](e.host)
	if len(models) == 0 {
		return nil
	}
	names, _ = labelsOf(models[0], 0) // only a wrong number of classes is an error
	if len(names) == 0 {
		return nil
	}
	if models[0].card.Head.Background {
		return names[1:]
	}
	return names
}
