package pipeline

import "testing"

// UseCores gives a test a scheduler of its own, which must be idle by the test's end.
func UseCores(t testing.TB, cores int) {
	shared := processScheduler
	private := newScheduler(cores)
	processScheduler = private
	t.Cleanup(func() {
		processScheduler = shared
		private.mu.Lock()
		defer private.mu.Unlock()
		for p, c := range private.classes {
			if c.running != 0 || len(c.waiting) != 0 {
				t.Errorf("priority %d is left with %d turns running and %d waiting", p, c.running, len(c.waiting))
			}
		}
	})
}

// TurnsWaiting counts the turns and reservations that have been asked for, and not granted.
func TurnsWaiting() (count int) {
	processScheduler.mu.Lock()
	defer processScheduler.mu.Unlock()
	for _, c := range processScheduler.classes {
		count += len(c.waiting)
	}
	return count
}
