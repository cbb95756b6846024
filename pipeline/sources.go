package pipeline

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/internal/line/secret"
)

// Streams returns those that have started at the element and not yet ended, the oldest first.
func (h *Host) Streams() []buffers.Stream {
	var streams []buffers.Stream
	for _, at := range h.node.openSlots() {
		streams = append(streams, at.stream)
	}
	return streams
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
		if !slices.Contains([]string{"location", "uri", "address", "port", "socket-path"}, p.Name) {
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
