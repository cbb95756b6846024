//go:build cgo

package gst

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/pipeline"
)

func init() { pipeline.RegisterFramework(framework{}) }

// framework is GStreamer, as a [pipeline.Framework].
type framework struct{}

// Rewrite replaces each connected group of GStreamer's elements by elements of this package that share one bin.
func (framework) Rewrite(chains []launch.Chain, isForeign func(kind string) bool) ([]launch.Chain, error) {
	g, err := newGraph(chains)
	if err != nil {
		return nil, err
	}
	designs, err := g.divide(isForeign)
	if err != nil {
		return nil, err
	}
	rewritten, ends := g.cut()
	for _, d := range designs {
		if err := d.check(); err != nil {
			return nil, err
		}
		if len(d.inlets)+len(d.outlets) == 0 {
			rewritten = append(rewritten, g.standAlone(d))
		}
	}
	for _, e := range ends {
		rewritten[e.chain][e.index] = g.itemFor(e)
	}
	return rewritten, nil
}

// divide finds the elements that are GStreamer's, and gives each connected group of them a design.
func (g *graph) divide(isForeign func(kind string) bool) (designs []*design, err error) {
	for _, n := range g.nodes {
		if isForeign(n.Kind) {
			n.kind, err = kindNamed(strings.TrimPrefix(n.Kind, launch.ForeignPrefix))
			if err != nil {
				return nil, err
			}
		}
	}
	for _, n := range g.nodesToMove() {
		if err := n.moveToGStreamer(); err != nil {
			return nil, err
		}
	}
	for _, n := range g.nodes {
		if n.kind == nil {
			continue
		}
		if n.name == "" {
			n.name = g.freeName(n.kind.name)
		}
		if n.design == nil {
			d := &design{}
			designs = append(designs, d)
			n.join(d)
		}
		n.design.members = append(n.design.members, n)
	}
	return designs, nil
}

// join gives the design to an element of GStreamer's, and to all of GStreamer's that are linked to it.
func (n *node) join(d *design) {
	if n.kind != nil && n.design == nil {
		n.design = d
		for _, neighbour := range slices.Concat(n.inputs, n.outputs) {
			neighbour.join(d)
		}
	}
}

// An end is a place in the rewritten chains where buffers enter a bin, or leave it.
type end struct {
	*node
	enters       bool
	number       int // among the design's inlets, or outlets
	chain, index int
}

// cut takes GStreamer's elements out of the chains, and gives their links to the designs. Where a chain enters a bin
// it ends in an empty item, and where it leaves one a new chain starts with an empty item. The ends say where those
// items are, so that they can be filled in once the designs are complete. For example,
//
//	videotestsrc ! videoflip ! gamma ! jsonsink
//
// becomes the chains "videotestsrc ! (inlet)" and "(outlet) ! jsonsink", and the design "videoflip ! gamma".
func (g *graph) cut() (chains []launch.Chain, ends []end) {
	add := func(item launch.Item) {
		last := len(chains) - 1
		chains[last] = append(chains[last], item)
	}
	addEnd := func(p port, enters bool, number int) {
		last := len(chains) - 1
		ends = append(ends, end{node: p.node, enters: enters, number: number, chain: last, index: len(chains[last])})
		add(launch.Item{})
	}
	for _, chain := range g.chains {
		for i, p := range chain {
			d := p.design
			switch {
			case d == nil && i == 0:
				chains = append(chains, launch.Chain{p.written})
			case d == nil:
				add(p.written)
			case i > 0 && chain[i-1].design == nil:
				addEnd(p, true, d.addInlet(p))
			case i > 0:
				d.link(chain[i-1], p)
			}
			if d != nil && leavesBin(chain, i) {
				chains = append(chains, nil)
				addEnd(p, false, d.addOutlet(p))
			}
		}
	}
	return chains, ends
}

// leavesBin reports whether the output of chain[i], which is GStreamer's, goes to one of Weft's elements.
func leavesBin(chain []port, i int) bool {
	if i+1 < len(chain) {
		return chain[i+1].design == nil
	}
	// A line that ends without a sink gets one from Pipeline.Frames.
	p := chain[i]
	isUnlinked := p.written.Reference == "" && p.outputs == nil
	return isUnlinked && (p.kind.needsOutput() || len(p.kind.discovered()) > 0)
}

// itemFor returns the element at an end. A bin with one way in and one out is a filter. In any other each end
// stands alone, since a filter would have to flush before the other inputs had ended.
func (g *graph) itemFor(e end) launch.Item {
	d := e.design
	filters := len(d.inlets) == 1 && len(d.outlets) == 1
	switch {
	case filters && e.enters:
		return g.item(e.node, &Filter{Line: d.summary(), design: d})
	case filters:
		return launch.Item{Reference: d.inlets[0].to.name + "."}
	case e.enters:
		return g.item(e.node, &Sink{Line: d.summary(), bin: d.shared(), inlet: e.number})
	}
	source := e.node
	if i := slices.IndexFunc(d.members, func(n *node) bool { return n.inputs == nil }); i >= 0 && len(d.inlets) == 0 {
		source = d.members[i] // results bear the name of the camera, not of the caps after it
	}
	return g.item(source, &Source{Line: d.summary(), bin: d.shared(), outlet: e.number})
}

// standAlone returns the chain that runs a bin which has no link to Weft.
func (g *graph) standAlone(d *design) launch.Chain {
	source := g.item(d.members[0], &standaloneSource{bin: d.shared()})
	sink := g.item(d.members[0], &standaloneSink{bin: d.shared()})
	return launch.Chain{source, sink}
}

// item names an element after a node. A source with no name of its own is numbered by the pipeline, whose branches
// may have others of its kind.
func (g *graph) item(n *node, element any) launch.Item {
	name := n.name
	if _, isSource := element.(*Source); isSource && n.property("name") == "" {
		name = ""
	} else if n.Element != nil {
		name = g.freeName(name + "-")
	}
	n.Element = element
	return launch.Item{Kind: n.kind.name, Properties: []launch.Property{{Name: "name", Value: name}}, Element: element}
}

// designOf returns the design of one chain of GStreamer's elements, with the ends that its element needs.
func designOf(line string, enters, leaves bool) (*design, error) {
	chains, err := launch.Parse(line)
	if err != nil {
		return nil, err
	}
	outside := launch.Item{Reference: "."}
	if enters {
		chains[0] = slices.Insert(chains[0], 0, outside)
	}
	if leaves {
		chains[len(chains)-1] = append(chains[len(chains)-1], outside)
	}
	g, err := newGraph(chains)
	if err != nil {
		return nil, err
	}
	designs, err := g.divide(func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	g.cut() // only for the links and ends that it gives the design
	if len(designs) != 1 {
		return nil, fmt.Errorf("its line must be one linked group of elements, not %d", len(designs))
	}
	d := designs[0]
	if err := checkEnds("input", len(d.inlets), enters); err != nil {
		return nil, err
	}
	if err := checkEnds("output", len(d.outlets), leaves); err != nil {
		return nil, err
	}
	if err := d.check(); err != nil {
		return nil, err
	}
	return d, nil
}

func checkEnds(what string, count int, wanted bool) error {
	if count == 0 && !wanted || count == 1 && wanted {
		return nil
	}
	return fmt.Errorf("its line has an %s too many; end each chain in a sink, or link it", what)
}
