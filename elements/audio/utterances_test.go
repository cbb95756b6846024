package audio

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// A phrase is loud sound between two positions.
type phrase struct{ start, end int }

const testRate = 1000

func newTestSplitter() *splitter {
	return &splitter{rate: testRate, margin: 150, pause: 600, longest: 8 * testRate}
}

// randomSpeech returns phrases with pauses between. Each of their samples has a value of its own.
func randomSpeech(random *rand.Rand) (sound []float32, phrases []phrase) {
	for range 1 + random.IntN(30) {
		pause := []int{300, 500, 700, 5000}[random.IntN(4)]
		sound = append(sound, make([]float32, pause)...)
		p := phrase{len(sound), len(sound) + 260 + 20*random.IntN(100)}
		for position := p.start; position < p.end; position++ {
			sound = append(sound, float32(position*(position%2*2-1)))
		}
		phrases = append(phrases, p)
	}
	return sound, phrases
}

// feed gives the sound in pieces, and says where speech is as vad would, if there is one.
func feed(s *splitter, sound []float32, phrases []phrase, each int) (mostHeld int) {
	for piece := range slices.Chunk(sound, each) {
		before := s.now()
		s.held = append(s.held, piece...)
		if phrases == nil {
			s.addSpeech(s.first, s.now())
		}
		for _, p := range phrases {
			if p.start < s.now() && p.end > before {
				s.addSpeech(p.start, p.end)
			}
		}
		if phrases != nil {
			s.advance(s.now())
		}
		mostHeld = max(mostHeld, len(s.held))
	}
	s.finish()
	return mostHeld
}

func TestEverySpokenSampleIsGivenOnceAndNoPhraseIsCut(t *testing.T) {
	isSilent := func(sample float32) bool { return sample == 0 }
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		sound, phrases := randomSpeech(random)
		s, told, each := newTestSplitter(), phrases, 1+random.IntN(200)
		if seed%2 == 0 {
			told = nil
		}
		if mostHeld := feed(s, sound, told, each); mostHeld > s.longest+s.pause+each {
			t.Errorf("seed %d: it held %d samples", seed, mostHeld)
		}
		var given []float32
		for _, u := range s.take() {
			given = append(given, u.samples...)
			start, end := s.position(u.start), s.position(u.end)
			const slack = 20 // a frame of loudness
			isCut := func(p phrase) bool {
				return start > p.start+slack && start < p.end-slack || end > p.start+slack && end < p.end-slack
			}
			if len(u.samples) > s.longest || start >= end || slices.ContainsFunc(phrases, isCut) {
				t.Errorf("seed %d: %d samples from %d to %d, of %v", seed, len(u.samples), start, end, phrases)
			}
		}
		if !slices.Equal(slices.DeleteFunc(given, isSilent), slices.DeleteFunc(sound, isSilent)) {
			t.Errorf("seed %d: speech was lost or repeated", seed)
		}
	}
}

func TestOnlyALongPauseEndsAnUtterance(t *testing.T) {
	sound := make([]float32, 6000)
	for i := range sound {
		sound[i] = float32(i % 2)
	}
	s := newTestSplitter()
	feed(s, sound, []phrase{{1000, 1500}, {2000, 2500}, {3200, 4000}}, 32)
	var got [][3]int
	for _, u := range s.take() {
		got = append(got, [3]int{s.position(u.start), s.position(u.end), len(u.samples)})
	}
	if want := [][3]int{{1000, 2500, 1800}, {3200, 4000, 1100}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSilenceWithAnOffsetIsNoUtterance(t *testing.T) {
	s := newTestSplitter()
	feed(s, slices.Repeat([]float32{0.25}, 30*testRate), nil, 100)
	if got := s.take(); got != nil {
		t.Errorf("it gave %d utterances", len(got))
	}
}

func TestADraftIsWhatTheUtteranceTurnsOutToBe(t *testing.T) {
	s := newTestSplitter()
	var drafts []utterance
	for position := range 3000 {
		s.held = append(s.held, float32(position%7))
		if position >= 500 && position < 1000 || position >= 1400 && position < 2000 {
			s.addSpeech(position, position+1)
		}
		s.advance(s.now())
		if u, ok := s.draft(); ok {
			drafts = append(drafts, u)
		}
	}
	given := s.take()
	if len(drafts) != 2 || len(given) != 1 || !slices.Equal(drafts[1].samples, given[0].samples) {
		t.Errorf("%d drafts came before %d utterances, or the last differs", len(drafts), len(given))
	}
}

func TestTimesHoldAfterAYearOfUnbrokenSound(t *testing.T) {
	const rate, year = 16000, 365 * 24 * time.Hour
	s := &splitter{rate: rate, longest: 8 * rate}
	s.first = s.position(year)
	feed(s, slices.Repeat([]float32{0, 1}, rate), nil, rate)
	u := s.take()[0]
	if u.start != year || u.end != year+2*time.Second {
		t.Errorf("it lasts from %v to %v", u.start, u.end)
	}
}

func TestAScrapOfSoundIsNoUtterance(t *testing.T) {
	for milliseconds, want := range map[int]int{60: 0, 99: 0, 100: 1} {
		s := newTestSplitter()
		sound := slices.Repeat([]float32{0, 1}, milliseconds)[:milliseconds]
		feed(s, sound, nil, 20)
		if got := len(s.take()); got != want {
			t.Errorf("%d ms gave %d utterances, want %d", milliseconds, got, want)
		}
	}
}

func TestAShortSoundWithNoPitchIsKeptOnlyIfAVADHasPassedIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	whisper := make([]float32, 6400)
	for i := range whisper {
		whisper[i] = random.Float32() - 0.5
	}
	for isVoiceDetected, want := range map[bool]int{false: 0, true: 1} {
		s := &splitter{rate: 16000, longest: 16000, isVoiceDetected: isVoiceDetected}
		feed(s, whisper, []phrase{{0, len(whisper)}}, len(whisper))
		if got := len(s.take()); got != want {
			t.Errorf("with isVoiceDetected %v, there are %d utterances, want %d", isVoiceDetected, got, want)
		}
	}
}
