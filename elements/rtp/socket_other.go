//go:build !linux

package rtp

import "net"

// enlarge sets the size of a socket's receive buffer.
func enlarge(conn *net.UDPConn, size int) error { return conn.SetReadBuffer(size) }

// keepToGroup has nothing to do: other systems give a socket only the groups that it has joined.
func keepToGroup(*net.UDPConn) {}
