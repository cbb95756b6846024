package device

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/internal/text/spelling"
)

// A Kind is a family of devices, such as "opencl".
type Kind struct {
	// Open returns the device for what follows the colon in its name, which may be empty.
	// Its errors say what is wrong and what was found. It is called often, so it should keep what it has opened.
	Open func(argument string) (Device, error)
	// Find describes each device that there is, one a line, starting with its name.
	Find func() ([]string, error)
	// Memory is what frames must lie in for a device to read them in place, best first. It may be nil.
	Memory []allocator.Requirement
}

// kinds is filled as packages start.
var kinds = map[string]Kind{}

// CPU names the device that takes every operation.
const CPU = "cpu"

// absent says how to get the kinds that are not linked in.
var absent = map[string]string{
	"cuda":   `it needs Linux, and: import _ "github.com/weft/weft/infer/cuda"`,
	"opencl": `it needs Linux or macOS, and: import _ "github.com/weft/weft/infer/opencl"`,
	"ort":    `it needs cgo, and: import _ "github.com/weft/weft/infer/ort"`,
}

// Register adds a kind. Call it from init.
func Register(name string, k Kind) { kinds[name] = k }

// Names lists the kinds that are linked in.
func Names() []string { return slices.Sorted(maps.Keys(kinds)) }

// Find describes the devices of a kind.
func Find(kind string) ([]string, error) { return kinds[kind].Find() }

// ErrUnknown is in the chain of the error for a list that is wrongly written.
var ErrUnknown = errors.New("unknown device")

// each calls a function for each name in a list such as "opencl:1,cpu". An empty list is the cpu.
func each(list string, do func(k Kind, name, argument string) error) error {
	for name := range strings.SplitSeq(cmp.Or(list, CPU), ",") {
		name = strings.TrimSpace(name)
		kind, argument, _ := strings.Cut(name, ":")
		k, linked := kinds[kind]
		if !linked && absent[kind] != "" {
			return fmt.Errorf("the device %s is absent from this program; %s", kind, absent[kind])
		} else if !linked {
			return fmt.Errorf("%w %.80q%s", ErrUnknown, kind, spelling.Hint(kind, Names()))
		}
		if err := do(k, name, argument); err != nil {
			return err
		}
	}
	return nil
}

// Open returns the devices in a list, in its order. Each must be there: a list is no fallback for a missing one.
func Open(list string) (devices []Device, err error) {
	err = each(list, func(k Kind, name, argument string) error {
		d, err := k.Open(argument)
		if err != nil {
			return fmt.Errorf("device %s: %w", name, err)
		}
		devices = append(devices, d)
		return nil
	})
	return devices, err
}

// Memory returns what the first device in a list asks of frames. It does no I/O.
func Memory(list string) []allocator.Requirement {
	kind, _, _ := strings.Cut(strings.Split(list, ",")[0], ":")
	return kinds[kind].Memory
}
