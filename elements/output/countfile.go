package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/fileio"
)

// A countFile is the file of a [countTable]. It is opened anew for each save, so it may be moved away meanwhile.
type countFile struct {
	name    string // as the user knows it
	path    string
	log     *slog.Logger
	journal *fileio.Journal

	tail    []byte // the end of the file, which the next save replaces
	unsaved []byte // final rows that a failed save has left
}

// openCountFile locks a file, which it makes if need be, and reads it into a table.
func openCountFile(name string, table *countTable, log *slog.Logger) (*countFile, error) {
	f := &countFile{name: name, path: resolved(name), log: log}
	var err error
	f.journal, err = fileio.OpenJournal(f.path)
	if errors.Is(err, fileio.ErrLocked) {
		return nil, errAnotherRun(name)
	}
	if err != nil {
		return nil, fileio.CannotWrite(name, err)
	}
	if err := f.readInto(table); err != nil {
		f.journal.Close()
		return nil, err
	}
	return f, nil
}

func (f *countFile) readInto(table *countTable) error {
	file, err := os.OpenFile(f.path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return fileio.CannotWrite(f.name, err)
	}
	defer file.Close()
	openFrom, err := table.read(file)
	if err != nil {
		const advice = "If it is some other file, or a spreadsheet has saved it, move it away or choose another name"
		return fmt.Errorf("cannot add to %s: %w\n  %s", f.name, err, advice)
	}

	f.tail, err = fileio.ReadFrom(file, openFrom)
	if err != nil || openFrom == 0 || len(f.tail) > 0 {
		return err
	}
	last, err := fileio.ReadFrom(file, openFrom-1) // an editor may have left out the last line end
	if string(last) != "\n" {
		f.unsaved = []byte("\n")
	}
	return err
}

// save adds final rows to the file, and replaces the rows of the open periods. If it fails, the file is as it was, and
// the next save has these final rows too.
func (f *countFile) save(final, open []byte) error {
	f.unsaved = append(f.unsaved, final...)
	if err := f.journal.RollBack(); err != nil {
		return fileio.CannotWrite(f.name, err)
	}
	offset, err := f.findTail()
	if err != nil {
		return fileio.CannotWrite(f.name, err)
	}
	text := slices.Concat(f.unsaved, open)
	if offset == 0 {
		text = slices.Concat([]byte(countHeader), text)
	}
	if err := f.journal.ReplaceFrom(offset, text); err != nil {
		return fileio.CannotWrite(f.name, err)
	}
	f.unsaved = nil
	f.tail = open
	return nil
}

// findTail returns where the tail starts, or 0 if the file must start afresh. A file that no longer ends with the tail
// has been changed by someone else. It is set aside, so that counting goes on and neither's work is lost.
func (f *countFile) findTail() (int64, error) {
	offset, isThere, err := offsetOfEnding(f.path, f.tail)
	if err != nil || isThere {
		return offset, err
	}
	extension := filepath.Ext(f.path)
	aside := strings.TrimSuffix(f.path, extension) + "-" + time.Now().Format(clipTimeLayout) + extension
	if _, err := os.Lstat(aside); err == nil {
		return 0, os.ErrExist // the next save has another time
	}
	if err := os.Rename(f.path, aside); err != nil {
		return 0, err
	}
	f.log.Warn(fmt.Sprintf("another program has changed %s, so that is now %s, and a new file begins", f.name, aside))
	return 0, nil
}

// offsetOfEnding reports whether a file ends with some bytes, and where they start. A file that is empty or absent
// has nothing to lose, and counts as ending with them.
func offsetOfEnding(path string, ending []byte) (offset int64, isThere bool, _ error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return 0, false, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return 0, true, err
	}
	offset = max(size-int64(len(ending)), 0)
	found, err := fileio.ReadFrom(file, offset)
	return offset, bytes.Equal(found, ending), err
}
