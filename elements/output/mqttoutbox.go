package output

import (
	"slices"
	"sync"
)

// The bounds of one source's outbox.
const mostMQTTMessages, mostMQTTBytes = 10_000, 16 << 20

type mqttMessage struct {
	topic   string
	payload []byte
	qos     byte
	retain  bool

	// important marks a message with an event or a change of counts, which no later message makes up for.
	important bool
	// resent marks a message that was unanswered when a connection broke.
	resent bool
	// hangUps counts the connections that broke while it alone was unanswered.
	hangUps int
}

// An mqttOutbox holds one source's messages, in order, until they are sent.
type mqttOutbox struct {
	added, taken chan struct{} // each has a value once that has happened

	mu       sync.Mutex
	messages []*mqttMessage
	bytes    int
}

func newMQTTOutbox() *mqttOutbox {
	return &mqttOutbox{added: make(chan struct{}, 1), taken: make(chan struct{}, 1)}
}

// notify leaves a value in a channel that has room for one, unless one is there.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// hasRoom reports whether m is within the bounds. An empty outbox has room for any message.
func (o *mqttOutbox) hasRoom(m *mqttMessage) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.messages) == 0 {
		return true
	}
	return len(o.messages) < mostMQTTMessages && o.bytes+len(m.payload) <= mostMQTTBytes
}

func (o *mqttOutbox) add(m *mqttMessage) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.messages = append(o.messages, m)
	o.bytes += len(m.payload)
	notify(o.added)
}

// shed drops messages until the rest are within the bounds, and returns how many. The oldest go first, but an
// important one goes only when no other is left.
func (o *mqttOutbox) shed() (dropped int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.isOverfull() {
		unimportant := slices.IndexFunc(o.messages, func(m *mqttMessage) bool { return !m.important })
		i := max(unimportant, 0) // the oldest of all, if every one is important
		o.bytes -= len(o.messages[i].payload)
		o.messages = slices.Delete(o.messages, i, i+1)
		dropped++
	}
	return dropped
}

// isOverfull allows a single message of any size. The caller holds o.mu.
func (o *mqttOutbox) isOverfull() bool {
	tooMany := len(o.messages) > mostMQTTMessages
	tooLarge := o.bytes > mostMQTTBytes && len(o.messages) > 1
	return tooMany || tooLarge
}

// take removes the oldest message. It returns nil if there is none, or accept turns that one down.
func (o *mqttOutbox) take(accept func(*mqttMessage) bool) *mqttMessage {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.messages) == 0 || !accept(o.messages[0]) {
		return nil
	}
	m := o.messages[0]
	o.messages[0] = nil
	o.messages = o.messages[1:]
	o.bytes -= len(m.payload)
	notify(o.taken)
	return m
}

// putBack makes messages that were taken the oldest again.
func (o *mqttOutbox) putBack(messages []*mqttMessage) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.messages = slices.Insert(o.messages, 0, messages...)
	for _, m := range messages {
		o.bytes += len(m.payload)
	}
}

func (o *mqttOutbox) length() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.messages)
}
