package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/weft/weft/elements/output"
)

// An app is the cameras, and what they share. Each change is saved before it takes effect.
type app struct {
	options
	lock    *os.File
	view    output.View
	journal *journal

	changing sync.Mutex // held throughout a change, which may wait for a pipeline
	mu       sync.Mutex
	cameras  []*camera // never changed in place
}

func openApp(o options) (a *app, err error) {
	a = &app{options: o}
	a.lock, err = lockFolder(o.data)
	if err != nil {
		return nil, err
	}
	saved, err := load[settings](a.settingsFile())
	for _, s := range saved {
		if fault := s.check(); fault != nil {
			err = fmt.Errorf("%s: %w", a.settingsFile(), fault)
		}
		a.cameras = append(a.cameras, newCamera(a, s))
	}
	if err == nil {
		a.journal, err = openJournal(o.data)
	}
	if err != nil {
		a.lock.Close()
		return nil, err
	}
	return a, nil
}

func (a *app) settingsFile() string { return filepath.Join(a.data, "settings.json") }

// start runs the saved cameras, and adds those of the command line to them.
func (a *app) start() error {
	for _, c := range a.list() {
		c.start()
	}
	if a.first.Source != "" && len(a.sources)+len(a.list()) == 0 {
		return a.add(a.first.Name, a.first.Source)
	}
	for _, argument := range a.sources {
		s, err := sourceOf(argument)
		if err == nil {
			err = a.add("", s)
		}
		if err != nil && !errors.Is(err, errAlreadyAdded) {
			return err
		}
	}
	return nil
}

func (a *app) close() {
	a.changing.Lock()
	defer a.changing.Unlock()
	var stopping sync.WaitGroup
	for _, c := range a.list() {
		stopping.Go(c.stop)
	}
	stopping.Wait()
	a.lock.Close()
}

func (a *app) list() []*camera {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.cameras
}

func (a *app) find(id string) (*camera, error) {
	for _, c := range a.list() {
		if c.id == id {
			return c, nil
		}
	}
	return nil, errNoCamera
}

// saveCameras saves a list of cameras, and makes it the app's. The camera whose id is that of changed is saved with
// those settings in place of its own.
func (a *app) saveCameras(cameras []*camera, changed settings) error {
	all := make([]settings, len(cameras))
	for i, c := range cameras {
		all[i] = c.settings()
		if c.id == changed.ID {
			all[i] = changed
		}
	}
	if err := save(a.settingsFile(), all); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cameras = cameras
	return nil
}

var errAlreadyAdded = badRequest{errors.New("that camera has been added already")}

func (a *app) add(name string, from source) error {
	a.changing.Lock()
	defer a.changing.Unlock()
	s := settings{ID: newID(), Name: cmp.Or(name, from.name()), Source: from}
	if err := s.check(); err != nil {
		return badRequest{err}
	}
	if slices.ContainsFunc(a.list(), func(c *camera) bool { return c.settings().Source == from }) {
		return errAlreadyAdded
	}
	if len(a.list()) >= maxCameras {
		return badRequest{fmt.Errorf("there may be %d cameras", maxCameras)}
	}
	c := newCamera(a, s)
	if err := a.saveCameras(append(slices.Clip(a.list()), c), s); err != nil {
		return err
	}
	c.start()
	return nil
}

// remove also deletes the camera's events and clips.
func (a *app) remove(id string) error {
	a.changing.Lock()
	defer a.changing.Unlock()
	c, err := a.find(id)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(a.list()), func(other *camera) bool { return other == c })
	if err := a.saveCameras(others, settings{}); err != nil {
		return err
	}
	c.stop()
	// The clips go even if the journal cannot be saved, since a full disk is the likely cause.
	forgetErr := a.journal.forget(id)
	removeErr := os.RemoveAll(c.folder)
	return cmp.Or(forgetErr, removeErr)
}

func (a *app) setShapes(id string, drawn shapes) error {
	a.changing.Lock()
	defer a.changing.Unlock()
	c, err := a.find(id)
	if err != nil {
		return err
	}
	s := c.settings()
	s.shapes = drawn
	if err := s.check(); err != nil {
		return badRequest{err}
	}
	if err := a.saveCameras(a.list(), s); err != nil {
		return err
	}
	return c.setShapes(drawn)
}
