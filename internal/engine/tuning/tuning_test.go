package tuning

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/weft/weft/internal/engine/device"
)

// madeUp is a model in which "a" is faster in tiling 3, and "b" and "c" are faster in one chain.
func madeUp(t *Table) ([]device.KernelTime, error) {
	a := device.KernelTime{Layers: []string{"a"}, Time: 1000}
	if t.Choose("a").Tiling == 3 {
		a.Time = 700
	} else if t.Choose("a").Tiling == 4 {
		a.Time = 699
	}
	if t.Choose("c").Chaining == device.ChainAlways {
		return []device.KernelTime{a, {Layers: []string{"b", "c"}, Time: 1500}}, nil
	}
	return []device.KernelTime{a, {Layers: []string{"b"}, Time: 1000}, {Layers: []string{"c"}, Time: 1000}}, nil
}

func TestSearchKeepsWhatClearlyWins(t *testing.T) {
	r, err := Search(madeUp, 2)
	want := map[string]device.Choice{
		"a": {Tiling: 3, Chaining: device.ChainNever},
		"b": {Chaining: device.ChainAlways},
		"c": {Chaining: device.ChainAlways},
	}
	if err != nil || !maps.Equal(r.Table.Layers, want) || r.Before != 3000*time.Nanosecond ||
		r.After != 2200*time.Nanosecond {
		t.Errorf("got %+v, %+v and %v", r.Table, r, err)
	}
}

func TestSearchReportsAFailedRun(t *testing.T) {
	failure := errors.New("no")
	failing := func(*Table) ([]device.KernelTime, error) { return nil, failure }
	if _, err := Search(failing, 2); !errors.Is(err, failure) {
		t.Error(err)
	}
}

func TestOnlyASoundRecordCounts(t *testing.T) {
	t.Setenv("WEFT_CACHE", t.TempDir())
	var path string
	for _, layers := range []map[string]device.Choice{
		{"a": {Tiling: 3}, "b": {Tiling: 1}},
		{"b": {}, "c": {Tiling: 2}},
	} {
		var err error
		path, err = (&Table{Layers: layers}).Save(1)
		if err != nil {
			t.Fatal(err)
		}
	}
	if got, want := Load(
		1,
	).Layers, (map[string]device.Choice{"a": {Tiling: 3}, "c": {Tiling: 2}}); !maps.Equal(got, want) ||
		Load(2).Layers != nil {
		t.Fatalf("got %v, want %v, and for one thread only", got, want)
	}
	saved, _ := os.ReadFile(path)
	edit := func(from, to string) []byte { return bytes.Replace(saved, []byte(from), []byte(to), 1) }
	for name, contents := range map[string][]byte{
		"cut short":     saved[:len(saved)/2],
		"other kernels": edit(`"kernels": "`, `"kernels": "old `),
		"another CPU":   edit(`"cpu": "`, `"cpu": "old `),
		"out of range":  edit(`"tiling": 3`, `"tiling": 300`),
		"negative":      edit(`"tiling": 3`, `"chaining": -1`),
	} {
		if err := os.WriteFile(path, contents, 0o644); err != nil {
			t.Fatal(err)
		}
		if got := Load(1).Choose("a"); got != (device.Choice{}) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
