package main

import (
	"image"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
)

// Each camera's alerts go through pipelines of their own, one for the webhook and one for MQTT. So a server that
// refuses them stops no camera, and a change to them breaks no picture.

// alertTypes are the events that can be sent.
var alertTypes = append(slices.Clip(listedTypes), store.Exit)

// What the page calls the two.
const webhookTitle, mqttTitle = "The webhook", "MQTT"

// webhookChains returns a pipeline that posts a source's events.
func webhookChains(from pipeline.Element, w store.Webhook) []pipeline.Chain {
	sink := &output.WebhookSink{
		URL: w.URL, Snapshot: w.Snapshot, Cooldown: time.Duration(w.Cooldown * float64(time.Second)),
	}
	if w.Header != "" {
		sink.Headers = []string{w.Header}
	}
	return []pipeline.Chain{{from, sink}}
}

// mqttChains returns a pipeline that publishes a source's events and counts.
func mqttChains(from pipeline.Element, m store.MQTT) []pipeline.Chain {
	counts := mqttSink(m, "counts")
	counts.Discovery = m.Discovery
	return []pipeline.Chain{
		{from, pipeline.Named("split", &core.Tee{}), counts},
		{pipeline.Ref("split"), mqttSink(m, "events")},
	}
}

func mqttSink(m store.MQTT, publish string) *output.MQTTSink {
	return &output.MQTTSink{
		URL: m.URL, User: m.User, Password: m.Password, Publish: publish, Topic: m.Prefix + "/{source}/" + publish,
	}
}

func (c *camera) startAlerts() {
	settings, name := c.app.settings(), c.settings().AlertName
	var outlets []*outlet
	if w := settings.Webhook; w.Enabled {
		o := newOutlet(webhookTitle, w.Events)
		o.wantsPictures = w.Snapshot
		o.start(func() []pipeline.Chain { return webhookChains(pipeline.Named(name, &feed{outlet: o}), w) })
		outlets = append(outlets, o)
	}
	if m := settings.MQTT; m.Enabled {
		o := newOutlet(mqttTitle, m.Events)
		o.start(func() []pipeline.Chain { return mqttChains(pipeline.Named(name, &feed{outlet: o, counted: c}), m) })
		outlets = append(outlets, o)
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
	for _, o := range c.currentOutlets() {
		o.withdraws.Store(sensors == withdrawSensors)
		o.stop()
	}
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
		b.Flags = buffers.EventsOnly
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
