package speech

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// These are the names in a "merged" decoder, as Hugging Face's Optimum exports one. Such a file has a branch for the
// first step, and another for those that have keys and values from before.
const (
	tokensInput   = "input_ids"
	encodedInput  = "encoder_hidden_states"
	branchInput   = "use_cache_branch"
	pastPrefix    = "past_key_values."
	presentPrefix = "present."
)

// decoderPorts says which of a decoder's inputs is which.
type decoderPorts struct {
	tokens, encoded, branch int
	caches                  []cachePorts
}

// cachePorts are the input and the output of one layer's keys, or of its values: [batch, heads, positions, depth].
type cachePorts struct {
	past, present int
	// grows is set for attention to the tokens. That to the sound is computed in the first step alone.
	grows bool
	// isTransposed is set for the keys of the sound. They are kept with the positions last, as a query reads them.
	isTransposed bool
}

// positionAxis is that along which a cache holds tokens, or frames of sound.
const positionAxis = 2

func portsOf(decoder *graph.Model) (decoderPorts, error) {
	ports := decoderPorts{tokens: -1, encoded: -1, branch: -1}
	for i, port := range decoder.Inputs {
		switch port.Name {
		case tokensInput:
			ports.tokens = i
		case encodedInput:
			ports.encoded = i
		case branchInput:
			ports.branch = i
		default:
			cache, err := cacheOf(decoder, i)
			if err != nil {
				return ports, err
			}
			ports.caches = append(ports.caches, cache)
		}
	}
	if min(ports.tokens, ports.encoded, ports.branch) < 0 {
		return ports, errors.New("a decoder must take " + tokensInput + ", " + encodedInput + " and " + branchInput +
			", as decoder_model_merged.onnx does")
	}
	return ports, nil
}

func cacheOf(decoder *graph.Model, input int) (cachePorts, error) {
	port := decoder.Inputs[input]
	name, isPast := strings.CutPrefix(port.Name, pastPrefix)
	if !isPast {
		return cachePorts{}, fmt.Errorf("nothing says what to give a decoder's input %q", port.Name)
	}
	present := slices.IndexFunc(decoder.Outputs, func(p graph.Port) bool { return p.Name == presentPrefix+name })
	if present < 0 {
		return cachePorts{}, fmt.Errorf("it takes %q, but does not give %q", port.Name, presentPrefix+name)
	}
	if port.Rank() != 4 || port.Shape[1] == array.Open || port.Shape[3] == array.Open {
		return cachePorts{}, fmt.Errorf("its input %q is %v, not [?,heads,?,depth]", port.Name, port.Type)
	}
	cache := cachePorts{past: input, present: present, grows: !strings.Contains(name, "encoder.")}
	cache.isTransposed = !cache.grows && strings.HasSuffix(name, ".key")
	return cache, nil
}

// turned takes a cache from the decoder's layout to that in which it is kept, or back.
func (c cachePorts) turned(cache *graph.Node) *graph.Node {
	if c.isTransposed {
		return cache.SwapAxes(positionAxis, positionAxis+1)
	}
	return cache
}

// emptyCache returns what the first step is given for a cache.
func emptyCache(port graph.Port) *graph.Node {
	shape := port.Shape.With(0, 1).With(positionAxis, 0)
	return graph.Const(array.New(array.Type{DType: port.DType, Shape: shape}))
}
