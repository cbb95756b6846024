package testenv

import (
	"bufio"
	"fmt"
	"net"
	"net/textproto"
	"sync/atomic"
	"testing"
)

// A LockedCamera is an RTSP server on loopback that refuses every password.
type LockedCamera struct {
	Address string
	logins  atomic.Int64
}

// StartLockedCamera serves until the test ends.
func StartLockedCamera(t testing.TB) *LockedCamera {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	c := &LockedCamera{Address: listener.Addr().String()}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go c.serve(conn)
		}
	}()
	return c
}

// Logins returns how many requests have come with a password.
func (c *LockedCamera) Logins() int64 { return c.logins.Load() }

func (c *LockedCamera) serve(conn net.Conn) {
	defer conn.Close()
	requests := textproto.NewReader(bufio.NewReader(conn))
	for {
		if _, err := requests.ReadLine(); err != nil {
			return
		}
		header, err := requests.ReadMIMEHeader()
		if err != nil {
			return
		}
		if header.Get("Authorization") != "" {
			c.logins.Add(1)
		}
		const reply = "RTSP/1.0 401 Unauthorized\r\nCSeq: %s\r\nWWW-Authenticate: Basic realm=\"camera\"\r\n\r\n"
		if _, err := fmt.Fprintf(conn, reply, header.Get("CSeq")); err != nil {
			return
		}
	}
}
