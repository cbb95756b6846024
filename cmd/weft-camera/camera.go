package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"reflect"
	"sync"
	"time"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/pipeline"
)

const (
	// The wait before a failed pipeline runs again doubles between these.
	firstRetry, lastRetry = 2 * time.Second, 10 * time.Minute
	// longestDrain is how long a pipeline may take to stop, before it is aborted.
	longestDrain = 10 * time.Second
)

// A camera keeps one pipeline running. Once the app has started, only [app.change] starts, stops or changes it.
type camera struct {
	app    *app
	id     string
	health *health
	stop   func()

	mu       sync.Mutex
	saved    store.Camera
	pipeline *pipeline.Pipeline // nil between runs
	senders  []*alertSender
}

func newCamera(a *app, saved store.Camera) *camera {
	c := &camera{app: a, id: saved.ID, saved: saved, stop: func() {}}
	c.health = &health{camera: c, state: connecting}
	return c
}

func (c *camera) settings() store.Camera {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.saved
}

func (c *camera) start() {
	if c.settings().Paused {
		c.health.reset(paused)
		return
	}
	c.health.reset(connecting)
	c.stop = inBackground(c.keepRunning)
}

func (c *camera) restart() {
	c.stop()
	c.start()
}

// adopt takes settings that have been saved. The picture breaks only if the pipeline must be built anew for them.
func (c *camera) adopt(changed store.Camera) {
	old := c.settings()
	c.mu.Lock()
	c.saved = changed
	c.mu.Unlock()
	if old.Paused != changed.Paused || !reflect.DeepEqual(c.app.planOf(old), c.app.planOf(changed)) {
		c.restart()
	} else if shapes := c.app.shapesOf(changed); shapes != c.app.shapesOf(old) {
		c.set(zonesName, "config", shapes)
	}
	if old.AlertName != changed.AlertName {
		c.restartAlerts(abandonTopics, webhookTitle, mqttTitle)
	}
}

// set changes a property of the running pipeline, to what the next would be built with.
func (c *camera) set(element, property, value string) {
	c.mu.Lock()
	p := c.pipeline
	c.mu.Unlock()
	if p != nil && p.Element(element) != nil && p.Set(element, property, value) != nil {
		p.Stop() // so that it is built anew, if it is not ending anyway
	}
}

// keepRunning runs the pipeline again whenever it fails, until ctx is done.
func (c *camera) keepRunning(ctx context.Context) {
	var found fallbacks
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		began := time.Now()
		err := c.run(ctx, found)
		for ctx.Err() == nil && c.fallBack(&found, err) {
			c.health.reset(connecting)
			err = c.run(ctx, found)
		}
		c.health.goOffline()
		if errors.Is(err, pipeline.ErrLoginRefused) {
			const final = ". It is not tried again by itself, since cameras lock out whoever keeps trying"
			c.health.setTrouble(trouble{Trouble: troubleOf(err, c.id).Trouble + final})
			return
		}
		if err != nil && ctx.Err() == nil {
			c.health.setTrouble(troubleOf(err, c.id))
		}
		if time.Since(began) > time.Minute {
			wait = firstRetry
		}
		if !pause(ctx, wait) {
			return
		}
	}
}

func (c *camera) run(ctx context.Context, found fallbacks) error {
	// The element clipsink would let all users read the folder. If the disk is full, the saver tells of that.
	_ = os.MkdirAll(c.app.store.ClipFolder(c.id), 0o700)
	p, err := c.build(found)
	if err != nil {
		return err
	}
	err = runUntil(ctx, p)
	if isOfZones(err) {
		deleteFile(c.visitsFile()) // which is damaged, or could not be brought up to date
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pipeline = nil
	return err
}

// build holds the lock throughout, so that a change is either built in, or finds the pipeline to set it on.
func (c *camera) build(found fallbacks) (*pipeline.Pipeline, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	chain, err := c.chain(c.saved, found)
	if err != nil {
		return nil, err
	}
	p, err := pipeline.New(chain)
	if err != nil {
		return nil, err
	}
	p.Log = slog.New(logListener(c.health.onLog))
	if c.saved.HasPlayed {
		if err := p.TrustLogin(c.id); err != nil {
			return nil, err
		}
	}
	c.pipeline = p
	return p, nil
}

// runUntil runs a pipeline, and drains it once ctx is done.
func runUntil(ctx context.Context, p *pipeline.Pipeline) error {
	draining, abort := context.WithCancel(context.Background())
	defer abort()
	defer context.AfterFunc(ctx, func() {
		p.Stop()
		time.AfterFunc(longestDrain, abort)
	})()
	return p.Run(draining)
}
