package engine

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/weft/weft/internal/engine/array"
)

// A Function is traced and compiled for each kind of argument that it meets. It is safe for concurrent use.
//
// Every shape and branch in a graph is fixed. Where one depends on the data, the trace asks for that value, and the
// function is cut into stages there. Each stage computes one such answer, which picks the next stage. So the compiled
// stages form a tree. For a function that keeps the rows of x whose score is positive:
//
//	x is float32[100,5] ── stage 1: compute the scores, and count the positive ones
//	                         ├─ the count is 3 ── stage 2: take 3 rows
//	                         └─ the count is 7 ── stage 2: take 7 rows
//
// A count that has not been seen before costs one more trace, which adds one more branch. Stage 1 is not compiled or
// run again for it.
//
// Most functions ask for no value, and have one stage. The last stage is the caller's to compile and run; R is what
// the caller makes of it.
type Function[A, R any] struct {
	// Define traces the function. It must do the same each time that it gets the same types and answers.
	Define func(t *Tracer[A], arg A) (R, error)

	mu     sync.Mutex
	first  fork[A]
	stages int // made since the last pruning
}

// A Feed gets an input's value from a function's argument.
type Feed[A any] func(A) (array.Array, error)

// A stage appends to a call's values: first what its feeds give, then its outputs, of which the last is the answer.
type stage[A any] struct {
	feeds   []Feed[A]
	sources []int // the values that are its inputs
	program *Program
	carried []int   // its other outputs, which later stages read, by their place in the order of Tracer.enter
	next    fork[A] // by the answer
	result  any     // of the last stage, which has no program
}

// A fork holds the stage for each key, the most recently used first. A key is the types of the inputs, or an answer.
type fork[A any] []branch[A]

type branch[A any] struct {
	key   []byte
	stage *stage[A]
}

// These bound what stays compiled: the types of input, the answers to one question, and the stages in all.
const (
	keptVariants = 16
	keptAnswers  = 128
	keptStages   = 4096
)

func (f fork[A]) find(key []byte) *stage[A] {
	for i, b := range f {
		if bytes.Equal(b.key, key) {
			copy(f[1:], f[:i])
			f[0] = b
			return b.stage
		}
	}
	return nil
}

// add puts a stage first. If the fork is full, it drops the least recently used.
func (f *fork[A]) add(key []byte, s *stage[A], capacity int) {
	kept := min(len(*f), capacity-1)
	*f = slices.Delete(*f, kept, len(*f))
	*f = slices.Insert(*f, 0, branch[A]{slices.Clone(key), s})
}

// Prepare traces the function before there is an argument, as far as that can be done.
// It reports false if the trace needs values.
func (f *Function[A, R]) Prepare(types []array.Type) (result R, ready bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := newTracer[A](nil, nil, nil)
	s, err := f.trace(&f.first, signature(nil, types), t)
	if t.lackedValue {
		return result, false, nil
	}
	if err != nil {
		return result, false, err
	}
	return s.result.(R), true, nil
}

// Resolve runs every stage but the last, and leaves that one's inputs in the call.
// Arguments for which the types are the same must trace the same.
func (f *Function[A, R]) Resolve(c *Call, arg A, types []array.Type) (result R, err error) {
	c.begin()
	c.signature = signature(c.signature[:0], types)
	at, key := &f.first, c.signature
	for {
		s, err := f.stageAt(at, key, c, arg)
		if err != nil {
			return result, err
		}
		for _, feed := range s.feeds {
			value, err := feed(arg)
			if err != nil {
				return result, err
			}
			c.values = append(c.values, value)
		}
		c.choose(s.sources)
		if s.program == nil {
			return s.result.(R), nil
		}
		outputs, err := c.Run(s.program)
		if err != nil {
			return result, err
		}
		c.passed = append(c.passed, s)
		answer := outputs[len(outputs)-1]
		at, key = &s.next, answer.Data
	}
}

// stageAt returns a fork's stage for a key, and traces the function if there is none yet.
func (f *Function[A, R]) stageAt(at *fork[A], key []byte, c *Call, arg A) (*stage[A], error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := at.find(key); s != nil {
		return s, nil
	}
	return f.trace(at, key, newTracer(new(arg), c.passed, c.values))
}

// trace adds the stages that follow those which the call has passed, and returns the first of them.
func (f *Function[A, R]) trace(at *fork[A], key []byte, t *Tracer[A]) (*stage[A], error) {
	result, err := f.Define(t, t.argument())
	if err != nil {
		return nil, err
	}
	f.stages += len(t.made)
	if f.stages > keptStages { // keep only the first stages
		for _, b := range f.first {
			b.stage.next = nil
		}
		f.stages = 0
	}
	t.made[len(t.made)-1].result = result
	if at == &f.first {
		at.add(key, t.made[0], keptVariants)
	} else {
		at.add(key, t.made[0], keptAnswers)
	}
	return t.made[0], nil
}

func signature(key []byte, types []array.Type) []byte {
	for _, t := range types {
		key = append(key, byte(t.DType), byte(t.Rank()))
		for _, size := range t.Shape {
			key = binary.AppendUvarint(key, uint64(size))
		}
	}
	return key
}
