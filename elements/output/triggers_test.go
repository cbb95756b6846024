package output_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
)

// A namingModel says which labels and events it can give, and gives none.
type namingModel struct{ everyFrame }

func (*namingModel) Rule() pipeline.Rule {
	return pipeline.Rule{Adds: pipeline.Detections | pipeline.Counts | pipeline.Events, Traits: pipeline.Blind}
}

func (*namingModel) Labels() []string { return []string{"person", "car"} }

func (*namingModel) EventNames() []string {
	return []string{"enter", "enter:till", "enter:yard", "cross", "loiter", "loiter:till", "spill", "enter"}
}

// An emptySource ends before its first frame.
type emptySource struct{}

func (*emptySource) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: buffers.KnownVideo, Uses: pipeline.NoResults}
}

func (*emptySource) Run(context.Context, pipeline.Output) error { return nil }

// startAfter runs a line that ends in some elements, and returns its log and its error.
func startAfter(t *testing.T, elements ...pipeline.Element) (log string, _ error) {
	t.Helper()
	p, err := pipeline.New(append(pipeline.Chain{pipeline.Named("empty", &emptySource{})}, elements...))
	succeed(t, err)
	var logged strings.Builder
	p.Log = slog.New(slog.NewTextHandler(&logged, nil))
	err = p.Run(t.Context())
	return logged.String(), err
}

func clipsOn(t *testing.T, on string) *output.ClipSink {
	return &output.ClipSink{Location: filepath.Join(t.TempDir(), "{time}.mp4"), On: []string{on}, From: "empty"}
}

func TestATriggerThatCanNeverComeIsRefused(t *testing.T) {
	for on, want := range map[string]string{
		"person":      "<nil>",
		"spill":       "<nil>",
		"loiter:till": "<nil>",
		"persn":       `unknown label or event "persn"; did you mean "person"?`,
		"spil":        `did you mean "spill"?`,
		"entre:yard":  `unknown event "entre:yard"; did you mean "enter:yard"?`,
		"enter:Till":  `no zone named "Till" that gives that event; did you mean "till"?`,
		"loiter:yard": `no zone named "yard" that gives that event`,
		"cross:till":  `no line named "till"`,
		"crowd":       "no zone of its sources has a rule",
		"unwatched":   "with zones state=FILE",
		"smoke:hall":  "the choices are cross, enter, enter:till, enter:yard, loiter, loiter:till, spill",
		"enter:":      "an event is TYPE or TYPE:SHAPE",
	} {
		_, err := startAfter(t, &namingModel{}, clipsOn(t, on))
		isRefused := errors.Is(err, pipeline.ErrInvalid)
		if isRefused == (want == "<nil>") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("on=%s: got %v, want %s", on, err, want)
		}
	}
}

func TestAnElementThatNamesNoEventsMayGiveAny(t *testing.T) {
	for on, wantsWarning := range map[string]bool{"smoke": false, "smoke:kitchen": false, "enter:Till": true} {
		log, err := startAfter(t, &namingModel{}, &everyFrame{}, clipsOn(t, on))
		if err != nil || strings.Contains(log, "nearest=enter:till") != wantsWarning {
			t.Errorf("on=%s: %v\n%s", on, err, log)
		}
	}
}
