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
	"github.com/weft/weft/internal/stream"
)

// A fusion is a run of traced elements that computes as one graph. Its first member does the work.
type fusion struct {
	members     []*node
	function    *engine.Function[*buffers.Buffer, *variant]
	call        engine.Call
	incoming    []array.Type
	mostTensors int
	memories    map[string]*stream.Memory      // by source
	latest      atomic.Pointer[engine.Program] // for the plan
}

// A variant is the last stage of a fusion, compiled for one set of types.
type variant struct {
	results  []result
	program  *engine.Program
	outputs  []array.Array
	attached int // outputs from here on are attached to the buffer; those before are results
	counts   int // and from here on they are the rows that each selection has kept
}

// fuse groups the traced elements into maximal runs. One that starts from pixels again may need the results before it.
func (p *Pipeline) fuse() {
	for _, n := range p.nodes {
		if _, traced := n.element.(Traced); !traced || n.rule.has(stream.Unfused) {
			continue
		}
		if n.fusion = n.inputs[0].from.fusion; n.fusion == nil || p.NoFuse || n.rule.Reads == 0 {
			n.fusion = &fusion{memories: map[string]*stream.Memory{}}
			n.fusion.reset()
		}
		n.fusion.members = append(n.fusion.members, n)
	}
}

// reset drops what has been compiled.
func (f *fusion) reset() { f.function = &engine.Function[*buffers.Buffer, *variant]{Define: f.compile} }

func (f *fusion) last() *node { return f.members[len(f.members)-1] }

// needsTensors reports whether the run starts from, or passes on, tensors that it did not make.
func (f *fusion) needsTensors() bool { return f.members[0].need.tensors }

// warmUp compiles a run that starts from pixels, so that a model which does not fit fails before data flows.
func (f *fusion) warmUp() (err error) {
	if !f.needsTensors() {
		_, _, err = f.function.Prepare(nil)
	}
	return err
}

func (f *fusion) compile(tracer *engine.Tracer[*buffers.Buffer], _ *buffers.Buffer) (v *variant, err error) {
	t := &Trace{tracer: tracer, tracing: f.members[0]}
	for i, of := range f.incoming {
		t.Tensors = append(t.Tensors, tensorOf(t.input(of, func(b *buffers.Buffer) (array.Array, error) {
			return nodeOf(b.Tensors[i]).Value()
		})))
	}
	attached := make([][]tensor.Tensor, len(f.members))
	for i, n := range f.members {
		t.tracing = n
		if err = n.element.(Traced).Trace(t); err == nil {
			err = t.err()
		}
		if attached[i] = slices.Clone(t.Tensors); err != nil {
			return nil, n.blame(err)
		}
	}
	v = &variant{results: t.results, attached: len(t.outputs)}
	if f.last().below.tensors {
		for _, x := range t.Tensors {
			t.outputs = append(t.outputs, nodeOf(x))
		}
	}
	v.counts = len(t.outputs)
	f.remarkUnread(attached, t.outputs)
	if v.program, err = t.finish(); err != nil {
		return nil, f.last().blame(err)
	}
	for i, of := range v.program.Outputs() {
		if v.outputs = append(v.outputs, array.Array{Type: of}); i < v.attached || i >= v.counts {
			v.outputs[i] = array.New(of)
		}
	}
	f.mostTensors = max(f.mostTensors, v.counts-v.attached)
	f.latest.Store(v.program)
	*t = Trace{} // an element's closure may hold it, and the program has its own copy of the weights
	return v, nil
}

// remarkUnread tells of the tensors that members attach, and that the outputs do not need.
func (f *fusion) remarkUnread(attached [][]tensor.Tensor, outputs []*graph.Node) {
	if len(outputs) == 0 {
		f.last().hosts[0].Log().Warn(`nothing reads its tensors, so they are not computed; is "nms" missing?`)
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
