package speech

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/test/testenv"
)

const (
	toyRate, toyStride, toyTokens = 1600, 40, 11

	toyCard = `{"input": {"rate": 1600}, "encoder": "e.onnx", "decoder": "d.onnx", "tokenizer": "t.json",
		"head": {"type": "tokens", "start": [1], "end": 99}}`
)

// toyFiles is a recogniser whose next token is the sum of those so far, and of the frames, modulo toyTokens.
// The keys pass through an operator, which is the means to keep it from carrying counts.
func toyFiles(keysThrough string) map[string]string {
	const open = array.Open
	ints := func(values ...int64) array.Array { return array.Of(values, len(values)) }
	window := onnxtest.Attributes{"kernel_shape": []int{toyStride}, "strides": []int{toyStride}}
	encoder := onnxtest.New(17).Input("samples", array.Float32, open, open).
		Initializer("axis", ints(1)).
		Node("Unsqueeze", "samples,axis", "row", nil).
		Node("MaxPool", "row", "pooled", window).
		Node("Transpose", "pooled", "frames", onnxtest.Attributes{"perm": []int{0, 2, 1}}).
		Output("frames", array.Float32, open, open, 1)
	numbers := make([]float32, toyTokens)
	for i := range numbers {
		numbers[i] = float32(i)
	}
	decoder := onnxtest.New(17).Input(tokensInput, array.Int64, open, open).
		Input(encodedInput, array.Float32, open, open, 1).
		Input("past_key_values.0.decoder.key", array.Float32, open, 1, open, 1).
		Input(branchInput, array.Bool, 1).
		Initializer("cache", ints(1, 1, -1, 1)).Initializer("ones", ints(1, 1, 1, 1)).
		Initializer("numbers", array.Of(numbers, 1, 1, toyTokens)).Initializer("modulus", array.Of([]int64{toyTokens})).
		Node("Cast", tokensInput, "token", onnxtest.Attributes{"to": 1}).
		Node("Reshape", "token,cache", "key", nil).
		Node("Concat", "past_key_values.0.decoder.key,key", "keys", onnxtest.Attributes{"axis": 2}).
		Node(keysThrough, "keys,ones", "present.0.decoder.key", nil).
		Node("ReduceSum", "keys", "total", onnxtest.Attributes{"keepdims": 0}).
		Node("Cast", "total", "whole", onnxtest.Attributes{"to": 7}).
		Node("Size", encodedInput, "length", nil).
		Node("Add", "whole,length", "sum", nil).
		Node("Mod", "sum,modulus", "next", nil).
		Node("Cast", "next", "wanted", onnxtest.Attributes{"to": 1}).
		Node("Equal", "numbers,wanted", "chosen", nil).
		Node("Cast", "chosen", "logits", onnxtest.Attributes{"to": 1}).
		Output("logits", array.Float32, open, open, toyTokens).
		Output("present.0.decoder.key", array.Float32, open, 1, open, 1)
	return map[string]string{
		"card.json": toyCard, "e.onnx": string(encoder.Bytes()), "d.onnx": string(decoder.Bytes()),
		"t.json": `{"model": {"vocab": {"▁a": 0, "b": 1}}}`,
	}
}

func load(t *testing.T, files map[string]string) (*Model, error) {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(folder, "card.json"), Options{TokensPerSecond: 3})
}

func decodeAll(s *Session, samples []float32) error {
	err := s.Begin(samples)
	for err == nil && !s.Done() {
		err = s.Step()
	}
	return err
}

func TestEachStepSeesAllTheTokensBeforeItAndNoPadding(t *testing.T) {
	// Tile by ones changes nothing, but needs the exact size.
	for _, operator := range []string{"Identity", "Tile"} {
		m, err := load(t, toyFiles(operator))
		if err != nil {
			t.Fatal(err)
		}
		var streams sync.WaitGroup
		for range 2 {
			streams.Go(func() {
				s := m.NewSession()
				for _, length := range []int{5000, 0, 4100, 6144, 1600, 6145, 333} {
					checkToy(t, s, length)
				}
			})
		}
		streams.Wait()
	}
}

