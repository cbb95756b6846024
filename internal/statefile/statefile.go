// Package statefile keeps what an element knows of each source through a restart, a kill, or a move to another machine.
package statefile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/text/strictjson"
	"github.com/weft/weft/internal/text/textfile"
)

// version is that of the file's format.
const version = 1

const (
	// shortestPause is the least time between two writes. It spares the disk, and is about what a kill can lose.
	shortestPause = 200 * time.Millisecond
	// retryPause follows a write that has failed.
	retryPause = time.Second
)

var sizeLimit = limit.Limit{Name: "state file", Max: 64 << 20, Unit: "bytes"}

// A document is the whole of a file.
type document[T any] struct {
	Version int `json:"weft_state"`
	// Run counts the starts, and Change what has been stored since the last. They tell the later of two copies.
	Run    int64 `json:"run"`
	Change int64 `json:"change"`
	// Pipeline names the fleet's pipeline that it belongs to, if any.
	Pipeline string       `json:"pipeline,omitempty"`
	Sources  map[string]T `json:"sources"`
}

func (d document[T]) isLaterThan(other document[T]) bool {
	return d.Run > other.Run || d.Run == other.Run && d.Change > other.Change
}

// A File holds a T for each source, as JSON. It writes on a goroutine of its own, so a slow disk holds nobody up.
// Its methods are safe for concurrent use.
type File[T any] struct {
	name    string // as the user gave it
	path    string // with any link followed
	draft   string
	lock    *os.File
	carrier *Carrier
	log     *slog.Logger

	changed, closing chan struct{}
	writer           sync.WaitGroup
	isBehind         bool // the disk lacks some change; only the writer uses this, and Close after it

	mu      sync.Mutex
	current document[T]
}

// Open reads a file, or makes it. Its folder must be there: one that is not may be misspelt, or not mounted yet.
// If ctx has a [Carrier] with a later copy, that is taken. The caller must close the file.
func Open[T any](ctx context.Context, name string, log *slog.Logger) (_ *File[T], err error) {
	if fileio.IsStream(name) || fileio.IsFolder(name) {
		return nil, fmt.Errorf("the state must be a file, which %s is not", name)
	}
	f := &File[T]{name: name, path: name, carrier: carrierOf(ctx), log: log}
	if _, err := os.Lstat(name); err == nil {
		f.path, err = filepath.EvalSymlinks(name)
		if err != nil {
			return nil, fmt.Errorf("%s is a link that leads nowhere: %w", name, err)
		}
	}
	f.draft = fileio.DraftOf(f.path)
	// The lock is on a file of its own, since each write replaces the other.
	lockPath := filepath.Join(filepath.Dir(f.path), "."+filepath.Base(f.path)+".lock")
	f.lock, err = os.OpenFile(lockPath, os.O_RDONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, fileio.CannotWrite(name, err)
	}
	f.changed = make(chan struct{}, 1)
	switch err := f.begin(); {
	case fileio.IsFull(err): // the writer warns of that, and tries again, as it would later
		f.changed <- struct{}{}
	case err != nil:
		f.lock.Close()
		return nil, err
	}
	f.closing = make(chan struct{})
	f.writer.Go(f.keepWriting)
	return f, nil
}

// begin takes the file over, and writes it once to see that it can.
func (f *File[T]) begin() (err error) {
	isLocked := fileio.TryLock(f.lock)
	f.current, err = read[T](f.name)
	if err != nil {
		return err
	}
	// The last owner of a fleet's pipeline may not yet know that it has moved, or may be frozen.
	isInherited := f.carrier != nil && f.current.Pipeline == f.carrier.pipeline
	if !isLocked && !isInherited {
		return fmt.Errorf("another pipeline is keeping its state in %s; give each its own file", f.name)
	}
	f.current, err = f.withCarried(f.current)
	if err != nil {
		return err
	}
	f.current.Version = version
	f.current.Run++
	f.current.Change = 0
	if !isLocked {
		f.draft += "-" + strconv.FormatInt(f.current.Run, 10)
	}
	return f.write()
}

// read takes a file that is missing or empty for a new one.
func read[T any](name string) (d document[T], _ error) {
	text, err := textfile.Read(name, sizeLimit)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(text) == "" {
		return d, nil
	}
	if err != nil {
		return d, err
	}
	d, err = parse[T](text)
	if err != nil {
		return d, fmt.Errorf("%s: %w; it is left as it is, so correct it, or name another file", name, err)
	}
	return d, nil
}

func parse[T any](text string) (d document[T], _ error) {
	if err := strictjson.CheckSyntax(text); err != nil {
		return d, err
	}
	err := json.Unmarshal([]byte(text), &d)
	wrong, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case d.Version > version:
		return d, fmt.Errorf("a later Weft wrote it, in version %d of the format", d.Version)
	case d.Version < 1:
		return d, errors.New("it is no state file")
	case isWrongType:
		return d, fmt.Errorf("%s cannot be a JSON %.40s", wrong.Field, wrong.Value)
	}
	return d, err
}

// Get returns what is stored for a source, or the zero T. The caller must not change it.
func (f *File[T]) Get(source string) T {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.current.Sources[source]
}

// Put stores a source's state, which must not change afterwards. It is on the disk a moment later.
func (f *File[T]) Put(source string, state T) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current.Sources == nil {
		f.current.Sources = map[string]T{}
	}
	f.current.Sources[source] = state
	f.current.Change++
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

// keepWriting writes after each change. If the disk is full, the state is still right in memory, so it warns and tries
// again.
func (f *File[T]) keepWriting() {
	for {
		if !f.isBehind {
			select {
			case <-f.changed:
			case <-f.closing:
				return
			}
		}
		pause := shortestPause
		err := f.write()
		if err != nil {
			pause = retryPause
		}
		if err != nil && !f.isBehind {
			f.log.Warn("the state is not being saved; that is tried again each second", "cause", err)
		}
		f.isBehind = err != nil
		select {
		case <-time.After(pause):
		case <-f.closing:
			return
		}
	}
}

// write replaces the file, whole or not at all, even if the power fails.
func (f *File[T]) write() error {
	f.mu.Lock()
	d := f.current
	d.Sources = maps.Clone(d.Sources)
	f.mu.Unlock()
	text, err := json.MarshalIndent(d, "", " ")
	if err != nil {
		return fileio.CannotWrite(f.name, err)
	}
	f.carrier.put(f.name, text)
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(f.path); err == nil { // its owner may have hidden it from others
		mode = old.Mode().Perm() | 0o200
	}
	err = os.WriteFile(f.draft, append(text, '\n'), mode)
	if err == nil {
		err = fileio.Sync(f.draft)
	}
	if err == nil {
		err = os.Rename(f.draft, f.path)
	}
	if err != nil {
		_ = os.Remove(f.draft) // the error to report is the first
		return fileio.CannotWrite(f.name, err)
	}
	fileio.SyncFolder(filepath.Dir(f.path))
	return nil
}

// Close writes what is not yet on the disk.
func (f *File[T]) Close() error {
	close(f.closing)
	f.writer.Wait()
	defer f.lock.Close()
	if f.isBehind || len(f.changed) > 0 {
		return f.write()
	}
	return nil
}
