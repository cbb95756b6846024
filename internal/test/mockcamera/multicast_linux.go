package mockcamera

import (
	"errors"
	"net"
	"syscall"
)

// multicastSender returns a socket whose multicast cannot leave this machine: it uses loopback, with a TTL of 0.
func multicastSender() (*net.UDPConn, error) {
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return nil, err
	}
	if err := confineToLoopback(socket); err != nil {
		_ = socket.Close()
		return nil, err
	}
	return socket, nil
}

func confineToLoopback(socket *net.UDPConn) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var interfaceErr, ttlErr error
	err = raw.Control(func(fd uintptr) {
		address := [4]byte{127, 0, 0, 1}
		interfaceErr = syscall.SetsockoptInet4Addr(int(fd), syscall.IPPROTO_IP, syscall.IP_MULTICAST_IF, address)
		ttlErr = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_IP, syscall.IP_MULTICAST_TTL, 0)
	})
	return errors.Join(err, interfaceErr, ttlErr)
}
