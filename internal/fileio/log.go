package fileio

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
)

// A Log is a file of JSON lines that only grows. Others may add to it meanwhile. If it is rotated, or it or its folder
// is removed, the next line starts a new one.
type Log struct {
	name string
	file *os.File
	end  int64 // of the file, after the last write
	// first is the offset of the first line that this Log wrote to the file, or -1 before that.
	first int64
}

// lineStart is how each of Weft's lines begins. A last line that begins otherwise is the user's, and is left alone.
const lineStart = `{"source":`

// longestPartialLine bounds the search for the start of the last line.
const longestPartialLine = 4 << 20

// OpenLog opens or makes a log. Its folder must be there: one that is not may be misspelt, or not mounted yet.
func OpenLog(name string) (*Log, error) {
	l := &Log{name: name}
	if err := l.open(); err != nil {
		return nil, cannot("write", name, err)
	}
	return l, nil
}

func (l *Log) open() (err error) {
	l.end, l.first = 0, -1
	l.file, err = os.OpenFile(l.name, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	return err
}

// IsAt reports whether an open file still has this name.
func IsAt(file *os.File, name string) bool {
	open, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(name)
	return err == nil && os.SameFile(open, named)
}

// Write adds whole lines, or on an error, nothing.
func (l *Log) Write(lines []byte) (int, error) {
	if !IsAt(l.file, l.name) {
		l.file.Close()
		if err := os.MkdirAll(filepath.Dir(l.name), 0o777); err != nil {
			return 0, cannot("write", l.name, err)
		}
		if err := l.open(); err != nil {
			return 0, cannot("write", l.name, err)
		}
	}
	Lock(l.file)
	defer Unlock(l.file)
	if err := l.repairLastLine(); err != nil {
		return 0, cannot("write", l.name, err)
	}
	if _, err := l.file.Write(lines); err != nil {
		_ = l.file.Truncate(l.end) // a full disk leaves part of them; the error to report is the first
		return 0, cannot("write", l.name, err)
	}
	if l.first < 0 {
		l.first = l.end
	}
	l.end += int64(len(lines))
	return len(lines), nil
}

// RemoveEarlier removes the lines from before this Log's first, as if it had begun by emptying the file.
// If any line in the file is precious, it changes nothing, and reports false.
func (l *Log) RemoveEarlier(isPrecious func(line []byte) bool) (bool, error) {
	Lock(l.file)
	defer Unlock(l.file)
	if l.first == 0 || !IsAt(l.file, l.name) { // there are none, or they were rotated away
		return true, nil
	}
	lines := bufio.NewReader(io.NewSectionReader(l.file, 0, math.MaxInt64))
	for isAtEnd := false; !isAtEnd; {
		line, err := lines.ReadBytes('\n')
		isAtEnd = errors.Is(err, io.EOF)
		if err != nil && !isAtEnd {
			return false, cannot("read", l.name, err)
		}
		if isPrecious(line) {
			return false, nil
		}
	}
	if err := l.moveOwnLinesToStart(); err != nil {
		return false, cannot("write", l.name, err)
	}
	return true, nil
}

func (l *Log) moveOwnLinesToStart() error {
	file, err := os.OpenFile(l.name, os.O_WRONLY, 0) // l.file can only append
	if err != nil {
		return err
	}
	defer file.Close()
	var size int64
	if l.first >= 0 {
		size, err = io.Copy(file, io.NewSectionReader(l.file, l.first, l.end-l.first))
		if err != nil {
			return err
		}
	}
	l.first, l.end = 0, size
	return file.Truncate(size)
}

// repairLastLine sees that the file ends in a whole line, unless this Log wrote that line itself. A full disk or a
// crash leaves part of one, and a power cut may leave zeros.
func (l *Log) repairLastLine() error {
	info, err := l.file.Stat()
	if err != nil || info.Size() == l.end {
		return err
	}
	l.end = info.Size()
	last, err := l.unendedLine()
	if err != nil || len(last) == 0 {
		return err
	}
	text := bytes.TrimRight(last, "\x00")
	isOurs := bytes.HasPrefix(text, []byte(lineStart)) || bytes.HasPrefix([]byte(lineStart), text)
	if isOurs && !json.Valid(last) {
		l.end -= int64(len(last))
		return l.file.Truncate(l.end)
	}
	l.end++
	_, err = l.file.WriteString("\n")
	return err
}

// unendedLine returns what follows the last newline. Mostly that is nothing, so it reads a single byte first.
func (l *Log) unendedLine() (tail []byte, err error) {
	for _, length := range []int64{1, longestPartialLine} {
		tail = make([]byte, min(length, l.end))
		if _, err := l.file.ReadAt(tail, l.end-int64(len(tail))); err != nil {
			return nil, err
		}
		if newline := bytes.LastIndexByte(tail, '\n'); newline >= 0 {
			return tail[newline+1:], nil
		}
	}
	return tail, nil
}

// Close repairs the last line, in case nothing was written, and closes the file.
func (l *Log) Close() error {
	Lock(l.file)
	_ = l.repairLastLine() // the next to write will try again
	if err := l.file.Close(); err != nil {
		return cannot("write", l.name, err)
	}
	return nil
}
