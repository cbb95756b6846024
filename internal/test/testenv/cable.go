package testenv

import (
	"bytes"
	"context"
	"net"
	"sync/atomic"
	"testing"
)

// A Cable is a TCP proxy on loopback that can be cut as a network is: connections stay open, and nothing arrives.
type Cable struct {
	// Address is its host and port.
	Address string

	cut            atomic.Bool
	lostHandshakes atomic.Int64
}

// StartCable passes connections on to a host:port until the test ends.
func StartCable(t testing.TB, backend string) *Cable {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	c := &Cable{Address: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go c.serve(t.Context(), client, backend)
		}
	}()
	return c
}

// Cut drops all that is sent from now on.
func (c *Cable) Cut() { c.cut.Store(true) }

// Mend lets data through again. A connection that has lost any stays silent, as if a router had forgotten it.
func (c *Cable) Mend() { c.cut.Store(false) }

// LostHandshakes returns how many attempts to open a WebSocket, without TLS, have been left hanging.
func (c *Cable) LostHandshakes() int64 { return c.lostHandshakes.Load() }

func (c *Cable) serve(ctx context.Context, client net.Conn, backend string) {
	server, err := net.Dial("tcp", backend)
	if err != nil {
		_ = client.Close()
		return
	}
	var silent atomic.Bool
	go c.forward(server, client, &silent)
	go c.forward(client, server, &silent)
	<-ctx.Done()
	_ = client.Close()
	_ = server.Close()
}

// forward copies one direction of a connection, and its end too, until the connection goes silent.
func (c *Cable) forward(to, from net.Conn, silent *atomic.Bool) {
	data := make([]byte, 32<<10)
	for {
		n, err := from.Read(data)
		if c.cut.Load() {
			silent.Store(true)
		}
		switch {
		case err != nil && silent.Load():
			return
		case err != nil:
			_ = to.Close()
			return
		case !silent.Load():
			_, _ = to.Write(data[:n]) // the other direction notices if that end has gone
		case bytes.Contains(data[:n], []byte("Upgrade: websocket")):
			c.lostHandshakes.Add(1)
		}
	}
}
