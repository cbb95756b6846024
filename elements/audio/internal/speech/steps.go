package speech

import (
	"fmt"
	"math"

	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// The outputs of the first step, which are a session's state from then on. Each is padded with zeros.
const (
	tokenOutput   = iota // int64 with no axes, as is the next
	framesOutput         // how many frames the encoder has given
	encodedOutput        // those frames, as [1, frames, depth]
	firstCacheOutput
)

// A firstStep is the program from the samples to the first token, for one capacity.
type firstStep struct {
	program                 *engine.Program
	leastFrames, mostFrames int
	mostPositions           int // in a cache that grows
	next                    engine.Function[*Session, *nextStep]
}

// A nextStep is the program from one token to the next. It gives that token, and then each cache that grows.
type nextStep struct {
	program *engine.Program
	caches  []grownCache
}

type grownCache struct {
	state     int  // which of the first step's outputs it is
	isInPlace bool // the program only appends to it
}

var scalarInt = array.Type{DType: array.Int64}

func (m *Model) defineFirstStep(t *engine.Tracer[*Session], s *Session) (*firstStep, error) {
	least, most := m.Capacity(int(s.length.Int(0)))
	length := t.Input(scalarInt, func(s *Session) (array.Array, error) { return s.length, nil })
	samples := t.Input(s.samples.Type, func(s *Session) (array.Array, error) { return s.samples, nil })
	encoded, err := m.encode(samples.ZeroPadded(1, graph.Count(length, least, most)))
	if err != nil {
		return nil, err
	}
	empty := func(_ int, cache cachePorts) *graph.Node { return emptyCache(m.decoder.Inputs[cache.past]) }
	token, present, err := m.decode(graph.Ints(m.Card.Head.Start...), encoded, true, empty)
	if err != nil {
		return nil, err
	}

	frames := encoded.SizeOf(1)
	step := &firstStep{leastFrames: frames.Least(), mostFrames: frames.Most()}
	step.mostPositions = len(m.Card.Head.Start) + m.mostTokens(most)
	outputs := []*graph.Node{token, frames.Node(), encoded.Padded(encoded.Shape...)}
	for i, cache := range m.ports.caches {
		positions, capacity := frames, step.mostFrames
		if cache.grows {
			positions, capacity = graph.Fixed(len(m.Card.Head.Start)), step.mostPositions
		}
		padded, err := m.padCache(cache, present[i], positions, capacity)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, cache.turned(padded))
	}
	step.next.Define = func(t *engine.Tracer[*Session], s *Session) (*nextStep, error) {
		return m.defineNextStep(t, s, step)
	}
	step.program, err = m.compile(t, outputs)
	return step, err
}

func (m *Model) defineNextStep(t *engine.Tracer[*Session], s *Session, first *firstStep) (*nextStep, error) {
	state := make([]*graph.Node, len(s.state))
	for i, value := range s.state {
		state[i] = t.Input(value.Type, func(s *Session) (array.Array, error) { return s.state[i], nil })
	}
	frames := graph.Count(state[framesOutput], first.leastFrames, first.mostFrames)
	position := t.Input(scalarInt, func(s *Session) (array.Array, error) { return s.position, nil })
	positions := graph.Count(position, len(m.Card.Head.Start), first.mostPositions-1)
	past := func(i int, cache cachePorts) *graph.Node {
		if cache.grows {
			return state[firstCacheOutput+i].ZeroPadded(positionAxis, positions)
		}
		return cache.turned(state[firstCacheOutput+i]).ZeroPadded(positionAxis, frames)
	}
	token, present, err := m.decode(state[tokenOutput], state[encodedOutput].ZeroPadded(1, frames), false, past)
	if err != nil {
		return nil, err
	}

	step := &nextStep{}
	outputs := []*graph.Node{token}
	for i, cache := range m.ports.caches {
		if !cache.grows {
			continue
		}
		padded, err := m.padCache(cache, present[i], positions.Plus(graph.Fixed(1)), first.mostPositions)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, padded)
		at := firstCacheOutput + i
		step.caches = append(step.caches, grownCache{state: at, isInPlace: padded.AppendsTo(state[at])})
	}
	step.program, err = m.compile(t, outputs)
	return step, err
}

