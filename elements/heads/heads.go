// Package heads says what the outputs of each kind of model mean. A head is a tensor function from those outputs to
// what one element reads, and is traced into the same graph as the model. A model's card names its head.
//
// To add one, call [Register] before the pipeline starts.
package heads

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/internal/text/spelling"
)

// A Head is a function of one of the types below. The type says which element reads its result.
type Head interface{ reader() string }

type (
	// A Detector gives every box that a model proposes, for nms.
	Detector func(Outputs) (Candidates, error)
	// A TextFinder gives float32 [H,W], for nms: how likely each cell is to be in the core of a line of text.
	TextFinder func(Outputs) (tensor.Tensor, error)
	// A Classifier gives float32 [C], for classify: the score of each class.
	Classifier func(Outputs) (tensor.Tensor, error)
	// A Segmenter gives the class of each cell of the input, for segment.
	Segmenter func(Outputs) (ClassMap, error)
	// A TextReader gives float32 [T,C], for readtext: the probability of each character at each step. Class 0 is blank.
	TextReader func(Outputs) (tensor.Tensor, error)
	// An Embedder gives float32 [D], for embed, which makes its length 1.
	Embedder func(Outputs) (tensor.Tensor, error)
	// A SpeechDetector gives float32 [1], for vad: the probability of speech.
	SpeechDetector func(Outputs) (tensor.Tensor, error)
	// A TokenScorer gives float32 [V], for transcribe: a score for each token, of which the highest comes next.
	// It is given only the decoder's first output.
	TokenScorer func(Outputs) (tensor.Tensor, error)
)

func (Detector) reader() string       { return "nms" }
func (TextFinder) reader() string     { return "nms" }
func (Classifier) reader() string     { return "classify" }
func (Segmenter) reader() string      { return "segment" }
func (TextReader) reader() string     { return "readtext" }
func (Embedder) reader() string       { return "embed" }
func (SpeechDetector) reader() string { return "vad" }
func (TokenScorer) reader() string    { return "transcribe" }

// An entry is a head, and what else is known of its models.
type entry struct {
	head Head
	Traits

	// These hold unless a card says otherwise.
	label          string
	threshold, iou *float64
	units          string // empty if the head's places can be in only one unit
}

// Traits are what elements must know of a head's models, apart from what their outputs mean.
type Traits struct {
	// PicksBoxes says that the model picks its own boxes, so that they have no gradient.
	PicksBoxes bool
	// TakesSize says that a second input, of [1,2], is to be given the width and height of the first.
	TakesSize bool
}

// TraitsOf returns those of the named head.
func TraitsOf(name string) Traits { return entryOf(name).Traits }

var picks = Traits{PicksBoxes: true}

// neverSuppress is an overlap that no two boxes exceed. It is for models that give each object once.
var neverSuppress = new(1.0)

var table = struct {
	sync.RWMutex
	byName map[string]entry
}{byName: map[string]entry{
	"boxes":           {head: detector((*decoding).boxes), units: "fractions"},
	"ssd":             {head: detector((*decoding).ssd)},
	"postprocessed":   {head: detector((*decoding).postprocessed), Traits: picks, units: "fractions"},
	"yolox":           {head: detector((*decoding).yolox)},
	"yunet":           {head: detector((*decoding).yunet)},
	"fastestdet":      {head: detector((*decoding).fastestDet)},
	"yolov5":          {head: detector((*decoding).yolov5), units: "pixels"},
	"yolov8":          {head: detector((*decoding).yolov8), units: "pixels"},
	"yolo-end-to-end": {head: detector((*decoding).yoloEndToEnd), units: "pixels"},
	"distribution":    {head: detector((*decoding).distribution)},
	"rt-detr":         {head: detector((*decoding).rtDETR), iou: neverSuppress, units: "fractions"},
	"rows":            {head: detector((*decoding).rows), Traits: picks, iou: neverSuppress, units: "pixels"},
	"detr": {
		head: detector((*decoding).detr), Traits: Traits{PicksBoxes: true, TakesSize: true},
		iou: neverSuppress, units: "pixels",
	},
	"keypoints": {
		head: detector((*decoding).poses), Traits: picks,
		iou: neverSuppress, units: "fractions", label: "person", threshold: new(0.25),
	},
	"text-map":  {head: TextFinder(textMap), Traits: picks, iou: neverSuppress, label: "text", threshold: new(0.3)},
	"classes":   {head: Classifier(classes)},
	"mask":      {head: Segmenter(classMap)},
	"ctc":       {head: TextReader(characterScores)},
	"embedding": {head: Embedder(vector)},
	"speech":    {head: SpeechDetector(speech)},
	"tokens":    {head: TokenScorer(nextTokenScores)},
}}

// Register lets cards name a head of your own. It panics if the name is empty or taken.
func Register(name string, head Head) {
	table.Lock()
	defer table.Unlock()
	if _, isTaken := table.byName[name]; isTaken || name == "" || head == nil {
		panic(fmt.Sprintf("heads.Register: the name %q is empty or taken, or the head is nil", name))
	}
	table.byName[name] = entry{head: head}
}

// Names returns the name of every head, in order.
func Names() []string {
	table.RLock()
	defer table.RUnlock()
	return slices.Sorted(maps.Keys(table.byName))
}

func entryOf(name string) entry {
	table.RLock()
	defer table.RUnlock()
	return table.byName[name]
}

// Is reports whether the named head is of the type H.
func Is[H Head](name string) bool {
	_, is := entryOf(name).head.(H)
	return is
}

// Overview has a line for each element, with the heads that it reads.
func Overview() (lines []string) {
	byReader := map[string][]string{}
	for _, name := range Names() {
		reader := entryOf(name).head.reader()
		byReader[reader] = append(byReader[reader], name)
	}
	for _, reader := range slices.Sorted(maps.Keys(byReader)) {
		lines = append(lines, fmt.Sprintf("for %s: %s", reader, strings.Join(byReader[reader], ", ")))
	}
	return lines
}

// Complete checks the name of a card's head, if it has one, and gives the card that head's defaults.
func Complete(c *card.Card) error {
	if c.Head.Type == "" {
		return nil
	}
	e := entryOf(c.Head.Type)
	if e.head == nil {
		return unknownHead(c.Head.Type)
	}
	c.Threshold = cmp.Or(c.Threshold, e.threshold)
	c.IOU = cmp.Or(c.IOU, e.iou)
	if len(c.Labels.Names) == 0 && e.label != "" {
		c.Labels.Names = []string{e.label}
	}
	return nil
}

func unknownHead(name string) error {
	return fmt.Errorf("head.type cannot be %.40q%s", name, spelling.Hint(name, Names()))
}
