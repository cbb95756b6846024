package rtp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"

	"github.com/weft/weft/elements/internal/camera"
)

// resolve returns a host's address, in IPv4 if it has one.
func resolve(ctx context.Context, host string) (netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap(), nil
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return netip.Addr{}, err
	}
	for _, address := range addresses {
		if address.Unmap().Is4() {
			return address.Unmap(), nil
		}
	}
	return addresses[0].Unmap(), nil
}

func networkOf(address netip.Addr) string {
	if address.Is4() {
		return "udp4"
	}
	return "udp"
}

// multicastInterface returns nil for no name.
func multicastInterface(name string) (*net.Interface, error) {
	if name == "" {
		return nil, nil
	}
	named, err := net.InterfaceByName(name)
	if err != nil {
		return nil, fmt.Errorf("multicast-iface=%s: %w", name, camera.Cause(err))
	}
	return named, nil
}

// interfaceWith returns the interface that has one of this machine's addresses, or nil.
func interfaceWith(address netip.Addr) *net.Interface {
	all, _ := net.Interfaces() // without them, the system chooses
	for _, candidate := range all {
		networks, _ := candidate.Addrs()
		for _, network := range networks {
			if prefix, err := netip.ParsePrefix(network.String()); err == nil && prefix.Addr() == address.WithZone("") {
				return &candidate
			}
		}
	}
	return nil
}

// listen binds a socket, and joins the group if the address is one. A nil interface leaves the choice to the system.
func listen(at netip.AddrPort, on *net.Interface) (conn *net.UDPConn, err error) {
	network, address := networkOf(at.Addr()), net.UDPAddrFromAddrPort(at)
	if at.Addr().IsMulticast() {
		conn, err = net.ListenMulticastUDP(network, on, address)
	} else {
		conn, err = net.ListenUDP(network, address)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %v: %w; %s", at, camera.Cause(err), bindAdvice(err, at))
	}
	if at.Addr().IsMulticast() {
		keepToGroup(conn)
	}
	return conn, nil
}

// bindAdvice says what is likely to let a socket be bound.
func bindAdvice(err error, at netip.AddrPort) string {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return "stop the program that has the port, or choose another port"
	case errors.Is(err, os.ErrPermission):
		return "choose a port from 1024 up, or allow lower ones: " +
			"on Linux, with setcap cap_net_bind_service=+ep on this program"
	case at.Addr().IsMulticast():
		return "name the network interface for the group in multicast-iface"
	default:
		return "the port must be free, and the address must be this machine's own, not the sender's; " +
			"0.0.0.0 stands for all of them"
	}
}
