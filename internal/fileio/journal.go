package fileio

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
)

// A Journal replaces the end of a file in place, whole or not at all, however long the rest is.
//
// It is a hidden file beside that one. Each change is noted there before it is made, and the note is removed after it.
// So a change that a full disk, a kill or a power cut has left half done can be rolled back. The journal is also a
// lock: a file has only one at a time.
type Journal struct {
	target string
	notes  *os.File
}

// A change is a journal's note: the end of the file, from an offset on, before and after.
type change struct {
	Offset        int64
	Before, After []byte
}

// ErrLocked is the error of [OpenJournal] for a file whose journal is open already, in this process or another.
var ErrLocked = errors.New("it is locked")

// OpenJournal locks the journal of a file, and rolls back any change that was left half done. It makes the folder.
func OpenJournal(target string) (*Journal, error) {
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return nil, err
	}
	notes, err := os.OpenFile(DraftOf(target), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if !TryLock(notes) || !IsAt(notes, notes.Name()) { // its last holder may have removed it just now
		notes.Close()
		return nil, ErrLocked
	}
	j := &Journal{target: target, notes: notes}
	if err := j.RollBack(); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

// ReplaceFrom replaces all from an offset to the file's end, and waits until that is on the disk. It makes the file.
// After an error, call [Journal.RollBack] until it succeeds, before the next change.
func (j *Journal) ReplaceFrom(offset int64, text []byte) error {
	file, err := os.OpenFile(j.target, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	before, err := ReadFrom(file, offset)
	if err != nil || bytes.Equal(before, text) {
		return err
	}
	note, _ := json.Marshal(change{offset, before, text}) // numbers and bytes cannot fail
	if err := writeFrom(j.notes, 0, note); err != nil {
		return errors.Join(err, j.notes.Truncate(0))
	}
	if err := writeFrom(file, offset, text); err != nil {
		_ = j.RollBack() // the error to report is the first
		return err
	}
	return j.notes.Truncate(0)
}

// RollBack undoes a change that is noted as begun, if there is one. It leaves a file alone that someone else has
// changed or removed since.
func (j *Journal) RollBack() error {
	note, err := ReadFrom(j.notes, 0)
	if err != nil || len(note) == 0 {
		return err
	}
	var c change
	isWhole := json.Unmarshal(note, &c) == nil // if not, the change had not begun
	if isWhole {
		if err := c.undo(j.target); err != nil {
			return err
		}
	}
	return j.notes.Truncate(0)
}

func (c change) undo(name string) error {
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	found, err := ReadFrom(file, c.Offset)
	if err != nil || !c.couldLeave(found) {
		return err
	}
	return writeFrom(file, c.Offset, c.Before)
}

// couldLeave reports whether the end of a file is what the change could have left: each byte is the old one, the new
// one, or a zero where the file grew and its bytes never reached the disk.
func (c change) couldLeave(found []byte) bool {
	shortest, longest := min(len(c.Before), len(c.After)), max(len(c.Before), len(c.After))
	if len(found) < shortest || len(found) > longest {
		return false
	}
	for i, b := range found {
		isOld := i < len(c.Before) && b == c.Before[i]
		isNew := i < len(c.After) && b == c.After[i]
		if !isOld && !isNew && b != 0 {
			return false
		}
	}
	return len(found) > 0
}

// Close unlocks the journal, and removes it unless a change is still to be rolled back.
func (j *Journal) Close() {
	if info, err := j.notes.Stat(); err == nil && info.Size() == 0 {
		_ = os.Remove(j.notes.Name()) // Windows removes no file that is open, and an empty journal does no harm
	}
	j.notes.Close()
}

// ReadFrom returns all from an offset to a file's end.
func ReadFrom(file *os.File, offset int64) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(file, offset, math.MaxInt64-offset))
}

func writeFrom(file *os.File, offset int64, text []byte) error {
	if _, err := file.WriteAt(text, offset); err != nil {
		return err
	}
	if err := file.Truncate(offset + int64(len(text))); err != nil {
		return err
	}
	return file.Sync()
}
