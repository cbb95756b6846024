package main

import (
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

const (
	// Events are written soon, with any that follow closely. Time that was watched can wait, which spares the disk.
	// So these are the most that a kill can lose of each.
	eventDelay, watchedDelay = 200 * time.Millisecond, 10 * time.Second
	// retryDelay is the pause after a failure.
	retryDelay = 2 * time.Second
	// fileFailureShown is how long the page tells of a clip or a thumbnail that could not be written.
	fileFailureShown = time.Minute
)

// A saver flushes the store, and knows what is not being saved.
type saver struct {
	store *store.Store
	wakeup

	mu         sync.Mutex
	err        error     // of the last flush
	savedUntil time.Time // when the last flush that worked began
	fileFailed time.Time
}

func newSaver(s *store.Store) *saver {
	return &saver{store: s, wakeup: newWakeup(), savedUntil: time.Now()}
}

func (s *saver) run(ctx context.Context) {
	for {
		// At the start, and after a failure, it must find out whether there is room even if nothing waits.
		for !s.save(s.store.CheckWritable) {
			if !pause(ctx, retryDelay) {
				return
			}
		}
		for isWorking := true; isWorking; {
			if !s.wait(ctx, watchedDelay) {
				return
			}
			time.Sleep(eventDelay)
			isWorking = s.save(s.store.Flush)
		}
	}
}

// save reports whether a way to flush has worked, and logs each change in that.
func (s *saver) save(flush func() error) bool {
	began := time.Now()
	err := flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err != nil && s.err == nil:
		log.Printf("events and counts cannot be saved, and wait in memory: %v", err)
	case err == nil && s.err != nil:
		log.Print("events and counts are being saved again")
		s.fileFailed = time.Time{}
	}
	s.err = err
	if err == nil {
		s.savedUntil = began
	}
	return err == nil
}

// finish is the last flush.
func (s *saver) finish() {
	if err := s.store.Flush(); err != nil {
		log.Printf("the events and counts that waited in memory are lost: %v", err)
	}
}

func (s *saver) noteFileFailure() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fileFailed = time.Now()
}

func (s *saver) isFailing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err != nil
}

// until returns the time up to which the stored counts are whole.
func (s *saver) until() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.savedUntil
}

// problems says what is not being saved, in sentences for the page.
func (s *saver) problems() (problems []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	const meanwhile = "Live view and detection go on. Counts and the latest events are kept in memory until then."
	switch {
	case store.IsDiskFull(s.err):
		return []string{"The disk is full: clips, thumbnails, events, counts and changes are not being saved. " +
			"Free some room, or lower the clip budget in Settings. " + meanwhile}
	case s.err != nil:
		const text = "Events and counts are not being saved (%v). Check the disk. %s"
		problems = []string{fmt.Sprintf(text, s.err, meanwhile)}
	}
	if time.Since(s.fileFailed) < fileFailureShown {
		problems = append(problems, "Some clips or thumbnails are not being saved. The disk may be nearly full.")
	}
	return problems
}
