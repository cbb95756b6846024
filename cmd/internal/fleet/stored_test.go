package fleet

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

// Users keep files like this one. If the test fails, mend the product, and never the fixture.
func TestAStoredFleetFileOpens(t *testing.T) {
	path := filepath.Join(testenv.Root(), "api", "fixtures", "fleet.json")
	manifest, err := ReadManifest(path)
	if err != nil {
		t.Fatal(err)
	}
	read, err := json.Marshal(map[string]any{"pipelines": manifest})
	if err != nil {
		t.Fatal(err)
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(decoded(t, read), decoded(t, stored)) {
		t.Errorf("read %s, want %s", read, stored)
	}
}

func decoded(t *testing.T, text []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}
