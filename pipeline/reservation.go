package pipeline

import (
	"sync"
	"time"

	"github.com/weft/weft/buffers"
)

// Under overload a camera may wait a second for its turn at the model. If its frame had left the queue before that
// wait, the result would be a second old. So a queue that leads straight to a model waits for the turn first, and only
// then takes a frame, which is the newest if it is behind. That turn is a reservation. It travels with the frame, and
// the fused run claims it.

// longestReservation is how long a core and a model are kept for a frame that has not got there. Only something that
// blocks on the way can take that long.
const longestReservation = 50 * time.Millisecond

// A reservation is attached to the frame that it was made for.
type reservation struct{ *turn }

// findModels tells each queue, and each join that cameras share, the model that it reserves turns at, if any.
func (p *Pipeline) findModels() {
	for _, n := range p.nodes {
		if n.queue != nil || n.rule.has(Joins) && n.offer.live {
			n.model = n.modelAhead()
		}
	}
}

// modelAhead returns the fused run that follows a node, with nothing in between that may block, or nil.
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
	if q.node.model == nil || len(q.backlog.entries) == 0 {
		return nil
	}
	if oldest := q.backlog.entries[0]; oldest.isLookedAt && q.keepsUp(oldest.stream()) {
		return oldest.stream()
	}
	return nil
}

// needsReservation reports whether a frame comes to a join with none, though it is bound for the model after that.
// It may be a file's, or have passed an element that might have blocked.
func (n *node) needsReservation(b *buffers.Buffer) bool {
	if n.model == nil || n.queue != nil {
		return false
	}
	r, isReserved := buffers.Attached[reservation](b)
	return (!isReserved || r.reserves != &n.model.demand) && n.looksAt(b)
}

// receiveInTurn has such a frame wait in line with the others. Its stream may always have another frame. It would then
// get to the model first whenever no core was free, and those that wait for a reservation never would.
func (n *node) receiveInTurn(b *buffers.Buffer) error {
	s := streamOf(b)
	n.paceAtJoin(s.slotAt(n), b) // or the model would be kept waiting
	reserved, release := processScheduler.reserve(s, &n.model.demand, ticketOf(b))
	defer release()
	buffers.Attach(b, reserved)
	return n.receive(b)
}

// looksAt reports whether a buffer is a raw frame whose pixels are used from this node on, for results of its own.
func (n *node) looksAt(b *buffers.Buffer) bool {
	isPicture := b.Format.Media == buffers.RawVideo && b.HasPixels()
	return isPicture && !b.Flags.Has(buffers.Repeated) && n.useOf(b) >= Sampled
}

// reserve waits until there is a core for a stream, and the model is free. Call release once the frame has been all
// the way downstream: until then the next would only wait at the model's door, and grow old there.
// A ticket other than zero is a place in the line that the stream has had already.
func (s *scheduler) reserve(of *stream, model *modelUse, ticket uint64) (r reservation, release func()) {
	t := &turn{priority: liveInference, stream: of, reserves: model, ticket: ticket}
	s.mu.Lock()
	s.await(t)
	s.mu.Unlock()
	leave := sync.OnceFunc(func() { s.leave(model) })
	expiry := time.AfterFunc(longestReservation, func() {
		if s.giveUp(t) {
			leave()
		}
	})
	return reservation{t}, func() {
		expiry.Stop()
		s.end(t)
		leave()
	}
}

// giveUp frees the core of a reservation, and reports whether it still had one: it has none once it is claimed.
func (s *scheduler) giveUp(t *turn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !t.isUnclaimed() {
		return false
	}
	s.stop(t)
	s.dispatch()
	return true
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
	t.ticket = ticketOf(b)
	processScheduler.begin(t, &f.demand)
	return t
}

// ticketOf returns the place in the line of a frame's reservation, or zero.
func ticketOf(b *buffers.Buffer) uint64 {
	if r, isReserved := buffers.Attached[reservation](b); isReserved {
		return r.ticket
	}
	return 0
}
