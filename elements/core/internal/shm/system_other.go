//go:build !linux

package shm

import (
	"errors"
	"net"
	"os"
	"syscall"

	"github.com/weft/weft/allocator"
)

var errUnsupported = errors.New("passing frames in shared memory needs Linux")

func keepPrivate(_, _ string, _ syscall.RawConn) error { return errUnsupported }

func lockFolder(string) (unlock func()) { return func() {} }

func writeWithFile(*net.UnixConn, []byte, *os.File) error { return errUnsupported }

func readWithFile(*net.UnixConn, []byte) (*os.File, error) { return nil, errUnsupported }

func mapFile(*os.File) (*allocator.Memory, error) { return nil, errUnsupported }
