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

	"github.com/weft/weft/internal/cache"
)

// fetchLock lets one goroutine fetch at a time. It is a channel so that waiting for it can be cancelled.
// Processes need no lock, as each renames a whole, verified file into place.
var fetchLock = make(chan struct{}, 1)

// Pull returns the model's path in the cache, with its card beside it. It fetches a copy that is absent or damaged.
func (m Model) Pull(ctx context.Context) (string, error) {
	path, err := m.path()
	if err != nil {
		return "", err
	}
	if !m.isAt(path) {
		if err := m.lockAndFetch(ctx, path); ctx.Err() != nil {
			return "", ctx.Err()
		} else if err != nil {
			advice := fmt.Sprintf("to do it by hand, save %s\n  as %s", m.url, path)
			return "", fmt.Errorf("cannot fetch the model %q: %w\n  %s", m.Name, err, advice)
		}
	}
	if err := m.placeCard(path); err != nil {
		return "", fmt.Errorf("cannot save the card of the model %q: %w", m.Name, err)
	}
	return path, nil
}

func (m Model) lockAndFetch(ctx context.Context, path string) error {
	select {
	case fetchLock <- struct{}{}:
		defer func() { <-fetchLock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if m.isAt(path) {
		return nil
	}
	return cache.Replace(path, func(file *os.File) error {
		if err := m.fetch(ctx, file); err != nil {
			return err
		}
		return m.verify(file)
	})
}

func (m Model) path() (string, error) {
	return cache.Path("models", m.Name+filepath.Ext(m.url))
}

func (m Model) isAt(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return m.verify(file) == nil
}

func (m Model) verify(file io.ReaderAt) error {
	hash := sha256.New()
	switch size, err := io.Copy(hash, io.NewSectionReader(file, 0, m.Size+1)); {
	case err != nil:
		return err
	case size != m.Size:
		return fmt.Errorf("what came is not %d bytes long", m.Size)
	case hex.EncodeToString(hash.Sum(nil)) != m.sha256:
		return fmt.Errorf("what came does not have the SHA-256 %s", m.sha256)
	}
	return nil
}

// placeCard writes only where it must, so that a filled cache may be read-only.
func (m Model) placeCard(model string) error {
	path := filepath.Join(filepath.Dir(model), m.Name+".json")
	if found, _ := os.ReadFile(path); bytes.Equal(found, m.card) {
		return nil
	}
	return cache.Write(path, m.card)
}
