package main

import (
	"errors"
	"io/fs"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// remove also deletes the camera's events, counts and clips.
func (a *app) remove(id string) error {
	return a.change(func() error {
		c, err := a.find(id)
		if err != nil {
			return err
		}
		c.stop()
		err = a.erase(c.settings())
		if err != nil {
			c.start()
			return err
		}
		a.setList(slices.DeleteFunc(slices.Clone(a.list()), func(other *camera) bool { return other == c }))
		stopSenders(abandonTopics, c.currentSenders())
		return nil
	})
}

// removedSuffix marks the folder of a camera that is being removed, so that a kill leaves none of its clips for good.
const removedSuffix = ".removed"

// erase deletes what is stored of a camera that has stopped. If the database refuses, the files are put back.
func (a *app) erase(c store.Camera) error {
	folder := a.store.CameraFolder(c.ID)
	err := os.Rename(folder, folder+removedSuffix)
	switch {
	case store.IsDiskFull(err):
		deleteFolder(folder)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	deleteFiles := func() { deleteFolder(folder + removedSuffix) }
	if err := makingRoom(func() error { return a.store.RemoveCamera(c) }, deleteFiles); err != nil {
		_ = os.Rename(folder+removedSuffix, folder) // unless it is gone
		return err
	}
	deleteFiles()
	return nil
}

// finishRemovals deletes the folders that [app.erase] has marked in an earlier run.
func (a *app) finishRemovals() {
	entries, _ := os.ReadDir(a.store.CameraFolder("")) // a new data folder has none
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), removedSuffix) {
			deleteFolder(a.store.CameraFolder(entry.Name()))
		}
	}
}

func deleteFolder(path string) {
	if err := os.RemoveAll(path); err != nil {
		log.Print(err)
	}
}
