//go:build cgo

package cameras_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	_ "github.com/weft/weft/elements/all"
	"github.com/weft/weft/pipeline"
)

var patience = flag.Duration("patience", 30*time.Second, "how long to wait for what should happen, before failing")

// A viewer runs a launch line that ends in raw video, and keeps a hash of each frame.
type viewer struct {
	t        *testing.T
	line     string
	pipeline *pipeline.Pipeline
	patience time.Duration
	abort    context.CancelFunc
	ended    chan struct{}

	mu     sync.Mutex
	frames []string
	times  []time.Duration
	log    []byte
	err    error
}

func view(t *testing.T, line string) *viewer {
	t.Helper()
	p, err := pipeline.Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	ctx, abort := context.WithCancel(t.Context())
	v := &viewer{t: t, line: line, pipeline: p, patience: *patience, abort: abort, ended: make(chan struct{})}
	p.Log = slog.New(slog.NewTextHandler(v, nil))
	go func() {
		defer close(v.ended)
		for b, err := range p.Frames(ctx) {
			v.record(b, err)
		}
	}()
	t.Cleanup(v.stop)
	return v
}

func (v *viewer) record(b *buffers.Buffer, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if err != nil {
		v.err = err
		return
	}
	v.frames = append(v.frames, hashFrame(b))
	v.times = append(v.times, b.PTS)
}

// Write takes the pipeline's log.
func (v *viewer) Write(line []byte) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.log = append(v.log, line...)
	return len(line), nil
}

func (v *viewer) hashes() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.frames)
}

func (v *viewer) timestamps() []time.Duration {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.times)
}

// complaints returns the log and the error so far.
func (v *viewer) complaints() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return fmt.Sprintf("%s%v", v.log, v.err)
}

func (v *viewer) stop() {
	v.abort()
	<-v.ended
}

func (v *viewer) hasEnded() bool {
	select {
	case <-v.ended:
		return true
	default:
		return false
	}
}

// until waits for a condition, and fails the test if the line ends first or patience runs out.
func (v *viewer) until(what string, done func() bool) {
	v.t.Helper()
	deadline := time.Now().Add(v.patience)
	for {
		ended := v.hasEnded()
		switch {
		case done():
			return
		case ended:
			v.fail("the line ended before %s", what)
		case time.Now().After(deadline):
			v.fail("gave up waiting until %s", what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// untilMore waits for so many more frames.
func (v *viewer) untilMore(frames int) {
	v.t.Helper()
	goal := len(v.hashes()) + frames
	v.until("more frames came", func() bool { return len(v.hashes()) >= goal })
}

// fail ends the test, with all that is known about the line.
func (v *viewer) fail(format string, arguments ...any) {
	v.t.Helper()
	v.mu.Lock()
	defer v.mu.Unlock()
	problem := fmt.Sprintf(format, arguments...)
	v.t.Fatalf("%s\nline: %s\nframes: %d; error: %v\n%.1500s", problem, v.line, len(v.frames), v.err, v.log)
}
