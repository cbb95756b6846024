package main

import (
	"fmt"
	"math/bits"
	"strconv"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An x86Set is all in which the loops for AVX2 differ from those for AVX-512.
type x86Set struct {
	name      string
	vnniName  string // of the same set with the instructions that add up products of integers
	lanes     int    // floats in a vector
	registers int
	masks     bool // it has AVX-512's mask registers, and the instructions that go with them
	// tileRows gives the rows of a product's tile of one vector, of two, and so on. The wide ones fill the registers.
	// The narrow ones have eight, as each row needs a general register too.
	tileRows []int
}

var (
	avx2   = x86Set{name: "avx2", vnniName: "avxvnni", lanes: 8, registers: 16, tileRows: []int{8, 6, 4}}
	avx512 = x86Set{
		name: "avx512", vnniName: "avx512vnni", lanes: 16, registers: 32, masks: true, tileRows: []int{8, 8, 8, 6},
	}
)

// x86 generates the loops of one x86Set. Vector registers are assigned by hand, and the others by avo.
type x86 struct {
	*build.Context
	x86Set
	vectorBytes int
	// v is the vector registers. The last four are temporaries, and all before them may hold a tile.
	v              []vector
	t0, t1, t2, t3 vector

	declarations declarations
	constants    map[string]operand.Mem
	labels       int
	spills       operand.Mem // of the function being written
}

type vector = reg.VecPhysical

func newX86(set x86Set) *x86 {
	g := &x86{Context: build.NewContext(), x86Set: set, vectorBytes: 4 * set.lanes, constants: map[string]operand.Mem{}}
	for _, r := range reg.Vector.Registers() {
		if int(r.Size()) == g.vectorBytes && int(r.PhysicalIndex()) < set.registers {
			g.v = append(g.v, r.(vector))
		}
	}
	last := g.v[set.registers-4:]
	g.t0, g.t1, g.t2, g.t3 = last[0], last[1], last[2], last[3]
	return g
}

// function defines a loop that takes the named struct.
func (g *x86) function(name, args string, body func()) {
	g.declarations.function(name, args)
	g.Function(name)
	g.SignatureExpr(signatureOf(args))
	g.labels, g.spills = 0, operand.Mem{}
	body()
	g.VZEROUPPER()
	g.RET()
}

// spillArea returns a new register that points at room on the stack, which Go itself does not align for vectors.
// It holds two for each register of the largest tile.
func (g *x86) spillArea() reg.Register {
	if g.spills.Base == nil {
		g.spills = g.AllocLocal((2*(g.registers-4) + 1) * g.vectorBytes)
	}
	r := g.GP64()
	g.LEAQ(g.spills.Offset(g.vectorBytes), r)
	g.ANDQ(immediate(-g.vectorBytes), r)
	return r
}

// flushingDenormals runs body with denormals taken as zero: on some CPUs each costs a hundred cycles.
func (g *x86) flushingDenormals(body func()) {
	const flushToZero, denormalsAreZero = 0x8000, 0x40
	saved, control := g.AllocLocal(8), g.GP32()
	g.VSTMXCSR(saved)
	g.MOVL(saved, control)
	g.ORL(operand.U32(flushToZero|denormalsAreZero), control)
	g.MOVL(control, saved.Offset(4))
	g.VLDMXCSR(saved.Offset(4))
	body()
	g.VLDMXCSR(saved)
}

// arg returns the place of an argument.
func (g *x86) arg(path string, values ...any) operand.Mem {
	return field(g.Param("a"), fmt.Sprintf(path, values...))
}

// load returns a new register that holds a 64-bit value.
func (g *x86) load(from operand.Op) reg.GPVirtual {
	r := g.GP64()
	g.MOVQ(from, r)
	return r
}

// loadBytes returns a new register that holds a count of elements, of the given size, as bytes.
func (g *x86) loadBytes(from operand.Op, size int) reg.GPVirtual {
	r := g.load(from)
	if size > 1 {
		g.SHLQ(operand.U8(bits.TrailingZeros(uint(size))), r)
	}
	return r
}

// pointer returns a new register that points at the element of base that a 32-bit table entry names.
func (g *x86) pointer(base reg.Register, entry operand.Mem, size int) reg.GPVirtual {
	r := g.GP64()
	g.MOVLQSX(entry, r)
	g.LEAQ(indexed(base, r, size), r)
	return r
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func indexed(base, index reg.Register, scale int) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: uint8(scale)}
}

