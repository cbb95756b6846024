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
var alertTypes = append(slices.Clip(listedTypes), store.Exit)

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

func (c *camera) startAlerts() {
	settings := c.app.settings()
	var outlets []*outlet
	if w := settings.Webhook; w.Enabled {
		outlets = append(outlets, &outlet{
			title: webhookTitle, types: w.Events, wantsPictures: w.Snapshot,
			newSink: func() pipeline.Element { return webhookSink(w) },
		})
	}
	if m := settings.MQTT; m.Enabled {
		outlets = append(outlets, &outlet{
			title: mqttTitle, types: m.Events, followsCamera: true,
			newSink: func() pipeline.Element { return mqttSink(m, "events") },
		}, &outlet{
			title: mqttTitle, followsCamera: true, wantsCounts: true,
			newSink: func() pipeline.Element { return mqttSink(m, "counts") },
		})
	}
	for _, o := range outlets {
		o.start(c)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outlets = outlets
}

// A sensorsFate is what becomes of a camera's sensors in Home Assistant when its alerts stop.
type sensorsFate bool

const keepSensors, withdrawSensors sensorsFate = false, true

// sensorsAfter withdraws those that a change would leave behind for good.
func sensorsAfter(old, changed store.MQTT) sensorsFate {
	if changed.Discovery && changed.Prefix == old.Prefix && changed.URL == old.URL {
		return keepSensors
	}
	return withdrawSensors
}

// stopAlerts delivers what waits, for a few seconds at most.
func (c *camera) stopAlerts(sensors sensorsFate) {
	var stopping sync.WaitGroup
	for _, o := range c.currentOutlets() {
		o.withdraws.Store(sensors == withdrawSensors)
		stopping.Go(o.stop)
	}
	stopping.Wait()
}

func (c *camera) currentOutlets() []*outlet {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.outlets
}

// alert sends a moment's events, with the names that users have given. The picture may be nil.
func (c *camera) alert(m moment, picture image.Image) {
	saved := c.settings()
	if saved.Muted {
		return
	}
	for _, o := range c.currentOutlets() {
		b := blankFrame()
		if o.followsCamera {
			b.Flags = buffers.EventsOnly // which is no sign that the camera is live
		}
		if o.wantsPictures && picture != nil {
			b = buffers.FromImage(picture)
			b.Format.PixelAspect = m.picture.Format.UprightPixelAspect()
		}
		for _, e := range m.events {
			if slices.Contains(o.types, e.Type) {
				shape, _ := saved.Shape(e.Shape)
				e.Direction = shape.DirectionTo(e.Direction)
				b.Events = append(b.Events, e.Event)
				b.Time = e.Time
			}
		}
		if len(b.Events) > 0 {
			o.offer(b)
		}
	}
}

// blankFrame carries results that have no picture.
func blankFrame() *buffers.Buffer { return buffers.FromImage(image.NewRGBA(image.Rect(0, 0, 2, 2))) }

// alertProblems says which alerts are not being delivered, in sentences for the page.
func (a *app) alertProblems() (problems []string) {
	var failing []string
	for _, c := range a.list() {
		for _, o := range c.currentOutlets() {
			if cause := o.failure(); cause != "" && !slices.Contains(failing, o.title) {
				failing = append(failing, o.title)
				problems = append(problems, o.title+" is not getting alerts: "+cause+".")
			}
		}
	}
	return problems
}
