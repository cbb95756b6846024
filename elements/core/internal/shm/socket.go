package shm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// longestPath is what the address of a Unix socket holds.
const longestPath = 107

// retryAfter is the pause between two tries at something for which there is no way to wait.
const retryAfter = 20 * time.Millisecond

// CheckPath reports why a path cannot be that of a writer's socket.
func CheckPath(path string) error {
	if errUnsupported != nil {
		return errUnsupported
	}
	if len(path) > longestPath {
		const text = "the path %.200s has %d bytes, but that of a socket holds %d; use a shorter or a relative one"
		return fmt.Errorf(text, path, len(path), longestPath)
	}
	if strings.HasPrefix(path, "@") || strings.Contains(path, "\x00") {
		return fmt.Errorf("%q names an abstract socket, which any user could open; give the path of a file", path)
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() != fs.ModeSocket {
		return fmt.Errorf("%s exists and is not a socket; give another path", path)
	}
	return nil
}

// A socket is a writer's end, which only its owner can open.
type socket struct {
	*net.UnixListener
	path string
	made fs.FileInfo
}

func listen(path string) (*socket, error) {
	if err := CheckPath(path); err != nil {
		return nil, err
	}
	// Without the lock, of two writers that start together, one could take the other's new socket for the stale one.
	unlock := lockFolder(filepath.Dir(path))
	defer unlock()
	conn, err := net.Dial("unix", path)
	switch {
	case err == nil:
		conn.Close()
		return nil, fmt.Errorf("another writer is using %s; stop it, or give another path", path)
	case errors.Is(err, syscall.ECONNREFUSED): // its writer was killed
		if err := removeStale(path); err != nil {
			return nil, err
		}
	}
	config := net.ListenConfig{Control: keepPrivate}
	listener, err := config.Listen(context.Background(), "unix", path)
	if err != nil {
		return nil, err
	}
	s := &socket{UnixListener: listener.(*net.UnixListener), path: path}
	s.SetUnlinkOnClose(false)
	s.made, _ = os.Lstat(path) // if it is gone already, there is nothing to remove
	return s, nil
}

// removeStale removes a dead writer's socket. It looks again first, as a plain file refuses a connection too.
func removeStale(path string) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	return os.Remove(path)
}

// Close removes the socket, unless another has taken its path.
func (s *socket) Close() error {
	var removeErr error
	if now, _ := os.Lstat(s.path); os.SameFile(now, s.made) {
		removeErr = os.Remove(s.path)
	}
	closeErr := s.UnixListener.Close()
	return cmp.Or(closeErr, removeErr)
}

// connect waits for a writer to be there, for ever if timeout is zero.
func connect(ctx context.Context, path string, timeout time.Duration) (*net.UnixConn, error) {
	start := time.Now()
	for {
		conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ECONNREFUSED) {
			return conn, err
		}
		if timeout > 0 && time.Since(start) >= timeout {
			const text = `no writer came to %s within %v; start "... ! shmsink socket-path=%[1]s", or raise timeout`
			return nil, fmt.Errorf(text, path, timeout)
		}
		select {
		case <-time.After(retryAfter):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
