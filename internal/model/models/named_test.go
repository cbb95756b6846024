package models

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/internal/test/testenv"
)

func TestMakersFilesArePulledWithTheirCards(t *testing.T) {
	for name, file := range map[string]string{
		"fastestdet": "fastestdet", "ultraface": "ultraface_rfb320",
		"yunet": "yunet_n_dynamic", "silero-vad": "silero_vad",
	} {
		t.Run(name, func(t *testing.T) {
			original := testenv.Shared(t, "models/"+file+".onnx")
			m, _ := Named(name)
			f := publish(t, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, original) })
			m.url = f.server.URL + "/" + strings.TrimPrefix(m.url, github)
			path, err := m.Pull(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			f.wantCache(t, 1, name+".json", name+".onnx")
			got, err := card.Read(card.Beside(path))
			if err != nil {
				t.Fatal(err)
			}
			// The elements' tests hold the reference card to the model's expected results.
			want, err := card.Read(card.Beside(original))
			if err != nil {
				t.Fatal(err)
			}
			want.Labels = (card.Labels{Names: want.Labels.Names})
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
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
