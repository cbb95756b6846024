package models

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/cache"
)

const cacheFolder = "models"

// fetchLock lets one goroutine fetch at a time. It is a channel so that waiting for it can be cancelled.
// Processes need no lock, as each renames a whole, verified file into place.
var fetchLock = make(chan struct{}, 1)

// Pull returns the model's path in the cache, with its card beside it. It fetches each file that is absent or damaged.
// The path of a model that is several networks is that of its card.
func (m Model) Pull(ctx context.Context) (string, error) {
	folder, err := cache.Path(cacheFolder)
	if err != nil {
		return "", err
	}
	if len(m.missingFrom(folder)) > 0 {
		err := withFetchLock(ctx, func() error { return m.fetchMissing(ctx, folder, idleTimeout) })
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if err != nil {
			return "", fmt.Errorf("cannot fetch the model %q: %w\n  %s", m.Name, err, m.howToFetchByHand(folder))
		}
	}
	if err := m.placeCard(folder); err != nil {
		return "", fmt.Errorf("cannot save the card of the model %q: %w", m.Name, err)
	}
	return m.pathIn(folder), nil
}

func withFetchLock(ctx context.Context, work func() error) error {
	select {
	case fetchLock <- struct{}{}:
		defer func() { <-fetchLock }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// fetchMissing gives up on a server that sends nothing for the timeout. The caller holds fetchLock.
func (m Model) fetchMissing(ctx context.Context, folder string, timeout time.Duration) error {
	missing := m.missingFrom(folder)
	if len(missing) == 0 {
		return nil
	}
	var toCome countdown
	for _, f := range missing {
		toCome.Add(f.size)
	}
	done := Announce(m, func() float64 { return 1 - float64(toCome.Load())/float64(m.Size()) })
	defer done()
	for _, f := range missing {
		err := cache.Replace(filepath.Join(folder, f.name), func(partial *os.File) error {
			to := io.MultiWriter(partial, &toCome)
			if err := f.fetch(ctx, filepath.Dir(partial.Name()), to, timeout); err != nil {
				return err
			}
			return f.verify(partial)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// A countdown goes down by one for each byte that is written to it.
type countdown struct{ atomic.Int64 }

func (c *countdown) Write(data []byte) (int, error) {
	c.Add(-int64(len(data)))
	return len(data), nil
}

func (m Model) howToFetchByHand(folder string) string {
	var steps []string
	for _, f := range m.missingFrom(folder) {
		steps = append(steps, fmt.Sprintf("%s\n  as %s", f.source(), filepath.Join(folder, f.name)))
	}
	return "to do it by hand, save " + strings.Join(steps, "\n  and ")
}

func (m Model) pathIn(folder string) string {
	if m.isSplit {
		return m.cardIn(folder)
	}
	return filepath.Join(folder, m.files[0].name)
}

func (m Model) cardIn(folder string) string { return filepath.Join(folder, m.Name+".json") }

// missingFrom returns the files of which a folder has no sound copy.
func (m Model) missingFrom(folder string) (missing []file) {
	for _, f := range m.files {
		if !f.isIn(folder) {
			missing = append(missing, f)
		}
	}
	return missing
}

func (f file) isIn(folder string) bool {
	found, err := os.Open(filepath.Join(folder, f.name))
	if err != nil {
		return false
	}
	defer found.Close()
	return f.verify(found) == nil
}

func (f file) verify(contents io.ReaderAt) error {
	hash := sha256.New()
	switch size, err := io.Copy(hash, io.NewSectionReader(contents, 0, f.size+1)); {
	case err != nil:
		return err
	case size != f.size:
		return fmt.Errorf("what came is not %d bytes long", f.size)
	case hex.EncodeToString(hash.Sum(nil)) != f.sha256:
		return fmt.Errorf("what came does not have the SHA-256 %s", f.sha256)
	}
	return nil
}

// placeCard writes only where it must, so that a filled cache may be read-only.
func (m Model) placeCard(folder string) error {
	path := m.cardIn(folder)
	if found, _ := os.ReadFile(path); bytes.Equal(found, m.card) {
		return nil
	}
	return cache.Write(path, m.card)
}
