package rtp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"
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

// listen binds a socket, and joins the group if the address is one. An empty interface leaves the choice to the system.
func listen(at netip.AddrPort, multicastInterface string) (conn *net.UDPConn, err error) {
	var on *net.Interface
	if multicastInterface != "" {
		on, err = net.InterfaceByName(multicastInterface)
		if err != nil {
			return nil, fmt.Errorf("multicast-iface=%s: %w", multicastInterface, cause(err))
		}
	}
	network, address := networkOf(at.Addr()), net.UDPAddrFromAddrPort(at)
	if at.Addr().IsMulticast() {
		conn, err = net.ListenMulticastUDP(network, on, address)
	} else {
		conn, err = net.ListenUDP(network, address)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %v: %w; %s", at, cause(err), bindAdvice(err, at))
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

// cause strips the operation and addresses from a network error.
func cause(err error) error {
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return call.Err
	} else if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}
