package cpu

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/panics"
)

// A threadPool divides the parts of each step between the goroutine that runs a program, which is thread 0, and some
// workers. The workers are goroutines too, so all programs share the cores through Go's scheduler. They exit when the
// run ends, or sooner if they find no work: nothing spins between runs. No result depends on who computed which part.
//
// Each thread has a queue, and steals from the others' once its own is empty. For 100 parts and two threads, the queues
// start with the parts 0 to 49 and 50 to 99. Thread 1 takes its own from 50 upwards. If thread 0 finishes first, it
// takes those from 99 downwards. So a step never waits for a worker that has not started.
//
// A kernel that panics, on any thread, fails the step. Its parts count as done, so the step still ends only once no
// thread is using the run's memory, and the pool is then ready for another.
type threadPool struct {
	queues  []workQueue          // one for each thread
	current atomic.Pointer[step] // nil between runs
	memory  *memory
	pending atomic.Int64          // parts of the step that are not done
	failure atomic.Pointer[error] // the step's first panic
}

// A workQueue is the parts that one thread takes first. They are the same stretch of each step, so that what a core
// wrote in one step it mostly reads itself in the next.
type workQueue struct {
	parts     atomic.Uint64 // the first in the low 32 bits, and the end in the high 32
	hasWorker atomic.Bool
	worker    func()   // made once, so that starting it allocates nothing
	_         [40]byte // keeps queues on separate cache lines
}

// idleTimeout is how long a worker waits for the next step. Starting it again would cost about as much.
const idleTimeout = 100 * time.Microsecond

func (p *threadPool) init(threads int) {
	p.queues = make([]workQueue, max(min(threads, runtime.GOMAXPROCS(0)), 1))
	for i := range p.queues {
		p.queues[i].worker = func() { p.runWorker(i) }
	}
}

// run returns once every part of a step is done. Its error is a *panics.Error, if a kernel panicked.
func (p *threadPool) run(s *step, m *memory) error {
	threads := len(p.queues)
	if threads == 1 || s.parts == 1 {
		return s.runRecovering(m, 0, s.parts)
	}
	p.memory = m
	p.current.Store(s)
	p.pending.Store(int64(s.parts))
	for i := range p.queues {
		queue := &p.queues[i]
		first, end := s.parts*i/threads, s.parts*(i+1)/threads
		queue.parts.Store(uint64(first) | uint64(end)<<32)
		if i > 0 && !queue.hasWorker.Swap(true) {
			go queue.worker()
		}
	}
	p.work(0)
	for spins := 1; p.pending.Load() > 0; spins++ {
		if spins%4096 == 0 {
			runtime.Gosched() // a worker may have lost its core
		}
	}
	if failure := p.failure.Load(); failure != nil {
		p.failure.Store(nil)
		return *failure
	}
	return nil
}

// stopWorkers tells the workers that the run is over. It does not wait for them.
func (p *threadPool) stopWorkers() { p.current.Store(nil) }

func (p *threadPool) runWorker(thread int) {
	defer p.queues[thread].hasWorker.Store(false)
	idleSince := time.Now()
	for p.current.Load() != nil && time.Since(idleSince) < idleTimeout {
		if p.work(thread) {
			idleSince = time.Now()
		}
	}
}

// work does parts until none is left to take, and reports whether there were any.
func (p *threadPool) work(thread int) (worked bool) {
	for i := range p.queues {
		queue, own := &p.queues[(thread+i)%len(p.queues)], i == 0
		for {
			first, end := queue.take(own)
			if first == end {
				break
			}
			s := p.current.Load() // it cannot change while these parts are pending
			if err := s.runRecovering(p.memory, first, end); err != nil {
				p.failure.CompareAndSwap(nil, new(err)) // a copy, so that only a failure allocates
			}
			p.pending.Add(int64(first - end))
			worked = true
		}
	}
	return worked
}

// take claims a quarter of what is left: from the front for the queue's own thread, and else from the back.
func (q *workQueue) take(own bool) (first, end int) {
	for {
		left := q.parts.Load()
		first, end = int(uint32(left)), int(left>>32)
		count := ceilDiv(end-first, 4)
		switch {
		case count == 0:
			return 0, 0
		case own && q.parts.CompareAndSwap(left, left+uint64(count)):
			return first, first + count
		case !own && q.parts.CompareAndSwap(left, left-uint64(count)<<32):
			return end - count, end
		}
	}
}

// runRecovering runs some parts of a step, and returns a panic as an error.
func (s *step) runRecovering(m *memory, first, end int) (err error) {
	defer panics.Recover(&err)
	s.run(m, first, end)
	return nil
}

// inSequence returns a step of one part, which runs the steps one after another.
func inSequence(steps ...step) step {
	return step{parts: 1, run: func(m *memory, _, _ int) {
		for i := range steps {
			steps[i].run(m, 0, steps[i].parts)
		}
	}}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
