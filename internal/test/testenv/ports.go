package testenv

import (
	"net"
	"testing"
)

// FreePort returns a TCP port of loopback on which nothing listens.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// freePortPair returns an even UDP port that is free, as is the next: what RTP and RTCP need.
func freePortPair(t testing.TB) int {
	t.Helper()
	loopback := net.IPv4(127, 0, 0, 1)
	for range 100 {
		first, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback})
		if err != nil {
			t.Fatal(err)
		}
		port := first.LocalAddr().(*net.UDPAddr).Port
		second, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback, Port: port ^ 1})
		_ = first.Close()
		if err == nil {
			_ = second.Close()
			return port &^ 1
		}
	}
	t.Fatal("no two neighbouring UDP ports are free")
	return 0
}
