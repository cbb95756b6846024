package output

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// A subtitleTrack is the cues of one file or camera, as they are written.
type subtitleTrack struct {
	file       *datasetFile
	format     subtitleFormat
	lineLength int

	cues     int           // so far
	end      time.Duration // of the last
	textless int           // speech events that had no text
	late     int           // speech events that had ended before the last cue did
}

const (
	// lateCueLength is how long a cue is shown if its own time is taken, or is none at all.
	lateCueLength = 500 * time.Millisecond
	// latestCue is in seconds. It is over a century, and fits a Duration.
	latestCue = 4e9
)

// add writes the cues of a speech event, all at once. They start no sooner than the last has ended.
func (t *subtitleTrack) add(e buffers.Event) error {
	cues := cuesOf(e.Text, t.lineLength)
	if len(cues) == 0 {
		t.textless++
		return nil
	}
	start, end, err := spanOf(e)
	if err != nil {
		return err
	}
	if t.cues > 0 && end <= t.end {
		t.late++
	}
	start = max(start, t.end)
	if count := time.Duration(len(cues)); end-start < count*time.Millisecond {
		end = start + count*lateCueLength
	}
	shareTime(cues, start, end)
	t.end = end

	var text strings.Builder
	for _, c := range cues {
		t.cues++
		text.WriteString(t.format.textOf(c, t.cues))
	}
	_, err = io.WriteString(t.file, text.String())
	return pipeline.Fatal(err) // all streams share the disk
}

// spanOf returns an event's times, to the millisecond.
func spanOf(e buffers.Event) (start, end time.Duration, _ error) {
	if e.Start == nil || e.End == nil {
		return 0, 0, errors.New("a speech event has text, but lacks its start or its end")
	}
	isUsable := func(seconds float64) bool { return math.Abs(seconds) <= latestCue }
	if !isUsable(*e.Start) || !isUsable(*e.End) || *e.End < *e.Start {
		return 0, 0, fmt.Errorf("a speech event cannot last from %v to %v seconds", *e.Start, *e.End)
	}
	rounded := func(seconds float64) time.Duration { return time.Duration(math.Round(seconds*1000)) * time.Millisecond }
	return rounded(*e.Start), rounded(*e.End), nil
}

// warning says what is amiss with a finished track, or returns "".
func (t *subtitleTrack) warning() string {
	switch {
	case t.cues == 0 && t.textless > 0:
		return t.file.name + ` has no cues, as the speech came without text; is "transcribe" missing?`
	case t.cues == 0:
		return t.file.name + " has no cues, as no speech came"
	case t.late > 0:
		return fmt.Sprintf("%s shows %d utterances late, as they came out of order", t.file.name, t.late)
	}
	return ""
}
