package fileio

import (
	"context"
	"os"
)

// batchSize is how much an Output gathers before it writes.
const batchSize = 64 << 10

// An Output is a buffered file or pipe. What one Write is given goes out in one piece, or not at all.
// After an error it writes no more.
type Output struct {
	name    string
	file    *os.File
	regular bool // and ours alone
	aborted <-chan struct{}

	pending []byte
	written int64
	err     error
}

// Create creates or empties a file, or for "-" takes standard output.
// It waits for a named pipe's reader until ctx is done; writes wait until aborted is closed.
func Create(ctx context.Context, location string, aborted <-chan struct{}) (*Output, error) {
	if IsStandardOutput(location) {
		return &Output{name: "standard output", file: os.Stdout, aborted: aborted}, nil
	}
	file, err := open(ctx, location, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return nil, cannot("write", location, err)
	}
	info, err := file.Stat()
	return &Output{name: location, file: file, regular: err == nil && info.Mode().IsRegular(), aborted: aborted}, nil
}

// IsStream reports whether a location is standard output, a pipe or a device, and so has a reader that may stop.
func IsStream(location string) bool {
	info, err := os.Stat(location)
	return IsStandardOutput(location) || err == nil && !info.Mode().IsRegular()
}

func (o *Output) Write(p []byte) (int, error) {
	if o.err != nil {
		return 0, o.err
	}
	o.pending = append(o.pending, p...)
	if len(o.pending) < batchSize {
		return len(p), nil
	}
	return len(p), o.Flush()
}

// Flush writes what is buffered.
func (o *Output) Flush() (err error) {
	if o.err != nil || len(o.pending) == 0 {
		return o.err
	}
	batch := o.pending
	if !o.regular {
		_, err = await(o.aborted, func() (int, error) { return o.file.Write(batch) })
	} else {
		_, err = o.file.Write(batch)
		if err != nil {
			_ = o.file.Truncate(o.written) // a full disk leaves part of the batch; the error to report is the first
		}
	}
	if err != nil {
		o.err = cannot("write", o.name, err)
	}
	o.pending, o.written = batch[:0], o.written+int64(len(batch))
	return o.err
}

// Close flushes, and closes the file unless it is standard output.
func (o *Output) Close() error {
	err := o.Flush()
	if o.file == os.Stdout {
		return err
	}
	if closing := o.file.Close(); closing != nil && err == nil {
		return cannot("write", o.name, closing)
	}
	return err
}
