// Package partition cuts a graph into few, large parts, each for one device.
package partition

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
)

// A Part is some operations that run together. It needs only the graph's inputs, and results of the parts before it.
type Part struct {
	Device device.Device
	Nodes  []*graph.Node
	// Takes is what it needs from outside, apart from constants, and Gives what is needed of it.
	Takes, Gives []*graph.Node
	// Why says why it is not on the first device, or is empty.
	Why string
}

// Cut divides a graph between devices, which are in order of preference. It returns at least one part, in the order in
// which they must run.
//
// Each operation first goes to the first device that takes it, and the operations are grouped into as few parts as
// their order allows. A part that would save less time than its transfers cost then moves to the cpu, if that is in
// the list, and the grouping starts again. With "opencl,cpu", and a sin that opencl refuses:
//
//	operations:  matmul   sin   relu     sin
//	at first:    opencl | cpu | opencl | cpu
//	in the end:  opencl | cpu   cpu      cpu     the relu is not worth a round trip
func Cut(g graph.Graph, devices []device.Device) ([]Part, error) {
	c := &cutting{
		graph:      g,
		devices:    devices,
		precisions: passes.Precisions(g),
		places:     map[*graph.Node]int{},
		reasons:    map[*graph.Node]string{},
	}
	for _, n := range g.Nodes() {
		if n.Op == nil {
			continue
		}
		c.nodes = append(c.nodes, n)
		if !c.place(n) {
			return nil, c.refusal(n)
		}
	}
	for {
		parts := c.group()
		moved := c.moveSmallPartsToCPU(parts)
		if !moved {
			return parts, nil
		}
	}
}

type cutting struct {
	graph      graph.Graph
	devices    []device.Device
	nodes      []*graph.Node // the operations, each after its arguments
	precisions map[*graph.Node]passes.Precision
	places     map[*graph.Node]int    // the number of each one's device
	reasons    map[*graph.Node]string // why the first device refused it, if it did
}

// place gives a node to the first device that takes it, and reports whether there is one.
func (c *cutting) place(n *graph.Node) bool {
	for i, d := range c.devices {
		err := c.refuses(d, n)
		if err == nil {
			c.places[n] = i
			return true
		}
		if c.reasons[n] == "" {
			c.reasons[n] = fmt.Sprintf("%v does not take %s of %v: %v", d, op.Name(n.Op), n.Args[0].Type, err)
		}
	}
	return false
}

func (c *cutting) refuses(d device.Device, n *graph.Node) error {
	err := d.Refuses(n)
	approximator, approximates := d.(device.Approximator)
	if err == nil && approximates && c.precisions[n] == passes.Decisive {
		return approximator.Approximates(n)
	}
	return err
}

func (c *cutting) refusal(n *graph.Node) error {
	return errors.New(c.reasons[n] + `; end the list of devices with ",cpu" to run it there`)
}

// group is a topological sort with one queue of ready operations for each device. The devices take turns, and each
// turn is a part: it empties the device's queue, along with whatever becomes ready for that device meanwhile.
// So parallel branches cross between devices together, and no part waits for a later one.
func (c *cutting) group() (parts []Part) {
	pending := map[*graph.Node]int{} // how many of a node's arguments are still to be computed
	readers := map[*graph.Node][]*graph.Node{}
	ready := make([][]*graph.Node, len(c.devices))
	enqueueIfReady := func(n *graph.Node) {
		if pending[n] == 0 {
			ready[c.places[n]] = append(ready[c.places[n]], n)
		}
	}
	for _, n := range c.nodes {
		for _, arg := range n.Args {
			if arg.Op != nil {
				pending[n]++
				readers[arg] = append(readers[arg], n)
			}
		}
		enqueueIfReady(n)
	}

	owners := map[*graph.Node]int{} // the number of each one's part
	for _, first := range c.nodes {
		if _, done := owners[first]; done {
			continue
		}
		place := c.places[first]
		part := Part{Device: c.devices[place]}
		for len(ready[place]) > 0 {
			n := ready[place][0]
			ready[place] = ready[place][1:]
			owners[n] = len(parts)
			part.Nodes = append(part.Nodes, n)
			part.Why = cmp.Or(part.Why, c.reasons[n])
			for _, reader := range readers[n] {
				pending[reader]--
				enqueueIfReady(reader)
			}
		}
		parts = append(parts, part)
	}
	if parts == nil {
		return []Part{{Device: c.devices[len(c.devices)-1]}}
	}
	c.link(parts, owners)
	return parts
}

// link lists what each part takes and gives.
func (c *cutting) link(parts []Part, owners map[*graph.Node]int) {
	given := map[*graph.Node]bool{}
	give := func(n *graph.Node) {
		if owner, computed := owners[n]; computed && !given[n] {
			given[n] = true
			parts[owner].Gives = append(parts[owner].Gives, n)
		}
	}
	for i := range parts {
		taken := map[*graph.Node]bool{}
		for _, n := range parts[i].Nodes {
			for _, arg := range n.Args {
				owner, computed := owners[arg]
				isOwn := computed && owner == i
				if !isOwn && !arg.IsConst() && !taken[arg] {
					taken[arg] = true
					parts[i].Takes = append(parts[i].Takes, arg)
					give(arg)
				}
			}
		}
	}
	for _, n := range c.graph.Outputs {
		give(n)
	}
}

// moveSmallPartsToCPU moves the parts that cost more than they save, and reports whether there were any.
func (c *cutting) moveSmallPartsToCPU(parts []Part) (moved bool) {
	cpu := slices.IndexFunc(c.devices, func(d device.Device) bool { return d.String() == device.CPU })
	if cpu < 0 || len(parts) == 1 {
		return false
	}
	for _, p := range parts {
		isPreferredToCPU := c.places[p.Nodes[0]] < cpu
		if !isPreferredToCPU || p.saves() > p.costs() {
			continue
		}
		for _, n := range p.Nodes {
			c.places[n] = cpu
		}
		moved = true
	}
	return moved
}

// Rough figures for a core, and for a card on a bus. They need only tell a layer from a stray reshape.
const (
	flopsANanosecond, elementsANanosecond = 60, 4
	bytesANanosecond                      = 8
	roundTrip                             = 50 * time.Microsecond
)

// saves returns what the part would take on the cpu.
func (p Part) saves() (total time.Duration) {
	for _, n := range p.Nodes {
		if _, views := n.Op.(op.Viewer); !views {
			total += time.Duration(n.FLOPs()/flopsANanosecond) + time.Duration(n.Len()/elementsANanosecond)
		}
	}
	return total
}

// costs returns what the part's transfers would take.
func (p Part) costs() time.Duration {
	return roundTrip + time.Duration((Bytes(p.Takes)+Bytes(p.Gives))/bytesANanosecond)
}

// Bytes adds up the sizes of some values. A picture counts for nothing, as its size is not known.
func Bytes(nodes []*graph.Node) (total int) {
	for _, n := range nodes {
		total += n.Bytes()
	}
	return total
}
