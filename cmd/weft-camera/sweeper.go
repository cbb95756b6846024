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

// keepSweeping deletes what is past each camera's retention: at the start, every hour, and when a.sweeper is woken.
// While a clip is being written, the element clipsink keeps to the budget itself.
func (a *app) keepSweeping(ctx context.Context) {
	for {
		for _, c := range a.list() {
			if ctx.Err() != nil {
				return
			}
			if err := c.sweep(ctx); err != nil && ctx.Err() == nil {
				log.Printf("%s: old events cannot be deleted: %v", c.settings().Name, err)
			}
		}
		if !a.sweeper.wait(ctx, time.Hour) {
			return
		}
	}
}

// makingRoom saves a change that will delete files. If the disk is too full for that, it deletes them first.
func makingRoom(save func() error, deleteFiles func()) error {
	err := save()
	if store.IsDiskFull(err) {
		deleteFiles()
		err = save()
	}
	return err
}

func (c *camera) sweep(ctx context.Context) error {
	keep := retentionOf(c.settings(), c.app.settings())
	c.deleteFiles(keep)
	return c.app.store.DeleteEvents(ctx, c.id, keep.oldest)
}

// Only files that the app has named are deleted, so to rename a clip is to keep it.
var (
	thumbnailName = regexp.MustCompile(`^[a-z2-7]{12}\.jpg$`)
	clipName      = regexp.MustCompile(`^\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d(-\d+)?\.mp4$`)
)

// deleteFiles deletes the clips and thumbnails that are past a retention. It goes by the files and not by the events,
// since a kill can leave a file that has none.
func (c *camera) deleteFiles(keep retention) {
	c.deleteClips(keep)
	if keep.oldest.IsZero() {
		return
	}
	folder := c.app.store.CameraFolder(c.id)
	for _, thumbnail := range filesIn(folder, thumbnailName) {
		if thumbnail.ModTime().Before(keep.oldest) {
			deleteFile(filepath.Join(folder, thumbnail.Name()))
		}
	}
}

// deleteClips deletes those that are too old, and then the oldest until the rest are within the budget.
func (c *camera) deleteClips(keep retention) {
	folder := c.app.store.ClipFolder(c.id)
	clips := filesIn(folder, clipName)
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

// filesIn lists those whose names fit a pattern. A folder that is not there has none.
func filesIn(folder string, names *regexp.Regexp) (files []fs.FileInfo) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !names.MatchString(entry.Name()) {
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
