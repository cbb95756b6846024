package tensorflow

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/engine/translate"
	"github.com/weft/weft/internal/engine/wire"
)

// A node is a NodeDef.
type node struct {
	index    int // in the file
	name, op string
	inputs   []value
	// after names the nodes of its control inputs, written "^name". They order side effects, and carry no data.
	after   []string
	message wire.Field
}

func readNode(d *wire.Decoder, message wire.Field, index int) *node {
	n := &node{index: index, message: message}
	for number, f := range d.Fields(message) {
		switch number {
		case 1:
			n.name = d.Text(f)
		case 2:
			n.op = d.Text(f)
		case 3:
			input := d.Text(f)
			if name, isControl := strings.CutPrefix(input, "^"); isControl {
				n.after = append(n.after, name)
			} else {
				n.inputs = append(n.inputs, parseValue(input))
			}
		}
	}
	if n.name == "" || n.op == "" || strings.Contains(n.name, ":") {
		d.Malformed(fmt.Sprintf("node %d lacks an operator or a proper name", index))
	}
	return n
}

func (n *node) String() string {
	return (&translate.Node{Index: n.index, Name: n.name, Operator: n.op}).String()
}

// countAttributes names the attribute that counts an operator's outputs.
var countAttributes = map[string]string{"Split": "num_split", "SplitV": "num_split", "Unpack": "num"}

// countOutputs counts those that a supported operator's translation gives. Of a batch normalisation that is only the
// first, as the others serve training.
func (n *node) countOutputs() (int, error) {
	switch n.op {
	case "IdentityN", "ShapeN":
		return len(n.inputs), nil
	case "TopKV2":
		return 2, nil
	}
	name, varies := countAttributes[n.op]
	if !varies {
		return 1, nil
	}
	a := n.attributes()
	count := a.int(name, 0)
	if count < 1 || count > mostValues {
		a.Failf("it cannot have %d outputs", count)
	}
	return count, a.Err
}

// A value is one output of a node. It is written "name:index", or "name" for the first.
type value struct {
	node  string
	index int
}

func parseValue(text string) value {
	name, suffix, _ := strings.Cut(text, ":")
	index, err := strconv.ParseUint(suffix, 10, 31)
	if err != nil {
		return value{node: text}
	}
	return value{name, int(index)}
}

func (v value) String() string {
	if v.index == 0 {
		return v.node
	}
	return fmt.Sprintf("%s:%d", v.node, v.index)
}
