package main

import (
	"log"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
)

// The states of a camera, as the page reads them.
const connecting, live, offline, paused = "connecting", "live", "offline", "paused"

// A health is how a camera is doing now. It learns that from the frames and their outages, and from the pipeline's log.
type health struct {
	camera *camera

	mu                sync.Mutex
	state             string
	latest            time.Time // when the last frame came
	interval, latency float64   // moving averages, in seconds
	trouble           trouble
	troubled          time.Time
	logged            string // the last trouble that was logged
	scene             scene
}

// A scene is what the latest frame of a camera that is live tells. It is empty for any other.
type scene struct {
	// inside is how many of each label are in each zone, by its id.
	inside map[string]map[string]int
	// clip is the one that is being recorded, or "".
	clip       string
	lacksClips bool
}

// A report is a health, as the page reads it.
type report struct {
	State string `json:"state"`
	trouble
	Rate      float64 `json:"rate"`
	LatencyMS float64 `json:"latency_ms"`
	scene     scene
}

// reset forgets all of an earlier pipeline.
func (h *health) reset(state string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state, h.trouble, h.scene = state, trouble{}, scene{}
}

// observe updates the frame rate and the latency from a frame. The first after an outage starts the averages afresh.
func (h *health) observe(b *buffers.Buffer, seen scene) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.state == live {
		gap := time.Since(h.latest)
		weight := 1 - math.Exp(-max(gap.Seconds(), h.interval))
		h.interval += weight * (gap.Seconds() - h.interval)
		h.latency += weight * (time.Since(b.Arrived).Seconds() - h.latency)
	} else {
		h.interval = 0.1
		h.latency = time.Since(b.Arrived).Seconds()
		h.logged = ""
	}
	if b.Arrived.After(h.troubled) { // and is not one of the last from before the trouble
		h.trouble = trouble{}
	}
	h.state, h.latest, h.scene = live, time.Now(), seen
}

func (h *health) goOffline() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state, h.scene = offline, scene{}
}

// report has a trouble only for a camera that is not live.
func (h *health) report() report {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.state == live:
		return report{State: live, Rate: 1 / h.interval, LatencyMS: h.latency * 1000, scene: h.scene}
	case h.trouble.Trouble != "":
		return report{State: offline, trouble: h.trouble}
	}
	return report{State: h.state}
}

// setTrouble also logs it, unless it is the last one again.
func (h *health) setTrouble(t trouble) {
	name := h.camera.settings().Name
	h.mu.Lock()
	defer h.mu.Unlock()
	if t.Trouble != h.logged {
		log.Printf("%s: %s", name, t.Trouble)
	}
	h.trouble, h.troubled, h.logged = t, time.Now(), t.Trouble
}

// onLog takes a record of the pipeline's log.
func (h *health) onLog(level slog.Level, message string) {
	t := trouble{Trouble: causeIn(message, h.camera.id)}
	if level >= slog.LevelWarn {
		h.setTrouble(t)
		return
	}
	if level == slog.LevelInfo { // the camera plays again, and its first key frame will follow
		t = trouble{}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.trouble, h.troubled = t, time.Now()
}
