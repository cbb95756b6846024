package audio

// Elements of other families know these by their methods, as they cannot import this package.

// CutsWindows tells classify that its model hears sound.
func (*Window) CutsWindows() {}

// DetectsVoiceOnly tells subtitlesink that these speech events have no text.
func (*VAD) DetectsVoiceOnly() {}
