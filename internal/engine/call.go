package engine

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/inuse"
)

// A Call holds the values that pass between the stages of a Function. Using one again reuses its memory.
type Call struct {
	// Inputs are those of the stage that runs next.
	Inputs []array.Array
	// Runner, if set, stands in for Program.Run.
	Runner func(p *Program, inputs, outputs []array.Array) error
	// Transfers adds up those of the stages that the call has run. It is for the caller to reset.
	Transfers device.Transfers

	values    []array.Array
	storage   [][]byte // by value
	passed    []any    // the stages that have run
	signature []byte
	types     []array.Type
}

func (c *Call) begin() { c.values, c.passed = c.values[:0], c.passed[:0] }

// choose makes some values the inputs. A negative number counts from the end.
func (c *Call) choose(sources []int) {
	c.Inputs = c.Inputs[:0]
	for _, i := range sources {
		c.Inputs = append(c.Inputs, c.values[(i+len(c.values))%len(c.values)])
	}
}

// Reserve appends values of the given types, and returns them. They last until the call is used again.
func (c *Call) Reserve(types ...array.Type) []array.Array {
	first := len(c.values)
	for _, t := range types {
		i := len(c.values)
		for len(c.storage) <= i {
			c.storage = append(c.storage, nil)
		}
		if len(c.storage[i]) < t.Bytes() {
			c.storage[i] = array.New(t).Data
		}
		c.values = append(c.values, array.Array{Type: t, Data: c.storage[i][:t.Bytes()]})
	}
	return c.values[first:]
}

// Run runs a stage's program on Inputs. The outputs last until the call is used again.
func (c *Call) Run(p *Program) ([]array.Array, error) {
	outputs := c.Reserve(p.Outputs()...)
	if c.Runner != nil {
		return outputs, c.Runner(p, c.Inputs, outputs)
	}
	return outputs, p.RunCounted(c.Inputs, outputs, &c.Transfers)
}

// calls keeps a Call for each run that has been in progress at once.
type calls struct{ inuse.Idle[Call] }

func (p *calls) acquire() *Call {
	if c := p.Take(); c != nil {
		return c
	}
	return &Call{}
}

func (p *calls) release(c *Call) {
	clear(c.values)
	clear(c.Inputs)
	c.begin()
	p.Put(c)
}
