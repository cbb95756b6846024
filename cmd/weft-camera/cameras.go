package main

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// This file has the changes to the list of cameras, and to one of them.

// addTyped adds what was typed into the page, which must be a camera and no file.
func (a *app) addTyped(name string, typed connectionChange) error {
	connection, err := typed.applyTo(store.Connection{})
	if err != nil {
		return err
	}
	return a.change(func() error {
		c, err := a.checkNew(strings.TrimSpace(name), connection)
		if err == nil {
			err = a.saveCamera(c)
		}
		if err == nil {
			a.add(c)
		}
		return err
	})
}

// addFromCommandLine adds a source unless it is there. An argument that was given before undoes nothing that the page
// has changed since, and one with another login replaces the saved one.
func (a *app) addFromCommandLine(name string, from source) error {
	argument := store.DigestOf(string(from))
	return a.change(func() error {
		wasGiven := func(c store.Camera) bool { return c.Argument == argument }
		if slices.ContainsFunc(a.savedCameras(), wasGiven) {
			return nil
		}
		for _, c := range a.list() {
			if saved := c.settings(); source(saved.Source).withoutLogin() == from.withoutLogin() {
				saved = withArgument(saved, from)
				c.adopt(saved)
				return unlessDiskFull(a.store.SaveCamera(saved))
			}
		}
		c, err := a.checkNew(name, store.Connection{Source: string(from)})
		if err != nil {
			return err
		}
		c.Argument = argument
		a.add(c)
		return unlessDiskFull(a.saveCamera(c))
	})
}

// withArgument gives a camera the login in an argument that names it, if that has one. A login that was typed into the
// page, and has worked, stays.
func withArgument(c store.Camera, from source) store.Camera {
	worksAsTyped := c.Argument == "" && c.HasPlayed
	if a, _ := parseAddress(string(from)); a.login != "" && c.Source != string(from) && !worksAsTyped {
		c.Connection = store.Connection{Source: string(from), Fingerprint: c.Fingerprint}
		c.HasPlayed = false
	}
	c.Argument = store.DigestOf(string(from))
	return c
}

// unlessDiskFull lets a camera run that cannot be saved. [app.notePlaying] does that once there is room.
func unlessDiskFull(err error) error {
	if store.IsDiskFull(err) {
		return nil
	}
	return err
}

func (a *app) checkNew(name string, connection store.Connection) (store.Camera, error) {
	others := a.savedCameras()
	if len(others) >= maxCameras {
		return store.Camera{}, refuse("there may be %d cameras", maxCameras)
	}
	c := store.NewCamera(cmp.Or(name, freeName(source(connection.Source).name(), others)), others)
	c.Connection = connection
	return c, a.checkCamera(store.Camera{}, c)
}

// freeName puts a number after a name that one of some cameras has.
func freeName(name string, cameras []store.Camera) string {
	free := name
	hasIt := func(c store.Camera) bool { return c.Name == free }
	for number := 2; slices.ContainsFunc(cameras, hasIt); number++ {
		free = fmt.Sprintf("%s (%d)", name, number)
	}
	return free
}

// saveCamera also notes that the folder has had one.
func (a *app) saveCamera(c store.Camera) error {
	if settings := a.settings(); !settings.HasHadCamera {
		settings.HasHadCamera = true
		if err := a.saveSettings(settings); err != nil {
			return err
		}
	}
	return a.store.SaveCamera(c)
}

func (a *app) add(saved store.Camera) {
	c := newCamera(a, saved)
	a.setList(append(slices.Clip(a.list()), c))
	c.start()
	c.startAlerts()
}

// retry connects again now, even with a password that was refused. It leaves a camera that is live alone.
func (a *app) retry(id string) error {
	return a.change(func() error {
		c, err := a.find(id)
		if err == nil && c.health.report().State == offline {
			c.restart()
		}
		return err
	})
}

// patchCamera takes a JSON merge patch of a camera's options and connection.
func (a *app) patchCamera(id string, patch []byte) error {
	type editable struct {
		store.Options
		connectionChange
	}
	return a.changeCamera(id, func(c store.Camera) (store.Camera, error) {
		patched, err := merge(editable{Options: c.Options}, patch)
		if err != nil {
			return c, err
		}
		c.Options = patched.Options
		c.Name = strings.TrimSpace(c.Name)
		c.Connection, err = patched.applyTo(c.Connection)
		return c, err
	})
}

// changeCamera edits the camera as it is now, so that a change from one browser undoes none from another.
func (a *app) changeCamera(id string, edit func(store.Camera) (store.Camera, error)) error {
	return a.change(func() error {
		c, err := a.find(id)
		if err != nil {
			return err
		}
		old := c.settings()
		changed, err := edit(old)
		if err != nil {
			return err
		}
		if err := a.checkCamera(old, changed); err != nil {
			return err
		}
		changed.HasPlayed = old.HasPlayed && changed.Connection == old.Connection
		save := func() error { return a.saveCamera(changed) }
		if reflect.DeepEqual(changed.KeepDays, old.KeepDays) {
			err = save()
		} else {
			keep := retentionOf(changed, a.settings())
			err = makingRoom(save, func() { c.deleteFiles(keep) })
			defer a.sweeper.wake()
		}
		if err == nil {
			c.adopt(changed)
		}
		return err
	})
}

// notePlaying saves that a camera has played, so that after a restart a refusal of its password is not taken for final.
func (a *app) notePlaying(ctx context.Context) {
	for pause(ctx, time.Second) {
		for _, c := range a.list() {
			if !c.settings().HasPlayed && c.health.report().State == live {
				// If this fails it is tried again, and the saver tells of the disk.
				_ = a.change(func() error { return a.notePlayed(c) })
			}
		}
	}
}

func (a *app) notePlayed(c *camera) error {
	if c.health.report().State != live { // a change has come first
		return nil
	}
	saved := c.settings()
	saved.HasPlayed = true
	if err := a.saveCamera(saved); err != nil {
		return err
	}
	c.adopt(saved)
	return nil
}
