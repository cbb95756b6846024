//go:build !linux

package mockcamera

import (
	"errors"
	"net"
)

func multicastSender() (*net.UDPConn, error) {
	return nil, errors.ErrUnsupported
}
