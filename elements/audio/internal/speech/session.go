package speech

import (
	"slices"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
)

// A Session transcribes one stream's utterances, one after another. It owns the cache of keys and values.
type Session struct {
	model *Model

	samples  array.Array // float32 [1, capacity]
	length   array.Array // how many of those are real
	position array.Array // how many tokens the cache holds
	tokens   []int       // that the decoder has given
	limit    int         // on those

	first               *firstStep
	firstCall, nextCall engine.Call
	state               []array.Array // the first step's outputs, which the later steps update
	outputs             []array.Array // of a later step
}

// NewSession returns a session with an empty cache.
func (m *Model) NewSession() *Session {
	return &Session{model: m, length: array.New(scalarInt), position: array.New(scalarInt)}
}

// Prepare compiles what an utterance of some length needs, by starting on so much silence.
func (s *Session) Prepare(samples int) error {
	if err := s.Begin(make([]float32, samples)); err != nil {
		return err
	}
	return s.Step()
}

// Begin encodes an utterance, and finds its first token. Call Step until the text is Done.
func (s *Session) Begin(samples []float32) error {
	m := s.model
	length := max(len(samples), m.shortest())
	_, capacity := m.Capacity(length)
	padded := slices.Grow(array.As[float32](s.samples.Data)[:0], capacity)[:capacity]
	clear(padded[copy(padded, samples):])
	s.samples = array.Of(padded, 1, capacity)
	s.length.SetInt(0, int64(length))

	var err error
	s.first, err = m.first.Resolve(&s.firstCall, s, []array.Type{s.samples.Type})
	if err != nil {
		return err
	}
	s.state, err = s.firstCall.Run(s.first.program)
	if err != nil {
		return err
	}
	s.position.SetInt(0, int64(len(m.Card.Head.Start)))
	s.tokens = append(s.tokens[:0], int(s.state[tokenOutput].Int(0)))
	s.limit = m.mostTokens(length)
	return nil
}

// Step finds one more token. Once its program has run, it allocates and compiles nothing.
func (s *Session) Step() error {
	step, err := s.first.next.Resolve(&s.nextCall, s, nil)
	if err != nil {
		return err
	}
	s.outputs = append(s.outputs[:0], s.nextCall.Reserve(scalarInt)...)
	for _, cache := range step.caches {
		output := s.state[cache.state]
		if !cache.isInPlace {
			output = s.nextCall.Reserve(output.Type)[0]
		}
		s.outputs = append(s.outputs, output)
	}
	if err := step.program.RunCounted(s.nextCall.Inputs, s.outputs, &s.nextCall.Transfers); err != nil {
		return err
	}
	for i, cache := range step.caches {
		if !cache.isInPlace {
			copy(s.state[cache.state].Data, s.outputs[1+i].Data)
		}
	}
	token := s.outputs[0].Int(0)
	s.state[tokenOutput].SetInt(0, token)
	s.position.SetInt(0, s.position.Int(0)+1)
	s.tokens = append(s.tokens, int(token))
	return nil
}

// TakeTransfers returns those to and from a device since it was last called.
func (s *Session) TakeTransfers() (count device.Transfers) {
	for _, call := range []*engine.Call{&s.firstCall, &s.nextCall} {
		count.Add(call.Transfers)
		call.Transfers = device.Transfers{}
	}
	return count
}

func (s *Session) hasEnded() bool { return s.tokens[len(s.tokens)-1] == *s.model.Card.Head.End }

// Done reports whether the decoder has given its end, or as many tokens as the utterance can hold.
func (s *Session) Done() bool { return s.hasEnded() || len(s.tokens) >= s.limit }

// Text returns what was said.
func (s *Session) Text() string {
	if s.hasEnded() {
		return s.model.tokenizer.text(s.tokens[:len(s.tokens)-1])
	}
	return s.model.tokenizer.text(withoutLoop(s.tokens))
}

// withoutLoop is for a decoder that had to be stopped. If it was saying the same over and over, that is kept once:
// a b c d c d c d c becomes a b c d.
func withoutLoop(tokens []int) []int {
	end := len(tokens)
	for period := 1; 2*period <= len(tokens); period++ {
		start := len(tokens) - period // of the longest tail that repeats with this period
		for start > 0 && tokens[start-1] == tokens[start-1+period] {
			start--
		}
		if len(tokens)-start >= 2*period {
			end = min(end, start+period)
		}
	}
	return tokens[:end]
}
