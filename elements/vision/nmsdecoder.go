package vision

import (
	"cmp"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/pipeline"
)

// An nmsDecoder is an NMS, with the settings that one trace has resolved for one model.
//
// For each part of a frame, it gets the candidates that reach the threshold and keeps those that survive suppression.
// Only then does it make their masks. After the last part, it reports what all the parts have found.
type nmsDecoder struct {
	*NMS
	model          *Infer
	labels         labels
	threshold, iou float32
	feedsTrack     bool
	most           int  // how many to find; 0 is no limit
	isOnePose      bool // see heads.Candidates
	candidates     []candidate
}

// found returns what the parts of a frame have found so far.
func (s *nmsDecoder) found(b *buffers.Buffer) *[]partDetection {
	return pipeline.StateOf[[]partDetection](s.host, b)
}

func (s *nmsDecoder) traceBoxes(t *pipeline.Trace, outputs heads.Outputs) error {
	c, err := heads.Apply[heads.Detector](outputs)
	if err != nil {
		return s.model.cardMismatch("%w", err)
	}
	s.labels, err = labelsOf(s.model, c.ClassCount)
	if err != nil {
		return err
	}
	s.isOnePose = c.IsOnePose
	s.threshold = float32(*cmp.Or(s.Threshold, s.model.card.Threshold, new(0.5)))
	weakThreshold := s.threshold // what scores from here up to s.threshold is only for track
	if s.feedsTrack {
		weakThreshold = min(s.threshold, weakThresholdOf(s.model.card))
	}
	threshold := t.Argument(func(b *buffers.Buffer, values []float32) error {
		part, _, err := cropOf(b)
		values[0] = s.threshold
		if part.object == wholeFrame {
			values[0] = weakThreshold
		}
		return err
	})
	width, height := outputs.Width, outputs.Height
	tensors, read := selectRows(c)
	t.Select(func(b *buffers.Buffer, values []tensor.Tensor) error {
		rows := read(values)
		boxes := array.As[[4]float32](array.Bytes(rows.boxes.values))
		head := s.model.card.Head
		err := cmp.Or(
			heads.CheckUnits(head, width, height, boxes),
			heads.CheckScores(head, rows.scores.values, rows.classes.values),
		)
		if err != nil {
			return s.model.cardMismatch("%w", err)
		}
		s.candidates = s.candidates[:0]
		for row := range boxes {
			s.candidates = append(s.candidates, rows.candidate(row))
		}
		return s.keepSurvivors(b, s.candidates, rows)
	}, threshold, tensors[0], tensors[1:]...)
	if heads.Has(c.Prototypes) {
		s.traceMasks(t, c.Prototypes, width, height)
	}
	return nil
}

// traceMasks gives a mask to each of a part's survivors. The size is that of the model's input.
func (s *nmsDecoder) traceMasks(t *pipeline.Trace, prototypes tensor.Tensor, width, height int) {
	shape := prototypes.Shape()
	decoder := &maskDecoder{rows: shape[0], columns: shape[1], depth: shape[2]}
	decoder.cell = buffers.Point{X: float32(width) / float32(shape[1]), Y: float32(height) / float32(shape[0])}
	t.Result(func(b *buffers.Buffer, values []tensor.Tensor) error {
		c, _, err := cropOf(b)
		if err != nil {
			return err
		}
		found := *s.found(b)
		for i := range found {
			if d := &found[i]; d.coefficients != nil {
				d.InstanceMask = decoder.decode(floatsOf(values[0]), d.coefficients, d.Box, c)
				d.coefficients = nil
			}
		}
		return nil
	}, prototypes)
}

// traceText finds lines of text. The card's threshold says which cells are text, and the element's which lines count.
func (s *nmsDecoder) traceText(t *pipeline.Trace, outputs heads.Outputs) error {
	likelihoods, err := heads.Apply[heads.TextFinder](outputs)
	if err != nil {
		return s.model.cardMismatch("%w", err)
	}
	s.labels, err = labelsOf(s.model, 1)
	if err != nil {
		return err
	}
	s.threshold = float32(*cmp.Or(s.Threshold, new(0.5)))
	cut := float32(*cmp.Or(s.model.card.Threshold, new(0.5)))
	rows, columns := likelihoods.Shape()[0], likelihoods.Shape()[1]
	cell := vector{float64(outputs.Width) / float64(columns), float64(outputs.Height) / float64(rows)}
	t.Result(func(b *buffers.Buffer, values []tensor.Tensor) error {
		lines := textMap{cells: floatsOf(values[0]), columns: columns, cell: cell}.lines(cut)
		lines = slices.DeleteFunc(lines, func(c candidate) bool { return c.score < s.threshold })
		return s.keepSurvivors(b, lines, &selectedRows{})
	}, likelihoods)
	return nil
}

