package main

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// A retention is how much is kept of a camera. Its counts are kept for good.
type retention struct {
	oldest    time.Time // of its events, thumbnails and clips; zero for no limit
	clipBytes int64     // 0 for no limit
}

func retentionOf(c store.Camera, settings store.Settings) retention {
	days := settings.KeepDays
	if c.KeepDays != nil {
		days = *c.KeepDays
	}
	r := retention{clipBytes: settings.ClipBytes}
	if days > 0 {
		r.oldest = time.Now().AddDate(0, 0, -days)
	}
	return r
}

// A sweeper deletes what is past each camera's retention: at the start, every hour, and when it is woken.
// While a clip is being written, the element clipsink keeps to the budget itself.
type sweeper struct {
	app *app
	wakeup
}

func newSweeper(a *app) *sweeper { return &sweeper{a, newWakeup()} }

func (s *sweeper) run(ctx context.Context) {
	for {
		for _, c := range s.app.list() {
			if err := c.sweep(ctx); err != nil && ctx.Err() == nil {
				log.Printf("%s: old events cannot be deleted: %v", c.settings().Name, err)
			}
		}
		if !s.wait(ctx, time.Hour) {
			return
		}
	}
}

// makingRoom saves a change that will delete files. If the disk is too full for that, it deletes them first.
func makingRoom(save, deleteFiles func() error) error {
	err := save()
	if !store.IsDiskFull(err) {
		return err
	}
	if err := deleteFiles(); err != nil {
		return err
	}
	return save()
}

func (c *camera) sweep(ctx context.Context) error {
	keep := retentionOf(c.settings(), c.app.settings())
	if err := c.deleteFiles(ctx, keep); err != nil {
		return err
	}
	return c.app.store.DeleteEvents(ctx, c.id, keep.oldest)
}

// deleteFiles deletes the clips and thumbnails that are past a retention. Their events stay.
func (c *camera) deleteFiles(ctx context.Context, keep retention) error {
	c.deleteClips(keep)
	if keep.oldest.IsZero() {
		return nil
	}
	old := store.Filter{Camera: c.id, To: keep.oldest}
	for ctx.Err() == nil {
		events, err := c.app.store.Events(old, mostEvents)
		if err != nil || len(events) == 0 {
			return err
		}
		for _, e := range events {
			deleteFile(c.app.store.ThumbnailFile(e))
		}
		old.Before = events[len(events)-1].Cursor
	}
	return ctx.Err()
}

// clipName fits the names that clipsink gives. Only such files are deleted, so to rename a clip is to keep it.
var clipName = regexp.MustCompile(`^\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d(-\d+)?\.mp4$`)

// deleteClips deletes those that are too old, and then the oldest until the rest are within the budget.
func (c *camera) deleteClips(keep retention) {
	folder := c.app.store.ClipFolder(c.id)
	clips := clipsIn(folder)
	recording := c.health.report().scene.clip
	slices.SortFunc(clips, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64 // of this clip and all newer ones
	for _, clip := range clips {
		total += clip.Size()
		isOverBudget := keep.clipBytes > 0 && total > keep.clipBytes
		if clip.Name() != recording && (isOverBudget || clip.ModTime().Before(keep.oldest)) {
			deleteFile(filepath.Join(folder, clip.Name()))
		}
	}
}

// clipsIn finds none in a folder that is not there.
func clipsIn(folder string) (files []fs.FileInfo) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !clipName.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	return files
}

func deleteFile(path string) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Print(err)
	}
}
