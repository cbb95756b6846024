package fileio

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// DraftOf returns the hidden name under which a file is written until it is whole. It is the same each time, so that
// the next run replaces what a crash has left.
func DraftOf(name string) string {
	sum := sha256.Sum256([]byte(filepath.Base(name))) // the name itself may be as long as a name can be
	return filepath.Join(filepath.Dir(name), fmt.Sprintf(".partial-%x", sum[:8]))
}

// WriteWhole writes a file below a folder, whole or not at all, and makes the folders that it needs.
// No name leads out of the folder, even by a link.
func WriteWhole(folder, name string, data []byte) error {
	if err := writeWhole(folder, name, data); err != nil {
		return CannotWrite(filepath.Join(folder, name), err)
	}
	return nil
}

func writeWhole(folder, name string, data []byte) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	draft := DraftOf(name)
	err = root.WriteFile(draft, data, 0o666)
	if err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft) // the error to report is the first
	}
	return err
}

// AppendWhole adds bytes to a file, which it makes if need be: all of them, or on an error none.
func AppendWhole(name string, data []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	written, err := file.Write(data)
	if err != nil && written > 0 {
		if info, statErr := file.Stat(); statErr == nil {
			_ = os.Truncate(name, info.Size()-int64(written)) // the error to report is the first
		}
	}
	return errors.Join(err, file.Close())
}

// Sync waits until a file's bytes are on the disk.
func Sync(name string) error {
	file, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// SyncFolder waits until the names in a folder are on the disk, where the system has a way to ask for that.
func SyncFolder(name string) {
	if folder, err := os.Open(name); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}

// IsFull reports whether an error is for want of room on a disk, or in a quota.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// CannotWrite words an error as "cannot write out.csv: no space left on device". It returns nil for nil.
func CannotWrite(name string, err error) error {
	if err == nil {
		return nil
	}
	return cannot("write", name, err)
}
