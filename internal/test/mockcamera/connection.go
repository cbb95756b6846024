package mockcamera

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A connection is one client's. It holds at most one stream at a time, which ends with it.
type connection struct {
	camera   *Camera
	listener net.Listener
	socket   *net.TCPConn
	wire     net.Conn // the socket, or TLS over it
	hangUp   context.CancelFunc
	writing  sync.Mutex

	hung, blind atomic.Bool

	digest  digestState
	session session
}

// An exchange is a request and the reply that it is about to get.
type exchange struct {
	*request
	conn  *connection
	reply *reply
	// stream, if set, runs once the reply is sent.
	stream func(context.Context)
}

func (c *Camera) serve(ctx context.Context, socket *net.TCPConn, listener net.Listener) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	conn := &connection{camera: c, listener: listener, socket: socket, wire: socket, hangUp: hangUp}
	defer conn.session.close()
	if c.usesTLS(listener) {
		conn.wire = tls.Server(socket, c.tls)
	}
	c.admit(conn)
	defer c.forget(conn)

	reader := bufio.NewReader(conn.wire)
	for {
		r, err := readRequest(reader)
		if err != nil {
			return
		}
		conn.answer(ctx, r)
	}
}

func (conn *connection) answer(ctx context.Context, r *request) {
	c := conn.camera
	x := &exchange{request: r, conn: conn, reply: newReply(c.config.Protocol, r)}
	x.handle()
	for _, q := range c.quirks {
		if q.reply != nil {
			q.reply(x)
		}
	}
	if x.stream != nil && c.rtsp.streamsBeforeReply {
		conn.startStream(ctx, x.stream)
		x.stream = nil
	}
	sleep(ctx, x.reply.delay)
	if !x.reply.withheld {
		conn.write(x.reply.marshal(conn.addresses()))
	}
	if x.stream != nil {
		conn.startStream(ctx, x.stream)
	}
	if x.reply.hangUp {
		conn.hangUp()
	}
}

// handle makes the reply that a correct camera would give.
func (x *exchange) handle() {
	c := x.conn.camera
	if x.reachedStranger() {
		c.count(&c.counts.StrangerRequests)
		if x.header.Get("Authorization") != "" {
			c.count(&c.counts.LeakedLogins)
		}
	}
	switch {
	case x.needsLogin() && !x.logIn():
	case x.needsRedirect():
		x.redirect()
	case c.config.Protocol == RTSP:
		x.handleRTSP()
	default:
		x.handleHTTP()
	}
}

// addresses fills in the placeholders that replies and descriptions may hold.
func (conn *connection) addresses() *strings.Replacer {
	c := conn.camera
	return strings.NewReplacer(
		"{url}", c.origin(conn.listener)+c.path(),
		"{origin}", c.origin(conn.listener),
		"{host}", conn.listener.Addr().String(),
		"{back}", c.origin(c.back),
	)
}

// startStream hangs up when a finite stream has ended.
func (conn *connection) startStream(ctx context.Context, stream func(context.Context)) {
	ctx, conn.session.stopStream = context.WithCancel(ctx)
	conn.camera.threads.Go(func() {
		stream(ctx)
		if ctx.Err() == nil {
			conn.hangUp()
		}
	})
}

// write sends data in one piece as far as other writers go, though perhaps in many segments.
func (conn *connection) write(data []byte) {
	if conn.hung.Load() {
		return
	}
	conn.writing.Lock()
	defer conn.writing.Unlock()
	if conn.camera.stream.splitsWrites && len(data) > 2 {
		_, _ = conn.wire.Write(data[:2])
		time.Sleep(time.Millisecond)
		data = data[2:]
	}
	_, _ = conn.wire.Write(data) // the reader sees a failure too
}

func (conn *connection) reset() {
	_ = conn.socket.SetLinger(0)
	_ = conn.socket.Close()
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