// keepSurvivors takes one part's candidates, and keeps those of the wanted classes that lie in the crop and survive.
func (s *nmsDecoder) keepSurvivors(b *buffers.Buffer, candidates []candidate, rows *selectedRows) error {
	part, _, err := cropOf(b)
	if err != nil {
		return err
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
		isInCrop := area(part.boxToFrame(c.box)) > 0
		return !isInCrop || !isFinite(c.score) || !s.keeps(s.labels.of(c.class))
	})
	found := s.found(b)
	width, height := b.Format.Upright()
	for _, c := range suppress(candidates, s.iou, s.ClassAgnostic, s.most) {
		d := partDetection{Detection: s.detectionOf(c, rows, part), parent: part.object}
		d.cut = part.tiled && isCut(d.Box, part.from, float32(width), float32(height))
		d.coefficients = slices.Clone(rows.coefficients.at(c.row))
		*found = append(*found, d)
	}
	return nil
}

// detectionOf takes a candidate from the model's input to the frame.
func (s *nmsDecoder) detectionOf(c candidate, rows *selectedRows, part crop) buffers.Detection {
	d := buffers.Detection{Label: s.labels.of(c.class), Class: c.class, Score: c.score, Box: part.boxToFrame(c.box)}
	if c.corners != nil {
		d.Corners = &buffers.Quad{}
		for i, corner := range c.corners {
			d.Corners[i] = finitePoint(part.toFrame(corner))
		}
	}
	for pair := range slices.Chunk(rows.keypoints.at(c.row), 2) {
		d.Keypoints = append(d.Keypoints, finitePoint(part.toFrame(buffers.Point{X: pair[0], Y: pair[1]})))
	}
	d.KeypointScores = finiteCopy(rows.keypointScores.at(c.row))
	return d
}

// report notes what was looked for in a part, and after the last part gives the frame what was found.
func (s *nmsDecoder) report(b *buffers.Buffer, _ []tensor.Tensor) error {
	part, last, err := cropOf(b)
	if err != nil {
		return err
	}
	found := s.found(b)
	if part.object != wholeFrame {
		d := &b.Detections[part.object]
		d.Sought = append(slices.Clip(d.Sought), s.sought()...)
		if s.isOnePose && len(*found) > 0 {
			d.Keypoints = (*found)[0].Keypoints
			d.KeypointScores = (*found)[0].KeypointScores
			*found = (*found)[:0]
		}
	}
	if !last {
		return nil
	}
	weak := s.takeWeak(found, b)
	for i, d := range s.join(*found, b) {
		if d.parent != wholeFrame {
			d.Parent = b.AsParent(d.parent)
		}
		if s.MaxDetections == 0 || i < s.MaxDetections {
			b.Detections = append(b.Detections, d.Detection)
		} else {
			b.Ignored = append(b.Ignored, d.Detection)
		}
	}
	if s.feedsTrack {
		s.addTrackHints(b, weak)
	}
	clear(*found) // so that it holds on to no masks
	*found = (*found)[:0]
	return nil
}

// join makes one list of what the parts found, best first. Tiles overlap, and so may the crops of two objects.
func (s *nmsDecoder) join(found []partDetection, b *buffers.Buffer) (all []partDetection) {
	parts, _ := buffers.Attached[crops](b)
	if len(parts) == 1 {
		return found
	}
	if parts[0].tiled {
		found = merge(found, s.ClassAgnostic)
	}
	candidates := make([]candidate, len(found))
	for i, d := range found {
		candidates[i] = candidate{outline: d.outline(), score: d.Score, class: d.Class, row: i}
		if d.parent != wholeFrame {
			candidates[i].crop = d.parent + 1
		}
	}
	// Even a model that gives each object once gives it again for another part.
	iou := s.iou
	if s.IOU == nil && iou >= 1 {
		iou = usualIOU
	}
	for _, c := range suppress(candidates, iou, s.ClassAgnostic, s.most) {
		all = append(all, found[c.row])
	}
	return all
}

// takeWeak removes what is below the threshold from all that the parts have found. It returns those of them that are no
// duplicates, of each other or of what remains.
func (s *nmsDecoder) takeWeak(found *[]partDetection, b *buffers.Buffer) (weak []buffers.Detection) {
	isWeak := func(d partDetection) bool { return d.Score < s.threshold }
	if !slices.ContainsFunc(*found, isWeak) {
		return nil
	}
	for _, d := range s.join(slices.Clone(*found), b) {
		if isWeak(d) {
			weak = append(weak, d.Detection)
		}
	}
	*found = slices.DeleteFunc(*found, isWeak)
	return weak
}
