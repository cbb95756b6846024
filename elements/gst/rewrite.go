//go:build cgo

package gst

import (
	"cmp"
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
			if n.kind, err = kindNamed(strings.TrimPrefix(n.Kind, launch.ForeignPrefix)); err != nil {
				return nil, err
			}
		}
	}
	for _, n := range g.adoptees() {
		if err := n.adopt(); err != nil {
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
			designs = append(designs, &design{})
			n.join(designs[len(designs)-1])
		}
		n.design.members = append(n.design.members, n)
	}
	return designs, nil
}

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

// cut takes GStreamer's elements out of the chains, and gives their links to the designs.
func (g *graph) cut() (chains []launch.Chain, ends []end) {
	add := func(item launch.Item) { chains[len(chains)-1] = append(chains[len(chains)-1], item) }
	addEnd := func(p port, enters bool, number int) {
		ends = append(ends, end{p.node, enters, number, len(chains) - 1, len(chains[len(chains)-1])})
		add(launch.Item{})
	}
	for _, chain := range g.chains {
		for i, p := range chain {
			last, d := i == len(chain)-1, p.design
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
			// A line that ends without a sink gets one from Pipeline.Frames.
			dangles := d != nil && last && p.written.Reference == "" && p.outputs == nil && (p.kind.needsOutput() || len(p.kind.discovered()) > 0)
			if dangles || d != nil && !last && chain[i+1].design == nil {
				chains = append(chains, nil)
				addEnd(p, false, d.addOutlet(p))
			}
		}
	}
	return chains, ends
}

// itemFor returns the element at an end. A bin with one way in and one out is a filter. In any other each end
// stands alone, since a filter would have to flush before the other inputs had ended.
func (g *graph) itemFor(e end) launch.Item {
	d := e.design
	switch filters := len(d.inlets) == 1 && len(d.outlets) == 1; {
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
	return launch.Chain{g.item(d.members[0], &runner{bin: d.shared()}), g.item(d.members[0], &anchor{bin: d.shared()})}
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
	if g.cut(); len(designs) != 1 {
		return nil, fmt.Errorf("its line must be one linked group of elements, not %d", len(designs))
	}
	d := designs[0]
	return d, cmp.Or(checkEnds("input", len(d.inlets), enters), checkEnds("output", len(d.outlets), leaves), d.check())
}

func checkEnds(what string, count int, wanted bool) error {
	if count == 0 && !wanted || count == 1 && wanted {
		return nil
	}
	return fmt.Errorf("its line has an %s too many; end each chain in a sink, or link it", what)
}
