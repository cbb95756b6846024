package pipeline

import (
	"slices"

	"github.com/weft/weft/buffers"
)

// A Previewer needs pictures only at times, as while someone watches. It must have the trait [Samples], and must not be
// [PerSource]. While it wants none, a decoder may sleep, whichever branch the element is on, and frames that a model
// skips may come with no planes.
type Previewer interface {
	// WantsPictures reports whether a stream's frames should have pictures for now. It is asked before they are made,
	// so those that are already on their way may still have none. It is asked often, on the decoder's thread and at the
	// same time as the element's other methods, and must not block.
	WantsPictures(s buffers.Stream) bool
}

// wantPictures reports whether any of some nodes, each of which is a Previewer, wants the pictures of a stream now.
func wantPictures(previewers []*node, s *stream) bool {
	return slices.ContainsFunc(previewers, func(n *node) bool { return n.wantsPictures(s) })
}

func (n *node) wantsPictures(s *stream) (wants bool) {
	if n.pipeline.dryRun != nil { // sinks have not been started
		return false
	}
	err := n.guard(func() error {
		wants = n.currentElement().(Previewer).WantsPictures(s)
		return nil
	})
	if err != nil {
		s.fail(err)
	}
	return wants
}

// previewers returns those that the link's frames may come to.
func (l *link) previewers() []*node {
	l.from.pipeline.mu.Lock()
	defer l.from.pipeline.mu.Unlock()
	return l.to.need.still.previewers
}
