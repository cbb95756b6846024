package shm

import (
	"encoding/binary"
	"io"
	"net"
	"os"
	"slices"
	"sync"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
)

// A client is a reader, as its writer sees it. Only the client's own goroutines touch the socket, so a slow reader
// blocks nobody else.
type client struct {
	conn     *net.UnixConn
	queued   chan struct{} // the outbox has a packet
	progress chan struct{} // it has given a buffer back
	left     chan struct{} // closed once nothing more can be sent

	// For the caller of Send alone.
	serial  uint64              // of the latest buffer
	files   map[*os.File]uint64 // those that it has mapped, and their numbers in messages
	stalled bool                // it let a wait time out, and has not given everything back since
	warned  bool                // a stall has been logged

	mu     sync.Mutex
	outbox []packet
	ending bool                         // the outbox has the last packet
	held   map[uint64]*allocator.Memory // by serial number; nil once it has hung up
}

func newClient(conn *net.UnixConn) *client {
	return &client{
		conn:     conn,
		queued:   make(chan struct{}, 1),
		progress: make(chan struct{}, 1),
		left:     make(chan struct{}),
		files:    map[*os.File]uint64{},
		held:     map[uint64]*allocator.Memory{},
	}
}

// serve returns when the reader hangs up. One that has only stopped reading may still be using its frames.
func (c *client) serve() {
	hungUp := make(chan struct{})
	go c.send(hungUp)
	c.receive()
	c.conn.Close()
	close(hungUp)
	<-c.left
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, memory := range c.held {
		memory.Release()
	}
	c.held = nil
}

// receive takes buffers back until the reader hangs up, or names a buffer that it does not hold.
func (c *client) receive() {
	serial := make([]byte, 8)
	for {
		if _, err := io.ReadFull(c.conn, serial); err != nil {
			return
		}
		if !c.takeBack(binary.LittleEndian.Uint64(serial)) {
			return
		}
	}
}

// endPacket is the last packet that a reader gets.
var endPacket, _ = pack(message{End: true}, nil, nil)

func (c *client) send(hungUp <-chan struct{}) {
	defer close(c.left)
	for {
		select {
		case <-c.queued:
		case <-hungUp:
			return
		}
		packets, isLast := c.takeOutbox()
		for _, p := range packets {
			if p.write(c.conn) != nil {
				_ = c.conn.CloseWrite() // in case the reader still waits for it
				return
			}
		}
		if isLast {
			return
		}
	}
}

func (c *client) takeOutbox() (packets []packet, isLast bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	packets = c.outbox
	c.outbox = nil
	return packets, c.ending
}

// queue never waits. What bounds the outbox is how many buffers the reader may hold.
func (c *client) queue(p packet, isLast bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outbox = append(c.outbox, p)
	c.ending = c.ending || isLast
	notify(c.queued)
}

func notify(waiter chan struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}

// end tells the reader that nothing more will come.
func (c *client) end() { c.queue(endPacket, true) }

// tell sends the news of a stream's end or outage, after the events for which no buffer has followed.
func (c *client) tell(news message, sent *delivery) {
	if missed := sent.missed; len(missed.Events) > 0 {
		missed.Events = nil // lend adds them
		missed.Flags = buffers.EventsOnly | buffers.Repeated
		_ = c.lend(loan{description: missed}, sent) // it fails only for more events than a message holds
		sent.hasGap = true                          // coded video must still resume at a key frame
	}
	if p, err := pack(news, nil, nil); err == nil {
		c.queue(p, false)
	}
}

func (c *client) takeBack(serial uint64) (wasHeld bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	memory := c.held[serial]
	if memory == nil {
		return false
	}
	memory.Release()
	delete(c.held, serial)
	notify(c.progress)
	return true
}

// load is how many buffers the reader has, or has yet to be sent.
func (c *client) load() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.held)
}

func (c *client) hasLeft() bool {
	select {
	case <-c.left:
		return true
	default:
		return false
	}
}

// lend queues a buffer, with the events that the reader has missed, and holds its memory until that is given back.
func (c *client) lend(l loan, sent *delivery) error {
	if sent.hasGap {
		l.description.Flags |= buffers.Discontinuous
	}
	l.description.Events = slices.Concat(sent.missed.Events, l.description.Events)
	*sent = delivery{}
	p, err := c.packLoan(l)
	if err == nil {
		c.queue(p, false)
	}
	return err
}

// packLoan numbers a buffer and makes its packet. The descriptor of its memory goes along only the first time.
func (c *client) packLoan(l loan) (packet, error) {
	c.serial++
	m := message{Serial: c.serial, Planes: l.planes, Buffer: &l.description, Freed: c.forgetFreed()}
	var unsent *os.File
	if l.memory == nil {
		l.memory = allocator.Wrap(nil, nil) // so that copied bytes count as held too
	} else {
		file := l.memory.File()
		if c.files[file] == 0 {
			c.files[file] = c.serial
			unsent = file
		}
		m.File = c.files[file]
	}
	p, err := pack(m, l.bytes, unsent)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && c.held != nil {
		c.held[c.serial] = l.memory.Retain(l.holder)
	}
	return p, err
}

// forgetFreed returns the files that their pools have closed, as they do after a change of format.
func (c *client) forgetFreed() (freed []uint64) {
	for file, name := range c.files {
		if isClosed(file) {
			freed = append(freed, name)
			delete(c.files, file)
		}
	}
	return freed
}

func isClosed(file *os.File) bool {
	raw, err := file.SyscallConn()
	if err != nil {
		return true
	}
	return raw.Control(func(uintptr) {}) != nil
}
