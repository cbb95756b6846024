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
			n.name = n.property("name")
			if g.named[n.name] != nil {
				return nil, fmt.Errorf("two elements are named %q", n.name)
			}
			if n.name != "" {
				g.named[n.name] = n
			}
			g.nodes = append(g.nodes, n)
		}
	}
	for _, chain := range g.chains {
		for i := range chain {
			// An unknown name is left for the pipeline, which may know it.
			if name, pad, _ := strings.Cut(chain[i].Reference, "."); g.named[name] != nil {
				chain[i].node = g.named[name]
				chain[i].pad = pad
			}
			if i > 0 {
				from, to := chain[i-1].node, chain[i].node
				from.outputs = append(from.outputs, to)
				to.inputs = append(to.inputs, from)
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
	queuesAndCaps = []string{"queue", "capsfilter"}
	commonKinds   = []string{
		"queue", "capsfilter", "identity",
		"videoconvert", "videoscale", "audioconvert", "audioresample", "h264parse", "h265parse",
	}
)

// nodesToMove returns those of Weft's elements that do better inside their neighbour's bin. Among them are files,
// since muxers and demuxers seek, and caps, which may name formats that Weft does not know.
// In "x264enc ! h264parse ! mp4mux ! queue ! filesink", they are h264parse, queue and filesink.
func (g *graph) nodesToMove() (all []*node) {
	for _, n := range g.nodes {
		if n.kind == nil {
			continue
		}
		for _, next := range n.outputs {
			all = append(all, movableAfter(next)...)
		}
		for _, previous := range n.inputs {
			all = append(all, movableBefore(previous)...)
		}
	}
	return all
}

// movableAfter returns the elements, from next on, that belong in the bin which feeds next.
func movableAfter(next *node) []*node {
	if between, end := follow(next, commonKinds, downstream); end.kind != nil {
		return between
	}
	if between, end := follow(next, queuesAndCaps, downstream); end.Kind == "filesink" {
		return append(between, end)
	}
	if next.Kind == "capsfilter" {
		return []*node{next}
	}
	return nil
}

// movableBefore returns the elements, from previous back, that belong in the bin which previous feeds.
func movableBefore(previous *node) []*node {
	if between, end := follow(previous, queuesAndCaps, upstream); end.Kind == "filesrc" || end.Kind == "souphttpsrc" {
		return append(between, end)
	}
	return nil
}

func downstream(n *node) []*node { return n.outputs }

func upstream(n *node) []*node { return n.inputs }

// follow walks over Weft's elements of some kinds, and returns them and the element after. A loop has a node with
// two links on one side, so the walk ends.
func follow(n *node, kinds []string, onward func(*node) []*node) (between []*node, end *node) {
	for n.kind == nil && slices.Contains(kinds, n.Kind) && len(n.inputs) == 1 && len(n.outputs) == 1 {
		between = append(between, n)
		n = onward(n)[0]
	}
	return between, n
}

// moveToGStreamer makes one of Weft's elements GStreamer's, and keeps what a user expects of it.
func (n *node) moveToGStreamer() (err error) {
	kind := n.Kind
	isFile := kind == "filesrc" || kind == "filesink"
	location := n.property("location")
	switch {
	case isFile && location == "":
		return fmt.Errorf("%s needs a location", kind)
	case isFile && location == "-": // their defaults are standard input and output
		kind = strings.Replace(kind, "file", "fd", 1)
		isLocation := func(p launch.Property) bool { return p.Name == "location" }
		n.Properties = slices.DeleteFunc(slices.Clone(n.Properties), isLocation)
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