func (m *Model) encode(samples *graph.Node) (*graph.Node, error) {
	outputs, err := engine.Trace(m.encoder, []*graph.Node{samples}, m.options.Options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.encoder.Path, err)
	}
	if outputs[0].Rank() != 3 {
		const problem = "%s gives %v, but an encoder must give [1,frames,depth]"
		return nil, fmt.Errorf(problem, m.encoder.Path, outputs[0].Type)
	}
	return outputs[0], nil
}

// decode traces one step of the decoder. It returns the likeliest next token, and what it gives for each cache.
func (m *Model) decode(
	tokens, encoded *graph.Node, isFirst bool, past func(int, cachePorts) *graph.Node,
) (token *graph.Node, present []*graph.Node, err error) {
	inputs := make([]*graph.Node, len(m.decoder.Inputs))
	inputs[m.ports.tokens] = tokens.Reshape(1, -1).Cast(m.decoder.Inputs[m.ports.tokens].DType)
	inputs[m.ports.encoded] = encoded
	inputs[m.ports.branch] = graph.Const(array.Of([]bool{!isFirst}, 1))
	for i, cache := range m.ports.caches {
		inputs[cache.past] = past(i, cache)
	}
	outputs, err := engine.Trace(m.decoder, inputs, m.options.Options)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", m.decoder.Path, err)
	}
	logits := []tensor.Tensor{tensor.Tensor(outputs[0].Exact().Handle())}
	scores, err := heads.Apply[heads.TokenScorer](heads.Outputs{Tensors: logits, Card: *m.Card})
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", m.decoder.Path, err)
	}
	for _, cache := range m.ports.caches {
		present = append(present, outputs[cache.present])
	}
	candidates := graph.Handle(scores).Node()
	if isFirst {
		candidates = m.withoutDoubtfulEnd(candidates)
	}
	return candidates.ArgMax(0).Reshape(), present, nil
}

// withoutDoubtfulEnd keeps a text from ending before its first word, unless the model is sure that nothing was said.
//
// For unclear speech, many first words share the probability, and the end may be likelier than any one of them.
// Moonshine then gives it up to 0.8. For noise, hum and an empty room, it gives over 0.9 nearly always.
func (m *Model) withoutDoubtfulEnd(scores *graph.Node) *graph.Node {
	const sure = 0.8
	isEnd := graph.Iota(scores.Len()).Equal(graph.Ints(*m.Card.Head.End))
	isDoubtful := scores.Softmax(0).Less(scores.Like(sure))
	return isDoubtful.Where(isEnd.Where(scores.Like(math.Inf(-1)), scores), scores)
}

// padCache checks that the decoder has given so many positions, and pads them to a capacity.
func (m *Model) padCache(
	cache cachePorts, present *graph.Node, positions graph.Size, capacity int,
) (*graph.Node, error) {
	want := emptyCache(m.decoder.Inputs[cache.past]).Shape.With(positionAxis, capacity)
	padded := present.Padded(want...)
	if padded.Err != nil || !sameSize(present.SizeOf(positionAxis), positions) {
		const problem = "%s gives %q as %v, which is not one position for each token, or for each frame of sound"
		return nil, fmt.Errorf(problem, m.decoder.Path, m.decoder.Outputs[cache.present].Name, present.Type)
	}
	return padded, nil
}

// sameSize reports whether a size that a model has given is a count. If the model was traced for exact sizes, then it
// asks what the count is in this trace.
func sameSize(given, count graph.Size) bool {
	if !given.IsFixed() {
		return given.Equal(count)
	}
	value, err := count.Known()
	return err == nil && given.Is(value)
}

func (m *Model) compile(t *engine.Tracer[*Session], outputs []*graph.Node) (*engine.Program, error) {
	g, err := t.Finish(outputs, m.options.Options)
	if err != nil {
		return nil, err
	}
	return engine.Compile(g, m.options.Options)
}