func checkToy(t *testing.T, s *Session, length int) {
	t.Helper()
	if err := decodeAll(s, make([]float32, length)); err != nil {
		t.Error(err)
		return
	}
	length = max(length, toyRate/10)
	var want []int
	for total := 1; len(want) < spareTokens+(3*length+toyRate-1)/toyRate; total += want[len(want)-1] {
		want = append(want, (total+length/toyStride)%toyTokens)
	}
	if !slices.Equal(s.tokens, want) {
		t.Errorf("%d samples gave %v, want %v", length, s.tokens, want)
	}
}

func TestMoonshineStepsInPlaceAndAllocatesNothing(t *testing.T) {
	m, err := Load(testenv.Shared(t, "zoo/moonshine_tiny.json"), Options{TokensPerSecond: 8})
	if err != nil {
		t.Fatal(err)
	}
	s := m.NewSession()
	var programs []*nextStep
	for _, length := range []int{2000, 16384} { // of one capacity
		if err := s.Prepare(length); err != nil {
			t.Fatal(err)
		}
		step, _ := s.first.next.Resolve(&s.nextCall, s, nil)
		programs = append(programs, step)
	}
	if programs[0] != programs[1] {
		t.Error("another length was compiled anew")
	}
	isCopied := func(c grownCache) bool { return !c.isInPlace }
	if caches := programs[0].caches; len(caches) != 12 || slices.ContainsFunc(caches, isCopied) {
		t.Errorf("the caches are %v", caches)
	}
	s.tokens = slices.Grow(s.tokens, 10)
	if allocations := testing.AllocsPerRun(5, func() { err = s.Step() }); allocations > 0 || err != nil {
		t.Errorf("a step allocates %v times: %v", allocations, err)
	}
}

func TestFilesThatDoNotFitAreExplained(t *testing.T) {
	sound := toyFiles("Identity")
	inCard := func(old, text string) [2]string {
		return [2]string{"card.json", strings.Replace(toyCard, old, text, 1)}
	}
	for want, change := range map[string][2]string{
		"not the card of a speech recogniser": inCard(`"tokens"`, `"speech"`),
		"must name three files":               inCard(`"t.json"`, `""`),
		"input.rate must give":                inCard("1600", "0"),
		"head.start must list":                inCard("[1]", "[]"),
		"gone.onnx: no such file":             inCard("d.onnx", "gone.onnx"),
		"must take only the samples":          {"e.onnx", sound["d.onnx"]},
		`to give a decoder's input "samples"`: {"d.onnx", sound["e.onnx"]},
		"not a SentencePiece vocabulary":      {"t.json", `{"model": {"vocab": {"Ġa": 0}}}`},
		"not a tokenizer.json":                {"t.json", `{"model": {"vocab": [["a", 0.5]]}}`},
		"not one position for each token":     {"d.onnx", toyFiles("GlobalMaxPool")["d.onnx"]},
	} {
		files := toyFiles("Identity")
		files[change[0]] = change[1]
		m, err := load(t, files)
		if err == nil {
			err = m.NewSession().Prepare(0)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTokensBecomeOneLineOfText(t *testing.T) {
	tokens, err := parseTokenizer(`{
		"added_tokens": [{"id": 0, "content": "<s>", "special": true}, {"id": 9, "content": "▁Weft"}],
		"model": {"byte_fallback": true, "vocab": {"<s>": 0, "▁caf": 1, "<0xC3>": 2, "<0xA9>": 3, "<0x0A>": 4, "!": 5}}
	}`)
	if err != nil {
		t.Fatal(err)
	}
	for want, list := range map[string][]int{
		"café! Weft":  {0, 1, 2, 3, 5, 4, 9, 77},
		"caf\uFFFD !": {1, 2, 4, 5},
		"":            {0, 4},
	} {
		if got := tokens.text(list); got != want {
			t.Errorf("%v gave %q, want %q", list, got, want)
		}
	}
}

func TestALoopIsKeptOnce(t *testing.T) {
	for want, tokens := range map[string][]int{
		"[1 2 3 4]":   {1, 2, 3, 4, 3, 4, 3, 4, 3},
		"[7]":         {7, 7, 7, 7},
		"[1 2 1 3 4]": {1, 2, 1, 3, 4},
		"[5 1 1 2]":   {5, 1, 1, 2, 1, 1, 2, 1, 1},
	} {
		if got := fmt.Sprint(withoutLoop(tokens)); got != want {
			t.Errorf("%v gave %s, want %s", tokens, got, want)
		}
	}
}
