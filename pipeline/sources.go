package pipeline

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/internal/line/secret"
)

// A RunningSource is a stream that has begun and not yet ended.
type RunningSource struct {
	Name string // as in its buffers' Source
	Live bool
}

// Sources returns the sources that feed the element now, sorted by name. Those of running branches are among them.
// A live source is listed from the start. A file is listed from its first buffer, and so is each source that comes
// through another, such as jsonsrc or shmsrc. Buffers may still arrive from a source that has just left the list.
func (h *Host) Sources() []RunningSource {
	p := h.node.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	var sources []RunningSource
	for _, n := range p.family() {
		if n.isSource() && !n.given.ended.Load() && n.feeds(h.node) {
			sources = append(sources, n.runningSources()...)
		}
	}
	slices.SortFunc(sources, func(a, b RunningSource) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(sources)
}

// SourceNames returns the names of the source elements upstream, for checks in Start. They are not complete if buffers
// may bear others: those of branches that join an open funnel, or those that a source such as jsonsrc passes on.
func (h *Host) SourceNames() (names []string, complete bool) {
	p := h.node.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	complete = true
	for n := range h.node.reach(upwards, nil) {
		if n.isSource() {
			names = append(names, n.name)
		}
		if n.isOrigin() && n.origin().results != 0 {
			complete = false
		}
	}
	return names, complete
}

// SourceIdentity returns text that tells a source from those of other pipelines, and stays the same across restarts.
// That is its name, if the line gave it one. Any pipeline may have an rtspsrc0, so to such a name it adds where the
// source reads from, less any secret.
func (h *Host) SourceIdentity(name string) string {
	p := h.node.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, n := range p.family() {
		if n.name == name && n.address != "" {
			return name + " " + n.address
		}
	}
	return name
}

// addressOf returns the values of the properties that say where a source reads from.
func addressOf(source Element) string {
	var values []string
	for _, p := range property.List(source) {
		if !slices.Contains([]string{"location", "address", "port", "socket-path"}, p.Name) {
			continue
		}
		value := p.String()
		if path := p.Path(); path != "" {
			absolute, _ := filepath.Abs(path) // it is empty without a working folder
			value = cmp.Or(absolute, value)
		}
		for _, hidden := range secret.In(p.Name, value) {
			value = strings.ReplaceAll(value, hidden, "")
		}
		values = append(values, value)
	}
	return strings.Join(values, " ")
}

// givenSources is what a source element has pushed so far.
type givenSources struct {
	names sync.Map // the keys are its buffers' Source
	ended atomic.Bool
}

func (g *givenSources) add(name string) {
	if _, known := g.names.Load(name); !known {
		g.names.Store(name, nil)
	}
}

func (n *node) runningSources() (sources []RunningSource) {
	live := n.rule.has(Live)
	if live && !n.rule.has(Joins) {
		sources = append(sources, RunningSource{n.name, live})
	}
	for name := range n.given.names.Range {
		sources = append(sources, RunningSource{name.(string), live})
	}
	return sources
}

// feeds reports whether n's buffers can reach another node. The caller holds the pipeline's lock.
func (n *node) feeds(other *node) bool {
	for next := range n.reach(downwards, nil) {
		if next == other {
			return true
		}
	}
	return n == other
}
