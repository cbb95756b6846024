package pipeline

// Results is a set of the kinds of [buffers.Results], by which a [Rule] says what an element adds and reads.
type Results uint8

// The kinds of results.
const (
	Detections Results = 1 << iota
	Classes
	// Tracks is the identities that track gives to detections.
	Tracks
	Events
	// Counts is the counts that zones gives, with the events that it counts.
	Counts
	// NoResults, as a rule's Uses, says that the element neither adds nor reads any.
	NoResults

	anyResults = Detections | Classes | Tracks | Events | Counts
)

// statesResults reports whether the rule says anything of results. If not, the element may add and read any.
func (r Rule) statesResults() bool { return r.Adds|r.AddsToSound|r.Uses|r.Needs != 0 }

func (r Rule) readsEvents() bool { return !r.statesResults() || (r.Uses|r.Needs)&Events != 0 }
