package audio

import (
	"slices"
	"time"

	"github.com/weft/weft/buffers"
)

// shortestUtterance is too short for a word. A model makes words up from less, such as a packet between two lost ones.
const shortestUtterance = 100 * time.Millisecond

// An utterance is sound to transcribe, and when its speech starts and ends. The samples have a margin around that.
type utterance struct {
	samples    []float32
	start, end time.Duration
}

// A splitter divides unbroken sound into utterances. It is told where speech is, and keeps only the sound that may yet
// be part of one. Positions count samples from the start of the sound.
//
// Stretches of speech with only a short pause between them are one utterance, as a model gets more words right in a
// whole phrase. One that grows too long for the model is cut where it is quietest.
type splitter struct {
	rate                   int
	origin                 time.Duration // of the first sample
	margin, pause, longest int           // in samples
	// isVoiceDetected says that a vad tells where speech is. What that has passed is no noise, though it be a whisper.
	isVoiceDetected bool

	held  []float32
	first int // the position of held[0]; all before it has been given or dropped

	isOpen     bool // an utterance has begun
	start, end int  // of its speech, so far
	drafted    int  // the end that it had at the last draft
	ready      []utterance
}

func (s *splitter) position(t time.Duration) int { return s.samples(t - s.origin) }

func (s *splitter) samples(d time.Duration) int { return samplesIn(d, s.rate) }

func (s *splitter) time(position int) time.Duration {
	return s.origin + buffers.Fraction{Num: s.rate, Den: 1}.Period(int64(position))
}

// now returns the position after the latest sample.
func (s *splitter) now() int { return s.first + len(s.held) }

// openLength returns the samples that the open utterance will have at least, or 0 if there is none.
func (s *splitter) openLength() int {
	if !s.isOpen {
		return 0
	}
	return min(s.end+s.margin-s.first, s.longest)
}

// addSpeech says that there was speech between two positions, which follow those of the last call.
func (s *splitter) addSpeech(start, end int) {
	end = min(end, s.now())
	if s.isOpen && start-s.end > s.pause {
		s.close(start)
	}
	if end <= max(start, s.first) { // it has been given, or is of other sound, from before a gap
		return
	}
	if !s.isOpen {
		s.isOpen, s.start = true, max(start, s.first)
	}
	s.end = end
	s.cutDownTo(end)
}

// advance gives what is complete, and drops what is not needed. Speech that addSpeech has yet to tell of starts at next
// or later.
func (s *splitter) advance(next int) {
	if s.isOpen && next-s.end > s.pause && s.now()-s.end >= s.margin {
		s.close(next)
	}
	if !s.isOpen {
		s.dropUpTo(next - s.margin)
	}
}

// finish gives the open utterance, as no more sound will follow it.
func (s *splitter) finish() {
	if s.isOpen {
		s.close(s.now())
	}
}

// close gives the open utterance. Its margin stops where the next may start.
func (s *splitter) close(next int) {
	end := min(s.end+s.margin, next, s.now())
	s.cutDownTo(end)
	s.give(end)
	s.isOpen = false
}

// cutDownTo gives the start of the open utterance, until what is left of it before a position is short enough.
func (s *splitter) cutDownTo(end int) {
	s.dropUpTo(s.start - s.margin)
	for end-s.first > s.longest {
		// Each part is at least half of the longest, and what follows it is never a mere scrap.
		from, to := s.longest/2, min(s.longest, end-s.first-s.longest/8)
		cut := s.first + from + quietest(s.held[from:to], s.samples(wordGap))
		s.give(cut)
		s.start = max(s.start, cut)
	}
}

// give completes an utterance at a position.
func (s *splitter) give(position int) {
	if u, mayHoldWords := s.upTo(position); mayHoldWords {
		s.ready = append(s.ready, u)
	}
	s.dropUpTo(position)
}

// upTo makes an utterance of the sound before a position, less any long silence at its ends.
func (s *splitter) upTo(position int) (u utterance, mayHoldWords bool) {
	sound := s.held[:position-s.first]
	from, to := audiblePart(sound, s.samples(loudnessFrame))
	start, end := max(s.start, s.first+from), min(s.end, s.first+to)
	isNoise := !s.isVoiceDetected && isBurstOfNoise(sound[from:to], s.rate)
	kept := min(s.samples(longestSilence), (to-from)/2) // a model hears nothing in one word amid much silence
	sound = sound[max(from-kept, 0):min(to+kept, len(sound))]
	mayHoldWords = start < end && len(sound) >= s.samples(shortestUtterance) && !isNoise
	return utterance{slices.Clone(sound), s.time(start), s.time(end)}, mayHoldWords
}

// draft returns what the open utterance will be if the pause after it goes on. It does so once, halfway through that.
func (s *splitter) draft() (u utterance, ok bool) {
	isHalfway := s.isOpen && s.now()-s.end >= max(s.pause/2, s.margin)
	if !isHalfway || s.drafted == s.end || s.end+s.margin-s.first > s.longest {
		return u, false
	}
	s.drafted = s.end
	return s.upTo(s.end + s.margin)
}

func (s *splitter) dropUpTo(position int) {
	position = min(max(position, s.first), s.now())
	s.held = s.held[position-s.first:]
	s.first = position
}

// take returns the utterances that are complete, and forgets them.
func (s *splitter) take() []utterance {
	ready := s.ready
	s.ready = nil
	return ready
}
