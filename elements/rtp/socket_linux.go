package rtp

import (
	"errors"
	"fmt"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// enlarge sets the size of a socket's receive buffer, past the system's cap if the process is allowed to.
func enlarge(conn *net.UDPConn, size int) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var doubled int // Linux adds as much again for its own records
	controlErr := raw.Control(func(fd uintptr) {
		if syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUFFORCE, size) != nil {
			_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, size) // the result is read back
		}
		doubled, err = syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF)
	})
	if err := errors.Join(controlErr, err); err != nil {
		return err
	}
	if allowed := doubled / 2; allowed < size {
		const message = "the kernel allows only %d; raise that with: sudo sysctl -w net.core.rmem_max=%d"
		return fmt.Errorf(message, allowed, size)
	}
	return nil
}

// keepToGroup stops a socket from getting the packets of other groups that use its port, as Linux would have it.
// Cameras often differ only in their group.
func keepToGroup(conn *net.UDPConn) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) { // of the two options, the one for the other version of IP fails
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_MULTICAST_ALL, 0)
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IPV6, unix.IPV6_MULTICAST_ALL, 0)
	})
}
