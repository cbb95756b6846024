package main

import (
	"fmt"
	"strings"
)

// A quad is a vector register, by its number.
type quad uint32

const (
	quadLanes = 4
	quadBytes = 4 * quadLanes
)

// quads returns count registers in a row.
func quads(first quad, count int) []quad {
	all := make([]quad, count)
	for i := range all {
		all[i] = first + quad(i)
	}
	return all
}

// A pair is a vector of floats or of 32-bit integers, by the first of its two registers.
type pair = quad

// pairs returns count vectors in a row.
func pairs(first pair, count int) []pair {
	all := make([]pair, count)
	for i := range all {
		all[i] = first + pair(2*i)
	}
	return all
}

// An instruction has the operands $d, $n and $m, which are also the names of their fields in its encoding.
// One that Go's assembler lacks is written as a WORD, and its syntax, which is then Arm's, as a comment.
type instruction struct {
	syntax   string
	encoding uint32
}

var instructions = map[string]instruction{
	"move":   {syntax: "VMOV V$n.B16, V$d.B16"},
	"and":    {syntax: "VAND V$m.B16, V$n.B16, V$d.B16"},
	"or":     {syntax: "VORR V$m.B16, V$n.B16, V$d.B16"},
	"bit":    {syntax: "VBIT V$m.B16, V$n.B16, V$d.B16"}, // d takes n where m is set
	"bif":    {syntax: "VBIF V$m.B16, V$n.B16, V$d.B16"}, // and where it is clear
	"tbl":    {syntax: "VTBL V$m.B16, [V$n.B16], V$d.B16"},
	"sub":    {syntax: "VSUB V$m.S4, V$n.S4, V$d.S4"},
	"addp":   {syntax: "VADDP V$m.S4, V$n.S4, V$d.S4"},
	"shl 23": {syntax: "VSHL $23, V$n.S4, V$d.S4"},
	"fmla":   {syntax: "VFMLA V$m.S4, V$n.S4, V$d.S4"},

	"add words":  {syntax: "VADD V$m.H8, V$n.H8, V$d.H8"},
	"uzp1 words": {syntax: "VUZP1 V$m.H8, V$n.H8, V$d.H8"}, // the low half of each 32 bits of n, and then of m
	"sub bytes":  {syntax: "VSUB V$m.B16, V$n.B16, V$d.B16"},
	"umax bytes": {syntax: "VUMAX V$m.B8, V$n.B8, V$d.B8"},
	"uxtl":       {syntax: "VUXTL V$n.B8, V$d.H8"},

	"neg":      {"neg v$d.4s, v$n.4s", 0x6ea0b800},
	"xtn":      {"xtn v$d.8b, v$n.8h", 0x0e212800},
	"sxtl":     {"sxtl v$d.4s, v$n.4h", 0x0f10a400},
	"sxtl2":    {"sxtl2 v$d.4s, v$n.8h", 0x4f10a400},
	"usubl":    {"usubl v$d.8h, v$n.8b, v$m.8b", 0x2e202000},
	"smlal":    {"smlal v$d.4s, v$n.4h, v$m.4h", 0x0e608000},
	"smlal2":   {"smlal2 v$d.4s, v$n.8h, v$m.8h", 0x4e608000},
	"smlal 0":  {"smlal v$d.4s, v$n.4h, v$m.h[0]", 0x0f402000}, // in these four, m must be below 16
	"smlal 1":  {"smlal v$d.4s, v$n.4h, v$m.h[1]", 0x0f502000},
	"smlal2 0": {"smlal2 v$d.4s, v$n.8h, v$m.h[0]", 0x4f402000},
	"smlal2 1": {"smlal2 v$d.4s, v$n.8h, v$m.h[1]", 0x4f502000},
	"sdot 0":   {"sdot v$d.4s, v$n.16b, v$m.4b[0]", 0x4f80e000}, // only on CPUs with the dot product extension

	"sshr 23": {"sshr v$d.4s, v$n.4s, #23", 0x4f290400},
	"smull":   {"smull v$d.4s, v$n.4h, v$m.4h", 0x0e60c000},
	"smull2":  {"smull2 v$d.4s, v$n.8h, v$m.8h", 0x4e60c000},
	"fadd":    {"fadd v$d.4s, v$n.4s, v$m.4s", 0x4e20d400},
	"fsub":    {"fsub v$d.4s, v$n.4s, v$m.4s", 0x4ea0d400},
	"fmul":    {"fmul v$d.4s, v$n.4s, v$m.4s", 0x6e20dc00},
	"fdiv":    {"fdiv v$d.4s, v$n.4s, v$m.4s", 0x6e20fc00},
	"fmax":    {"fmax v$d.4s, v$n.4s, v$m.4s", 0x4e20f400}, // this and fmin keep a NaN of either side
	"fmin":    {"fmin v$d.4s, v$n.4s, v$m.4s", 0x4ea0f400},
	"fmaxnm":  {"fmaxnm v$d.4s, v$n.4s, v$m.4s", 0x4e20c400}, // this takes the other side for a quiet NaN
	"fcmeq":   {"fcmeq v$d.4s, v$n.4s, v$m.4s", 0x4e20e400},
	"fcmge":   {"fcmge v$d.4s, v$n.4s, v$m.4s", 0x6e20e400},
	"fcmgt":   {"fcmgt v$d.4s, v$n.4s, v$m.4s", 0x6ea0e400},
	"fmla 0":  {"fmla v$d.4s, v$n.4s, v$m.s[0]", 0x4f801000},
	"fmla 1":  {"fmla v$d.4s, v$n.4s, v$m.s[1]", 0x4fa01000},
	"fmla 2":  {"fmla v$d.4s, v$n.4s, v$m.s[2]", 0x4f801800},
	"fabs":    {"fabs v$d.4s, v$n.4s", 0x4ea0f800},
	"fsqrt":   {"fsqrt v$d.4s, v$n.4s", 0x6ea1f800},
	"frsqrte": {"frsqrte v$d.4s, v$n.4s", 0x6ea1d800},
	"frinta":  {"frinta v$d.4s, v$n.4s", 0x6e218800},
	"frintm":  {"frintm v$d.4s, v$n.4s", 0x4e219800},
	"frintn":  {"frintn v$d.4s, v$n.4s", 0x4e218800},
	"scvtf":   {"scvtf v$d.4s, v$n.4s", 0x4e21d800},
}

