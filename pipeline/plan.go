package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Plan is how a pipeline runs: its threads, formats, fused runs, and what the planner added.
type Plan struct{ steps []step }

type step struct {
	name      string
	thread    int
	notes     []string
	decisions []string
	outputs   []edge
}

type edge struct{ to, caps string }

// Plan returns the plan as it stands. Before data has flowed, a link shows every format that it might carry.
func (p *Pipeline) Plan() Plan {
	p.mu.Lock()
	defer p.mu.Unlock()
	var plan Plan
	if !p.started.Load() {
		p.numberThreads()
	}
	for _, n := range p.nodes {
		s := step{name: n.name, thread: n.thread, notes: n.notes(), decisions: n.decisions()}
		for i, decision := range s.decisions {
			s.decisions[i] = p.secrets.Hide(decision)
		}
		for _, l := range n.outputs {
			s.outputs = append(s.outputs, edge{l.to.name, p.secrets.Hide(l.describe())})
		}
		plan.steps = append(plan.steps, s)
	}
	return plan
}

func (n *node) notes() (notes []string) {
	if n.rule.has(Live) {
		notes = append(notes, "live")
	}
	if n.reason != "" {
		notes = append(notes, "added "+n.reason)
	}
	if n.converts && n.remarks == nil {
		notes = append(notes, "one copy a frame")
	}
	if n.queue != nil && !n.offer.waits && n.need.records {
		notes = append(notes, "drops nothing, as its branch records")
	}
	if f := n.fusion; f != nil && f.members[0] != n {
		notes = append(notes, "fused with "+f.members[0].name)
	}
	return notes
}

// decisions is what the planner, the compiler and the element have chosen not to do, and why.
func (n *node) decisions() (all []string) {
	if f := n.fusion; n.leadsFusion() && f.compiled() != nil {
		summary := f.compiled().Summary()
		all = append(all, fmt.Sprintf("runs as one graph up to %s: %v", f.last().name, summary.Text))
		all = append(all, summary.Notes...)
		if twin := n.twin(); twin != nil {
			all = append(all, "shares that program and its weights with "+twin.name)
		}
	}
	all = append(all, slices.Sorted(maps.Values(n.decoders))...)
	all = append(all, n.remarks...)
	if n.watching != "" {
		all = append(all, n.watching)
	}
	return all
}

// twin returns an earlier node that runs the same program.
func (n *node) twin() *node {
	for _, other := range n.pipeline.nodes[:slices.Index(n.pipeline.nodes, n)] {
		if other.fusion != nil && other.fusion.compiled() == n.fusion.compiled() {
			return other
		}
	}
	return nil
}

func (l *link) describe() string {
	switch f := l.from.fusion; {
	case f != nil && f == l.to.fusion:
		return ""
	case l.format.Media != "":
		return l.format.String()
	default:
		return "not yet known; within " + brief(l.from.offer.caps.String())
	}
}

// String lists the elements by thread, each with the format that it gives.
func (p Plan) String() string {
	var text strings.Builder
	for i, s := range p.steps {
		if i == 0 || s.thread != p.steps[i-1].thread {
			fmt.Fprintf(&text, "thread %d\n", s.thread)
		}
		text.WriteString("  " + s.name)
		if s.notes != nil {
			text.WriteString(" (" + strings.Join(s.notes, "; ") + ")")
		}
		text.WriteString("\n")
		for _, decision := range s.decisions {
			text.WriteString("    * " + decision + "\n")
		}
		for _, e := range s.outputs {
			if e.caps != "" {
				fmt.Fprintf(&text, "    -> %s: %s\n", e.to, brief(e.caps))
			}
		}
	}
	return text.String()
}

// Dot returns the plan in the language of Graphviz, with a box around each thread.
func (p Plan) Dot() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var text strings.Builder
	text.WriteString("digraph pipeline {\n")
	text.WriteString("  node [shape=box, style=rounded, fontname=sans]\n")
	text.WriteString("  edge [fontname=sans, fontsize=10]\n")
	for _, s := range p.steps {
		label := strings.Join(slices.Concat([]string{s.name}, s.notes, s.decisions), "\n")
		const cluster = `  subgraph cluster_%d { label="thread %[1]d"; labeljust=l; color=grey; "%s" [label="%s"] }`
		fmt.Fprintf(&text, cluster+"\n", s.thread, escape(s.name), escape(label))
	}
	for _, s := range p.steps {
		for _, e := range s.outputs {
			label := cmp.Or(brief(e.caps), "fused")
			fmt.Fprintf(&text, `  "%s" -> "%s" [label=" %s"]`+"\n", escape(s.name), escape(e.to), escape(label))
		}
	}
	return text.String() + "}\n"
}
