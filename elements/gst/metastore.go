//go:build cgo

package gst

import (
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
)

// mostInside bounds a metaStore, since a bin may drop buffers silently. An encoder looks 250 frames ahead at most.
const mostInside = 1024

// A metaStore keeps the metadata of the buffers that are inside a bin, to be found again by timestamp.
type metaStore struct {
	mu        sync.Mutex
	inside    []entry
	lastTaken entry // kept because one buffer may become several with the same timestamp
	lastPut   entry
}

type entry struct {
	at    time.Duration
	meta  buffers.Meta
	isRaw bool // it is a raw frame, so its number counts in display order
}

// put stores the metadata of a buffer that enters the bin with a timestamp.
func (s *metaStore) put(at time.Duration, b *buffers.Buffer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastPut = entry{at: at, meta: copyOf(b.Meta), isRaw: b.Format.Media == buffers.RawVideo}
	if len(s.inside) == mostInside {
		s.inside = s.inside[1:]
	}
	s.inside = append(s.inside, s.lastPut)
}

// take returns the metadata of a buffer that leaves with a timestamp, and whether that has its frame number.
// A frame with a new timestamp, as videorate gives, is a copy of the one nearest in time, and gets its results.
// Any other buffer with a new timestamp gets only its origin.
func (s *metaStore) take(at time.Duration) (meta buffers.Meta, numbered bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.inside, func(e entry) bool { return e.at == at }); i >= 0 {
		s.lastTaken = s.inside[i]
		s.inside = slices.Delete(s.inside, i, i+1)
	}
	if s.lastTaken.at == at {
		return copyOf(s.lastTaken.meta), s.lastTaken.isRaw
	}
	if !s.lastPut.isRaw {
		newest := s.lastPut.meta
		meta = buffers.Meta{Stream: newest.Stream, Source: newest.Source, PTS: at}
		meta.File, meta.FileNumber = newest.File, newest.FileNumber
		return meta, false
	}
	nearest := s.nearest(at)
	meta = copyOf(nearest.meta)
	meta.PTS += at - nearest.at
	return meta, false
}

// nearest returns the entry that is closest to a time. Of two, it is the earlier.
func (s *metaStore) nearest(at time.Duration) entry {
	distance := func(e entry) time.Duration { return (e.at - at).Abs() }
	best := s.lastPut
	for _, e := range slices.Backward(s.inside) {
		if distance(e) <= distance(best) {
			best = e
		}
	}
	if s.lastTaken.isRaw && distance(s.lastTaken) <= distance(best) {
		return s.lastTaken
	}
	return best
}

func copyOf(meta buffers.Meta) buffers.Meta {
	var b buffers.Buffer
	b.Inherit(&buffers.Buffer{Meta: meta})
	return b.Meta
}
