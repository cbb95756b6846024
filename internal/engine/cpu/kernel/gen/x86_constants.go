package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
)

// splatPrefix starts the name of each constant that has the same value in every lane.
const splatPrefix = "splat"

// constant returns an operand in memory with v in every lane.
func (g *x86) constant(v float32) operand.Mem { return g.bits(math.Float32bits(v)) }

func (g *x86) bits(bits uint32) operand.Mem {
	stored := g.lanes
	if g.masks { // see broadcastConstants
		stored = 1
	}
	return g.data(fmt.Sprintf("%s%08x", splatPrefix, bits), slices.Repeat([]uint32{bits}, stored))
}

// data returns the place of a table, which it defines the first time.
func (g *x86) data(name string, values []uint32) operand.Mem {
	if _, known := g.constants[name]; !known {
		g.constants[name] = g.StaticGlobal(name)
		g.DataAttributes(attr.RODATA | attr.NOPTR)
		for _, value := range values {
			g.AppendDatum(operand.U32(value))
		}
	}
	return g.constants[name]
}

// broadcastConstants has each AVX-512 instruction that reads a constant load one element, and repeat it. Go aligns
// no data to 64 bytes, so whole vectors would often straddle two cache lines.
func broadcastConstants(file *ir.File) {
	isSplat := func(o operand.Op) bool {
		place, inMemory := o.(operand.Mem)
		return inMemory && strings.HasPrefix(place.Symbol.Name, splatPrefix)
	}
	for _, function := range file.Functions() {
		for _, instruction := range function.Instructions() {
			switch {
			case !slices.ContainsFunc(instruction.Operands, isSplat):
			case instruction.Opcode == "VMOVUPS":
				instruction.Opcode = "VBROADCASTSS"
			default:
				instruction.Suffixes = slices.Insert(instruction.Suffixes, 0, "BCST")
			}
		}
	}
}
