package rtp

import (
	"errors"
	"fmt"
	"net"
	"syscall"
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
