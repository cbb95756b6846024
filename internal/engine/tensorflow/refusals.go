package tensorflow

import (
	"fmt"
	"slices"
	"strings"
)

// The commands that turn what is not read here into ONNX.
const (
	converter         = "python -m tf2onnx.convert"
	namedEnds         = "--inputs INPUT:0 --outputs OUTPUT:0"
	convertGraph      = converter + " --graphdef MODEL.pb " + namedEnds + " --output model.onnx"
	convertCheckpoint = converter + " --checkpoint MODEL.ckpt.meta " + namedEnds + " --output model.onnx"
	convertSavedModel = converter + " --saved-model FOLDER --output model.onnx"
)

const cutOrConvert = `name inputs and outputs that leave it out (a card's "inputs" and "outputs", or pipe-model's ` +
	"--inputs and --outputs), or convert the graph with: " + convertGraph

func isVariable(n *node) bool {
	return slices.Contains([]string{"ReadVariableOp", "Variable", "VariableV2", "VarHandleOp"}, n.op)
}

// isBranchOrLoop covers both TensorFlow 1's nodes and TensorFlow 2's, in their variants such as StatelessWhile.
func isBranchOrLoop(n *node) bool {
	plain := strings.TrimPrefix(strings.TrimPrefix(n.op, "Ref"), "Stateless")
	kinds := []string{"Case", "Enter", "Exit", "For", "If", "LoopCond", "Merge", "NextIteration", "Switch", "While"}
	return slices.Contains(kinds, plain)
}

// isLoopStorage reports whether a node handles the lists in which loops collect their results.
func isLoopStorage(n *node) bool {
	return strings.HasPrefix(n.op, "TensorArray") || strings.HasPrefix(n.op, "TensorList")
}

func isFunctionCall(n *node) bool { return strings.HasSuffix(n.op, "PartitionedCall") }

func isUnsupported(n *node) bool { return operators[n.op] == nil }

// refusal returns the error for a part that cannot run, or nil. Of several causes it gives the most basic.
func (p *part) refusal() error {
	const notFrozen = "the graph is not frozen, so the values of its variables lie in a checkpoint; convert that with: "
	for _, cause := range []struct {
		applies func(*node) bool
		message string
	}{
		{isVariable, notFrozen + convertCheckpoint},
		{isBranchOrLoop, "control flow is not supported; " + cutOrConvert},
		{isLoopStorage, "control flow is not supported; " + cutOrConvert},
		{isFunctionCall, "calls of functions are not supported; " + cutOrConvert},
		{isUnsupported, "the operator is not supported; " + cutOrConvert},
	} {
		if i := slices.IndexFunc(p.needed, cause.applies); i >= 0 {
			return fmt.Errorf("%v: %s", p.needed[i], cause.message)
		}
	}
	return nil
}
