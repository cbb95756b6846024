package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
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
			err = a.saveNew(c)
		}
		if err == nil {
			a.add(c)
		}
		return err
	})
}

// addFromCommandLine adds a source unless it is there. One whose password has never worked takes the one given now.
func (a *app) addFromCommandLine(name string, from source) error {
	connection := store.Connection{Source: string(from)}
	for _, saved := range a.savedCameras() {
		switch {
		case source(saved.Source).withoutLogin() != from.withoutLogin():
		case saved.HasPlayed || saved.Source == string(from) || from == from.withoutLogin():
			return nil
		default:
			return a.changeCamera(saved.ID, func(c store.Camera) (store.Camera, error) {
				connection.Fingerprint = c.Fingerprint
				c.Connection = connection
				return c, nil
			})
		}
	}
	return a.change(func() error {
		c, err := a.checkNew(name, connection)
		if err != nil {
			return err
		}
		// On a full disk it runs all the same. Once there is room, [app.noteLogins] or a change saves it.
		if err := a.saveNew(c); err != nil && !store.IsDiskFull(err) {
			return err
		}
		a.add(c)
		return nil
	})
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

func (a *app) saveNew(c store.Camera) error {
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

// remove also deletes the camera's events, counts and clips.
func (a *app) remove(id string) error {
	return a.change(func() error {
		c, err := a.find(id)
		if err != nil {
			return err
		}
		c.stop()
		// The files go first, since on a full disk the database needs their room.
		err = os.RemoveAll(a.store.CameraFolder(id))
		if err == nil {
			err = a.store.RemoveCamera(c.settings())
		}
		if err != nil {
			c.start()
			return err
		}
		a.setList(slices.DeleteFunc(slices.Clone(a.list()), func(other *camera) bool { return other == c }))
		c.stopAlerts(withdrawSensors)
		return nil
	})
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
		keepsAsLong := reflect.DeepEqual(changed.KeepDays, old.KeepDays)
		if !keepsAsLong {
			c.deleteClips(retentionOf(changed, a.settings())) // first, since on a full disk the database needs room
			defer a.sweeper.wake()
		}
		if err := a.store.SaveCamera(changed); err != nil {
			return err
		}
		c.adopt(changed)
		return nil
	})
}

// noteLogins saves that a camera has played, so that after a restart a refusal of its password is not taken for final.
func (a *app) noteLogins(ctx context.Context) {
	for pause(ctx, time.Second) {
		_ = a.change(func() error { // it fails only when the app is stopping
			for _, c := range a.list() {
				a.noteLogin(c)
			}
			return nil
		})
	}
}

func (a *app) noteLogin(c *camera) {
	saved := c.settings()
	if saved.HasPlayed || c.health.report().State != live {
		return
	}
	saved.HasPlayed = true
	switch err := a.saveNew(saved); {
	case err == nil:
		c.adopt(saved)
	case !store.IsDiskFull(err): // of which the saver tells
		log.Printf("%s: %v", saved.Name, err)
	}
}

// pause waits, and reports whether ctx is still not done.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