func immediate(v int) operand.Op { return operand.I32(v) }

func (g *x86) label(name string) operand.LabelRef {
	g.labels++
	return operand.LabelRef(name + strconv.Itoa(g.labels))
}

func (g *x86) here(l operand.LabelRef) { g.Label(string(l)) }

// repeat runs body, then takes step off the counter, until that is used up. It runs at least once.
func (g *x86) repeat(counter operand.Op, step int, body func()) {
	again := g.label("again")
	g.here(again)
	body()
	g.SUBQ(immediate(step), counter)
	g.JG(again)
}

// while runs body, and takes step off the counter, as long as that much is left. It may not run at all.
func (g *x86) while(counter operand.Op, step int, body func()) {
	again, done := g.label("again"), g.label("done")
	g.SUBQ(immediate(step), counter)
	g.JL(done)
	g.here(again)
	body()
	g.SUBQ(immediate(step), counter)
	g.JGE(again)
	g.here(done)
	g.ADDQ(immediate(step), counter)
}

// when runs body if the value equals the constant.
func (g *x86) when(value operand.Op, equals int, body func()) {
	skip := g.label("skip")
	g.CMPQ(value, immediate(equals))
	g.JNE(skip)
	body()
	g.here(skip)
}

// either runs the first body if the value equals the constant, and else the second.
func (g *x86) either(value operand.Op, equals int, then, otherwise func()) {
	done := g.label("done")
	g.when(value, equals, func() {
		then()
		g.JMP(done)
	})
	otherwise()
	g.here(done)
}

// ifAny runs body unless the counter is zero.
func (g *x86) ifAny(counter reg.Register, body func()) {
	none := g.label("none")
	g.TESTQ(counter, counter)
	g.JE(none)
	body()
	g.here(none)
}

// eachVectorOf runs body with the first element of each vector of so many. The last vector ends at the last element.
func (g *x86) eachVectorOf(count operand.Op, body func(first reg.Register)) {
	first, last := g.load(immediate(0)), g.load(count)
	g.SUBQ(immediate(g.lanes), last)
	again, done := g.label("again"), g.label("done")
	g.here(again)
	body(first)
	g.CMPQ(first, last)
	g.JE(done)
	g.ADDQ(immediate(g.lanes), first)
	g.CMPQ(first, last)
	g.CMOVQGT(last, first)
	g.JMP(again)
	g.here(done)
}

// A walk addresses elements that are a step apart, with one addition for each four.
type walk struct{ step, three reg.Register }

// newWalk takes a step that counts elements of the given size.
func (g *x86) newWalk(step operand.Op, size int) walk {
	w := walk{g.loadBytes(step, size), g.GP64()}
	g.LEAQ(indexed(w.step, w.step, 2), w.three)
	return w
}

// stepTo returns the place that is i steps on. Call it for each i in turn: it moves the pointer along.
func (g *x86) stepTo(w walk, pointer reg.Register, i int) operand.Mem {
	if i > 0 && i%4 == 0 {
		g.LEAQ(indexed(pointer, w.step, 4), pointer)
	}
	if i%4 == 0 {
		return at(pointer, 0)
	}
	places := []operand.Mem{1: indexed(pointer, w.step, 1), indexed(pointer, w.step, 2), indexed(pointer, w.three, 1)}
	return places[i%4]
}
