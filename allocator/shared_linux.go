package allocator

import (
	"os"

	"golang.org/x/sys/unix"
)

// sharedFile returns a file whose size nobody can change, so that it is safe for another process to map.
func sharedFile(size int) (*os.File, error) {
	fd, err := unix.MemfdCreate("weft", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "weft")
	err = file.Truncate(int64(size))
	if err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_GROW)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// forbidWriters leaves the mappings made so far as the only way to change a file.
func forbidWriters(file *os.File) {
	_, _ = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_FUTURE_WRITE) // unknown before Linux 5.1
}
