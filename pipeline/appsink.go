package pipeline

import (
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/buffers"
)

func init() {
	Register[AppSink]("appsink", `Hands each buffer to a loop in the Go program that runs the pipeline.

Pipeline.Frames adds one to a line that ends without a sink.

	... ! infer ! appsink tensors=true`)
}

// AppSink hands each buffer to a loop. For a pipeline with one, use [Pipeline.Frames].
// With several, call [Pipeline.Run], and range over each one's Frames on a goroutine of its own.
type AppSink struct {
	Sync    bool `doc:"hand each buffer over when the clock reaches its timestamp"`
	Tensors bool `doc:"keep the tensors that preprocess or infer attached"`
	Holds   int  `doc:"how many buffers the loop may retain at once, beyond 32" min:"0" max:"1000000"`

	once     sync.Once
	lent     chan *buffers.Buffer
	returned chan struct{}
	left     chan struct{} // closed when the loop has ended
	leave    sync.Once
	end      sync.Once
	aborted  <-chan struct{}
	lentAt   atomic.Pointer[time.Time] // while the loop's body runs
}

// Rule implements [Ruled].
func (s *AppSink) Rule() Rule {
	r := Rule{Holds: s.Holds}
	if s.Sync {
		r.Traits = Clocked
	}
	if s.Tensors {
		r.Reads = AnyTensors
	}
	return r
}

func (s *AppSink) prepare() {
	s.once.Do(func() {
		s.lent = make(chan *buffers.Buffer)
		s.returned = make(chan struct{})
		s.left = make(chan struct{})
	})
}

// Consume implements [Sink]. It waits for the loop's body; once the loop has ended, it discards.
func (s *AppSink) Consume(b *buffers.Buffer) error {
	s.prepare()
	select {
	case s.lent <- b:
		<-s.returned
	case <-s.left:
	case <-s.aborted:
	}
	return nil
}

// Close implements [io.Closer], and ends the loop.
func (s *AppSink) Close() error {
	s.prepare()
	s.end.Do(func() { close(s.lent) })
	return nil
}

// Frames yields each buffer until the pipeline ends. The loop's body borrows it.
func (s *AppSink) Frames() iter.Seq[*buffers.Buffer] {
	s.prepare()
	return func(yield func(*buffers.Buffer) bool) {
		defer s.leave.Do(func() { close(s.left) })
		for b := range s.lent {
			if !s.lend(b, yield) {
				return
			}
		}
	}
}

func (s *AppSink) lend(b *buffers.Buffer, yield func(*buffers.Buffer) bool) bool {
	defer func() { s.returned <- struct{}{} }() // even if the body panics
	s.lentAt.Store(new(time.Now()))
	defer s.lentAt.Store(nil)
	return yield(b)
}

// lentFor returns how long the loop's body has had its present buffer, or 0.
func (s *AppSink) lentFor() time.Duration {
	if since := s.lentAt.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// Frames runs the pipeline, and yields each buffer that reaches its appsink, or else the open end of its line.
// The loop's body borrows the buffer. If the pipeline fails, the last pair holds the error. Leaving the loop
// aborts the pipeline; to drain it, call [Pipeline.Stop] and let the loop run out.
func (p *Pipeline) Frames(ctx context.Context) iter.Seq2[*buffers.Buffer, error] {
	return func(yield func(*buffers.Buffer, error) bool) {
		sink, err := p.appSink()
		if err != nil {
			yield(nil, err)
			return
		}
		ctx, abort := context.WithCancel(ctx)
		var running sync.WaitGroup
		running.Go(func() { err = p.run(ctx) })
		defer running.Wait()
		defer abort()
		for b := range sink.Frames() {
			if !yield(b, nil) {
				return
			}
		}
		running.Wait()
		if err != nil {
			yield(nil, err)
		}
	}
}

// appSink claims the pipeline's one run, and returns its one appsink, which it adds to an open end if need be.
func (p *Pipeline) appSink() (*AppSink, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.addTapped(); err != nil {
		return nil, err
	}
	ends := slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool {
		_, isAppSink := n.element.(*AppSink)
		return !isAppSink && (n.isSink() || len(n.outputs) > 0)
	})
	if len(ends) > 1 {
		ends = slices.DeleteFunc(ends, func(n *node) bool { return n.rule.has(MayEnd) })
	}
	if len(ends) != 1 {
		const needs = "Frames needs one appsink, or one chain that ends without a sink"
		return nil, Invalidf("%s, but there are %d", needs, len(ends))
	}
	if err := p.claim(); err != nil {
		return nil, err
	}
	if sink, ok := ends[0].element.(*AppSink); ok {
		return sink, nil
	}
	sink := &AppSink{}
	n, err := p.newNode(named{element: sink})
	if err != nil {
		return nil, err
	}
	p.nodes = append(p.nodes, n)
	return sink, connect(end{node: ends[0]}, end{node: n})
}
