package pipeline

import (
	"errors"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
)

// A Divider is a traced element that starts from pixels, and whose run is computed once for each part of a frame,
// such as each crop. Tensors that leave the run are those of the first part, then those of the second, and so on.
type Divider interface {
	// Divide returns the number of parts, which may be 0.
	Divide(b *buffers.Buffer) int
}

// A Batcher is a traced element that can take several parts of a frame at once, as a model with a batch axis can.
// The other elements of its run are then traced once for each of those parts, into the same graph.
type Batcher interface {
	// PartsAtOnce returns the capacity of the next batch, when so many parts are waiting: at least two.
	// Each is compiled once. Copies of the last part fill what is left of it, and give no results.
	PartsAtOnce(waiting int) int
	// TraceBatch is Trace, for more than one part. It takes the tensors of each, and returns those that it attaches.
	TraceBatch(t *Trace, parts [][]tensor.Tensor) ([][]tensor.Tensor, error)
}

// A Finisher is a traced element that hears when its run has computed all of a buffer's parts, even if there were none.
type Finisher interface {
	Finish(b *buffers.Buffer)
}

// A part is which of a buffer's parts is being computed. It stays attached, for later runs that start from the
// tensors of all.
type part struct{ index, count int }

// PartOf tells a trace's functions which part of the buffer they are called for, and how many there are.
func PartOf(b *buffers.Buffer) (index, count int) {
	if p, divided := buffers.Attached[part](b); divided {
		return p.index, p.count
	}
	return 0, 1
}

// turnTo makes PartOf give this part.
func (p part) turnTo(b *buffers.Buffer) {
	if index, count := PartOf(b); index != p.index || count != p.count {
		buffers.Attach(b, p)
	}
}

// Choose lets a [Divider] trace its parts in more than one way, such as at several widths. It returns what choose gives
// for the parts that are being traced. That is 0 for the first trace, which is made before there is a buffer.
// Each value is compiled once, so keep them few. Only the parts for which it is 0 are batched.
func (t *Trace) Choose(choose func(b *buffers.Buffer) int) int {
	if t.tracing.rule.Reads != 0 {
		t.failure = errors.New("only an element that starts from pixels can choose its trace")
	}
	t.program.choose = choose
	return t.program.group.choice
}

// A group is neighbouring parts of a buffer that one run of a program computes.
type group struct {
	first  part
	size   int // its capacity, for which it is traced
	count  int // of its parts that are real
	choice int // see Trace.Choose
}

// source returns the place whose part fills a place: its own, or for padding, the last that is real.
func (g group) source(place int) int { return min(place, g.count-1) }

// part returns the one at a place in the group.
func (g group) part(place int) part { return part{g.first.index + g.source(place), g.first.count} }

// keyAfter adds what tells the group's trace from others to the types of a part's tensors.
func (g group) keyAfter(incoming []array.Type) []array.Type {
	return append(slices.Clip(incoming), array.Type{Shape: array.Shape{g.size, g.choice}})
}

// tensorsOf returns the share of all a buffer's tensors that belongs to so many parts, from p on.
func (p part) tensorsOf(all []tensor.Tensor, parts int) []tensor.Tensor {
	each := len(all) / p.count
	return all[p.index*each : (p.index+parts)*each]
}

// groupFrom returns the next group: as many parts as the run's Batcher takes, of those that trace as the first does.
func (p *program) groupFrom(first part, b *buffers.Buffer, incoming []tensor.Tensor) group {
	g := group{first: first, size: 1, count: 1, choice: p.choiceFor(first, b)}
	waiting := first.count - first.index
	if waiting == 1 || g.choice != 0 {
		return g
	}
	batcher := p.fusion.batcher()
	if batcher == nil {
		return g
	}
	haveSameType := func(x, y tensor.Tensor) bool { return nodeOf(x).Type.Equal(nodeOf(y).Type) }
	tracesAlike := func(other part) bool {
		return p.choiceFor(other, b) == g.choice &&
			slices.EqualFunc(first.tensorsOf(incoming, 1), other.tensorsOf(incoming, 1), haveSameType)
	}
	alike := 1
	for alike < min(waiting, mostInGroup) && tracesAlike(part{first.index + alike, first.count}) {
		alike++
	}
	if alike > 1 {
		g.size = min(max(batcher.PartsAtOnce(alike), 1), mostInGroup)
		g.count = min(g.size, alike)
	}
	return g
}

// mostInGroup bounds the size of a graph, which has a copy of the other elements' work for each part.
const mostInGroup = 64

func (p *program) choiceFor(of part, b *buffers.Buffer) int {
	if p.choose == nil {
		return 0
	}
	of.turnTo(b)
	return p.choose(b)
}

// batcher returns the run's first Batcher, or nil.
func (f *fusion) batcher() Batcher {
	for _, n := range f.members {
		if batcher, batches := n.host.Load().element.(Batcher); batches {
			return batcher
		}
	}
	return nil
}

// finish tells each Finisher of the run.
func (f *fusion) finish(b *buffers.Buffer) error {
	for _, n := range f.members {
		finisher, finishes := n.host.Load().element.(Finisher)
		if !finishes {
			continue
		}
		err := n.guard(func() error {
			finisher.Finish(b)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
