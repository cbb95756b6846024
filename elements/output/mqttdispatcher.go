package output

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/pipeline"
)

// sourcesLimit bounds a sink's connections. It is half of the files that a broker may open by default on Linux.
var sourcesLimit = limit.Limit{Name: "MQTT sources", Max: 512, Unit: "sources"}

func checkSourceCount(count int) error {
	if err := sourcesLimit.Check(int64(count)); err != nil {
		const advice = "each needs its own connection to the broker, so divide them among several pipelines"
		return fmt.Errorf("%w; %s", err, advice)
	}
	return nil
}

// published counts the messages that the broker has taken.
const published = "published"

var errOutboxFull = errors.New("too many were waiting for the broker")

// An mqttDispatcher gives each stream of a sink a publisher, and decides when the pipeline waits for them.
type mqttDispatcher struct {
	host        *pipeline.Host
	broker      mqttBroker
	clientID    string
	statusTopic topicPattern
	resendsLast bool
	retains     bool // the extra topics
	needsExtras bool // the broker must take the extra topics

	reporter *lossReporter
	ctx      context.Context // once it is done, every connection is dropped
	cancel   context.CancelCauseFunc
	running  sync.WaitGroup
	hasFile  atomic.Bool // some stream that is not live has had a message

	mu          sync.Mutex
	byName      map[string]*mqttConnection // each name has one status topic, so only one connection may speak for it
	firstSource string                     // which has clientID as it is
}

// An mqttConnection is a publisher, and the streams that use it. That is one, unless two have the same name.
type mqttConnection struct {
	*mqttPublisher
	users map[buffers.Stream]bool // whether each is online
}

// updateStatus needs the dispatcher's lock.
func (c *mqttConnection) updateStatus() {
	value := offline
	for _, isOnline := range c.users {
		if isOnline {
			value = online
		}
	}
	c.wanted.set(value)
}

func (d *mqttDispatcher) start() {
	d.reporter = newLossReporter(d.host, "the broker", d.broker.address)
	d.byName = map[string]*mqttConnection{}
	d.ctx, d.cancel = untilAborted(d.host)
}

// connect returns the connection for a stream that starts.
func (d *mqttDispatcher) connect(stream buffers.Stream) (*mqttConnection, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	c := d.byName[stream.Name()]
	if c == nil {
		if err := checkSourceCount(len(d.byName) + 1); err != nil {
			return nil, err
		}
	}
	if c == nil || len(c.users) == 0 {
		c = d.startConnection(stream, c)
		d.byName[stream.Name()] = c
	}
	c.users[stream] = false
	return c, nil
}

// setOnline takes a change in whether a stream's frames are coming.
func (d *mqttDispatcher) setOnline(c *mqttConnection, stream buffers.Stream, isOnline bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	c.users[stream] = isOnline
	c.updateStatus()
}

// disconnect takes the connection of a stream that has ended. It lasts until its messages are delivered.
func (d *mqttDispatcher) disconnect(c *mqttConnection, stream buffers.Stream) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(c.users, stream)
	if len(c.users) == 0 {
		close(c.ended)
	} else {
		c.updateStatus()
	}
}

// startConnection starts a publisher for a stream. If an earlier one of the same name is still delivering, the new one
// waits for it, so that the old "offline" comes before the new "online".
func (d *mqttDispatcher) startConnection(stream buffers.Stream, previous *mqttConnection) *mqttConnection {
	c := &mqttConnection{users: map[buffers.Stream]bool{}, mqttPublisher: &mqttPublisher{
		source:      stream,
		broker:      d.broker,
		clientID:    d.clientIDFor(stream.Name()),
		statusTopic: d.statusTopic.fill(stream.Name()),
		resendsLast: d.resendsLast,
		wanted:      newWantedStatus(),
		extras:      newMQTTExtras(d.retains, d.needsExtras),
		outbox:      newOutbox[*mqttMessage](),
		reporter:    d.reporter,
		ended:       make(chan struct{}),
		done:        make(chan struct{}),
	}}
	d.running.Add(1)
	d.host.Go(func() error {
		defer d.running.Done()
		defer d.remove(c)
		if previous != nil {
			<-previous.done
		}
		err := c.run(d.ctx)
		if err != nil {
			d.cancel(err)
		}
		if left := c.outbox.length(); left > 0 {
			d.reporter.abandoned(stream, left, context.Cause(d.ctx))
		}
		return err
	})
	return c
}

// remove takes a connection that has stopped.
func (d *mqttDispatcher) remove(c *mqttConnection) {
	d.mu.Lock()
	defer d.mu.Unlock()
	close(c.done)
	if d.byName[c.source.Name()] == c {
		delete(d.byName, c.source.Name())
	}
}

// clientIDFor gives each source its own, since a broker drops a client when another comes with the same.
func (d *mqttDispatcher) clientIDFor(source string) string {
	if d.clientID == "" {
		return "weft" + rand.Text()[:16] // every broker takes up to 23 letters and digits
	}
	if d.firstSource == "" {
		d.firstSource = source
	}
	if source == d.firstSource {
		return d.clientID
	}
	return d.clientID + "-" + topicLevel(source)
}

// send queues a message. If the outbox is full, a file waits, and a live stream sheds a message.
func (d *mqttDispatcher) send(c *mqttConnection, m *mqttMessage) error {
	began := time.Now()
	if !c.source.Live() {
		d.hasFile.Store(true)
	}
	for !c.source.Live() && !c.outbox.hasRoom(m) && d.ctx.Err() == nil {
		d.await(c.outbox.taken, began)
	}
	if d.ctx.Err() != nil {
		d.reporter.abandoned(c.source, 1, context.Cause(d.ctx))
		return pipeline.Fatal(d.abandon())
	}
	c.outbox.add(m)
	if !c.source.Live() {
		return nil
	}
	if dropped := c.outbox.shed(); len(dropped) > 0 {
		d.reporter.dropped(c.source, len(dropped), errOutboxFull)
	}
	return nil
}

// await returns when ready fires or d.ctx is done. It cancels d.ctx if the broker makes no progress for too long.
func (d *mqttDispatcher) await(ready <-chan struct{}, began time.Time) {
	const checkEvery = 100 * time.Millisecond
	for {
		select {
		case <-ready:
			return
		case <-d.ctx.Done():
			return
		case <-time.After(checkEvery):
		}
		timeout := d.timeout()
		if d.reporter.stalledFor(began) >= timeout {
			d.cancel(stalledError{d.reporter.stallReason(timeout)})
		}
	}
}

// A stalledError says that the pipeline has given up waiting for the broker.
type stalledError struct{ error }

// timeout returns how long to wait for a broker that takes no message.
func (d *mqttDispatcher) timeout() time.Duration {
	if d.hasFile.Load() && d.host.Context().Err() == nil {
		return fileTimeout
	}
	return stopTimeout
}

// finish delivers what is left, and returns an error if any message of the whole run was not delivered.
func (d *mqttDispatcher) finish() error {
	began := time.Now()
	d.mu.Lock()
	connections := slices.Collect(maps.Values(d.byName))
	d.mu.Unlock()
	for _, c := range connections {
		d.await(c.done, began)
	}
	return d.abandon()
}

// abandon drops every connection, and returns the error that the run should end in.
func (d *mqttDispatcher) abandon() error {
	d.cancel(errFinished)
	cause := context.Cause(d.ctx)
	d.running.Wait()
	if errors.Is(cause, errFinished) || isError[stalledError](cause) {
		return d.reporter.loss()
	}
	return cause
}
