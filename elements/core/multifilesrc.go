package core

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[MultiFileSrc]("multifilesrc",
		`Reads photos or videos one after another, and names each in its results.

A file that cannot be read is reported, and the rest go on; at the end, the pipeline fails.

	multifilesrc location="photos/*.jpg" ! decodebin ! preprocess ! infer ! nms ! jsonsink`)
}

// MultiFileSrc reads several files, one after another.
type MultiFileSrc struct {
	Location   string `doc:"a glob such as photos/*.jpg, or a pattern such as frame%04d.png" required:"true"`
	StartIndex int    `doc:"the first number in a pattern; 0 also finds files that count from 1" min:"0"`
	StopIndex  int    `doc:"the last number in a pattern; -1 goes on until a file is missing" default:"-1" min:"-1"`

	host   *pipeline.Host
	names  []string
	err    error // of finding them
	failed atomic.Int64
}

// Rule implements [pipeline.Ruled].
func (*MultiFileSrc) Rule() pipeline.Rule { return pipeline.Rule{Gives: fileCaps} }

// Files implements [pipeline.FileUser]. These are the files that it will read, whatever is added to the folder later.
func (s *MultiFileSrc) Files() (files []pipeline.File) {
	s.err = s.findNames()
	for _, name := range s.names {
		files = append(files, pipeline.File{Path: name})
	}
	return files
}

// Start implements [pipeline.Starter].
func (s *MultiFileSrc) Start(h *pipeline.Host) error {
	s.host = h
	return s.err
}

func (s *MultiFileSrc) findNames() error {
	info, err := os.Stat(s.Location)
	exists := err == nil
	switch {
	case exists && info.IsDir():
		return fmt.Errorf("%s is a folder; for the files in it, write %q", s.Location, filepath.Join(s.Location, "*"))
	case exists:
		s.names = []string{s.Location}
	case numberVerb.MatchString(s.Location):
		s.names = s.numbered()
	default:
		matches, err := filepath.Glob(s.Location)
		if err != nil {
			return fmt.Errorf("%s: %w", s.Location, err)
		}
		s.names = slices.DeleteFunc(matches, isFolder)
	}
	if len(s.names) == 0 {
		return fmt.Errorf("no file matches %s", s.Location)
	}
	return nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

var numberVerb = regexp.MustCompile(`%\d{0,2}d`)

// numbered returns the files of a pattern such as frame%04d.png, up to the first that is missing. Only number 0 may
// be missing, since many series count from 1. If the pattern has several verbs, the last one takes the number.
func (s *MultiFileSrc) numbered() (names []string) {
	verbs := numberVerb.FindAllStringIndex(s.Location, -1)
	last := verbs[len(verbs)-1]
	prefix := strings.ReplaceAll(s.Location[:last[0]], "%%", "%")
	verb := s.Location[last[0]:last[1]]
	suffix := strings.ReplaceAll(s.Location[last[1]:], "%%", "%")
	for i := s.StartIndex; s.StopIndex < 0 || i <= s.StopIndex; i++ {
		name := prefix + fmt.Sprintf(verb, i) + suffix
		if _, err := os.Lstat(name); err == nil {
			names = append(names, name)
		} else if i > 0 {
			break
		}
	}
	return names
}

// Run implements [pipeline.Source].
func (s *MultiFileSrc) Run(ctx context.Context, out pipeline.Output) error {
	format := fileFormat(out)
	for i := 0; i < len(s.names) && ctx.Err() == nil; i++ {
		if err := pushFile(ctx, out, format, s.file(i), s.names[i]); err != nil {
			return err
		}
		out.EndFile()
	}
	return nil
}

func (s *MultiFileSrc) file(index int) buffers.File {
	name := s.names[index]
	ctx := s.host.Context()
	progress := func(share float64) { s.host.Progress((float64(index) + share) / float64(len(s.names))) }
	var reported sync.Once // each branch of a tee may find the same fault
	return buffers.File{
		Name: name,
		Open: func() (io.ReadCloser, error) {
			input, err := fileio.Open(ctx, name)
			if err != nil {
				return nil, err
			}
			return input.Reader(progress, func() error {
				if ctx.Err() == nil {
					progress(1)
				}
				return input.Close()
			})
		},
		Unreadable: func(err error) error {
			if ctx.Err() == nil {
				reported.Do(func() { s.report(withFileName(name, err)) })
				progress(1)
			}
			return nil
		},
	}
}

func (s *MultiFileSrc) report(err error) {
	s.host.Log().Warn(err.Error())
	s.host.Count(nil, "unreadable", 1)
	s.failed.Add(1)
}

// Close implements [io.Closer]. Only now are all failures known, since files may still wait in a queue after Run.
func (s *MultiFileSrc) Close() error {
	if failed := s.failed.Load(); failed > 0 {
		return fmt.Errorf("%d of %d files could not be read", failed, len(s.names))
	}
	return nil
}
