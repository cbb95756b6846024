package output

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// posted counts the events that the server has taken.
const posted = "posted"

// The pause before another try doubles between these. They are variables for the tests.
var shortestWebhookPause, longestWebhookPause = 500 * time.Millisecond, 30 * time.Second

var errBacklogFull = errors.New("too many were waiting for the server")

// A webhookPost is one event on its way.
type webhookPost struct {
	source buffers.Stream
	body   []byte
	key    string // the same in each try, so that the server can tell a repeat
}

func (p *webhookPost) size() int { return len(p.body) }

// isImportant keeps a file's events when those of a camera in the same pipeline overfill the outbox.
func (p *webhookPost) isImportant() bool { return !p.source.Live() }

// A webhookPoster posts a sink's events one at a time, in order, on a thread of its own.
//
// The pipeline waits for it in two places: a file's event waits for room in the outbox, and the end of the run waits
// for the outbox to empty. A file waits for a slow server however long that takes, but not for one that is away. With
// only live sources, or once the pipeline is asked to stop, the wait lasts for stopTimeout in all.
type webhookPoster struct {
	host     *pipeline.Host
	server   *webhookServer
	retries  int
	outbox   *outbox[*webhookPost]
	reporter *lossReporter

	ctx    context.Context // once it is done, nothing more is posted
	cancel context.CancelCauseFunc
	ended  chan struct{} // closed after the last event is added
	done   chan struct{} // closed once the thread has stopped
	away   chan struct{} // has a value while the server is away, which is when it has failed for fileTimeout

	// Only the pipeline's calls use these.
	hasFile  bool             // a stream that is not live has had an event
	deadline <-chan time.Time // of all waiting; nil while there is none

	// Only the thread uses this.
	failingSince time.Time // zero unless the latest event ran out of tries
}

func startWebhookPoster(h *pipeline.Host, server *webhookServer, retries int) *webhookPoster {
	p := &webhookPoster{
		host:     h,
		server:   server,
		retries:  retries,
		outbox:   newOutbox[*webhookPost](),
		reporter: newLossReporter(h, "the server", server.address),
		ended:    make(chan struct{}),
		done:     make(chan struct{}),
		away:     make(chan struct{}, 1),
	}
	p.ctx, p.cancel = untilAborted(h)
	h.Go(p.run)
	return p
}

// send queues an event. If the outbox is full, a file waits, and a live stream sheds the oldest.
func (p *webhookPoster) send(source buffers.Stream, body []byte) error {
	post := &webhookPost{source: source, body: body, key: rand.Text()}
	if !source.Live() {
		p.hasFile = true
	}
	for !source.Live() && !p.outbox.hasRoom(post) && p.ctx.Err() == nil {
		p.await(p.outbox.taken)
	}
	p.outbox.add(post)
	if p.ctx.Err() != nil {
		return pipeline.Fatal(p.abandon())
	}
	if source.Live() {
		for _, dropped := range p.outbox.shed() {
			p.reporter.dropped(dropped.source, 1, errBacklogFull)
		}
	}
	return nil
}

// finish delivers what is left, and returns an error if any event of the whole run was not delivered.
func (p *webhookPoster) finish() error {
	close(p.ended)
	p.await(p.done)
	return p.abandon()
}

// await returns when ready fires or p.ctx is done. It cancels p.ctx when the pipeline has waited enough.
func (p *webhookPoster) await(ready <-chan struct{}) {
	stopping := p.host.Context().Done()
	if !p.hasFile {
		p.setDeadline()
	}
	for {
		select {
		case <-ready:
			return
		case <-p.ctx.Done():
			return
		case <-stopping:
			stopping = nil
			p.setDeadline()
		case <-p.deadline:
			p.cancel(fmt.Errorf("the server had not taken it %v after the end", stopTimeout))
		case <-p.away:
			p.cancel(p.reporter.stallReason(fileTimeout))
		}
	}
}

func (p *webhookPoster) setDeadline() {
	if p.deadline == nil {
		p.deadline = time.After(stopTimeout)
	}
}

// abandon stops the thread, counts what is left as lost, and returns the error that the run should end in.
func (p *webhookPoster) abandon() error {
	p.cancel(errFinished)
	<-p.done
	for post, ok := p.next(); ok; post, ok = p.next() {
		p.reporter.abandoned(post.source, 1, context.Cause(p.ctx))
	}
	return p.reporter.loss()
}

func (p *webhookPoster) next() (_ *webhookPost, ok bool) {
	return p.outbox.take(func(*webhookPost) bool { return true })
}

// run is the thread. It returns once the last event has had its tries, or p.ctx is done.
func (p *webhookPoster) run() error {
	defer close(p.done)
	defer p.server.client.CloseIdleConnections()
	for p.ctx.Err() == nil {
		hasEnded := isClosed(p.ended) // before the look at the outbox, or the last event could slip in between
		post, ok := p.next()
		switch {
		case ok:
			p.deliver(post)
		case hasEnded:
			return nil
		default:
			p.sleep()
		}
	}
	return nil
}

// sleep returns when there may be something to do.
func (p *webhookPoster) sleep() {
	select {
	case <-p.outbox.added:
	case <-p.ended:
	case <-p.ctx.Done():
	}
}

// deliver posts an event, and counts what becomes of it.
func (p *webhookPoster) deliver(post *webhookPost) {
	began := time.Now()
	err := p.postWithRetries(post)
	switch {
	case err == nil:
		p.noteAnswer()
		p.reporter.delivered(post.source, posted)
	case isError[refusedError](err):
		p.noteAnswer()
		p.reporter.dropped(post.source, 1, err)
	case p.ctx.Err() != nil:
		p.reporter.abandoned(post.source, 1, err)
	default:
		p.reporter.dropped(post.source, 1, err)
		p.noteFailure(began)
	}
}

// postWithRetries returns the error of the last try that was not cut short, or else why it was.
func (p *webhookPoster) postWithRetries(post *webhookPost) error {
	var failure error
	try := func() (struct{}, error) {
		err := p.server.post(p.ctx, post)
		if err == nil || p.ctx.Err() != nil {
			return struct{}{}, err
		}
		failure = err
		if isError[refusedError](err) {
			return struct{}{}, backoff.Permanent(err)
		}
		p.reporter.disconnected(err)
		return struct{}{}, err
	}
	pauses := &backoff.ExponentialBackOff{
		InitialInterval:     shortestWebhookPause,
		MaxInterval:         longestWebhookPause,
		Multiplier:          2,
		RandomizationFactor: 0.2, // so that many pipelines do not all come back at once
	}
	_, err := backoff.Retry(p.ctx, try,
		backoff.WithBackOff(pauses), backoff.WithMaxTries(uint(p.retries)+1), backoff.WithMaxElapsedTime(0))
	if err == nil {
		return nil
	}
	return cmp.Or(failure, context.Cause(p.ctx))
}

// noteAnswer takes the server's last word on an event, which shows that it is not away.
func (p *webhookPoster) noteAnswer() {
	p.failingSince = time.Time{}
	p.reporter.connected()
	select {
	case <-p.away:
	default:
	}
}

// noteFailure takes an event that has run out of tries.
func (p *webhookPoster) noteFailure(firstTry time.Time) {
	if p.failingSince.IsZero() {
		p.failingSince = firstTry
	}
	if time.Since(p.failingSince) >= fileTimeout {
		notify(p.away)
	}
}
