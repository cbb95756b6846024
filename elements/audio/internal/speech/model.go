// Package speech turns an utterance into text, with an encoder and a decoder that gives one token at a time.
//
// Two programs do that. The first takes the samples through the encoder and the decoder's first step. It gives the
// first token, and attention's keys and values. The second is one more step, which appends to those.
//
// The number of samples and the number of tokens so far are counts (see [graph.Size]). So each of the two programs is
// compiled once for each capacity of samples, and never for a step.
package speech

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/inuse"
	"github.com/weft/weft/internal/model/card"
)

// A Model is the files that a card names, ready to run. It is safe for concurrent use.
type Model struct {
	Card *card.Card

	options          Options
	encoder, decoder *graph.Model
	ports            decoderPorts
	tokenizer        tokenizer
	first            engine.Function[*Session, *firstStep]
}

// Options say how a model runs.
type Options struct {
	engine.Options
	// TokensPerSecond stops a decoder that never gives its end.
	TokensPerSecond float64
}

type modelKey struct {
	card, tokenizer  string
	encoder, decoder *graph.Model
	options          Options
}

var loaded inuse.Map[modelKey, Model]

// Load reads a card and its files. Streams that load the same share the model, for as long as it is in use.
func Load(cardPath string, options Options) (*Model, error) {
	if extension := filepath.Ext(cardPath); extension == ".onnx" || extension == ".tflite" {
		return nil, fmt.Errorf("%s is one network; give the card that names it, with the others", cardPath)
	}
	c, err := card.Read(cardPath)
	if err != nil {
		return nil, err
	}
	if err := checkCard(c); err != nil {
		return nil, fmt.Errorf("%s: %w", cardPath, err)
	}
	m := &Model{Card: c, options: options}
	m.first.Define = m.defineFirstStep
	if err := m.loadNetworks(card.FileAt(cardPath, c.Encoder), card.FileAt(cardPath, c.Decoder)); err != nil {
		return nil, err
	}
	tokenizerPath := card.FileAt(cardPath, c.Tokenizer)
	settings := fmt.Sprint(c.Input.Rate, c.Head.Type, c.Head.Start, *c.Head.End, string(c.Head.Options))
	key := modelKey{settings, tokenizerPath, m.encoder, m.decoder, options}
	return loaded.Get(key, func() (*Model, error) {
		m.options.Workspace = &device.Workspace{}
		m.tokenizer, err = readTokenizer(tokenizerPath)
		return m, err
	})
}

func checkCard(c *card.Card) error {
	if err := heads.Complete(c); err != nil {
		return err
	}
	switch {
	case !heads.Is[heads.TokenScorer](c.Head.Type):
		return errors.New(`it is not the card of a speech recogniser, which has "head": {"type": "tokens"}`)
	case slices.Contains([]string{c.Encoder, c.Decoder, c.Tokenizer}, ""):
		return errors.New(`it must name three files: "encoder", "decoder" and "tokenizer"`)
	case c.Input.Rate <= 0:
		return errors.New("input.rate must give the samples a second that the encoder takes")
	case len(c.Head.Start) == 0 || c.Head.End == nil:
		return errors.New("head.start must list the tokens that a text starts with, and head.end give its last")
	}
	return nil
}

func (m *Model) loadNetworks(encoderPath, decoderPath string) (err error) {
	m.encoder, err = m.loadNetwork(encoderPath)
	if err != nil {
		return err
	}
	takesSamples := func(port graph.Port) bool {
		return port.DType == array.Float32 && port.Rank() == 2 && port.Shape[1] == array.Open
	}
	if inputs := m.encoder.Inputs; len(inputs) != 1 || !takesSamples(inputs[0]) {
		const problem = "%s takes %s, but an encoder must take only the samples, as float32[1,?]"
		return fmt.Errorf(problem, encoderPath, engine.DescribePorts(inputs))
	}
	m.decoder, err = m.loadNetwork(decoderPath)
	if err != nil {
		return err
	}
	m.ports, err = portsOf(m.decoder)
	if err != nil {
		return fmt.Errorf("%s: %w", decoderPath, err)
	}
	return nil
}

func (m *Model) loadNetwork(path string) (*graph.Model, error) {
	network, err := engine.Load(path)
	if err != nil {
		return nil, err
	}
	if err := engine.CheckModel(network, m.options.Device); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return network, nil
}

// spareTokens lets the shortest utterance have a word and its punctuation.
const spareTokens = 4

// mostTokens returns how many tokens so many samples may give.
func (m *Model) mostTokens(samples int) int {
	seconds := float64(samples) / float64(m.Card.Input.Rate)
	return spareTokens + int(math.Ceil(seconds*m.options.TokensPerSecond))
}

// shortest returns the fewest samples that the encoder is given: a tenth of a second, which its windows fit in.
func (m *Model) shortest() int { return m.Card.Input.Rate / 10 }

// Capacity returns the range of lengths that share their programs with so many samples.
// All up to about three seconds do, since padding them costs less than compiling.
func (m *Model) Capacity(samples int) (least, most int) {
	short := 3 * m.Card.Input.Rate
	least, most = graph.Capacity(max(samples, short))
	if least <= short {
		least = m.shortest()
	}
	return least, most
}

// FilesOf lists a card and the files that it names, as far as it can be read. It lists none for a named model.
func FilesOf(cardPath string) []string {
	if !fileio.IsRegular(cardPath) {
		return nil
	}
	files := []string{cardPath}
	if c, err := card.Read(cardPath); err == nil && checkCard(c) == nil {
		for _, name := range []string{c.Encoder, c.Decoder, c.Tokenizer} {
			files = append(files, card.FileAt(cardPath, name))
		}
	}
	return files
}
