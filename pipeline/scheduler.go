package pipeline

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
)

// processScheduler serves every pipeline of the process, as they all share its cores.
var processScheduler = &scheduler{cores: func() int { return runtime.GOMAXPROCS(0) }}

// A scheduler lets threads take turns at decoding and at running models, about as many at once as there are cores.
//
// Work has one of three priorities. Within each, turns are given in the order in which they were asked for, and a
// stream asks for its next only after its last, so streams take turns. A priority gets the cores that those above it
// leave free, and never waits for those below. So that it cannot starve, it also has a small share in any case.
//
// A turn covers only computing, never a push, so a consumer that blocks holds no core.
type scheduler struct {
	cores func() int

	mu       sync.Mutex
	classes  [priorities]class
	tickets  uint64 // given out so far
	overload overload
}

type priority uint8

const (
	// liveDecoding comes first, because a model can skip frames and a decoder cannot.
	liveDecoding priority = iota
	liveInference
	fileWork
	priorities
)

// shares is the part of the cores that each priority has in any case, as one in so many.
var shares = [priorities]int{liveDecoding: 1, liveInference: 4, fileWork: 16}

// A class is the turns of one priority.
type class struct {
	waiting []*turn // by ticket
	running int
	// restsUntil is when its share allows it another turn, if all cores are taken from above.
	restsUntil time.Time
	crowd      crowd // of the turns that lack only a core
}

// A turn is the right to compute, from when it is granted until it ends.
type turn struct {
	priority priority
	ticket   uint64
	stream   *stream
	// reserves is the model that it is for, if it was asked for ahead of the frame: see [scheduler.reserve].
	reserves *modelUse
	// granted is locked until it is. A channel would do, but it could not be shared by the pipelines of tests that
	// each run on a fake clock.
	granted sync.Mutex

	// The scheduler's lock guards these.
	isRunning bool
	began     time.Time // when its work did; zero for a reservation, which the model claims with a turn of its own
}

// A modelUse tells whether a fused run is free. The scheduler's lock guards it.
type modelUse struct {
	frames   int   // that are reserved for it, are in it, or are on their way downstream from it
	reserved *turn // the latest reservation that was granted
	waiting  int   // reservations
	crowd    crowd // of those
}

// InTurn waits until the element may compute for a stream, as a decoder does for one packet, and then calls work.
// The process has about as many turns at once as it has cores, over all its pipelines; live streams come first, and
// take them in rotation. Work must only compute: it must not push, wait, or ask for another turn. Traced elements get
// their turns without asking. A nil stream stands for the one that the element handled last.
func (h *Host) InTurn(s buffers.Stream, work func()) {
	t := h.newTurn(s)
	processScheduler.begin(t, nil)
	defer processScheduler.end(t)
	work()
}

// InSpareTurn is InTurn for long work that can wait, even if its stream is live. Like a file's, it gets the cores that
// cameras leave free, and never holds them up.
func (h *Host) InSpareTurn(work func()) {
	t := h.newTurn(nil)
	t.priority = fileWork
	processScheduler.begin(t, nil)
	defer processScheduler.end(t)
	work()
}

func (h *Host) newTurn(s buffers.Stream) *turn {
	n := h.node
	t := &turn{priority: fileWork}
	t.stream, _ = s.(*stream)
	t.stream = cmp.Or(t.stream, h.latest.Load())
	// A file's frame in an element that cameras share keeps them out until it is done, so it counts as theirs.
	isShared := n.offer.live && n.offer.sources > 1 && !n.pristine.IsValid()
	switch {
	case !isShared && (t.stream == nil || !t.stream.Live()):
	case n.rule.has(Decodes):
		t.priority = liveDecoding
	default:
		t.priority = liveInference
	}
	return t
}

// begin returns when a turn has been granted. Model is nil for other work than a fused run's.
func (s *scheduler) begin(t *turn, model *modelUse) {
	s.mu.Lock()
	if model != nil && model.reserved != nil && model.reserved.isUnclaimed() {
		// The core is kept for this frame, or for one that must now wait for it, as it has got to the model first.
		s.stop(model.reserved)
		s.start(t)
	} else {
		s.await(t)
	}
	t.began = time.Now()
	s.mu.Unlock()
}

func (t *turn) isUnclaimed() bool { return t.isRunning && t.began.IsZero() }

// await lets go of s.mu until the turn is granted.
func (s *scheduler) await(t *turn) {
	s.ask(t)
	s.mu.Unlock()
	t.granted.Lock()
	s.mu.Lock()
}

// ask puts a turn in line. One that has a ticket already keeps that place.
func (s *scheduler) ask(t *turn) {
	if t.ticket == 0 {
		s.tickets++
		t.ticket = s.tickets
	}
	c := &s.classes[t.priority]
	byTicket := func(other *turn, ticket uint64) int { return cmp.Compare(other.ticket, ticket) }
	place, _ := slices.BinarySearchFunc(c.waiting, t.ticket, byTicket)
	c.waiting = slices.Insert(c.waiting, place, t)
	if t.reserves != nil {
		t.reserves.countWaiting(1)
	}
	t.granted.Lock()
	s.dispatch()
}

// dispatch grants all the turns that it may.
func (s *scheduler) dispatch() {
	cores := s.cores()
	taken := 0 // by the priorities above
	for p := range priorities {
		c := &s.classes[p]
		for len(c.waiting) > 0 && (taken+c.running < cores || c.isOwedATurn(cores/shares[p])) {
			next := slices.IndexFunc(c.waiting, (*turn).isReady)
			if next < 0 {
				break
			}
			t := c.waiting[next]
			c.waiting = slices.Delete(c.waiting, next, next+1)
			s.start(t)
			t.granted.Unlock()
		}
		c.crowd.note(slices.ContainsFunc(c.waiting, (*turn).isReady))
		taken += c.running
	}
}

// isOwedATurn reports whether a class has less than its share, of so many whole cores or else of a part of one.
func (c *class) isOwedATurn(wholeCores int) bool {
	return c.running < wholeCores || c.running == 0 && !time.Now().Before(c.restsUntil)
}

func (t *turn) isReady() bool { return t.reserves == nil || t.reserves.frames == 0 }

func (s *scheduler) start(t *turn) {
	t.isRunning = true
	s.classes[t.priority].running++
	if t.reserves != nil {
		t.reserves.countWaiting(-1)
		t.reserves.frames++
		t.reserves.reserved = t
	}
}

// end frees a turn's core. Doing so again does nothing.
func (s *scheduler) end(t *turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop(t)
	s.dispatch()
}

func (s *scheduler) stop(t *turn) {
	if !t.isRunning {
		return
	}
	t.isRunning = false
	c := &s.classes[t.priority]
	c.running--
	if t.reserves != nil {
		t.reserves.reserved = nil
	}
	if t.began.IsZero() {
		return
	}
	now := time.Now()
	worked := now.Sub(t.began)
	// With one core in four, a turn of 20 ms is followed by 60 ms of rest. With two cores in four, by 20 ms.
	period := worked * time.Duration(shares[t.priority]) / time.Duration(s.cores())
	c.restsUntil = t.began.Add(period)
	s.overload.countWork(t, worked)
}
