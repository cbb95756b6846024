package core

import (
	"cmp"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/sequence"
)

// An appClock gives timestamps to the buffers that an [AppSrc] gets without any.
type appClock struct {
	wanted buffers.Caps // downstream
	isLive bool

	first  time.Time        // when the first buffer came
	format buffers.Format   // of the latest buffer
	rate   buffers.Fraction // for that format; zero to go by the wall clock
	// The rate counts from this frame: the first, the latest that the caller timed, or the last at another rate.
	originFrame int64
	originPTS   time.Duration
	lastPTS     time.Duration
}

// stamp must be called for every buffer, in order, once that has its frame number.
func (c *appClock) stamp(b *buffers.Buffer, isTimed bool) {
	if b.Format != c.format {
		c.setFormat(b)
	}
	if b.Frame == 0 {
		c.first = time.Now()
	}
	switch {
	case isTimed || b.Frame == 0:
		c.originFrame, c.originPTS = b.Frame, b.PTS
	case c.rate.Num == 0:
		b.PTS = time.Since(c.first)
		b.DTS = b.PTS
	default:
		b.PTS = c.originPTS + c.rate.Period(b.Frame-c.originFrame)
		b.DTS = b.PTS
	}
	c.lastPTS = b.PTS
}

func (c *appClock) setFormat(b *buffers.Buffer) {
	c.format = b.Format
	rate := c.rateOf(b.Format)
	if rate != c.rate {
		c.rate = rate
		c.originFrame, c.originPTS = b.Frame-1, c.lastPTS
	}
}

func (c *appClock) rateOf(f buffers.Format) buffers.Fraction {
	isVideo := strings.HasPrefix(f.Media, "video/") || strings.HasPrefix(f.Media, "image/")
	switch {
	case c.isLive:
		return buffers.Fraction{}
	case f.FrameRate.Num != 0 || !isVideo:
		return f.FrameRate
	}
	return cmp.Or(sequence.WantedRate(c.wanted, f), sequence.DefaultRate)
}
