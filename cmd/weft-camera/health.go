package main

import (
	"context"
	"log"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
)

// The states of a camera, as the page reads them.
const connecting, live, offline = "connecting", "live", "offline"

// A health is how a camera is doing. It learns that from the frames and their outages, and as a [slog.Handler] from
// the pipeline's log.
type health struct {
	name string

	mu                sync.Mutex
	state             string
	latest            time.Time
	interval, latency float64 // moving averages, in seconds
	trouble           string
	troubled          time.Time
	counts            map[string]map[string]int
}

// A report is a health, as the page reads it.
type report struct {
	State     string                    `json:"state"`
	Trouble   string                    `json:"trouble"`
	Rate      float64                   `json:"rate"`
	LatencyMS float64                   `json:"latency_ms"`
	Counts    map[string]map[string]int `json:"counts"`
}

// observe updates the frame rate, the latency and the counts from a frame. The first frame after an outage starts the
// averages afresh.
func (h *health) observe(b *buffers.Buffer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.counts = b.Counts
	if b.Flags.Has(buffers.EventsOnly) { // it is no frame
		return
	}
	if h.state == live {
		gap := time.Since(h.latest)
		weight := 1 - math.Exp(-max(gap.Seconds(), h.interval))
		h.interval += weight * (gap.Seconds() - h.interval)
		h.latency += weight * (time.Since(b.Arrived).Seconds() - h.latency)
	} else {
		h.interval = 0.1
		h.latency = time.Since(b.Arrived).Seconds()
		h.trouble = ""
	}
	h.state = live
	h.latest = time.Now()
}

func (h *health) goOffline() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state = offline
}

func (h *health) report() report {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := report{State: h.state, Trouble: h.trouble, Counts: h.counts}
	if h.state == live {
		r.Rate = 1 / h.interval
		r.LatencyMS = h.latency * 1000
		if time.Since(h.troubled) > time.Minute {
			r.Trouble = ""
		}
	} else if h.trouble != "" {
		r.State = offline
	}
	return r
}

// setTrouble logs a trouble, unless it is the last one again. Weft's messages hold no passwords.
func (h *health) setTrouble(trouble string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if trouble != h.trouble {
		log.Printf("%s: %s", h.name, trouble)
	}
	h.trouble, h.troubled = trouble, time.Now()
}

func (h *health) Handle(_ context.Context, r slog.Record) error {
	h.setTrouble(r.Message)
	return nil
}

func (*health) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (h *health) WithAttrs([]slog.Attr) slog.Handler             { return h }
func (h *health) WithGroup(string) slog.Handler                  { return h }
