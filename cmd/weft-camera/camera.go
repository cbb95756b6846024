package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

const (
	// The wait before a failed pipeline runs again doubles between these.
	firstRetry, lastRetry = 2 * time.Second, 10 * time.Minute
	// longestDrain is how long a pipeline may take to stop, before it is aborted.
	longestDrain = 10 * time.Second

	preRoll, postRoll = 2 * time.Second, 5 * time.Second
)

// A camera keeps one pipeline running.
type camera struct {
	app    *app
	id     string
	folder string // for its shapes, thumbnails and clips
	health *health
	stop   func()

	mu           sync.Mutex
	current      settings
	pipeline     *pipeline.Pipeline // nil between runs
	unrecordable bool               // its video is neither H.264 nor H.265, so it runs without clips
}

func newCamera(a *app, s settings) *camera {
	return &camera{
		app:     a,
		id:      s.ID,
		folder:  folderOf(a.data, s.ID),
		health:  &health{name: s.Name, state: connecting},
		stop:    func() {},
		current: s,
	}
}

func (c *camera) settings() settings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

const noClips = "its video is neither H.264 nor H.265, so it has no clips"

func (c *camera) report() report {
	r := c.health.report()
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.Trouble == "" && c.unrecordable {
		r.Trouble = noClips
	}
	return r
}

func (c *camera) start() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	c.stop = func() {
		cancel()
		running.Wait()
	}
	running.Go(func() {
		for wait := firstRetry; ctx.Err() == nil; wait = min(2*wait, lastRetry) {
			began := time.Now()
			err := c.run(ctx)
			c.health.goOffline()
			if errors.Is(err, pipeline.ErrLoginRefused) { // a camera locks out whoever keeps trying a password
				c.health.setTrouble(err.Error() + "; it is not tried again until it is added anew, or the app restarts")
				return
			}
			if err != nil && ctx.Err() == nil {
				c.health.setTrouble(err.Error())
			}
			if time.Since(began) > time.Minute {
				wait = firstRetry
			}
			select {
			case <-time.After(wait):
			case <-ctx.Done():
			}
		}
	})
}

// run drains the pipeline once ctx is done.
func (c *camera) run(ctx context.Context) error {
	p, err := c.build()
	if err != nil {
		return err
	}
	draining, abort := context.WithCancel(context.Background())
	defer abort()
	defer context.AfterFunc(ctx, func() {
		p.Stop()
		time.AfterFunc(longestDrain, abort)
	})()
	err = p.Run(draining)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pipeline = nil
	if errors.Is(err, output.ErrNotRecordable) {
		c.unrecordable = true
		return errors.New(noClips)
	}
	return err
}

func (c *camera) build() (*pipeline.Pipeline, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	source, err := c.current.Source.element()
	if err != nil {
		return nil, err
	}
	config, err := c.writeShapes()
	if err != nil {
		return nil, err
	}
	chain := pipeline.Chain{pipeline.Named(c.id, source)}
	if c.current.Source.isCoded() {
		chain = append(chain, &libav.DecodeBin{})
	}
	chain = append(chain,
		&vision.Preprocess{},
		&vision.Infer{Model: c.app.model},
		&vision.NMS{Classes: c.app.classes},
		&vision.Track{},
		pipeline.Named("zones", &vision.Zones{Config: config}),
		&arrivals{},
	)
	if c.current.Source.isCoded() && !c.unrecordable {
		chain = append(chain, &output.ClipSink{
			Location: filepath.Join(c.folder, "clips", "{time}.mp4"),
			On:       []string{"enter", "cross"},
			PreRoll:  preRoll,
			PostRoll: postRoll,
			MaxBytes: c.app.clipBytes,
		})
	}
	chain = append(chain, &eventRecorder{camera: c}, &output.WebSink{View: &c.app.view})
	c.pipeline, err = pipeline.New(chain)
	if err != nil {
		return nil, err
	}
	c.pipeline.Log = slog.New(c.health)
	if _, err := os.Stat(c.playedMark()); err == nil {
		return c.pipeline, c.pipeline.TrustLogin(c.id)
	}
	return c.pipeline, nil
}

// playedMark names an empty file that is there once the camera has given a frame, so its password is known to be right.
func (c *camera) playedMark() string { return filepath.Join(c.folder, "played") }

func (c *camera) notePlayed() {
	_ = os.WriteFile(c.playedMark(), nil, 0o600) // without it, the worst is that a refusal is taken for final
}

func (c *camera) writeShapes() (path string, err error) {
	if err := os.MkdirAll(c.folder, 0o700); err != nil {
		return "", err
	}
	text, _ := json.Marshal(c.current.shapes) // they came from JSON
	path = filepath.Join(c.folder, "zones.json")
	return path, writeAtomically(path, text)
}

// setShapes changes the zones and lines without a break in the picture.
func (c *camera) setShapes(drawn shapes) error {
	c.mu.Lock()
	c.current.shapes = drawn
	config, err := c.writeShapes()
	p := c.pipeline
	c.mu.Unlock()
	if err != nil || p == nil {
		return err
	}
	return p.Set("zones", "config", config)
}
