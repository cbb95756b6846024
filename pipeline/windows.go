package pipeline

import "slices"

// lacksWindows reports whether the node reads a model's inputs, and can only be given sound that has none.
// Whatever feeds it must have made its offer.
func (n *node) lacksWindows() bool {
	if n.rule.Reads != ModelInputs || len(n.inputs) != 1 {
		return false
	}
	given := n.inputs[0].from.offer
	isOnlySound := !given.caps.IsAny() && given.caps.Intersect(rawSound).String() == given.caps.String()
	return isOnlySound && given.tensors&ModelInputs == 0
}

// addWindows puts an audiowindow before the node, in the graph and in p.nodes. The model's card configures it.
func (p *Pipeline) addWindows(n *node) error {
	windower, err := p.splice(n.inputs[0], "audiowindow", "because "+n.name+" is given sound")
	if err != nil {
		return err
	}
	p.nodes = slices.Insert(p.nodes, slices.Index(p.nodes, n), windower)
	return windower.makeOffer()
}
