package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// formatVersion is that of the settings and the events.
const formatVersion = 1

type versioned[T any] struct {
	Version int `json:"version"`
	Items   T   `json:"items"`
}

// load returns what save wrote, or nothing if there is no such file.
func load[T any](path string) (items []T, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	const damaged = "%s is damaged; mend or remove it: %w"
	var file versioned[json.RawMessage]
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf(damaged, path, err)
	}
	if file.Version != formatVersion {
		const message = "%s has format version %d, but this program reads version %d; update it, or use another --data"
		return nil, fmt.Errorf(message, path, file.Version, formatVersion)
	}
	if err := json.Unmarshal(file.Items, &items); err != nil {
		return nil, fmt.Errorf(damaged, path, err)
	}
	return items, nil
}

func save[T any](path string, items []T) error {
	text, err := json.MarshalIndent(versioned[[]T]{formatVersion, items}, "", "\t")
	if err != nil {
		return err
	}
	return writeAtomically(path, text)
}

// writeAtomically writes a private file, whole or not at all.
func writeAtomically(path string, contents []byte) error {
	partial := path + ".partial"
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(partial)
	_, err = file.Write(contents)
	if err == nil {
		err = file.Sync()
	}
	closeErr := file.Close()
	if err := cmp.Or(err, closeErr); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// lockFolder makes a folder, and keeps other copies of the program out of it until the result is closed.
func lockFolder(folder string) (*os.File, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		lock.Close()
		return nil, fmt.Errorf("another copy of the program is using %s; stop it, or use another --data", folder)
	}
	return lock, nil
}
