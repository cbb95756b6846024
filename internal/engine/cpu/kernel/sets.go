package kernel

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// An instructionSet is one implementation of every loop.
type instructionSet struct {
	name    string
	present bool // on this CPU

	// products has a family for each kind of Factors. That of Bytes has no tiles unless one instruction adds up four
	// products of bytes exactly.
	products [factorKinds]productFamily

	// lanes is the elements in a vector of the window, fold, convert and row loops. Shorter rows go to narrower.
	lanes    int
	narrower *instructionSet
	window   func(windowShape) func(windowArgs)
	fold     []func(mapArgs)        // by Operator
	convert  []func(conversionArgs) // by ConversionKind

	rowOfFloats, rowOfBytes func(rowProductArgs)

	unary     []func(mapArgs) // by Function
	binary    []func(mapArgs) // by Operator
	sample    func(sampleArgs)
	transpose func(mapArgs) // may be nil
}

// fitting returns the widest instruction set whose vectors fit in a row of so many elements.
func (s *instructionSet) fitting(elements int) *instructionSet {
	for elements < s.lanes && s.narrower != nil {
		s = s.narrower
	}
	return s
}

var portable = &instructionSet{
	name:     "portable",
	present:  true,
	products: portableProducts(),
	lanes:    portableLanes,
	window:   portableWindow,
	fold:     loopsUpTo(Mul, portableFold),
	convert:  loopsUpTo(LookUp, portableConversion),
	unary:    loopsUpTo(Round, portableUnary),
	binary:   loopsUpTo(Slope, portableBinary),
	sample:   portableSample,

	rowOfFloats: portableRowOfFloats,
	rowOfBytes:  portableRowOfBytes,
}

const portableLanes = 8

func loopsUpTo[Key ~int, Args any](last Key, loop func(Key) func(Args)) (loops []func(Args)) {
	for key := range last + 1 {
		loops = append(loops, loop(key))
	}
	return loops
}

// sets lists the instruction sets that this program has loops for, the slowest first.
var sets = append([]*instructionSet{portable}, detect()...)

// capVariable names the environment variable that rules out the instruction sets after the one that it names.
const capVariable = "WEFT_CPU"

var active, errCap = bestSet(os.Getenv(capVariable))

func bestSet(limit string) (*instructionSet, error) {
	var names []string
	for _, s := range sets {
		names = append(names, s.name)
	}
	last := len(sets) - 1
	if limit != "" {
		last = slices.Index(names, strings.ToLower(limit))
	}
	if last < 0 {
		return portable, fmt.Errorf("%s is %.80q, but must be one of %s", capVariable, limit, strings.Join(names, ", "))
	}
	for !sets[last].present {
		last--
	}
	return sets[last], nil
}

// InstructionSet names the implementation in use.
func InstructionSet() string { return active.name }

// CheckCap fails if WEFT_CPU is set, and names no instruction set.
func CheckCap() error { return errCap }

// EachInstructionSet makes each set that this CPU has the one in use, in turn.
// It is for tests, while nothing else runs.
func EachInstructionSet(yield func(name string) bool) {
	defer func(before *instructionSet) { active = before }(active)
	for _, active = range sets {
		if active.present && !yield(active.name) {
			return
		}
	}
}
