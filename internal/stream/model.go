package stream

import (
	"github.com/weft/weft/internal/model/card"
)

// A Model is how other families see an infer element, once it has started.
type Model interface {
	// Described returns what the model and its card say.
	Described() Description
}

// A Description is what a model and its card say of it.
type Description struct {
	Path  string
	Card  *card.Card
	Shape []int // of the input that buffers feed, with -1 where it is open
}

// Labels returns all that some models can give, or nil if that is not known.
func Labels(models []Model) (all []string) {
	for _, m := range models {
		names := m.Described().Card.Labels.Names
		if len(names) == 0 {
			return nil
		}
		all = append(all, names...)
	}
	return all
}
