//go:build cgo

package gst

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/line/launch"
)

// A node is an element of a launch line.
type node struct {
	launch.Item
	name            string
	kind            *kind // nil while the element is Weft's
	inputs, outputs []*node
	design          *design
}

// A port is an item of a chain: an element, or a reference to one or to its pad.
type port struct {
	*node
	pad     string
	written launch.Item
}

// A graph is a launch line with its references followed.
type graph struct {
	chains [][]port
	nodes  []*node
	named  map[string]*node
}

func newGraph(chains []launch.Chain) (*graph, error) {
	g := &graph{chains: make([][]port, len(chains)), named: map[string]*node{}}
	for i, chain := range chains {
		for _, item := range chain {
			n := &node{Item: item}
			g.chains[i] = append(g.chains[i], port{node: n, written: item})
			if item.Reference != "" {
				continue
			}
			if n.name = n.property("name"); g.named[n.name] != nil {
				return nil, fmt.Errorf("two elements are named %q", n.name)
			} else if n.name != "" {
				g.named[n.name] = n
			}
			g.nodes = append(g.nodes, n)
		}
	}
	for _, chain := range g.chains {
		for i := range chain {
			// An unknown name is left for the pipeline, which may know it.
			if name, pad, _ := strings.Cut(chain[i].Reference, "."); g.named[name] != nil {
				chain[i].node, chain[i].pad = g.named[name], pad
			}
			if i > 0 {
				from, to := chain[i-1].node, chain[i].node
				from.outputs, to.inputs = append(from.outputs, to), append(to.inputs, from)
			}
		}
	}
	return g, nil
}

func (n *node) property(name string) (value string) {
	for _, p := range n.Properties {
		if p.Name == name {
			value = p.Value
		}
	}
	return value
}

// Weft has these too, but between two of GStreamer's elements they would only split a bin.
var (
	plumbing   = []string{"queue", "capsfilter"}
	gobetweens = append([]string{"identity", "videoconvert", "videoscale", "audioconvert", "audioresample", "h264parse", "h265parse"}, plumbing...)
)

// adoptees returns those of Weft's elements that do better inside their neighbour's bin. Among them are files,
// since muxers and demuxers seek, and caps, which may name formats that Weft does not know.
func (g *graph) adoptees() (all []*node) {
	downstream, upstream := func(n *node) []*node { return n.outputs }, func(n *node) []*node { return n.inputs }
	for _, n := range g.nodes {
		if n.kind == nil {
			continue
		}
		for _, next := range n.outputs {
			if between, end := follow(next, gobetweens, downstream); end.kind != nil {
				all = append(all, between...)
			} else if between, end := follow(next, plumbing, downstream); end.Kind == "filesink" {
				all = append(append(all, between...), end)
			} else if next.Kind == "capsfilter" {
				all = append(all, next)
			}
		}
		for _, previous := range n.inputs {
			if between, end := follow(previous, plumbing, upstream); end.Kind == "filesrc" {
				all = append(append(all, between...), end)
			}
		}
	}
	return all
}

// follow walks over Weft's elements of some kinds, and returns them and the element after. A loop has a node with
// two links on one side, so the walk ends.
func follow(n *node, kinds []string, onward func(*node) []*node) (between []*node, end *node) {
	for n.kind == nil && slices.Contains(kinds, n.Kind) && len(n.inputs) == 1 && len(n.outputs) == 1 {
		between, n = append(between, n), onward(n)[0]
	}
	return between, n
}

// adopt makes one of Weft's elements GStreamer's, and keeps what a user expects of it.
func (n *node) adopt() (err error) {
	kind, isFile := n.Kind, n.Kind == "filesrc" || n.Kind == "filesink"
	switch location := n.property("location"); {
	case isFile && location == "":
		return fmt.Errorf("%s needs a location", kind)
	case isFile && location == "-": // their defaults are standard input and output
		kind = strings.Replace(kind, "file", "fd", 1)
		n.Properties = slices.DeleteFunc(slices.Clone(n.Properties), func(p launch.Property) bool { return p.Name == "location" })
	}
	n.kind, err = kindNamed(kind)
	return err
}

// freeName returns a name that no element has, numbered as GStreamer would.
func (g *graph) freeName(stem string) string {
	if strings.TrimRight(stem, "0123456789") != stem {
		stem += "-"
	}
	for i := 0; ; i++ {
		if name := fmt.Sprint(stem, i); g.named[name] == nil {
			g.named[name] = &node{}
			return name
		}
	}
}
