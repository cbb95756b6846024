package pipeline

import (
	"time"

	"github.com/weft/weft/buffers"
)

// Under overload a camera may wait a second for its turn at the model. If its frame had left the queue before that
// wait, the result would be a second old. So a queue that leads straight to a model waits for the turn first, and only
// then takes a frame, which is the newest if it is behind. That turn is a reservation. It travels with the frame, and
// the fused run claims it.

// longestReservation is how long a core is kept for a frame that has not got to its model. Only something that blocks
// on the way can take that long.
const longestReservation = 50 * time.Millisecond

// A reservation is attached to the frame that it was made for.
type reservation struct{ *turn }

// findModels tells each queue the model that it reserves turns at, if any.
func (p *Pipeline) findModels() {
	for _, n := range p.nodes {
		if n.queue != nil {
			n.queue.model = n.modelAhead()
		}
	}
}

// modelAhead returns the fused run that follows a node, with nothing in between that may block, or nil.
// The caller holds the pipeline's lock.
func (n *node) modelAhead() *fusion {
	for len(n.outputs) == 1 {
		n = n.outputs[0].to
		if n.leadsFusion() {
			return n.fusion
		}
		if n.queue != nil || n.rule.has(Clocked) || !n.rule.has(Quick|Samples|Joins) {
			break
		}
	}
	return nil
}

// nextToInfer returns the stream of the oldest entry, if that is a frame for which a turn should be reserved.
func (q *queue) nextToInfer() *stream {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.model == nil || len(q.backlog.entries) == 0 {
		return nil
	}
	if oldest := q.backlog.entries[0]; oldest.isLookedAt && q.reservesFor(oldest.stream()) {
		return oldest.stream()
	}
	return nil
}

// reservesFor reports whether a stream's frames wait for their turn in the queue. Those of a live source that loses
// none, such as one that has met a file, do so if they share the model: see [link.pushInTurn]. But a frame that may
// have to wait for its timestamp must not keep the model meanwhile.
func (q *queue) reservesFor(s *stream) bool {
	n := q.node
	isShared := n.offer.live && q.model.members[0].offer.sources > 1
	return q.keepsUp(s) || isShared && (s.Live() || !n.below.paces)
}

// joinsCameras reports whether the link brings only files to a join that has cameras too. Nothing on the way to such a
// link makes a reservation.
func (l *link) joinsCameras() bool {
	return l.to.rule.has(Joins) && l.to.offer.live && l.to.queue == nil && !l.from.offer.live
}

// pushInTurn has a file's frame wait in line with the cameras' for the model after a join. A file always has another
// frame. So without that, it would get to the model first whenever no core was free, and the cameras never would.
func (l *link) pushInTurn(b *buffers.Buffer) error {
	n, s := l.to, streamOf(b)
	n.pipeline.mu.Lock()
	model := n.modelAhead()
	n.pipeline.mu.Unlock()
	if model == nil || s.Live() || !n.looksAt(b) {
		return n.receive(b)
	}
	n.paceAtJoin(s.slotAt(n), b) // or the model would be kept waiting
	reserved, release := processScheduler.reserve(s, &model.demand)
	defer release()
	buffers.Attach(b, reserved)
	return n.receive(b)
}

// looksAt reports whether a buffer is a raw frame whose pixels are used from this node on, for results of its own.
func (n *node) looksAt(b *buffers.Buffer) bool {
	isPicture := b.Format.Media == buffers.RawVideo && len(b.Planes) > 0
	return isPicture && !b.Flags.Has(buffers.Repeated) && n.useOf(b) >= Sampled
}

// reserve waits until there is a core for a stream, and the model is free. Call release once the frame has been all
// the way downstream: until then the next would only wait at the model's door, and grow old there.
func (s *scheduler) reserve(of *stream, model *modelUse) (r reservation, release func()) {
	t := &turn{priority: liveInference, stream: of, reserves: model}
	s.mu.Lock()
	s.await(t)
	s.mu.Unlock()
	expiry := time.AfterFunc(longestReservation, func() { s.giveUp(t) })
	return reservation{t}, func() {
		expiry.Stop()
		s.end(t)
		s.leave(model)
	}
}

// giveUp frees the core of a reservation, unless that has been claimed.
func (s *scheduler) giveUp(t *turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.isUnclaimed() {
		s.stop(t)
		s.dispatch()
	}
}

// enter notes that a frame has come to a model, with a reservation or without.
func (s *scheduler) enter(model *modelUse) {
	s.mu.Lock()
	defer s.mu.Unlock()
	model.frames++
}

func (s *scheduler) leave(model *modelUse) {
	s.mu.Lock()
	defer s.mu.Unlock()
	model.frames--
	s.dispatch()
}

// skipTurn gives up any reservation of a frame that the model will not run on.
func skipTurn(b *buffers.Buffer) {
	if r, isReserved := buffers.Attached[reservation](b); isReserved {
		processScheduler.giveUp(r.turn)
	}
}

// awaitTurn returns the turn in which a fused run computes a frame. If the frame has had a reservation, as for the
// first model of a cascade, it keeps that place in the line.
func (f *fusion) awaitTurn(b *buffers.Buffer, h *Host) *turn {
	t := h.newTurn(b.Stream)
	if r, isReserved := buffers.Attached[reservation](b); isReserved {
		t.ticket = r.ticket
	}
	processScheduler.begin(t, &f.demand)
	return t
}
