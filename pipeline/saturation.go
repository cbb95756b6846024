package pipeline

import "time"

// saturation is how long live streams must have stood in line for models, without a break, for that to be sustained.
const saturation = 400 * time.Millisecond

// isSaturated reports whether there has been such a line for the cores, or for one model. A line for another model does
// not count: its sink may be blocked, while the cores are idle.
func (s *scheduler) isSaturated(model *modelUse, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.classes[liveInference].crowd.isSustained(now) || model.crowd.isSustained(now)
}

// A crowd times a line of turns. The scheduler's lock guards it.
type crowd struct {
	since time.Time // when the line was last empty; zero while it is
}

func (c *crowd) note(isAnyWaiting bool) {
	if !isAnyWaiting {
		c.since = time.Time{}
	} else if c.since.IsZero() {
		c.since = time.Now()
	}
}

func (c *crowd) isSustained(now time.Time) bool {
	return !c.since.IsZero() && now.Sub(c.since) >= saturation
}

func (m *modelUse) countWaiting(change int) {
	m.waiting += change
	m.crowd.note(m.waiting > 0)
}
