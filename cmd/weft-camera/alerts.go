package main

import (
	"image"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
)

// Each camera's alerts go through pipelines of their own, one for each sink. So a server that refuses them stops no
// camera, and a change to them breaks no picture.

// alertTypes are the events that can be sent.
var alertTypes = append(store.ListedTypes(), store.Exit)

// What the page calls the two.
const webhookTitle, mqttTitle = "The webhook", "MQTT"

func webhookSink(w store.Webhook) *output.WebhookSink {
	sink := &output.WebhookSink{
		URL: w.URL, Snapshot: w.Snapshot, Cooldown: time.Duration(w.Cooldown * float64(time.Second)),
	}
	if w.Header != "" {
		sink.Headers = []string{w.Header}
	}
	return sink
}

// mqttSink publishes "events" or "counts".
func mqttSink(m store.MQTT, publish string) *output.MQTTSink {
	return &output.MQTTSink{
		URL: m.URL, User: m.User, Password: m.Password, Publish: publish, Topic: m.Prefix + "/{source}/" + publish,
		Discovery: m.Discovery && publish == "counts",
	}
}

// newSenders returns those that some settings ask for.
func newSenders(settings store.Settings) (senders []*alertSender) {
	if w := settings.Webhook; w.Enabled {
		senders = append(senders, &alertSender{
			title: webhookTitle, types: w.Events, wantsPictures: w.Snapshot,
			newSink: func() pipeline.Element { return webhookSink(w) },
		})
	}
	if m := settings.MQTT; m.Enabled {
		senders = append(senders, &alertSender{
			title: mqttTitle, types: m.Events, followsCamera: true,
			newSink: func() pipeline.Element { return mqttSink(m, "events") },
		}, &alertSender{
			title: mqttTitle, followsCamera: true, wantsCounts: true,
			newSink: func() pipeline.Element { return mqttSink(m, "counts") },
		})
	}
	for _, s := range senders {
		s.waiting = make(chan *buffers.Buffer, mostWaitingFrames)
	}
	return senders
}

func (c *camera) startAlerts() { c.restartAlerts(noCleanup, webhookTitle, mqttTitle) }

// restartAlerts replaces the senders that have some titles. The new ones take events at once, and send them when
// the old ones have finished.
func (c *camera) restartAlerts(undo cleanup, titles ...string) {
	var kept, replaced, added []*alertSender
	for _, s := range c.currentSenders() {
		if slices.Contains(titles, s.title) {
			replaced = append(replaced, s)
		} else {
			kept = append(kept, s)
		}
	}
	for _, s := range newSenders(c.app.settings()) {
		if slices.Contains(titles, s.title) {
			added = append(added, s)
		}
	}
	c.mu.Lock()
	c.senders = slices.Concat(kept, added)
	c.mu.Unlock()
	stopSenders(undo, replaced)
	for _, s := range added {
		s.start(c)
	}
}

// A cleanup is what a camera's alerts undo, as they stop, of that which the broker retains.
type cleanup int32

const (
	noCleanup cleanup = iota
	// withdrawSensors removes them from Home Assistant.
	withdrawSensors
	// abandonTopics also empties the zones, whose counts would otherwise say for good that someone is inside.
	abandonTopics
)

func cleanupFor(old, changed store.MQTT) cleanup {
	switch {
	case !changed.Enabled || changed.URL != old.URL || changed.Prefix != old.Prefix:
		return abandonTopics
	case old.Discovery && !changed.Discovery:
		return withdrawSensors
	}
	return noCleanup
}

// stopSenders delivers what waits, for a few seconds at most.
func stopSenders(undo cleanup, senders []*alertSender) {
	var stopping sync.WaitGroup
	for _, s := range senders {
		s.cleanup.Store(int32(undo))
		stopping.Go(s.stop)
	}
	stopping.Wait()
}

func (c *camera) currentSenders() []*alertSender {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.senders
}

// alert sends a frame's events, with the names that users have given. The picture may be nil.
func (c *camera) alert(m frameEvents, picture func() image.Image) {
	saved := c.settings()
	if saved.Muted {
		return
	}
	for _, s := range c.currentSenders() {
		var events []buffers.Event
		for _, e := range m.events {
			if slices.Contains(s.types, e.Type) {
				shape, _ := saved.Shape(e.Shape)
				e.Direction = shape.DirectionTo(e.Direction)
				events = append(events, e.Event)
			}
		}
		if events == nil {
			continue
		}
		b := blankFrame()
		if s.followsCamera {
			b.Flags = buffers.EventsOnly // which is no sign that the camera is live
		}
		if s.wantsPictures && picture() != nil {
			b = buffers.FromImage(picture())
			b.Format.PixelAspect = m.picture.Format.UprightPixelAspect()
		}
		b.Events, b.Time = events, m.events[0].Time
		s.offer(b)
	}
}

// blankFrame carries results that have no picture.
func blankFrame() *buffers.Buffer { return buffers.FromImage(image.NewRGBA(image.Rect(0, 0, 2, 2))) }

// alertProblems says which alerts are not being delivered, in sentences for the page.
func (a *app) alertProblems() (problems []string) {
	var failing []string
	for _, c := range a.list() {
		for _, s := range c.currentSenders() {
			if cause := s.failure(); cause != "" && !slices.Contains(failing, s.title) {
				failing = append(failing, s.title)
				problems = append(problems, s.title+" is not getting alerts: "+cause+".")
			}
		}
	}
	return problems
}
