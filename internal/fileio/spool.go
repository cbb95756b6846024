package fileio

import (
	"bytes"
	"context"
	"errors"
	"os"
	"sync"
	"time"
)

// A Spool writes to an Output on a goroutine of its own, so that a reader who stops reading holds nobody up.
type Spool struct {
	output   *Output
	capacity int
	progress chan struct{} // gets a value after each write
	closing  chan struct{} // ends the wait for the reader
	done     chan struct{} // closed when the goroutine has ended

	mu      sync.Mutex
	changed *sync.Cond
	waiting [][]byte // small pieces are joined, up to batchSize
	size    int      // of what waits, and of the piece that is being written
	ended   bool
	err     error
}

// drainTimeout is how long a reader may take nothing, once the writer has been asked to stop.
const drainTimeout = 5 * time.Second

// CreateSpool is [Create] for a Spool, in which about capacity bytes may wait.
func CreateSpool(ctx context.Context, location string, capacity int) (*Spool, error) {
	output, err := Create(ctx, location, nil)
	if err != nil {
		return nil, err
	}
	return newSpool(output, capacity), nil
}

// SpoolStandardError returns a Spool for standard error.
func SpoolStandardError(capacity int) *Spool {
	return newSpool(&Output{name: "standard error", file: os.Stderr}, capacity)
}

func newSpool(output *Output, capacity int) *Spool {
	s := &Spool{output: output, capacity: capacity}
	s.progress, s.closing, s.done = make(chan struct{}, 1), make(chan struct{}), make(chan struct{})
	s.changed = sync.NewCond(&s.mu)
	output.aborted = s.closing
	go s.run()
	return s
}

// HasRoom reports whether more may be written. Write itself always takes what it is given.
func (s *Spool) HasRoom() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size < s.capacity || s.err != nil // so that the next Write reports that
}

// AwaitRoom is for a writer that can wait, and must lose nothing. It returns once there is room.
func (s *Spool) AwaitRoom(aborted <-chan struct{}) error {
	for !s.HasRoom() {
		select {
		case <-s.progress:
		case <-aborted:
			return context.Canceled
		}
	}
	return nil
}

// Write never waits. Its error is that of an earlier piece.
func (s *Spool) Write(piece []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return 0, s.err
	}
	if last := len(s.waiting) - 1; last >= 0 && len(s.waiting[last])+len(piece) <= batchSize {
		s.waiting[last] = append(s.waiting[last], piece...)
	} else {
		s.waiting = append(s.waiting, bytes.Clone(piece))
	}
	s.size += len(piece)
	s.changed.Signal()
	return len(piece), nil
}

func (s *Spool) run() {
	defer close(s.done)
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil && (len(s.waiting) > 0 || !s.ended) {
		if len(s.waiting) == 0 {
			s.changed.Wait()
			continue
		}
		piece := s.waiting[0]
		s.waiting[0] = nil
		s.waiting = s.waiting[1:]
		s.mu.Unlock()
		_, _ = s.output.Write(piece) // Flush reports its error too
		err := s.output.Flush()
		s.mu.Lock()
		s.size -= len(piece)
		s.err = err
		select {
		case s.progress <- struct{}{}:
		default:
		}
	}
}

// Drain takes no more, and waits until all is written. Once stopping is closed, it gives up on a reader who takes
// nothing for five seconds.
func (s *Spool) Drain(stopping, aborted <-chan struct{}) error {
	s.end()
	var timeout <-chan time.Time
	for {
		select {
		case <-s.done:
			return s.err
		case <-aborted:
			return context.Canceled
		case <-s.progress:
		case <-stopping:
			stopping = nil
		case <-timeout:
			return cannot("write", s.output.name, errors.New("nobody reads it, so the last of the output is lost"))
		}
		if stopping == nil {
			timeout = time.After(drainTimeout)
		}
	}
}

func (s *Spool) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	s.changed.Signal()
}

// Close gives up on whatever is not written yet, and closes the Output.
func (s *Spool) Close() error {
	s.end()
	close(s.closing)
	<-s.done
	return s.output.Close()
}
