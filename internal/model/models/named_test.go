package models

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/internal/test/testenv"
)

// pullFromShared pulls a named model from a server on loopback, which has these copies of its files.
func pullFromShared(t *testing.T, name string, copies ...string) (path string) {
	t.Helper()
	shared := testenv.Shared(t, "")
	m, _ := Named(name)
	f := publish(t, http.FileServer(http.Dir(shared)).ServeHTTP)
	m.files = slices.Clone(m.files)
	for i := range m.files {
		m.files[i].url = f.server.URL + "/" + copies[i]
		m.files[i].npm = packed{}
	}
	path, err := m.Pull(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func readCard(t *testing.T, model string) *card.Card {
	t.Helper()
	c, err := card.Read(card.Beside(model))
	if err != nil {
		t.Fatal(err)
	}
	c.Labels = card.Labels{Names: c.Labels.Names} // wherever they are kept
	return c
}

func TestMakersFilesArePulledWithTheirCards(t *testing.T) {
	for name, copies := range map[string][]string{
		"fastestdet":  {"models/fastestdet.onnx"},
		"ultraface":   {"models/ultraface_rfb320.onnx"},
		"yunet":       {"models/yunet_n_dynamic.onnx"},
		"silero-vad":  {"models/silero_vad.onnx"},
		"yolox-nano":  {"zoo/yolox_nano_megvii.onnx"},
		"movenet":     {"zoo/movenet_lightning_int8.tflite"},
		"text-finder": {"zoo/ppocrv4_det.onnx"},
		"text-reader": {"zoo/ppocrv4_rec.onnx", "zoo/ppocr_keys_v1.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			path := pullFromShared(t, name, copies...)
			if want := name + filepath.Ext(copies[0]); filepath.Base(path) != want {
				t.Errorf("it is at %s, want %s", path, want)
			}
			// The elements' tests hold the reference card to the model's expected results.
			got, want := readCard(t, path), readCard(t, testenv.Shared(t, copies[0]))
			if name == "movenet" { // whose reference card names no class
				want.Labels.Names = []string{"person"}
			}
			if name == "yolox-nano" { // whose reference card says nothing of tracks
				want.TrackThreshold = new(0.5)
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestLargerYOLOXsDifferOnlyInSize(t *testing.T) {
	for name, side := range map[string]string{"yolox-tiny": "416", "yolox-s": "640"} {
		m, _ := Named(name)
		if want := strings.ReplaceAll(string(cardOf("yolox-nano")), "416", side); string(m.card) != want {
			t.Errorf("the card of %s is %s", name, m.card)
		}
	}
}

func TestYAMNetsCardIsWhatItsMetadataImplies(t *testing.T) {
	path := pullFromShared(t, "yamnet", "zoo/yamnet.tflite")
	model, err := engine.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	want, err := card.Implied(model)
	if err != nil {
		t.Fatal(err)
	}
	if got := readCard(t, path); len(got.Labels.Names) != 521 || got.String() != want.String() {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACardInPlaceOfAModelIsExplained(t *testing.T) {
	path := filepath.Join(t.TempDir(), "card.json")
	for name, words := range map[string]string{
		"moonshine-tiny": "the element transcribe runs together; to use one alone, give its file, such as",
		"silero-vad":     "is a card; give the file of the model",
	} {
		if err := os.WriteFile(path, cardOf(name), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Resolve(t.Context(), path)
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestMoonshineIsFetchedWholeAndItsCardStandsForIt(t *testing.T) {
	t.Setenv("WEFT_CACHE", t.TempDir())
	t.Setenv("PATH", "")
	_, err := Resolve(t.Context(), "moonshine-tiny")
	if err == nil || !strings.Contains(err.Error(), "the element transcribe") {
		t.Errorf("got %v", err)
	}
	path := pullFromShared(t, "moonshine-tiny",
		"zoo/moonshine_tiny_encoder.onnx", "zoo/moonshine_tiny_decoder_merged.onnx", "zoo/moonshine_tokenizer.json")
	text, _ := os.ReadFile(path)
	var names struct{ Encoder, Decoder, Tokenizer string }
	if err := json.Unmarshal(text, &names); err != nil {
		t.Fatal(err)
	}
	sizes := map[string]int64{names.Encoder: 7937661, names.Decoder: 20243286, names.Tokenizer: 1985533}
	for name, size := range sizes {
		if info, err := os.Stat(filepath.Join(filepath.Dir(path), name)); err != nil || info.Size() != size {
			t.Errorf("the card names %q: %v, %v", name, info, err)
		}
	}
}

func TestEveryFileHasItsOwnNameAndASource(t *testing.T) {
	taken := map[string]bool{}
	for _, m := range List() {
		if m.Licence == "" || !json.Valid(m.card) {
			t.Errorf("%s lacks a licence or a card", m.Name)
		}
		taken[m.Name+".json"] = true
		for _, f := range m.files {
			hasSource := strings.HasPrefix(f.url, "https://") || f.npm != (packed{})
			if taken[f.name] || !strings.HasPrefix(f.name, m.Name) || !hasSource || len(f.sha256) != 64 {
				t.Errorf("%s has %+v", m.Name, f)
			}
			taken[f.name] = true
		}
	}
}

func TestASlipForAName(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := Resolve(t.Context(), "object")
	if !errors.Is(err, fs.ErrNotExist) || !strings.HasSuffix(err.Error(), `did you mean "objects"?`) {
		t.Errorf("got %v", err)
	}
	if err := os.WriteFile("object", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if path, err := Resolve(t.Context(), "object"); path != "object" || err != nil {
		t.Errorf("a file became %q, %v", path, err)
	}
}
