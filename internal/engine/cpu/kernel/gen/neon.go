package main

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// neon generates loops for arm64, as text. A vector is two of its registers, which are assigned by hand.
type neon struct {
	declarations declarations
	lines        []string
	constants    []uint32
	labels       int
	args         gotypes.Component // of the function being written
	free         []register
}

// lanes is the elements in a vector, and vectorBytes its size.
const (
	lanes       = 2 * quadLanes
	vectorBytes = 4 * lanes
)

// A register is a general one.
type register string

// These have one job each. R16 to R18 and R27 to R30 belong to the linker, the system and Go.
const (
	activation   register = "R0" // points at the Activation to apply
	sumCount     register = "R1" // how many vectors to apply it to
	spare        register = "R2" // for a few instructions at a time
	savedControl register = "R25"
	constantPool register = "R26"
)

// An address is a place in memory.
type address struct {
	base   register
	offset int
}

func (a address) String() string { return fmt.Sprintf("%d(%s)", a.offset, a.base) }

// local returns a place in the function's stack frame. It skips the return address, and keeps quads aligned.
func local(offset int) address { return address{"RSP", quadBytes + offset} }

var assignable = []register{
	"R3", "R4", "R5", "R6", "R7", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15",
	"R19", "R20", "R21", "R22", "R23", "R24",
}

func (g *neon) emit(format string, values ...any) {
	g.lines = append(g.lines, "\t"+fmt.Sprintf(format, values...))
}

func (g *neon) text(format string, values ...any) {
	g.lines = append(g.lines, "\nTEXT "+fmt.Sprintf(format, values...))
	g.labels, g.free = 0, assignable
}

// function defines a loop that takes the named struct.
func (g *neon) function(name, args string, body func()) { g.functionWithLocals(name, args, 0, body) }

// functionWithLocals gives the loop so many bytes of stack, from local(0) on.
func (g *neon) functionWithLocals(name, args string, localBytes int, body func()) {
	signature, err := gotypes.ParseSignature(signatureOf(args))
	if err != nil {
		panic(err)
	}
	g.declarations.function(name, args)
	frame := 0
	if localBytes > 0 {
		frame = local(localBytes).offset - 8 // the assembler adds room for the return address
	}
	g.text("·%s(SB), NOSPLIT, $%d-%d", name, frame, signature.Bytes())
	g.args = signature.Params().Lookup("a")
	g.emit("MOVD $constants<>(SB), %s", constantPool)
	body()
	g.emit("RET")
}

// source returns the assembly file.
func (g *neon) source() []byte {
	lines := append([]string{header, `#include "go_asm.h"`, `#include "textflag.h"`}, g.lines...)
	lines = append(lines, "")
	for i := range 2 * len(g.constants) {
		lines = append(lines, fmt.Sprintf("DATA constants<>+%d(SB)/8, $0x%08[2]x%08[2]x", 8*i, g.constants[i/2]))
	}
	lines = append(lines, fmt.Sprintf("GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", len(g.constants)*quadBytes))
	return []byte(strings.Join(lines, "\n"))
}

// flushingDenormals runs body with denormals taken as zero, as on AVX2.
func (g *neon) flushingDenormals(body func()) {
	const flushToZero = 1 << 24
	g.emit("MRS FPCR, %s", savedControl)
	g.emit("ORR $%#x, %s, %s", flushToZero, savedControl, spare)
	g.emit("MSR %s, FPCR", spare)
	body()
	g.emit("MSR %s, FPCR", savedControl)
}

// arg returns the place of an argument.
func (g *neon) arg(path string, values ...any) string {
	return field(g.args, fmt.Sprintf(path, values...)).Asm()
}

// register returns one that is free until the end of the scope.
func (g *neon) register() register {
	r := g.free[0]
	g.free = g.free[1:]
	return r
}

// scope runs body, and then frees the registers that it took. The body of each loop and branch is a scope.
func (g *neon) scope(body func()) {
	free := g.free
	body()
	g.free = free
}

// load returns a new register that holds a 64-bit argument.
func (g *neon) load(path string, values ...any) register {
	r := g.register()
	g.emit("MOVD %s, %s", g.arg(path, values...), r)
	return r
}

// loadBytes returns a new register that holds a count of elements, of the given size, as bytes.
func (g *neon) loadBytes(size int, path string, values ...any) register {
	r := g.load(path, values...)
	g.toBytes(r, size)
	return r
}

// toBytes turns a count of elements of the given size into one of bytes.
func (g *neon) toBytes(count register, size int) {
	if size > 1 {
		g.emit("LSL $%d, %s", log2(size), count)
	}
}

func log2(size int) int { return bits.TrailingZeros(uint(size)) }

// index sets a register to the address of an element of the given size.
func (g *neon) index(to, base, element register, size int) {
	g.emit("ADD %s<<%d, %s, %s", element, log2(size), base, to)
}

// pointer returns a new register that points at the element of base that a 32-bit table entry names.
func (g *neon) pointer(base register, entry address, size int) register {
	r := g.register()
	g.emit("MOVW %s, %s", entry, r)
	g.index(r, base, r, size)
	return r
}

func (g *neon) label(name string) string {
	g.labels++
	return name + strconv.Itoa(g.labels)
}

func (g *neon) here(label string) { g.lines = append(g.lines, label+":") }

// branch compares a register with a constant, and jumps on a condition such as "EQ".
func (g *neon) branch(value register, condition string, constant int, label string) {
	g.emit("CMP $%d, %s", constant, value)
	g.emit("B%s %s", condition, label)
}

// repeat runs body, then takes step off the counter, until that is used up. It runs at least once.
func (g *neon) repeat(counter register, step int, body func()) {
	again := g.label("again")
	g.here(again)
	g.scope(body)
	g.emit("SUBS $%d, %s", step, counter)
	g.emit("BGT %s", again)
}

// while runs body, and takes step off the counter, as long as that much is left. It may not run at all.
func (g *neon) while(counter register, step int, body func()) {
	again, done := g.label("again"), g.label("done")
	g.branch(counter, "LT", step, done)
	g.here(again)
	g.emit("SUB $%d, %s", step, counter)
	g.scope(body)
	g.branch(counter, "GE", step, again)
	g.here(done)
}

// when runs body if the value equals the constant.
func (g *neon) when(value register, equals int, body func()) {
	skip := g.label("skip")
	g.branch(value, "NE", equals, skip)
	g.scope(body)
	g.here(skip)
}

// either runs then if the value equals the constant, and otherwise the other.
func (g *neon) either(value register, equals int, then, otherwise func()) {
	done := g.label("done")
	g.when(value, equals, func() {
		then()
		g.emit("JMP %s", done)
	})
	g.scope(otherwise)
	g.here(done)
}

// constant puts v in every lane. That is a load, which leaves the arithmetic units free.
func (g *neon) constant(to quad, v float32) { g.bits(to, math.Float32bits(v)) }

func (g *neon) bits(to quad, pattern uint32) {
	if !slices.Contains(g.constants, pattern) {
		g.constants = append(g.constants, pattern)
	}
	g.emit("FMOVQ %d(%s), F%d", slices.Index(g.constants, pattern)*quadBytes, constantPool, to)
}
