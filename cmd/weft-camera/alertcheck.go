package main

import (
	"context"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/pipeline"
)

// This file checks the settings of alerts, and tests them.

const (
	longestCooldown  = 7 * 24 * 60 * 60 // seconds
	longestAlertTest = 12 * time.Second
)

func tidyWebhook(w store.Webhook) store.Webhook {
	w.URL, w.Header = strings.TrimSpace(w.URL), strings.TrimSpace(w.Header)
	w.Events = append([]string{}, w.Events...)
	return w
}

func tidyMQTT(m store.MQTT) store.MQTT {
	m.URL, m.User = strings.TrimSpace(m.URL), strings.TrimSpace(m.User)
	if m.URL != "" && !strings.Contains(m.URL, "://") {
		m.URL = "mqtt://" + m.URL
	}
	m.Prefix = strings.Trim(m.Prefix, " /")
	m.Events = append([]string{}, m.Events...)
	return m
}

// serverOf returns an empty URL for text that is none.
func serverOf(text string) *url.URL {
	if u, err := url.Parse(strings.TrimSpace(text)); err == nil {
		return u
	}
	return &url.URL{}
}

func isSameServer(first, second string) bool {
	a, b := serverOf(first), serverOf(second)
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname())
}

// checkAlerts has the sinks check their own properties, by starting them with nothing to send.
func checkAlerts(ctx context.Context, s store.Settings) error {
	for _, kind := range slices.Concat(s.Webhook.Events, s.MQTT.Events) {
		if !slices.Contains(alertTypes, kind) {
			return refuse("%.40q is no type of event; those are %s", kind, strings.Join(alertTypes, ", "))
		}
	}
	switch {
	case s.Webhook.Cooldown < 0 || s.Webhook.Cooldown > longestCooldown:
		return refuse("the cool-down must be from 0 seconds to a week")
	case s.Webhook.Enabled && s.Webhook.URL == "":
		return refuse("the webhook needs an address")
	case s.MQTT.Enabled && s.MQTT.URL == "":
		return refuse("MQTT needs the broker's address")
	case strings.Contains(s.MQTT.URL, "@"): // the page shows that address
		return refuse("give the broker's user and password in their own fields, and not in its address")
	case s.MQTT.Prefix == "" || strings.ContainsAny(s.MQTT.Prefix, "+#{}$"):
		return refuse("the topics need a prefix, such as weft, with none of + # { } $")
	}
	for _, server := range []*url.URL{serverOf(s.Webhook.URL), serverOf(s.MQTT.URL)} {
		if server.Port() != "" && !isPort(server.Port()) {
			return badRequest{errBadPort}
		}
	}
	if s.Webhook.URL != "" {
		if err := runOnce(ctx, &testSource{}, webhookSink(s.Webhook)); err != nil {
			return refuse("the webhook's %v", err)
		}
	}
	if s.MQTT.URL != "" {
		if err := runOnce(ctx, &testSource{}, mqttSink(s.MQTT, "events")); err != nil {
			return refuse("for the broker, %v", err)
		}
	}
	return nil
}

// testWebhook posts one event, with a patch of the saved settings.
func (a *app) testWebhook(ctx context.Context, patch []byte) error {
	s, err := a.patched(ctx, a.settings(), slices.Concat([]byte(`{"webhook":`), patch, []byte("}")))
	if err != nil {
		return err
	}
	if s.Webhook.URL == "" {
		return refuse("the webhook needs an address")
	}
	return asBadGateway(runOnce(ctx, newTestSource(), webhookSink(s.Webhook)))
}

// testMQTT publishes one event, with a patch of the saved settings.
func (a *app) testMQTT(ctx context.Context, patch []byte) error {
	s, err := a.patched(ctx, a.settings(), slices.Concat([]byte(`{"mqtt":`), patch, []byte("}")))
	if err != nil {
		return err
	}
	if s.MQTT.URL == "" {
		return refuse("MQTT needs the broker's address")
	}
	return asBadGateway(runOnce(ctx, newTestSource(), mqttSink(s.MQTT, "events")))
}

// runOnce runs a pipeline that ends by itself. It gives up at the first warning, where the sinks would try again.
func runOnce(ctx context.Context, source, sink pipeline.Element) error {
	p, err := pipeline.New(pipeline.Chain{source, sink})
	if err != nil {
		return errors.New(alertCause(err))
	}
	isWarning := func(level slog.Level, _ string) bool { return level >= slog.LevelWarn }
	ctx, cancel := untilFailure(ctx, p, longestAlertTest, errors.New("the server does not answer"), isWarning)
	defer cancel()
	err = p.Run(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return errors.New(alertCause(err))
	}
	return nil
}

// A testSource gives one frame, or if it has none, nothing.
type testSource struct{ frame *buffers.Buffer }

// newTestSource gives a grey picture with an event of the type "test". Its name is one that no camera can have.
func newTestSource() pipeline.Element {
	picture := image.NewRGBA(image.Rect(0, 0, 320, 180))
	draw.Draw(picture, picture.Bounds(), image.NewUniform(color.Gray{Y: 128}), image.Point{}, draw.Src)
	frame := buffers.FromImage(picture)
	frame.Time = time.Now()
	frame.Events = []buffers.Event{{Type: "test"}}
	return pipeline.Named("_test", &testSource{frame})
}

func (*testSource) Rule() pipeline.Rule { return pipeline.Rule{Gives: buffers.KnownVideo} }

func (s *testSource) Run(_ context.Context, out pipeline.Output) error {
	if s.frame == nil {
		return nil
	}
	return out.Push(s.frame)
}
