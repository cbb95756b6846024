package pipeline

import (
	"cmp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// To wait for a turn is to wait for a mutex, which stops a fake clock. So these tests ask for turns without waiting,
// all on one goroutine.

func newScheduler(cores int) *scheduler { return &scheduler{cores: func() int { return cores }} }

func (s *scheduler) request(t *turn) *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ask(t)
	return t
}

func (s *scheduler) isRunning(t *turn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return t.isRunning
}

// A worker asks for its next turn as soon as its last has ended.
type worker struct {
	priority priority
	work     time.Duration // in each turn

	turn  *turn
	turns int // that it has begun
}

// saturate lets workers take turns for a time, and calls check whenever some have been granted.
func saturate(s *scheduler, workers []*worker, length time.Duration, check func()) {
	for _, w := range workers {
		w.turn = s.request(&turn{priority: w.priority})
	}
	for end := time.Now().Add(length); time.Now().Before(end); {
		var next *worker // whose turn ends first
		for _, w := range workers {
			if w.turn.isUnclaimed() {
				w.turn.began = time.Now()
				w.turns++
			}
			if w.turn.isRunning && (next == nil || w.endsBefore(next)) {
				next = w
			}
		}
		check()
		time.Sleep(time.Until(next.ends()))
		s.end(next.turn)
		next.turn = s.request(&turn{priority: next.priority})
	}
}

func (w *worker) ends() time.Time { return w.turn.began.Add(w.work) }

func (w *worker) endsBefore(other *worker) bool {
	return cmp.Or(w.ends().Compare(other.ends()), cmp.Compare(w.turn.ticket, other.turn.ticket)) < 0
}

func workersOf(p priority, count int, work time.Duration) (workers []*worker) {
	for range count {
		workers = append(workers, &worker{priority: p, work: work})
	}
	return workers
}

func checkTurns(t *rapid.T, s *scheduler) {
	above := 0
	for p, c := range s.classes {
		if c.running > s.cores() {
			t.Fatalf("priority %d has %d turns at once", p, c.running)
		}
		if len(c.waiting) > 0 && above+c.running < s.cores() {
			t.Fatalf("priority %d waits, though it and those above have only %d turns", p, above+c.running)
		}
		above += c.running
	}
}

func TestSaturatedSchedulerStarvesNobody(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const length = 2 * time.Second
		s := newScheduler(rapid.IntRange(1, 20).Draw(t, "cores"))
		var groups [priorities][]*worker
		for p := range priorities {
			work := time.Duration(rapid.IntRange(20, 50).Draw(t, "milliseconds")) * time.Millisecond
			groups[p] = workersOf(p, rapid.IntRange(1, 24).Draw(t, "workers"), work)
		}
		rapid.SyncTest(t, func(t *rapid.T) {
			saturate(s, slices.Concat(groups[:]...), length, func() { checkTurns(t, s) })
		})
		for p, group := range groups {
			least, most, worked := group[0].turns, 0, time.Duration(0)
			for _, w := range group {
				least, most = min(least, w.turns), max(most, w.turns)
				worked += time.Duration(w.turns) * w.work
			}
			if most-least > 1 {
				t.Errorf("the streams of priority %d had from %d to %d turns", p, least, most)
			}
			// A rest ends only when some turn does, so a part of a core is not met exactly.
			share := min(float64(s.cores())/float64(shares[p]), float64(len(group)))
			if got := worked.Seconds() / length.Seconds(); got < share/4 {
				t.Errorf("priority %d had %.2f cores, and its share is %.2f", p, got, share)
			}
		}
	})
}

func TestLowerPrioritiesGetTheirShareAndNoMore(t *testing.T) {
	for cores, want := range map[int][]float64{1: {1, 0.25, 0.0625}, 2: {2, 0.5, 0.125}, 16: {16, 4, 1}} {
		synctest.Test(t, func(t *testing.T) {
			const length, work = 10 * time.Second, 10 * time.Millisecond
			var workers []*worker
			for p := range priorities {
				workers = append(workers, workersOf(p, 20, work)...)
			}
			saturate(newScheduler(cores), workers, length, func() {})
			var had [priorities]float64
			for _, w := range workers {
				had[w.priority] += float64(w.turns) * work.Seconds() / length.Seconds()
			}
			for p, share := range want {
				if had[p] < 0.9*share || had[p] > 1.1*share {
					t.Errorf("of %d cores, priority %d had %.2f, want %.2f", cores, p, had[p], share)
				}
			}
		})
	}
}

func TestLiveWorkDoesNotWaitForFiles(t *testing.T) {
	s := newScheduler(1)
	file := s.request(&turn{priority: fileWork})
	nextFile := s.request(&turn{priority: fileWork})
	inference := s.request(&turn{priority: liveInference})
	decoding := s.request(&turn{priority: liveDecoding})
	if !file.isRunning || nextFile.isRunning || !inference.isRunning || !decoding.isRunning {
		t.Errorf("got %+v", s.classes)
	}
}

func TestEndingATurnTwiceFreesOneCore(t *testing.T) {
	s := newScheduler(1)
	first, second, third := s.request(&turn{}), s.request(&turn{}), s.request(&turn{})
	s.end(first)
	s.end(first)
	if !second.isRunning || third.isRunning {
		t.Errorf("got %+v", s.classes)
	}
}

func TestReservationWaitsForItsModelAndLetsOthersBy(t *testing.T) {
	s := newScheduler(2)
	var shared, other modelUse
	_, release := s.reserve(nil, &shared, 0)
	second := s.request(&turn{priority: liveInference, reserves: &shared})
	third := s.request(&turn{priority: liveInference, reserves: &shared})
	elsewhere := s.request(&turn{priority: liveInference, reserves: &other})
	if s.isRunning(second) || !s.isRunning(elsewhere) {
		t.Error("a reservation for a busy model has taken the core of one for a free model")
	}
	release()
	if !s.isRunning(second) || s.isRunning(third) {
		t.Error("the model has not gone to the next in line, and to it alone")
	}
}

func TestReservationExpiresUnlessItIsClaimed(t *testing.T) {
	for _, isClaimed := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s := newScheduler(1)
			var model modelUse
			_, release := s.reserve(nil, &model, 0)
			other := s.request(&turn{priority: liveInference})
			if isClaimed {
				s.begin(&turn{priority: liveInference}, &model)
			}
			time.Sleep(longestReservation - time.Millisecond)
			if s.isRunning(other) {
				t.Error("the core was not kept")
			}
			time.Sleep(time.Minute)
			if s.isRunning(other) == isClaimed {
				t.Errorf("claimed: %v; the next turn runs: %v", isClaimed, s.isRunning(other))
			}
			release()
			if running := s.classes[liveInference].running; running != 1 || model.frames != 0 {
				t.Errorf("%d turns run, and the model has %d frames", running, model.frames)
			}
		})
	}
}

func TestLineForOneModelSaturatesNoOther(t *testing.T) {
	s := newScheduler(1)
	var blocked, other modelUse
	later := time.Now().Add(time.Hour)
	s.enter(&blocked) // as a frame that a sink keeps
	reserved := s.request(&turn{priority: liveInference, reserves: &blocked})
	if !s.isSaturated(&blocked, later) || s.isSaturated(&other, later) {
		t.Error("a line for one model must saturate it alone")
	}
	s.leave(&blocked)
	s.request(&turn{priority: liveInference})
	if !s.isSaturated(&other, later) {
		t.Error("a line for the core must saturate every model")
	}
	s.end(reserved)
	if s.isSaturated(&blocked, later) {
		t.Error("it is saturated with nobody in line")
	}
}