// op writes an instruction. The destination comes first, as in Arm's manual.
func (g *neon) op(name string, operands ...quad) {
	in := instructions[name]
	if strings.Count(in.syntax, "$m")+2 != len(operands) || in.syntax == "" {
		panic(fmt.Sprintf("no instruction %q with %d operands", name, len(operands)))
	}
	syntax, word := in.syntax, in.encoding
	for i, q := range operands {
		syntax = strings.Replace(syntax, []string{"$d", "$n", "$m"}[i], fmt.Sprint(q), 1)
		word |= uint32(q) << []int{0, 5, 16}[i]
	}
	if in.encoding == 0 {
		g.emit("%s", syntax)
	} else {
		g.emit("WORD $0x%08x // %s", word, syntax)
	}
}

func (g *neon) loadPair(from address, to pair) { g.emit("FLDPQ %s, (F%d, F%d)", from, to, to+1) }

func (g *neon) storePair(to address, from pair) { g.emit("FSTPQ (F%d, F%d), %s", from, from+1, to) }

// loadLane fills one lane of a vector from a pointer, and moves that past it.
func (g *neon) loadLane(from register, to pair, lane int) {
	g.emit("VLD1.P 4(%s), V%d.S[%d]", from, to+quad(lane/quadLanes), lane%quadLanes)
}

// storeLane is the reverse of loadLane.
func (g *neon) storeLane(to register, from pair, lane int) {
	g.emit("VST1.P V%d.S[%d], 4(%s)", from+quad(lane/quadLanes), lane%quadLanes, to)
}

// loadNext fills registers from a pointer, and moves that past them.
func (g *neon) loadNext(from register, to ...quad) {
	for ; len(to) >= 2; to = to[2:] {
		g.emit("FLDPQ.P %d(%s), (F%d, F%d)", vectorBytes, from, to[0], to[1])
	}
	if len(to) == 1 {
		g.emit("FMOVQ.P %d(%s), F%d", quadBytes, from, to[0])
	}
}

// storeNext is the reverse of loadNext.
func (g *neon) storeNext(to register, from ...quad) {
	for ; len(from) >= 2; from = from[2:] {
		g.emit("FSTPQ.P (F%d, F%d), %d(%s)", from[0], from[1], vectorBytes, to)
	}
	if len(from) == 1 {
		g.emit("FMOVQ.P F%d, %d(%s)", from[0], quadBytes, to)
	}
}

// broadcast puts an argument in every lane.
func (g *neon) broadcast(to quad, path string, values ...any) {
	g.emit("FMOVS %s, F%d", g.arg(path, values...), to)
	g.emit("VDUP V%d.S[0], V%[1]d.S4", to)
}

// pipelined writes count steps, each of which uses what its load brought. As many loads as ahead says are under way
// at once, so step i may keep its value in register i mod ahead.
func pipelined(count, ahead int, load, use func(step int)) {
	for i := range min(ahead, count) {
		load(i)
	}
	for i := range count {
		use(i)
		if i+ahead < count {
			load(i + ahead)
		}
	}
}

// interleaved writes count sequences of equal length, an instruction of each in turn, so that none waits for its last.
func (g *neon) interleaved(count int, sequence func(i int)) {
	start := len(g.lines)
	for i := range count {
		sequence(i)
	}
	inOrder := g.lines[start:]
	g.lines = g.lines[:start:start]
	for i := range inOrder {
		g.lines = append(g.lines, inOrder[i%count*len(inOrder)/count+i/count])
	}
}
