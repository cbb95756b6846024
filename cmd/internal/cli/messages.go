package cli

import (
	"io/fs"
	"os"

	"github.com/weft/weft/cmd/internal/console"
	"github.com/weft/weft/internal/fileio"
)

// spooledMessages is how many bytes of messages may wait for a reader of standard error.
const spooledMessages = 1 << 20

// spoolMessages buffers standard error when it is a pipe or a socket. Otherwise a reader that has stalled would block
// every goroutine that logs, such as a camera's. The function that it returns waits for the buffer to empty, for as
// long as the reader makes progress.
func spoolMessages() (drain func()) {
	info, err := os.Stderr.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return func() {}
	}
	spool := fileio.SpoolStandardError(spooledMessages)
	console.Stderr.Out = lossyWriter{spool}
	return func() {
		stopping := make(chan struct{})
		close(stopping)
		_ = spool.Drain(stopping, nil) // there is nowhere to report a failure
	}
}

// A lossyWriter discards what its spool has no room for.
type lossyWriter struct{ spool *fileio.Spool }

func (w lossyWriter) Write(message []byte) (int, error) {
	if !w.spool.HasRoom() {
		return len(message), nil
	}
	return w.spool.Write(message)
}
