package output

import (
	"fmt"
	"slices"
	"sync"
)

// An extraTopic is one that a source keeps up to date beside its messages and its status: its counts by class, their
// start times, or the announcement of a sensor. Only its latest payload matters. An empty one clears the topic.
type extraTopic struct {
	name, payload string
}

// mostExtraHangUps is how many connections in a row may break on an extra topic, before it is taken to be forbidden.
// That is how some brokers enforce an access list, since MQTT 3.1.1 has no way to refuse a message.
const mostExtraHangUps = 3

// mqttExtras holds a source's extra topics, and knows which of them the broker has yet to get.
//
// They stay out of the outbox, and are sent one at a time while no message waits. So they never take the place of a
// message, and if the broker refuses one or hangs up, it is plain which.
type mqttExtras struct {
	retain bool
	// areRequired makes a refusal an error, as it is for a message. Otherwise the source goes on without any of them.
	areRequired bool
	changed     chan struct{} // has a value once set has been called

	mu     sync.Mutex
	topics []*extraState // in the order in which they were first set

	// Only the publisher's goroutine uses the rest.
	wereAccepted bool // the broker has once had them all
	areGivenUp   bool
	hangUps      int // in a row
}

type extraState struct {
	extraTopic
	isSent bool // on this connection, with this payload
}

func newMQTTExtras(retain, areRequired bool) *mqttExtras {
	return &mqttExtras{retain: retain, areRequired: areRequired, changed: make(chan struct{}, 1)}
}

// set gives some topics their payloads.
func (e *mqttExtras) set(topics []extraTopic) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, topic := range topics {
		state := e.find(topic.name)
		if state == nil {
			e.topics = append(e.topics, &extraState{extraTopic: topic})
		} else if state.payload != topic.payload {
			state.payload = topic.payload
			state.isSent = false
		}
	}
	notify(e.changed)
}

// find needs the lock.
func (e *mqttExtras) find(name string) *extraState {
	i := slices.IndexFunc(e.topics, func(state *extraState) bool { return state.name == name })
	if i < 0 {
		return nil
	}
	return e.topics[i]
}

// resendAll is for a new connection, since the broker may have lost what it retained.
func (e *mqttExtras) resendAll() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, state := range e.topics {
		state.isSent = false
	}
}

// next returns the first topic that is to be sent.
func (e *mqttExtras) next() (_ extraTopic, isDue bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, state := range e.topics {
		if !state.isSent && !e.areGivenUp {
			return state.extraTopic, true
		}
	}
	return extraTopic{}, false
}

// areOwed reports whether the broker has yet to get some that are required.
func (e *mqttExtras) areOwed() bool {
	_, isDue := e.next()
	return isDue && e.areRequired
}

// message is at QoS 1 whatever the sink's own is, since only an answer tells whether the broker allows the topic.
func (e *mqttExtras) message(topic extraTopic) *mqttMessage {
	return &mqttMessage{topic: topic.name, payload: []byte(topic.payload), qos: 1, retain: e.retain}
}

// noteSent takes a topic from next that the broker now has.
func (e *mqttExtras) noteSent(sent extraTopic) {
	e.mu.Lock()
	defer e.mu.Unlock()
	state := e.find(sent.name)
	state.isSent = state.payload == sent.payload
	e.hangUps = 0
	if !slices.ContainsFunc(e.topics, func(state *extraState) bool { return !state.isSent }) {
		e.wereAccepted = true
	}
}

// noteFailure takes the answer to a topic that was not delivered. It returns why the broker will not have that topic,
// or nil if it may on another connection.
func (e *mqttExtras) noteFailure(sent extraTopic, answer error) (refusal error) {
	switch {
	case isError[refusedError](answer):
		return answer
	case isError[droppedError](answer):
		return refusedError{fmt.Errorf("it does not take %s, as %w", sent.name, answer)}
	case isHangUp(answer) && !e.wereAccepted:
		e.hangUps++
	}
	if e.hangUps >= mostExtraHangUps {
		return refusedError{fmt.Errorf("it hangs up on %s, so it probably forbids that topic", sent.name)}
	}
	return nil
}
