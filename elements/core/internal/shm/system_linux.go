package shm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/allocator"
)

var errUnsupported error

// keepPrivate sets a socket's mode before it has a name, so that there is no moment at which others can open it.
func keepPrivate(_, _ string, socket syscall.RawConn) (err error) {
	closed := socket.Control(func(fd uintptr) { err = unix.Fchmod(int(fd), 0o600) })
	return cmp.Or(closed, err)
}

// lockFolder gives up after a second, since anyone who can read a folder can keep it locked.
func lockFolder(path string) (unlock func()) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return func() {}
	}
	start := time.Now()
	for {
		err := unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB)
		if !errors.Is(err, unix.EWOULDBLOCK) || time.Since(start) >= time.Second {
			break
		}
		time.Sleep(retryAfter)
	}
	return func() { unix.Close(fd) }
}

func writeWithFile(conn *net.UnixConn, data []byte, file *os.File) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(fd uintptr) {
		_, _, err = conn.WriteMsgUnix(data, unix.UnixRights(int(fd)), nil)
	})
	return cmp.Or(closed, err)
}

// readWithFile fills data, and returns the file that came with its first byte, if one did, even with an error.
func readWithFile(conn *net.UnixConn, data []byte) (file *os.File, err error) {
	control := make([]byte, unix.CmsgSpace(4))
	n, controlSize, flags, _, err := conn.ReadMsgUnix(data, control)
	if err != nil {
		return nil, err
	}
	var fds []int
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
		fds, _ = unix.ParseUnixRights(&messages[0]) // what is no descriptor needs no closing
	}
	if len(fds) > 1 || flags&unix.MSG_CTRUNC != 0 {
		for _, fd := range fds {
			unix.Close(fd)
		}
		return nil, errors.New("a frame came with several descriptors, or this process may open no more files")
	}
	if len(fds) == 1 {
		file = os.NewFile(uintptr(fds[0]), "shared memory")
	}
	_, err = io.ReadFull(conn, data[n:])
	return file, err
}

// mapFile maps all of a file, read-only. One that could shrink would kill its reader with SIGBUS.
func mapFile(file *os.File) (*allocator.Memory, error) {
	if seals, err := unix.FcntlInt(file.Fd(), unix.F_GET_SEALS, 0); err != nil || seals&unix.F_SEAL_SHRINK == 0 {
		return nil, errors.New("its memory is not sealed against shrinking")
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if err := memoryLimit.Check(info.Size()); err != nil {
		return nil, err
	}
	pages, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("mapping its %d bytes: %w", info.Size(), err)
	}
	return allocator.Wrap(pages, func() { _ = unix.Munmap(pages) }), nil // fails only for what is not mapped
}
