package vision

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/pipeline"
)

// With a batch size above 1, infer is a filter that holds frames back. Each frame takes a slot in a batch, which the
// frames of other streams and pipelines may share, and goes on in order once that batch is full or has waited enough.

// A job is a frame, and a place in a batch for each of its parts. A repeated one has none.
type job struct {
	frame *buffers.Buffer
	slots []slot
	due   time.Time
}

type slot struct {
	*batch
	place int
}

// mostWaiting leaves room for a batch, and within reason for the repeated frames that lie between.
func (e *Infer) mostWaiting() int { return min(e.BatchSize*min(max(e.InferenceInterval, 1), 64), 64) }

// Process implements [pipeline.Filter], which the element is only while it batches.
func (e *Infer) Process(b *buffers.Buffer, out pipeline.Output) error {
	j := job{due: time.Now().Add(e.BatchTimeout)}
	_, parts := pipeline.PartOf(b)
	for i := 0; i < parts && !b.Flags.Has(buffers.Repeated); i++ {
		own := b.Tensors[i*len(b.Tensors)/parts : (i+1)*len(b.Tensors)/parts]
		if err := checkOne(own); err != nil {
			return err
		}
		input, err := graph.Handle(own[0]).Node().Value()
		if err != nil {
			return err
		}
		batcher := e.batcherFor(input.Type)
		var line crop
		if batcher.key.countsWidth {
			line, err = cropAt(b, i, parts)
			if err != nil {
				return err
			}
		}
		joined, place := batcher.submit(input.Data, line.inputWidth, e.host)
		j.slots = append(j.slots, slot{joined, place})
	}
	j.frame = b.Retain()
	e.waiting = append(e.waiting, j)
	return e.Wake(out)
}

func (e *Infer) batcherFor(input array.Type) *batcher {
	if b := e.batchers[input.String()]; b != nil {
		return b
	}
	b := joinBatcher(e, input)
	if why := b.whyUnbatched(); why == nil {
		const remark = "runs in batches of up to %d frames, with any stream that has the same model; " +
			"a frame waits at most %v for its batch"
		e.host.Remark(fmt.Sprintf(remark, b.key.size, e.BatchTimeout))
	} else if !b.key.countsWidth && !e.hasWarned {
		e.hasWarned = true
		text := fmt.Sprintf("batch-size has no effect, and the model runs frame by frame: %v", why)
		e.host.Log().Warn(text)
		e.host.Remark(text)
	}
	if e.batchers == nil {
		e.batchers = map[string]*batcher{}
	}
	e.batchers[input.String()] = b
	return b
}

// Wake implements [pipeline.Waker]. It passes on the frames that need wait no longer.
func (e *Infer) Wake(out pipeline.Output) error {
	for len(e.waiting) > 0 {
		oldest := e.waiting[0]
		e.host.WakeAt(oldest.due) // before looking, or this could undo the wake of whoever has just filled the batch
		if len(e.waiting) > e.mostWaiting() {
			oldest.await(e.host.Context())
		} else if !oldest.isReady() {
			return nil
		}
		if err := e.deliverOldest(out); err != nil {
			return err
		}
	}
	return nil
}

// isReady reports whether the job's batches are full, or its time is up.
func (j job) isReady() bool {
	return !time.Now().Before(j.due) || !slices.ContainsFunc(j.slots, slot.isOpen)
}

func (s slot) isOpen() bool {
	select {
	case <-s.closed:
		return false
	default:
		return true
	}
}

func (j job) await(ctx context.Context) {
	for _, slot := range j.slots {
		select {
		case <-slot.closed:
		case <-time.After(time.Until(j.due)):
		case <-ctx.Done():
		}
	}
}

// deliverOldest runs the oldest frame's batches as they stand, unless they have run, and pushes it.
func (e *Infer) deliverOldest(out pipeline.Output) error {
	j := e.waiting[0]
	e.waiting = slices.Delete(e.waiting, 0, 1)
	defer j.frame.Release()
	select {
	case <-e.host.Aborted():
		return nil
	default:
	}
	j.frame.Tensors = nil
	for _, slot := range j.slots {
		if slot.finish(e.host, j.frame.Stream) {
			e.host.Count(j.frame.Stream, "batches", 1)
		}
		if slot.err != nil {
			return pipeline.Fatal(slot.err) // no one frame is the cause
		}
		j.frame.Tensors = append(j.frame.Tensors, slot.outputsAt(slot.place)...)
	}
	return out.Push(j.frame)
}

// EndStream implements [pipeline.StreamEnder]. The stream's frames wait no longer.
func (e *Infer) EndStream(s buffers.Stream, out pipeline.Output) (err error) {
	isOfStream := func(j job) bool { return j.frame.Stream == s }
	for slices.ContainsFunc(e.waiting, isOfStream) {
		failure := e.deliverOldest(out) // the rest must leave too
		err = cmp.Or(err, failure)
	}
	return err
}

// StreamOffline implements [pipeline.StreamWatcher]. The stream's frames wait no longer.
func (e *Infer) StreamOffline(s buffers.Stream, out pipeline.Output) error {
	return e.EndStream(s, out)
}

// Flush implements [pipeline.Flusher]. No frame waits any longer.
func (e *Infer) Flush(out pipeline.Output) error {
	for len(e.waiting) > 0 {
		if err := e.deliverOldest(out); err != nil {
			return err
		}
	}
	return nil
}

// Close implements [io.Closer].
func (e *Infer) Close() error {
	for _, j := range e.waiting {
		j.frame.Release()
	}
	for _, b := range e.batchers {
		b.leave()
	}
	e.waiting = nil
	e.batchers = nil
	return nil
}
