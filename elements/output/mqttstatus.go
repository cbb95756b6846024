package output

import (
	"fmt"
	"sync/atomic"
	"time"
)

// The values of a source's status.
const online, offline = "online", "offline"

// statusRefresh is how often a status that cannot be read back is published again.
const statusRefresh = 10 * time.Second

// A wantedStatus is what a source's status should be. It is "" until the source gives a frame or is found to be
// offline, so that a camera which is only connecting is called neither.
type wantedStatus struct {
	value   atomic.Value  // a string
	changed chan struct{} // has a value once it has been set
}

func newWantedStatus() *wantedStatus { return &wantedStatus{changed: make(chan struct{}, 1)} }

func (w *wantedStatus) set(value string) {
	w.value.Store(value)
	notify(w.changed)
}

func (w *wantedStatus) get() string {
	value, _ := w.value.Load().(string)
	return value
}

// An mqttStatus is a source's retained status, for as long as one connection lasts.
//
// Saying "online" once is not enough. When a camera moves from a dead host, the broker notices that death some 15 s
// later, and then publishes the old will over the new host's "online". A host that drains late does the same by itself.
// So the publisher subscribes to its own status, and corrects whatever else it finds there. One that has said
// "offline" corrects nothing, since another host may be getting the camera's frames.
type mqttStatus struct {
	topic     string
	confirmed atomic.Bool   // the latest value that the broker sent is "online"
	wrong     chan struct{} // has a value when the broker has sent another

	// Only the session's goroutine uses these.
	published    string // the latest value, or ""
	isSubscribed bool
}

func newMQTTStatus(topic string) *mqttStatus {
	return &mqttStatus{topic: topic, wrong: make(chan struct{}, 1)}
}

func (s *mqttStatus) message(value string) *mqttMessage {
	return &mqttMessage{topic: s.topic, payload: []byte(value), qos: 1, retain: true}
}

func (s *mqttStatus) received(value string) {
	s.confirmed.Store(value == online)
	if value != online {
		notify(s.wrong)
	}
}

// publish waits for the broker's answer.
func (s *mqttStatus) publish(client mqttClient, value string) error {
	err := <-client.publish(s.message(value))
	if err == nil {
		s.published = value
	}
	if isError[refusedError](err) || isError[droppedError](err) {
		return refusedError{fmt.Errorf("%w; allow that status, or set status-topic", err)}
	}
	return err
}

// watch subscribes once the status is "online". Any earlier, the broker would send an old value to be corrected.
func (s *mqttStatus) watch(client mqttClient) {
	if s.published == online && !s.isSubscribed {
		s.isSubscribed = true
		client.subscribe(s.topic)
	}
}

// correct answers another value than "online".
func (s *mqttStatus) correct(client mqttClient) error {
	if s.published != online {
		return nil
	}
	return s.publish(client, online)
}

// refresh serves a client that may write its status, but not read it.
func (s *mqttStatus) refresh(client mqttClient) error {
	if s.confirmed.Load() {
		return nil
	}
	return s.correct(client)
}
