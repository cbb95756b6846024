//go:build cgo

package gst

import (
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
)

// mostInside bounds the ledger, since a bin may drop buffers without a word. An encoder looks 250 frames ahead at most.
const mostInside = 1024

// A ledger keeps the metadata of the buffers that are inside a bin, to be found again by timestamp.
type ledger struct {
	mu     sync.Mutex
	inside []entry
	latest entry // to be found, for the several buffers that one may become
	newest entry // to enter
}

type entry struct {
	at    time.Duration
	meta  buffers.Meta
	frame bool // it is raw, so its number counts in display order
}

func (l *ledger) enter(at time.Duration, b *buffers.Buffer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.newest = entry{at, copyOf(b.Meta), b.Format.Media == buffers.RawVideo}
	l.inside = append(l.inside[max(len(l.inside)+1-mostInside, 0):], l.newest)
}

// leave returns the metadata of a buffer that leaves with a timestamp, and whether that has its frame number.
// A frame with a new timestamp, as videorate gives, is a copy of the one nearest in time, and gets its results.
// Any other buffer with a new timestamp gets only its origin.
func (l *ledger) leave(at time.Duration) (meta buffers.Meta, numbered bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.inside, func(e entry) bool { return e.at == at }); i >= 0 {
		l.latest = l.inside[i]
		l.inside = slices.Delete(l.inside, i, i+1)
	}
	if l.latest.at == at {
		return copyOf(l.latest.meta), l.latest.frame
	}
	if !l.newest.frame {
		meta = l.newest.meta.Origin()
		meta.PTS = at
		return meta, false
	}
	nearest := l.nearest(at)
	meta = copyOf(nearest.meta)
	meta.PTS += at - nearest.at
	return meta, false
}

// nearest returns the entry that is closest to a time. Of two, it is the earlier.
func (l *ledger) nearest(at time.Duration) entry {
	best := l.newest
	for _, e := range slices.Backward(l.inside) {
		if (e.at - at).Abs() <= (best.at - at).Abs() {
			best = e
		}
	}
	if l.latest.frame && (l.latest.at-at).Abs() <= (best.at-at).Abs() {
		return l.latest
	}
	return best
}

func copyOf(meta buffers.Meta) buffers.Meta {
	var b buffers.Buffer
	b.Inherit(&buffers.Buffer{Meta: meta})
	return b.Meta
}
