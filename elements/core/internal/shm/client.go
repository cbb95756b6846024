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

// A client is a reader, as its writer sees it. Only its own threads touch the socket, so it can block nobody.
type client struct {
	conn     *net.UnixConn
	outbox   chan packet
	last     []packet      // what follows once the outbox is closed, for which it may have no room
	progress chan struct{} // it has given a buffer back
	left     chan struct{} // closed once nothing more can be sent

	// For the caller of Send alone.
	serial          uint64
	files           map[*os.File]uint64    // those that it has mapped
	unbroken        map[string]bool        // by source, whether it got the latest buffer
	missed          map[string]description // by source, the events of the buffers that it did not get
	stalled, warned bool

	mu   sync.Mutex
	held map[uint64]*allocator.Memory // by serial number; nil once it has hung up
}

func newClient(conn *net.UnixConn) *client {
	return &client{
		conn: conn, outbox: make(chan packet, mostHeld), progress: make(chan struct{}, 1), left: make(chan struct{}),
		files: map[*os.File]uint64{}, unbroken: map[string]bool{}, missed: map[string]description{},
		held: map[uint64]*allocator.Memory{},
	}
}

// serve returns when the reader hangs up. One that has only stopped reading may still be using its frames.
func (c *client) serve() {
	hungUp := make(chan struct{})
	go c.send(hungUp)
	for serial := make([]byte, 8); ; {
		if _, err := io.ReadFull(c.conn, serial); err != nil || !c.takeBack(binary.LittleEndian.Uint64(serial)) {
			break
		}
	}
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

// ending is the last packet of a stream.
var ending, _ = pack(message{End: true}, nil, nil)

func (c *client) send(hungUp <-chan struct{}) {
	defer close(c.left)
	for {
		select {
		case p, more := <-c.outbox:
			if !more {
				c.sendLast()
				return
			} else if p.write(c.conn) != nil {
				_ = c.conn.CloseWrite() // in case the reader still waits for it
				return
			}
		case <-hungUp:
			return
		}
	}
}

func (c *client) sendLast() {
	for _, p := range c.last {
		if p.write(c.conn) != nil {
			return
		}
	}
}

// end closes the stream, after the events for which no buffer has followed.
func (c *client) end() {
	for _, d := range c.missed {
		d.Events = nil // packLoan adds them
		d.Flags = buffers.EventsOnly | buffers.Repeated
		if p, err := c.packLoan(loan{description: d}, false); err == nil {
			c.last = append(c.last, p)
		}
	}
	c.last = append(c.last, ending)
	close(c.outbox)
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
	select {
	case c.progress <- struct{}{}:
	default:
	}
	return true
}

// load is how many buffers the reader has, or has yet to be sent.
func (c *client) load() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return max(len(c.held), len(c.outbox))
}

func (c *client) hasLeft() bool {
	select {
	case <-c.left:
		return true
	default:
		return false
	}
}

// lend queues a buffer, for which there must be room.
func (c *client) lend(l loan, afterGap bool) error {
	p, err := c.packLoan(l, afterGap)
	if err == nil {
		c.outbox <- p
	}
	return err
}

// packLoan returns a buffer's packet, and holds its memory until the reader gives it back.
func (c *client) packLoan(l loan, afterGap bool) (packet, error) {
	if afterGap {
		l.description.Flags |= buffers.Discontinuous
	}
	if missed, has := c.missed[l.description.Source]; has {
		l.description.Events = slices.Concat(missed.Events, l.description.Events)
		delete(c.missed, l.description.Source)
	}
	c.serial++
	m := message{Serial: c.serial, Planes: l.planes, Buffer: &l.description, Freed: c.forgetFreed()}
	var unsent *os.File
	if l.memory == nil {
		l.memory = allocator.Wrap(nil, nil)
	} else if m.File = c.files[l.memory.File()]; m.File == 0 {
		unsent, m.File = l.memory.File(), c.serial
		c.files[unsent] = m.File
	}
	p, err := pack(m, l.bytes, unsent)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && c.held != nil {
		c.held[c.serial] = l.memory.Retain(l.holder)
	}
	return p, err
}

// miss keeps the events of a buffer that is dropped for the reader, for the next that it gets.
func (c *client) miss(d description) {
	if len(d.Events) > 0 {
		d.Results = buffers.Results{Events: slices.Concat(c.missed[d.Source].Events, d.Events), Counts: d.Counts}
		d.Masks = nil
		c.missed[d.Source] = d
	}
}

// forgetFreed returns the files that their pools have closed, as they do after a change of format.
func (c *client) forgetFreed() (freed []uint64) {
	for file, name := range c.files {
		if raw, err := file.SyscallConn(); err != nil || raw.Control(func(uintptr) {}) != nil {
			freed = append(freed, name)
			delete(c.files, file)
		}
	}
	return freed
}
