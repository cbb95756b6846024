package output

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

// A clipFolder makes clips' files, and keeps those of its own sources within a budget. Other pipelines may record into
// the same folder. Only the writer's thread touches the lists.
type clipFolder struct {
	pattern   clipPattern
	budget    atomic.Int64       // 0 is no limit
	protected map[fileio.ID]bool // the files that the pipeline itself reads
	sources   sync.Map           // a clipMatcher for each of its sources, by name

	finished []storedClip          // oldest first
	open     map[string]int64      // sizes, by name
	scanned  map[string]storedClip // all that the last scan found, whoever's they are
}

// A clipMatcher recognises one source's clips.
type clipMatcher struct {
	digest string // of its identity, as in their signatures
	names  *regexp.Regexp
}

type storedClip struct {
	name     string
	size     int64
	modified time.Time
	signature
}

// A signature marks a file as a clip, and says of which source. It is kept in MP4 "free" boxes, which players skip.
type signature struct {
	isClip bool
	source string // the digest of its identity; empty in the clips of older versions
}

const (
	clipBox = "\x00\x00\x00\x15freeWeft clipsink"
	// sourceBox is followed by the twelve characters of a digest.
	sourceBox = "\x00\x00\x00\x20freeWeft source "
)

// signClip puts the signature after the first box, which must stay first.
func (f *clipFolder) signClip(init []byte, source string) []byte {
	matcher, _ := f.sources.Load(source)
	boxes := []byte(clipBox + sourceBox + matcher.(clipMatcher).digest)
	firstBoxSize := binary.BigEndian.Uint32(init)
	return slices.Concat(init[:firstBoxSize], boxes, init[firstBoxSize:])
}

func readSignature(name string) (s signature) {
	file, err := os.Open(name)
	if err != nil {
		return s
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256)) // what cannot be read is not signed
	_, rest, isClip := bytes.Cut(start, []byte(clipBox))
	if digest, hasSource := bytes.CutPrefix(rest, []byte(sourceBox)); hasSource {
		s.source = string(digest[:min(len(digest), digestLength)])
	}
	s.isClip = isClip
	return s
}

func openClipFolder(location string, budget int64) (*clipFolder, error) {
	pattern, err := parseClipPattern(location)
	if err != nil {
		return nil, err
	}
	f := &clipFolder{pattern: pattern, open: map[string]int64{}, protected: map[fileio.ID]bool{}}
	f.budget.Store(budget)
	err = os.MkdirAll(pattern.fixedFolder(), 0o777)
	if fileio.IsFull(err) {
		return f, nil // detection goes on, and each clip tries again
	}
	return f, err
}

// protect keeps files from being deleted, such as an old clip that the line is reading.
func (f *clipFolder) protect(files []pipeline.File) {
	for _, file := range files {
		if id, isFile := fileio.Identify(file.Path, file.Written); isFile {
			f.protected[id] = true
		}
	}
}

// addSource brings a source's clips under the budget. It is safe for concurrent use.
func (f *clipFolder) addSource(source, identity string) {
	f.sources.LoadOrStore(source, clipMatcher{digestOf(identity), f.pattern.namesOf(source)})
}

// create makes a new file, with a number after its name if that is taken. It is locked until it is closed.
func (f *clipFolder) create(source string, now time.Time) (*os.File, error) {
	for try := 1; ; try++ {
		name := f.pattern.name(source, now, try)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return nil, err
		}
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			fileio.Lock(file)
		}
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}

// scan lists its own clips that are there now: earlier runs leave some, and people delete some.
func (f *clipFolder) scan() {
	if f.budget.Load() == 0 {
		return
	}
	known := f.scanned
	f.finished = nil
	f.scanned = map[string]storedClip{}
	for _, name := range f.pattern.candidates() {
		if _, isOpen := f.open[name]; isOpen {
			continue
		}
		info, err := os.Lstat(name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		c := known[name]
		if c.size != info.Size() || !c.modified.Equal(info.ModTime()) {
			c = storedClip{name, info.Size(), info.ModTime(), readSignature(name)}
		}
		f.scanned[name] = c
		if f.isOwn(c) {
			f.finished = append(f.finished, c)
		}
	}
	slices.SortStableFunc(f.finished, func(a, b storedClip) int { return a.modified.Compare(b.modified) })
}

// isOwn reports whether a file is the clip of one of its sources, by both its signature and its name.
// A clip whose signature has no source goes by its name alone.
func (f *clipFolder) isOwn(c storedClip) bool {
	if !c.isClip {
		return false
	}
	for _, value := range f.sources.Range {
		matcher := value.(clipMatcher)
		signatureFits := c.source == matcher.digest || c.source == ""
		if signatureFits && matcher.names.MatchString(c.name) {
			return true
		}
	}
	return false
}

// makeRoom deletes the oldest clips, so that an open one can grow to a size.
func (f *clipFolder) makeRoom(name string, size int64) (err error) {
	f.open[name] = size
	var total int64
	for _, size := range f.open {
		total += size
	}
	for _, c := range f.finished {
		total += c.size
	}
	budget := f.budget.Load()
	for budget > 0 && total > budget && len(f.finished) > 0 {
		oldest := f.finished[0]
		f.finished = f.finished[1:]
		total -= oldest.size
		if f.mayDelete(oldest.name) {
			err = errors.Join(err, f.remove(oldest.name))
		}
	}
	return err
}

// mayDelete looks at a file again, as it may have been replaced since the scan. A clip that is locked is being
// written by another pipeline, whose source has the same name.
func (f *clipFolder) mayDelete(name string) bool {
	if !f.isOwn(storedClip{name: name, signature: readSignature(name)}) {
		return false
	}
	id, _ := fileio.Identify(name, false)
	return !f.protected[id] && !fileio.IsLocked(name)
}

func (f *clipFolder) remove(name string) error {
	err := os.Remove(name)
	if f.pattern.hasFolderPerClip() {
		_ = os.Remove(filepath.Dir(name)) // unless there is more in it
	}
	return err
}

// noteClosed takes a clip that has ended. If it no longer exists, its name may be another file's by now.
func (f *clipFolder) noteClosed(name string, size int64, exists bool) {
	delete(f.open, name)
	if !exists {
		return
	}
	if size == 0 {
		_ = f.remove(name) // at worst an empty file stays
		return
	}
	if f.budget.Load() > 0 {
		f.finished = append(f.finished, storedClip{name: name, size: size})
	}
}
