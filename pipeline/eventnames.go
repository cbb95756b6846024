package pipeline

// An EventNamer says which events it can add, so that an element downstream can refuse to wait for any other.
type EventNamer interface {
	// EventNames returns each type of event, and each type with a zone or line, as in "enter" and "enter:till".
	// It is called after the element's Start.
	EventNames() []string
}

// EventNames returns the events that the elements upstream can add, for checks in Start. They are not complete if one
// that may add events is no [EventNamer], as jsonsrc is not, or if branches may yet join an open funnel.
func (h *Host) EventNames() (names []string, complete bool) {
	namers, complete := h.node.eventNamers()
	for _, namer := range namers {
		names = append(names, namer.EventNames()...)
	}
	return names, complete
}

// eventNamers returns those upstream, and whether nothing else there may add events.
func (n *node) eventNamers() (namers []EventNamer, complete bool) {
	n.pipeline.mu.Lock()
	defer n.pipeline.mu.Unlock()
	complete = true
	for before := range n.reach(upwards, nil) {
		namer, isNamer := before.element.(EventNamer)
		switch {
		case isNamer:
			namers = append(namers, namer)
		case before.rule.has(Open), before.addedResults()&Events != 0:
			complete = false
		}
	}
	return namers, complete
}
