package pipeline

import (
	"iter"
)

// Downstream returns the nearest element of type E on each path from h's element to a sink.
func Downstream[E any](h *Host) []E { return search[E](h.node, downwards, false) }

// Upstream returns the nearest element of type E on each path from h's element back to a source.
func Upstream[E any](h *Host) []E { return search[E](h.node, upwards, false) }

// AllUpstream returns every element of type E that feeds h's element, the nearest first.
func AllUpstream[E any](h *Host) []E { return search[E](h.node, upwards, true) }

// Feeds reports whether h's element feeds one whose rule is chosen, however far downstream.
func (h *Host) Feeds(chosen func(Rule) bool) bool {
	p := h.node.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	for n := range h.node.reach(downwards, nil) {
		if chosen(n.rule) {
			return true
		}
	}
	return false
}

func downwards(n *node) (next []*node) {
	for _, l := range n.outputs {
		next = append(next, l.to)
	}
	return next
}

func upwards(n *node) (next []*node) {
	for _, l := range n.inputs {
		next = append(next, l.from)
	}
	return next
}

// search goes past what it finds only if all are wanted.
func search[E any](start *node, neighbours func(*node) []*node, all bool) (found []E) {
	start.pipeline.mu.Lock()
	defer start.pipeline.mu.Unlock()
	isLast := func(n *node) bool { return is[E](n.element) && !all }
	for n := range start.reach(neighbours, isLast) {
		if e, ok := n.element.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// reach yields the nodes on the paths from n, breadth first. A path ends at a node that isLast, if given, chooses.
// The graph must be locked.
func (n *node) reach(neighbours func(*node) []*node, isLast func(*node) bool) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		seen := map[*node]bool{}
		for queue := []*node{n}; len(queue) > 0; queue = queue[1:] {
			for _, next := range neighbours(queue[0]) {
				if seen[next] {
					continue
				}
				seen[next] = true
				if !yield(next) {
					return
				}
				if isLast == nil || !isLast(next) {
					queue = append(queue, next)
				}
			}
		}
	}
}
