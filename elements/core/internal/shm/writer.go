package shm

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
)

// A Writer lends buffers to the readers of a socket. Call its methods one at a time.
type Writer struct {
	// MostFrames is how many raw frames each reader may hold.
	MostFrames int
	// MaxWait is how long Send waits for a reader that holds all it may. One that takes longer is not waited for
	// again until it has given everything back.
	MaxWait time.Duration
	// Aborted ends every wait.
	Aborted <-chan struct{}
	Log     *slog.Logger

	socket    *socket
	closing   context.Context
	close     func()
	threads   sync.WaitGroup
	connected chan struct{} // closed when the first reader has come
	caps      capsCache

	mu      sync.Mutex
	clients []*client
	ended   bool
}

// Listen makes the socket, and lets readers come and go until Close.
func (w *Writer) Listen(path string) (err error) {
	w.socket, err = listen(path)
	if err != nil {
		return err
	}
	w.closing, w.close = context.WithCancel(context.Background())
	w.connected = make(chan struct{})
	w.threads.Go(w.accept)
	return nil
}

func (w *Writer) accept() {
	markConnected := sync.OnceFunc(func() { close(w.connected) })
	for w.closing.Err() == nil {
		conn, err := w.socket.AcceptUnix()
		if err == nil {
			w.threads.Go(func() { w.serve(conn, markConnected) })
		} else if !errors.Is(err, net.ErrClosed) { // descriptors may be free again soon
			time.Sleep(retryAfter)
		}
	}
}

// Connected returns a channel that is closed once any reader has come.
func (w *Writer) Connected() <-chan struct{} { return w.connected }

// replyTimeout is how long either end may take to send a greeting, or to read a serial number.
const replyTimeout = 5 * time.Second

func (w *Writer) serve(conn *net.UnixConn, markConnected func()) {
	defer conn.Close()
	unwatch := context.AfterFunc(w.closing, func() { conn.Close() })
	defer unwatch()

	timeout := time.AfterFunc(replyTimeout, func() { conn.Close() })
	err := readGreeting(conn)
	timeout.Stop()
	if err != nil {
		_ = greet(conn) // so that the reader can report the mismatch
		return
	}

	c := newClient(conn)
	admitted := w.admit(c) // before the answer, so that a reader gets all that is sent after it
	_ = greet(conn)        // if the reader has gone, the next read tells
	if !admitted {
		refusal, _ := pack(message{Refusal: fmt.Sprintf("it has %d readers already", MostReaders)}, nil, nil)
		_ = refusal.write(conn) // the connection is closed either way
		return
	}
	markConnected()
	c.serve()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clients = slices.DeleteFunc(w.clients, func(other *client) bool { return other == c })
}

func (w *Writer) admit(c *client) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.clients) == MostReaders {
		return false
	}
	w.clients = append(w.clients, c)
	if w.ended {
		c.end()
	}
	return true
}

// An Outcome is what became of one buffer.
type Outcome struct {
	Copied  bool // its bytes went through the socket
	Dropped int  // readers that had no room for it
}

// Send lends a buffer to each reader that has room for it. A raw frame must lie in shared memory.
func (w *Writer) Send(b *buffers.Buffer, stream *Stream) (o Outcome, err error) {
	l, err := loanOf(b, w.caps.capsOf(b.Format))
	if err != nil {
		return o, err
	}
	most := mostHeld
	if l.memory != nil {
		most = min(w.MostFrames, most)
	}
	isKey := b.Flags.Has(buffers.KeyFrame)
	needsEarlierFrames := stream.marksKeys && !isKey && b.Format.IsCodedVideo()
	stream.marksKeys = stream.marksKeys || isKey
	for _, c := range w.readers() {
		sent := stream.deliveryTo(c, needsEarlierFrames)
		if sent == nil {
			continue
		}
		isDecodable := !sent.hasGap || !needsEarlierFrames
		if isDecodable && w.awaitRoom(c, most) {
			if err := c.lend(l, sent); err != nil {
				return o, err
			}
			o.Copied = len(l.bytes) > 0
		} else if !c.hasLeft() {
			sent.miss(l.description)
			o.Dropped++
		}
	}
	return o, nil
}

func (w *Writer) readers() []*client {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.clients)
}

// EndStream tells the readers that one stream is over.
func (w *Writer) EndStream(name string, stream *Stream) {
	for c, sent := range stream.deliveries {
		c.tell(message{Ended: name}, sent)
	}
}

// MarkOffline tells the readers that one stream's frames have stopped coming.
func (w *Writer) MarkOffline(name string, stream *Stream) {
	for c, sent := range stream.deliveries {
		c.tell(message{Offline: name}, sent)
	}
}

// awaitRoom waits until a reader holds fewer than most buffers, and reports whether it does. A reader that lets the
// wait time out is stalled: nothing waits for it again until it has given everything back.
func (w *Writer) awaitRoom(c *client, most int) bool {
	if c.stalled && c.load() == 0 {
		c.stalled = false
	}
	for c.load() >= most && !c.stalled && !c.hasLeft() {
		if w.awaitProgress(c, w.MaxWait) {
			continue
		}
		c.stalled = w.MaxWait > 0 // a camera's frame that could not wait at all must not cost a file its wait
		if !c.warned && !c.hasLeft() {
			c.warned = true
			w.Log.Warn("a reader holds all the buffers that it may, so further ones are dropped for it", "held", most)
		}
		break
	}
	return c.load() < most && !c.hasLeft()
}

func (w *Writer) awaitProgress(c *client, timeout time.Duration) bool {
	select {
	case <-c.progress:
		return true
	case <-c.left:
	case <-w.Aborted:
	case <-time.After(timeout):
	}
	return false
}

// End tells the readers that the stream is over, and waits until that is sent to all that still read.
// They need not give their frames back, since their mappings outlast the writer.
func (w *Writer) End() {
	w.mu.Lock()
	clients := slices.Clone(w.clients)
	w.ended = true
	w.mu.Unlock()
	for _, c := range clients {
		c.end()
	}
	timeout := max(w.MaxWait, time.Second)
	for _, c := range clients {
		for w.awaitProgress(c, timeout) {
			// It gave a buffer back, so it is still reading.
		}
	}
}

// Close removes the socket, and releases what the readers hold.
func (w *Writer) Close() error {
	w.close()
	defer w.threads.Wait()
	return w.socket.Close()
}
