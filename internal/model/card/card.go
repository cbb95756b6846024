// Package card reads model cards, which say what a model's file does not: how its input is made, and what its outputs
// mean.
package card

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/text/spelling"
)

// A Card is documented in docs/model-cards.md.
type Card struct {
	Input     Input              `json:"input"`
	Head      Head               `json:"head"`
	State     map[string]string  `json:"state"`
	Constants map[string]Numbers `json:"constants"`
	Labels    Labels             `json:"labels"`
	Threshold *float64           `json:"threshold"`
	IOU       *float64           `json:"iou"`

	TrackThreshold *float64 `json:"track_threshold"`

	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`

	// A speech recogniser is these three files, which the card stands for.
	Encoder   string `json:"encoder"`
	Decoder   string `json:"decoder"`
	Tokenizer string `json:"tokenizer"`
}

// Input says how a picture, or sound, becomes the model's input.
type Input struct {
	Width  int     `json:"width"`
	Height int     `json:"height"`
	Color  string  `json:"color"`
	Fit    string  `json:"fit"`
	Fill   float64 `json:"fill"`
	Mean   Numbers `json:"mean"`
	Std    Numbers `json:"std"`

	Rate    int `json:"rate"`
	Window  int `json:"window"`
	Overlap int `json:"overlap"`
}

// IsSound reports whether the card describes a model that takes sound.
func (in *Input) IsSound() bool { return in.Rate != 0 || in.Window != 0 }

// Head says what the outputs mean.
type Head struct {
	Type       string    `json:"type"`
	Boxes      *int      `json:"boxes"`
	Scores     *int      `json:"scores"`
	Classes    *int      `json:"classes"`
	Count      *int      `json:"count"`
	Background bool      `json:"background"`
	Logits     bool      `json:"logits"`
	Order      string    `json:"order"`
	Units      string    `json:"units"`
	Variance   []float64 `json:"variance"`
	Anchors    []Anchors `json:"anchors"`
	Strides    []int     `json:"strides"`
	Offset     *float64  `json:"offset"`
	Columns    []string  `json:"columns"`
	Keypoints  []int     `json:"keypoints"`
	Masks      bool      `json:"masks"`
	Angle      bool      `json:"angle"`
	Start      []int     `json:"start"`
	End        *int      `json:"end"`
	// Options is for a head that a user has registered.
	Options json.RawMessage `json:"options"`
}

// Anchors is one level of an SSD: a box of each size at each cell of a grid.
type Anchors struct {
	Grid  []int       `json:"grid"`
	Sizes [][]float32 `json:"sizes"`
}

// Numbers is a list, which may be written as one bare number.
type Numbers []float64

// UnmarshalJSON implements json.Unmarshaler.
func (n *Numbers) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	if err := json.Unmarshal(data, (*[]float64)(n)); err != nil {
		return err
	}
	if len(*n) == 0 || bytes.Contains(data, []byte("null")) {
		return errors.New("it must be a number, or a list of numbers")
	}
	return nil
}

// Labels is the name of each class. The card lists them, or names a file that does.
type Labels struct {
	Names []string
	file  string
	// fromOne says that a file numbers them from 1, so that there may or may not be a background class before them.
	fromOne bool
}

// UnmarshalJSON implements json.Unmarshaler.
func (l *Labels) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &l.file)
	}
	return json.Unmarshal(data, &l.Names)
}

// check leaves the head's type to package heads, which has the table of them.
func (c *Card) check() error {
	return cmp.Or(
		c.Input.Check(),
		oneOf("head.order", c.Head.Order, "xy", "yx"),
		oneOf("head.units", c.Head.Units, "pixels", "fractions", "auto"),
		fraction("head.offset", c.Head.Offset),
		c.Head.checkColumns(),
		c.Head.checkExtras(),
		fraction("threshold", c.Threshold),
		fraction("iou", c.IOU),
		fraction("track_threshold", c.TrackThreshold),
	)
}

// unusedColumn stands in head.columns for one that is not read.
const unusedColumn = "-"

func (h *Head) checkColumns() error {
	choices := []string{"batch", "x1", "y1", "x2", "y2", "cx", "cy", "w", "h", "class", "score", unusedColumn}
	for i, name := range h.Columns {
		if err := oneOf("a name in head.columns", name, choices...); err != nil {
			return err
		}
		if name != unusedColumn && slices.Contains(h.Columns[:i], name) {
			return fmt.Errorf("head.columns has %q twice", name)
		}
	}
	return nil
}

// mostKeypoints is several times as many as a mesh of a face has.
const mostKeypoints = 4096

func (h *Head) checkExtras() error {
	hasKeypoints := h.Keypoints != nil
	if h.Masks && h.Angle || hasKeypoints && (h.Masks || h.Angle) {
		return errors.New("a head has only one of keypoints, masks and angle")
	}
	k := h.Keypoints
	isWellFormed := len(k) == 2 && k[0] >= 1 && k[0] <= mostKeypoints && (k[1] == 2 || k[1] == 3)
	if hasKeypoints && !isWellFormed {
		const problem = "head.keypoints is %v, but must be their number, then 2, or 3 with scores: such as [17, 3]"
		return fmt.Errorf(problem, k)
	}
	return nil
}

// Check reports the values that no model could take.
func (in *Input) Check() error {
	switch {
	case min(in.Width, in.Height) < 0:
		return errors.New("input.width and input.height must be positive")
	case !(in.Fill >= 0 && in.Fill <= 255):
		return fmt.Errorf("input.fill is %v, but must be from 0 to 255", in.Fill)
	case slices.ContainsFunc(in.Std, func(v float64) bool { return !isFloat32(1 / v) }):
		return fmt.Errorf("input.std divides, so it cannot be %v", in.Std)
	case slices.ContainsFunc(slices.Concat(in.Mean, in.Std), func(v float64) bool { return !isFloat32(v) }):
		return fmt.Errorf("input.mean %v and input.std %v must be within the range of float32", in.Mean, in.Std)
	}
	return cmp.Or(
		limit.FrameSide.Check(int64(max(in.Width, in.Height))),
		oneOf("input.color", in.Color, "rgb", "bgr", "gray"),
		oneOf("input.fit", in.Fit, "stretch", "letterbox", "letterbox-top-left", "crop"),
	)
}

func isFloat32(v float64) bool { return math.Abs(v) <= math.MaxFloat32 }

func oneOf(key, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s cannot be %.40q%s", key, value, spelling.Hint(value, choices))
}

func fraction(key string, value *float64) error {
	if value != nil && !(*value >= 0 && *value <= 1) {
		return fmt.Errorf("%s is %v, but must be from 0 to 1", key, *value)
	}
	return nil
}
