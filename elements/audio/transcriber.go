package audio

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/audio/internal/speech"
	"github.com/weft/weft/internal/panics"
	"github.com/weft/weft/pipeline"
)

// A transcriber turns one stream's utterances into events, in order, on a thread of its own. So the stream's sound
// goes on flowing meanwhile.
type transcriber struct {
	host    *pipeline.Host
	session *speech.Session
	rate    int

	mu      sync.Mutex
	waiting []utterance // the first is being transcribed
	samples int         // in those
	events  []buffers.Event
	err     error
	// progress is closed and replaced after each utterance. It is nil while no thread runs.
	progress chan struct{}
}

// shortestRetry is the shortest utterance whose parts are worth trying, if the whole gives no text.
const shortestRetry = 3 * time.Second

// add puts an utterance in line, and starts a thread if none runs.
func (t *transcriber) add(u utterance) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err != nil {
		return
	}
	t.waiting = append(t.waiting, u)
	t.samples += len(u.samples)
	if t.progress == nil {
		t.progress = make(chan struct{})
		t.host.Go(func() error { return t.run(u) })
	}
}

// run works until nothing waits. An error goes to the element, which then fails its stream.
func (t *transcriber) run(u utterance) error {
	for more := true; more; {
		text, err := t.transcribe(u.samples)
		u, more = t.complete(text, err)
	}
	return nil
}

// transcribe returns what an utterance says.
//
// Now and then a model ends a long one before its first word. The two parts of that are then tried alone.
func (t *transcriber) transcribe(samples []float32) (string, error) {
	text, err := t.decode(samples)
	if err != nil || text != "" || len(samples) < samplesIn(shortestRetry, t.rate) {
		return text, err
	}
	quarter := len(samples) / 4
	cut := quarter + quietest(samples[quarter:3*quarter], samplesIn(wordGap, t.rate))
	first, err := t.decode(samples[:cut])
	if err != nil {
		return "", err
	}
	second, err := t.decode(samples[cut:])
	return strings.TrimSpace(first + " " + second), err
}

// decode takes a turn for each step, so that it holds a core for no longer than it must.
func (t *transcriber) decode(samples []float32) (text string, err error) {
	defer panics.Recover(&err)
	t.host.InSpareTurn(func() { err = t.session.Begin(samples) })
	for err == nil && !t.session.Done() {
		select {
		case <-t.host.Aborted():
			return "", context.Canceled
		default:
			t.host.InSpareTurn(func() { err = t.session.Step() })
		}
	}
	if err != nil {
		return "", err
	}
	return t.session.Text(), nil
}

// complete records what became of the first utterance in line, and returns the next if there is one.
func (t *transcriber) complete(text string, err error) (next utterance, more bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	u := t.waiting[0]
	t.waiting = slices.Delete(t.waiting, 0, 1)
	t.samples -= len(u.samples)
	if text != "" {
		start, end := u.start.Seconds(), u.end.Seconds()
		t.events = append(t.events, buffers.Event{Type: speechEvent, Text: text, Start: &start, End: &end})
	}
	if err != nil {
		t.err, t.waiting, t.samples = err, nil, 0
	}
	close(t.progress)
	if len(t.waiting) == 0 {
		t.progress = nil
		return utterance{}, false
	}
	t.progress = make(chan struct{})
	return t.waiting[0], true
}

func (t *transcriber) isBusy() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.waiting) > 0
}

// await returns once at most so many samples wait. It reports whether that took any time.
func (t *transcriber) await(samples int) (waited bool) {
	for {
		t.mu.Lock()
		progress, isBehind := t.progress, t.samples > samples
		t.mu.Unlock()
		if !isBehind {
			return waited
		}
		<-progress
		waited = true
	}
}

// take returns the events so far, and forgets them. After an error there will be no more.
func (t *transcriber) take() ([]buffers.Event, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	events := t.events
	t.events = nil
	return events, t.err
}
