// Package cache is the folder in which downloads and tuning results are kept.
package cache

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// Path returns where a file of the cache lies.
func Path(parts ...string) (string, error) {
	folder := os.Getenv("WEFT_CACHE")
	if folder == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("there is no folder for the cache (%w); set WEFT_CACHE", err)
		}
		folder = filepath.Join(user, "weft")
	}
	return filepath.Abs(filepath.Join(folder, filepath.Join(parts...)))
}

// Replace puts a file at path, whole or not at all. Until then it lies in a folder of its own, which fill may use too.
func Replace(path string, fill func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	file, err := os.Create(filepath.Join(scratch, filepath.Base(path)))
	if err != nil {
		return err
	}
	fillErr := fill(file)
	closeErr := file.Close()
	if err := cmp.Or(fillErr, closeErr); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Write is Replace, with contents that are at hand.
func Write(path string, contents []byte) error {
	return Replace(path, func(file *os.File) error {
		_, err := file.Write(contents)
		return err
	})
}
