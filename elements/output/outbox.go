package output

import (
	"slices"
	"sync"
)

// The bounds of an outbox.
const mostOutboxMessages, mostOutboxBytes = 10_000, 16 << 20

// An outgoing message is what an outbox holds.
type outgoing interface {
	// size is the bytes of its payload.
	size() int
	// isImportant says that it is shed only when no other is left.
	isImportant() bool
}

// An outbox holds messages for a broker or a server, in order, until they are sent.
type outbox[M outgoing] struct {
	added, taken chan struct{} // each has a value once that has happened

	mu       sync.Mutex
	messages []M
	bytes    int
}

func newOutbox[M outgoing]() *outbox[M] {
	return &outbox[M]{added: make(chan struct{}, 1), taken: make(chan struct{}, 1)}
}

// notify leaves a value in a channel that has room for one, unless one is there.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// hasRoom reports whether m is within the bounds. An empty outbox has room for any message.
func (o *outbox[M]) hasRoom(m M) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.messages) == 0 {
		return true
	}
	return len(o.messages) < mostOutboxMessages && o.bytes+m.size() <= mostOutboxBytes
}

func (o *outbox[M]) add(m M) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.messages = append(o.messages, m)
	o.bytes += m.size()
	notify(o.added)
}

// shed drops messages until the rest are within the bounds, and returns them. The oldest go first, but an
// important one goes only when no other is left.
func (o *outbox[M]) shed() (dropped []M) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.isOverfull() {
		unimportant := slices.IndexFunc(o.messages, func(m M) bool { return !m.isImportant() })
		i := max(unimportant, 0) // the oldest of all, if every one is important
		dropped = append(dropped, o.messages[i])
		o.bytes -= o.messages[i].size()
		o.messages = slices.Delete(o.messages, i, i+1)
	}
	return dropped
}

// isOverfull allows a single message of any size. The caller holds o.mu.
func (o *outbox[M]) isOverfull() bool {
	tooMany := len(o.messages) > mostOutboxMessages
	tooLarge := o.bytes > mostOutboxBytes && len(o.messages) > 1
	return tooMany || tooLarge
}

// take removes the oldest message. It reports false if there is none, or accept turns that one down.
func (o *outbox[M]) take(accept func(M) bool) (m M, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.messages) == 0 || !accept(o.messages[0]) {
		return m, false
	}
	m = o.messages[0]
	clear(o.messages[:1])
	o.messages = o.messages[1:]
	o.bytes -= m.size()
	notify(o.taken)
	return m, true
}

// putBack makes messages that were taken the oldest again.
func (o *outbox[M]) putBack(messages []M) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.messages = slices.Insert(o.messages, 0, messages...)
	for _, m := range messages {
		o.bytes += m.size()
	}
}

func (o *outbox[M]) length() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.messages)
}
