// Package tuning finds how each layer runs fastest on this machine, and remembers it.
package tuning

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"

	"github.com/weft/weft/internal/cache"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/device"
)

// A Table holds a choice for some layers, by their kind and shape.
type Table struct {
	Layers    map[string]device.Choice
	otherwise device.Choice
}

// Choose returns how to run a layer. A nil table leaves all to the rules of thumb.
func (t *Table) Choose(layer string) device.Choice {
	if t == nil {
		return device.Choice{}
	}
	if choice, found := t.Layers[layer]; found {
		return choice
	}
	return t.otherwise
}

// A record is the file for one number of threads. What it says holds only for the kernels and the CPU that it names.
type record struct {
	Kernels string                   `json:"kernels"`
	CPU     string                   `json:"cpu"`
	Layers  map[string]device.Choice `json:"layers"`
}

// generation goes up when the kernels change so much that old winners may lose.
const generation = 1

func blank() record {
	return record{fmt.Sprint(kernel.InstructionSet(), " ", generation), processor(), map[string]device.Choice{}}
}

func (r record) path(threads int) (string, error) {
	hash := sha256.Sum256([]byte(r.CPU))
	return cache.Path("tuning", fmt.Sprintf("%x-%d.json", hash[:6], threads))
}

// processor names the CPU, or else the machine.
func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	first, _, _ := strings.Cut(string(info), "\n\n")
	var facts []string
	for line := range strings.Lines(first) {
		switch key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) {
		case "model name", "cpu family", "model", "CPU implementer", "CPU part":
			facts = append(facts, strings.TrimSpace(value))
		}
	}
	if facts == nil {
		host, _ := os.Hostname()
		return runtime.GOARCH + " " + host
	}
	return strings.Join(facts, " ")
}

// Load returns what was saved for a number of threads. A record that is absent, damaged or stale counts for nothing.
func Load(threads int) *Table {
	fresh, found := blank(), record{}
	path, _ := fresh.path(threads)
	data, _ := os.ReadFile(path)
	err := json.Unmarshal(data, &found)
	if err != nil || found.Kernels != fresh.Kernels || found.CPU != fresh.CPU {
		return &Table{}
	}
	maps.DeleteFunc(found.Layers, func(_ string, c device.Choice) bool { return !c.Valid() })
	return &Table{Layers: found.Layers}
}

// Save adds the table to what was saved, and returns the path of the file.
func (t *Table) Save(threads int) (string, error) {
	r := blank()
	maps.Copy(r.Layers, Load(threads).Layers)
	maps.Copy(r.Layers, t.Layers)
	maps.DeleteFunc(r.Layers, func(_ string, c device.Choice) bool { return c == device.Choice{} })
	data, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return "", err
	}
	path, err := r.path(threads)
	if err != nil {
		return "", err
	}
	return path, cache.Write(path, data)
}
