// Package allocator provides the memory that frames and tensors live in.
//
// Memory is counted and released explicitly, and lies outside Go's heap, so C libraries and devices may
// hold it. Those who will touch some memory each state what they require of it, [Merge] finds what suits
// them all, and a [Pool] recycles memory of that kind.
package allocator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Domain is a set of places where memory may live.
type Domain uint8

// The places, in order of preference.
const (
	Host   Domain = 1 << iota // this process's memory
	Shared                    // host memory that a file descriptor can pass to another process
	Device                    // a device's own memory, which the CPU cannot read
)

func (d Domain) String() string {
	var names []string
	for i, name := range []string{"host", "shared", "device"} {
		if d&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// A Requirement is one kind of memory that a party can work with. A zero field asks for nothing.
type Requirement struct {
	Domain     Domain // zero is Host|Shared: whatever the CPU can read
	Format     string // a pixel format
	Modifier   uint64 // how Format is tiled, as in Linux's DRM; zero is plain rows, or tiles that the device hides
	Align      int    // the address of each plane is a multiple of this
	PitchAlign int    // and so is the stride, of this
	Padding    int    // bytes past the end of each plane that may be touched
	MaxPitch   int    // the greatest stride
	Device     string // in the Device domain, the kind of device, such as "opencl"
}

// Anywhere is for a party that takes a frame wherever it lies, and moves it to the host only if it comes to read it.
var Anywhere = []Requirement{{}, {Domain: Device}}

func (r Requirement) domain() Domain { return cmp.Or(r.Domain, Host|Shared) }

func (r Requirement) String() string {
	text := cmp.Or(r.Device, r.domain().String()) + " memory"
	if r.Format != "" {
		text += fmt.Sprintf(" in %s:%#x", r.Format, r.Modifier)
	}
	parts := []string{text}
	add := func(words string, value int) {
		if value > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", words, value))
		}
	}
	add("aligned to", r.Align)
	add("rows aligned to", r.PitchAlign)
	add("padded by", r.Padding)
	add("rows of at most", r.MaxPitch)
	return strings.Join(parts, ", ")
}

// Pitch returns the least stride that holds a row of the given size and meets the requirement.
func (r Requirement) Pitch(rowBytes int) (int, error) {
	pitch := roundUp(rowBytes, r.PitchAlign)
	if r.MaxPitch > 0 && pitch > r.MaxPitch {
		return 0, fmt.Errorf("a row of %d bytes does not fit %v", rowBytes, r)
	}
	return pitch, nil
}

// Span returns the distance from the start of a plane of the given size to the start of the next.
func (r Requirement) Span(size int) int { return roundUp(size+r.Padding, r.Align) }

// and returns the requirement that meets both, if there is one.
func (r Requirement) and(s Requirement) (Requirement, bool) {
	both := Requirement{
		Domain:     r.domain() & s.domain(),
		Format:     cmp.Or(r.Format, s.Format),
		Modifier:   r.Modifier,
		Align:      leastCommonMultiple(r.Align, s.Align),
		PitchAlign: leastCommonMultiple(r.PitchAlign, s.PitchAlign),
		Padding:    max(r.Padding, s.Padding, 0),
		MaxPitch:   leastBound(r.MaxPitch, s.MaxPitch),
		Device:     cmp.Or(r.Device, s.Device),
	}
	namesAgree := agree(r.Format, s.Format) && agree(r.Device, s.Device)
	pitchFits := both.MaxPitch == 0 || both.PitchAlign <= both.MaxPitch
	return both, both.Domain != 0 && r.Modifier == s.Modifier && namesAgree && pitchFits
}

// agree reports whether two names are the same, or either is left open.
func agree(a, b string) bool { return a == "" || b == "" || a == b }

// A Party is someone who will touch the memory.
type Party struct {
	Name string
	// Accepts lists the alternatives, best first. Empty is the zero Requirement.
	Accepts []Requirement
}

func (p Party) alternatives() []Requirement {
	if len(p.Accepts) == 0 {
		return []Requirement{{}}
	}
	return p.Accepts
}

// Merge returns the best requirement that suits every party. Earlier parties' preferences weigh more.
// The error says who wanted what.
func Merge(parties ...Party) (Requirement, error) {
	if len(parties) == 0 {
		return Requirement{}, nil
	}
	candidates := parties[0].alternatives()
	for i, party := range parties {
		var suitable []Requirement
		for _, candidate := range candidates {
			for _, alternative := range party.alternatives() {
				if both, ok := candidate.and(alternative); ok && !slices.Contains(suitable, both) {
					suitable = append(suitable, both)
				}
			}
		}
		candidates = suitable
		if len(candidates) == 0 {
			return Requirement{}, conflictError(parties[:i+1])
		}
	}
	return candidates[0], nil
}

func conflictError(parties []Party) error {
	descriptions := make([]string, len(parties))
	for i, party := range parties {
		var kinds []string
		for _, r := range party.alternatives() {
			kinds = append(kinds, r.String())
		}
		descriptions[i] = party.Name + " wants " + strings.Join(kinds, ", or else ")
	}
	return fmt.Errorf("no memory suits everyone: %s", strings.Join(descriptions, "; "))
}

func roundUp(n, multiple int) int {
	multiple = max(multiple, 1)
	return (n + multiple - 1) / multiple * multiple
}

func leastBound(a, b int) int {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}

func leastCommonMultiple(a, b int) int {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	divisor, rest := a, b
	for rest != 0 {
		divisor, rest = rest, divisor%rest
	}
	return a / divisor * b
}
