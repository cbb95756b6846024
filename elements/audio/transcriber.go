package audio

import (
	"context"
	"slices"
	"sync"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/audio/internal/speech"
	"github.com/weft/weft/elements/internal/activity"
	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/internal/panics"
	"github.com/weft/weft/pipeline"
)

// A transcriber turns one stream's utterances into events, in order, on a thread of its own. So the stream's sound
// goes on flowing meanwhile.
type transcriber struct {
	host    *pipeline.Host
	session *speech.Session
	model   *speech.Model
	// prepared is the greatest capacity that prepareFor has asked for.
	prepared int
	// Only the thread uses these: what it transcribed last.
	latestSamples []float32
	latestText    string

	mu      sync.Mutex
	waiting []job // the first is being done
	samples int   // in those
	events  []buffers.Event
	err     error
	// progress is closed and replaced after each job. It is nil while no thread runs.
	progress chan struct{}
}

// A job is an utterance, or if it has no samples, a length to compile the model for.
type job struct {
	utterance
	length  int
	isDraft bool // it gives no event
}

func (t *transcriber) add(u utterance) { t.enqueue(job{utterance: u}) }

// draft starts on an utterance that may not be over, if no other waits. If it then comes unchanged, its text is ready.
// So the model's time passes within the pause, and not after it.
func (t *transcriber) draft(u utterance) {
	t.mu.Lock()
	isFree := t.samples == 0
	t.mu.Unlock()
	if isFree {
		t.enqueue(job{utterance: u, isDraft: true})
	}
}

// prepareFor has the model compiled for utterances of up to some length before they come, so that their text need not
// wait. Each call starts on one more capacity, if there is nothing else to do.
func (t *transcriber) prepareFor(samples int) {
	if t.prepared >= samples || t.isBusy() {
		return
	}
	next := t.prepared + 1
	_, t.prepared = t.model.Capacity(next)
	t.enqueue(job{length: next})
}

// enqueue puts a job in line, and starts a thread if none runs.
func (t *transcriber) enqueue(j job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err != nil {
		return
	}
	t.waiting = append(t.waiting, j)
	t.samples += len(j.samples)
	if t.progress == nil {
		t.progress = make(chan struct{})
		t.host.Go(func() error {
			t.run(j)
			return nil // an error goes to the element, which gives the text before it first
		})
	}
}

// run works until nothing waits.
func (t *transcriber) run(j job) {
	for more := true; more; {
		j, more = t.complete(t.do(j))
	}
}

func (t *transcriber) do(j job) (text string, err error) {
	defer panics.Recover(&err)
	defer func() { model.CountTransfers(t.host, nil, t.session.TakeTransfers()) }()
	if j.samples == nil {
		t.host.InSpareTurn(func() { err = t.session.Prepare(j.length) })
		return "", err
	}
	if !slices.Equal(j.samples, t.latestSamples) {
		t.latestSamples = j.samples
		t.latestText, err = t.transcribe(j.samples)
	}
	return t.latestText, err
}

// transcribe takes a turn for each step, so that it holds a core for no longer than it must.
func (t *transcriber) transcribe(samples []float32) (text string, err error) {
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

// complete records what became of the first job in line, and returns the next if there is one.
func (t *transcriber) complete(text string, err error) (next job, more bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	u := t.waiting[0]
	t.waiting = slices.Delete(t.waiting, 0, 1)
	t.samples -= len(u.samples)
	if text != "" && !u.isDraft {
		start, end := u.start.Seconds(), u.end.Seconds()
		t.events = append(t.events, buffers.Event{Type: activity.SpeechEvent, Text: text, Start: &start, End: &end})
	}
	if err != nil {
		t.err, t.waiting, t.samples = err, nil, 0
	}
	close(t.progress)
	if len(t.waiting) == 0 {
		t.progress = nil
		return job{}, false
	}
	t.progress = make(chan struct{})
	return t.waiting[0], true
}

func (t *transcriber) isBusy() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.waiting) > 0
}

// awaitRoom returns once at most so many samples wait. It reports whether that took any time.
func (t *transcriber) awaitRoom(samples int) (waited bool) {
	return t.awaitUntil(func() bool { return t.samples <= samples })
}

// awaitIdle returns once every job is done.
func (t *transcriber) awaitIdle() {
	t.awaitUntil(func() bool { return len(t.waiting) == 0 })
}

func (t *transcriber) awaitUntil(isDone func() bool) (waited bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for ; !isDone(); waited = true {
		progress := t.progress
		t.mu.Unlock()
		<-progress
		t.mu.Lock()
	}
	return waited
}

// take returns the events so far, and forgets them. After an error there will be no more.
func (t *transcriber) take() ([]buffers.Event, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	events := t.events
	t.events = nil
	return events, t.err
}
