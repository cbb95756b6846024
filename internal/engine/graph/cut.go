package graph

// A Cut names the values of a file's network that are to be a model's inputs and outputs. Whatever does not lie
// between them is left out. Where a list is empty, the network keeps its own.
type Cut struct{ Inputs, Outputs []string }

// IsZero reports whether the cut names nothing.
func (c Cut) IsZero() bool { return len(c.Inputs) == 0 && len(c.Outputs) == 0 }
