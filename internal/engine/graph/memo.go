package graph

import (
	"fmt"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// A model with open sizes is traced again for each shape, and each trace transposes and scales the same weights.
// So its constants remember what has been computed from them, and those results do likewise.

// Memos is what all the constants of one model remember. Many a model with open sizes only ever meets one shape,
// so they hold little until it is traced again.
type Memos struct {
	traces atomic.Int64
	bytes  atomic.Int64 // of the results that were offered
}

// firstTraceBytes is the most that they hold of the first trace.
const firstTraceBytes = 64 << 20

// CountTrace notes that a trace of the model begins.
func (m *Memos) CountTrace() { m.traces.Add(1) }

func (m *Memos) hasRoom(bytes int) bool {
	return m.traces.Load() > 1 || m.bytes.Add(int64(bytes)) <= firstTraceBytes
}

// A memo holds the latest results that were computed from one constant.
type memo struct {
	all     *Memos
	mu      sync.Mutex
	entries []memoEntry
}

type memoEntry struct {
	key    string
	result *Node
}

const (
	// keptResults bounds a memo, as some results depend on the shape.
	keptResults = 8
	// A result of at most cheapBytes is quicker to compute than to find.
	cheapBytes = 256
	// An argument of more than operandBytes that does not remember is no part of the model, but data.
	operandBytes = 16 << 10
)

// Remembering returns a constant, or weights, that remember what is computed from them. Other nodes stay as they are.
func (n *Node) Remembering(all *Memos) *Node {
	same := *n
	switch {
	case n.IsWeights():
		same.Args = []*Node{n.Args[0].Remembering(all), n.Args[1].Remembering(all), n.Args[2].Remembering(all)}
	case n.IsConst() && n.Bytes() > cheapBytes && n.memo == nil:
		same.memo = &memo{all: all}
	default:
		return n
	}
	return &same
}

// Derive returns the constant that compute makes from n. The key names all else that it depends on.
func (n *Node) Derive(key string, compute func() *Node) *Node {
	if n.memo == nil {
		return compute()
	}
	if result := n.memo.find(key); result != nil {
		return result
	}
	result := compute()
	if n.memo.all.hasRoom(result.Bytes()) {
		result = result.Remembering(n.memo.all)
		n.memo.add(key, result)
	}
	return result
}

func (m *memo) find(key string) *Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.entries, func(e memoEntry) bool { return e.key == key })
	if i < 0 {
		return nil
	}
	found := m.entries[i]
	m.entries = append(slices.Delete(m.entries, i, i+1), found)
	return found.result
}

func (m *memo) add(key string, result *Node) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.entries) == keptResults {
		m.entries = slices.Delete(m.entries, 0, 1)
	}
	m.entries = append(m.entries, memoEntry{key, result})
}

// memoOwner returns the constant among args that should remember an operation's result, and the key; or else nil.
func memoOwner(o op.Op, result array.Type, args []*Node) (owner *Node, key string) {
	at := slices.IndexFunc(args, func(arg *Node) bool { return arg.memo != nil })
	isData := func(arg *Node) bool {
		return arg.IsRecorded() || arg.IsBorrowed() || arg.memo == nil && arg.Bytes() > operandBytes
	}
	if at < 0 || result.Bytes() <= cheapBytes || slices.ContainsFunc(args, isData) {
		return nil, ""
	}
	switch o.(type) {
	case op.Conv, op.MatMul: // eager code is running the model
		return nil, ""
	}
	key = op.Describe(o)
	for i, arg := range args {
		key += " " + arg.String()
		if i != at {
			key += fmt.Sprint(" ", maphash.Bytes(seeds[0], arg.value.Data))
		}
	}
	return args[at], key
}
