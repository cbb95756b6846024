package main

import (
	"errors"
	"sync"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/elements/output"
)

// An app is the cameras, and what they share. Each change is checked, then saved, and only then takes effect.
type app struct {
	options
	labels  []string // the model's, or nil if it has none
	store   *store.Store
	saver   *saver
	sweeper wakeup
	view    output.View

	stopChores func()

	changing sync.Mutex // held throughout a change, which may wait for a pipeline
	isClosed bool       // changing guards it

	mu      sync.Mutex
	cameras []*camera // never changed in place
	saved   store.Settings
}

func openApp(o options) (*app, error) {
	s, err := store.Open(o.data)
	if err != nil {
		return nil, err
	}
	a := &app{options: o, store: s, saver: newSaver(s), sweeper: newWakeup(), stopChores: func() {}}
	if err := a.load(); err != nil {
		s.Close()
		return nil, err
	}
	return a, nil
}

func (a *app) load() (err error) {
	a.saved, err = a.store.Settings()
	if err != nil {
		return err
	}
	cameras, err := a.store.Cameras()
	for _, saved := range cameras {
		a.cameras = append(a.cameras, newCamera(a, saved))
	}
	return err
}

// start runs the saved cameras, and adds those of the command line to them.
func (a *app) start() error {
	a.finishRemovals()
	a.stopChores = inBackground(a.saver.run, a.keepSweeping, a.notePlaying)
	for _, c := range a.list() {
		c.start()
		c.startAlerts()
	}
	if a.firstSource != "" && len(a.sources) == 0 && !a.settings().HasHadCamera {
		return a.addFromCommandLine(a.firstName, a.firstSource)
	}
	for _, argument := range a.sources {
		s, err := sourceOf(argument)
		if err == nil {
			err = a.addFromCommandLine("", s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// close finishes each camera's clip, delivers its alerts, and saves what is left.
func (a *app) close() {
	_ = a.change(func() error {
		a.isClosed = true
		a.forEachAtOnce(func(c *camera) {
			c.stop()
			stopSenders(noCleanup, c.currentSenders())
		})
		return nil
	})
	a.stopChores()
	a.saver.finish()
	a.store.Close()
}

// change makes one change at a time, and none once the app is closing.
func (a *app) change(apply func() error) error {
	a.changing.Lock()
	defer a.changing.Unlock()
	if a.isClosed {
		return errors.New("the app is stopping")
	}
	return apply()
}

func (a *app) list() []*camera {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.cameras
}

func (a *app) setList(cameras []*camera) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cameras = cameras
}

// savedCameras returns the settings of each camera.
func (a *app) savedCameras() (all []store.Camera) {
	for _, c := range a.list() {
		all = append(all, c.settings())
	}
	return all
}

func (a *app) find(id string) (*camera, error) {
	for _, c := range a.list() {
		if c.id == id {
			return c, nil
		}
	}
	return nil, errNoCamera
}

// forEachAtOnce is for what may take seconds for each camera.
func (a *app) forEachAtOnce(do func(*camera)) {
	var all sync.WaitGroup
	for _, c := range a.list() {
		all.Go(func() { do(c) })
	}
	all.Wait()
}
