// Package activity holds what the elements that listen to sound agree on: the windows that a model is given, how their
// scores become spans of time, and the events that tell of those.
package activity

import "time"

// The types of events.
const (
	SpeechEvent = "speech"
	SoundEvent  = "sound"
)

// A VoiceDetector is an element whose speech events never have text, such as vad.
type VoiceDetector interface{ DetectsVoiceOnly() }

// A Windower is an element that cuts sound into a model's inputs, and attaches a [Window] to each.
type Windower interface{ CutsWindows() }

// A Window says where a model's input lies in unbroken sound. Its buffer has the times of the new samples alone.
type Window struct {
	// Origin is when the unbroken sound began.
	Origin time.Duration
	// Overlap is how much the model hears before the new samples.
	Overlap time.Duration
	// IsLast says that it ends a stream or a file, or comes before a gap.
	IsLast bool
}
