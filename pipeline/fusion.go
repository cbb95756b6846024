package pipeline

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/inuse"
)

// A fusion is a run of traced elements that computes as one graph. Its first member does the work.
type fusion struct {
	number  int // the place of its first member among the pipeline's nodes
	members []*node
	program atomic.Pointer[program]
	demand  modelUse
}

// A program is what a fusion runs: the function of its members, compiled for each set of types that it meets.
// Set gives the fusion a new one.
type program struct {
	fusion      *fusion
	function    engine.Function[*buffers.Buffer, *variant]
	runs        inuse.Idle[run]
	overlaps    bool                           // its frames are left pending; see overlap.go
	incoming    []array.Type                   // the tensors of one part
	group       group                          // the parts that it is computing
	choose      func(*buffers.Buffer) int      // see Trace.Choose
	mostTensors int                            // that it attaches to one buffer
	latest      atomic.Pointer[engine.Program] // for the plan
	preview     func() (undo func())           // while Set prepares it; see span.preview
}

// A variant is the last stage of a fusion, compiled for one set of types.
type variant struct {
	results  []result
	program  *engine.Program
	attached int // outputs from here on are attached to the buffer; those before are results
	counts   int // and from here on they are the rows that each selection has kept
}

// fuse groups the traced elements into maximal runs. One that starts from pixels again may need the results before it.
func (p *Pipeline) fuse() {
	for i, n := range p.nodes {
		if !n.traced || n.rule.has(Unfused) {
			continue
		}
		n.fusion = n.inputs[0].from.fusion
		if n.fusion == nil || p.NoFuse || n.rule.Reads == 0 {
			n.fusion = &fusion{number: i}
			n.fusion.use(n.fusion.newProgram())
		}
		n.fusion.members = append(n.fusion.members, n)
	}
}

func (n *node) leadsFusion() bool { return n.fusion != nil && n.fusion.members[0] == n }

func (f *fusion) newProgram() *program {
	p := &program{fusion: f}
	p.function.Define = p.compile
	return p
}

func (f *fusion) use(p *program) { f.program.Store(p) }

// compiled returns what the fusion has compiled last, or nil.
func (f *fusion) compiled() *engine.Program { return f.program.Load().latest.Load() }

func (f *fusion) last() *node { return f.members[len(f.members)-1] }

// needsTensors reports whether the run starts from, or passes on, tensors that it did not make.
func (f *fusion) needsTensors() bool { return f.members[0].need.tensors }

// warmUp compiles a run that starts from pixels, so that a model which does not fit fails before data flows.
func (f *fusion) warmUp() (err error) {
	if !f.needsTensors() {
		_, _, err = f.program.Load().prepare(nil)
	}
	return err
}

// prepare compiles the program for some types of tensor, and returns the types that it will attach.
// They are not known if they depend on the data.
func (p *program) prepare(incoming []array.Type) (attached []array.Type, known bool, err error) {
	p.incoming = incoming
	p.group = group{first: part{count: 1}, size: 1, count: 1}
	v, known, err := p.function.Prepare(p.group.keyAfter(incoming))
	if err != nil || !known {
		return nil, false, err
	}
	return slices.Clone(v.program.Outputs()[v.attached:v.counts]), true, nil
}

// trace has each member add its work on the tensors of each part, which it replaces.
// It returns those that each member leaves on the first part.
func (p *program) trace(t *Trace, parts [][]tensor.Tensor) (attached [][]tensor.Tensor, err error) {
	if p.preview != nil {
		undo := p.preview()
		defer undo()
	}
	for _, n := range p.fusion.members {
		t.tracing = n
		if err := t.add(n.currentElement().(Traced), parts); err != nil {
			return nil, err
		}
		attached = append(attached, slices.Clone(parts[0]))
	}
	return attached, nil
}

// add traces an element: on all the parts together if it is a Batcher, and else on each in turn.
func (t *Trace) add(element Traced, parts [][]tensor.Tensor) error {
	n := t.tracing
	batcher, batches := element.(Batcher)
	isBatch := batches && len(parts) > 1
	if isBatch {
		t.place = 0
		err := n.guard(func() error {
			made, err := batcher.TraceBatch(t, parts)
			if err == nil && len(made) != len(parts) {
				return fmt.Errorf("TraceBatch gave %d parts for %d", len(made), len(parts))
			}
			copy(parts, made)
			return err
		})
		if err != nil {
			return err
		}
	}
	for place := range parts {
		t.place = place
		t.Tensors = parts[place]
		if !isBatch {
			if err := n.guard(func() error { return element.Trace(t) }); err != nil {
				return err
			}
		}
		if err := t.err(); err != nil {
			return n.blame(err)
		}
		parts[place] = t.Tensors
	}
	return nil
}

func (n *node) currentElement() Element {
	n.pipeline.mu.Lock()
	defer n.pipeline.mu.Unlock()
	return n.element
}

func (p *program) compile(tracer *engine.Tracer[*buffers.Buffer], _ *buffers.Buffer) (*variant, error) {
	f := p.fusion
	t := &Trace{program: p, tracer: tracer, tracing: f.members[0]}
	parts := make([][]tensor.Tensor, p.group.size)
	for place := range parts {
		for i, of := range p.incoming {
			each := len(p.incoming)
			value := func(b *buffers.Buffer) (array.Array, error) {
				return nodeOf(b.Tensors[p.group.source(place)*each+i]).Value()
			}
			parts[place] = append(parts[place], tensorOf(t.input(of, value)))
		}
	}
	attached, err := p.trace(t, parts)
	if err != nil {
		return nil, err
	}
	v := &variant{results: t.results, attached: len(t.outputs)}
	if f.last().below.tensors {
		for _, x := range slices.Concat(parts...) {
			t.outputs = append(t.outputs, nodeOf(x))
		}
	}
	v.counts = len(t.outputs)
	f.remarkUnread(attached, t.outputs)
	v.program, err = t.finish()
	if err != nil {
		return nil, f.last().blame(err)
	}
	p.overlaps = p.overlaps || f.mayOverlap(t, v.program)
	p.mostTensors = max(p.mostTensors, (v.counts-v.attached)/len(parts))
	p.latest.Store(v.program)
	*t = Trace{} // an element's closure may hold it, and the program has its own copy of the weights
	return v, nil
}

// remarkUnread tells of the tensors that members attach, and that the outputs do not need.
func (f *fusion) remarkUnread(attached [][]tensor.Tensor, outputs []*graph.Node) {
	if len(outputs) == 0 {
		f.last().host.Load().Log().Warn(`nothing reads its tensors, so they are not computed; is "nms" missing?`)
		return
	}
	uses := graph.Graph{Outputs: outputs}.Uses()
	for i, n := range f.members {
		all := len(attached[i])
		unread := slices.DeleteFunc(attached[i], func(x tensor.Tensor) bool {
			read := nodeOf(x)
			if _, reshaped := read.Op.(op.Reshape); reshaped { // a second reshape replaces the first
				read = read.Args[0]
			}
			return uses[read] > 0
		})
		if len(unread) > 0 && n.rule.Attaches != 0 {
			n.remark(fmt.Sprintf("nobody reads %d of its %d tensors, so they are not computed", len(unread), all))
		}
	}
}
