package main

import (
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// longestFrameGap is the most time between two frames that still counts as watched.
const longestFrameGap = 15 * time.Second

// A counter turns what the element zones says of each frame into the store's tallies.
type counter struct {
	store  *store.Store
	latest time.Time                 // when the last frame arrived; zero at the start, and after an outage
	inside map[string]map[string]int // in that frame, by zone and label
}

// countEvents counts crossings, entries and stays.
func (c *counter) countEvents(b *buffers.Buffer) {
	for _, e := range b.Events {
		var t store.Tally
		at := b.Arrived
		switch {
		case e.Type == store.Cross && e.Direction == "left":
			t[store.Left] = 1
		case e.Type == store.Cross:
			t[store.Right] = 1
		case e.Type == store.Enter:
			t[store.Entered] = 1
		case e.Type == store.Exit:
			stay := int64(*e.Dwell * 1000)
			t = store.Tally{store.Stays: 1, store.Stayed: stay, store.LongestStay: stay}
			at = c.endOfStay(e.Zone, at)
		default:
			continue
		}
		c.store.Count(e.Zone+e.Line, store.AllLabels, at, t)
		if e.Label != store.AllLabels {
			c.store.Count(e.Zone+e.Line, e.Label, at, t)
		}
	}
}

// endOfStay takes the time of an exit. One that comes in an outage, or with the first frame after one, is of someone
// who was last seen before that. Someone who was inside at Friday's pause has not left on Monday.
func (c *counter) endOfStay(zone string, noticed time.Time) time.Time {
	if !c.latest.IsZero() {
		return noticed
	}
	if last, err := c.store.LastWatched(zone); err == nil && !last.IsZero() {
		return last
	}
	return noticed
}

// countFrame counts the time since the last frame as watched, with those inside who were then.
func (c *counter) countFrame(b *buffers.Buffer) {
	if b.Arrived.Before(c.latest) { // frames that are reordered arrive out of turn
		return
	}
	// Both ends are taken back from now, as the clock may have been set since the last frame.
	if gap := b.Arrived.Sub(c.latest); gap <= longestFrameGap {
		end := b.Arrived.Round(0)
		start := end.Add(-gap)
		if edge := end.Truncate(store.Quarter); edge.After(start) {
			c.countTime(b, start, edge)
			start = edge
		}
		c.countTime(b, start, end)
	}
	c.latest = b.Arrived
	c.inside = insideOf(b)
}

func (c *counter) countTime(b *buffers.Buffer, start, end time.Time) {
	length := end.UnixMilli() - start.UnixMilli() // so that no fractions are lost over many frames
	for shape := range b.Counts {
		c.store.CountWatched(shape, start, length)
		for label, n := range c.inside[shape] {
			if n > 0 {
				c.store.Count(shape, label, start, store.Tally{store.Occupied: int64(n) * length, store.Peak: int64(n)})
			}
		}
	}
}

// interrupt takes an outage.
func (c *counter) interrupt() { c.latest, c.inside = time.Time{}, nil }

// insideOf returns how many are in each zone, by label and for [store.AllLabels].
func insideOf(b *buffers.Buffer) map[string]map[string]int {
	inside := map[string]map[string]int{}
	for shape, counts := range b.Counts {
		all, isZone := counts["inside"]
		if !isZone {
			continue
		}
		inside[shape] = map[string]int{}
		for label, counts := range b.CountsByClass[shape] {
			inside[shape][label] = counts["inside"]
		}
		inside[shape][store.AllLabels] = all
	}
	return inside
}
