package fileio_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/weft/weft/internal/fileio"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func nothing() error { return nil }

func TestFullDiskLeavesWholeWrites(t *testing.T) {
	var before syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before); err != nil {
		t.Fatal(err)
	}
	const room = 1 << 20
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: before.Max}); err != nil {
		t.Fatal(err)
	}
	name, line := filepath.Join(t.TempDir(), "lines"), []byte("a line of 19 bytes\n")
	out := must(fileio.Create(t.Context(), name, nil))
	for range room {
		_, _ = out.Write(line)
	}
	restoring := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before)
	if err := errors.Join(restoring, out.Close()); !errors.Is(err, syscall.EFBIG) {
		t.Errorf("got %v", err)
	}
	if got := must(os.ReadFile(name)); len(got) < room/2 || !bytes.Equal(got, bytes.Repeat(line, len(got)/len(line))) {
		t.Errorf("the file has %d bytes", len(got))
	}
}

func TestProgressCountsBytesWhereverTheyLie(t *testing.T) {
	name := filepath.Join(t.TempDir(), "clip")
	if err := os.WriteFile(name, []byte("head....index"), 0o600); err != nil {
		t.Fatal(err)
	}
	in := must(fileio.Open(t.Context(), name))
	defer in.Close()
	var share float64
	r := must(in.Reader(func(s float64) { share = s }, nothing))
	must(r.(io.Seeker).Seek(-5, io.SeekEnd))
	if got := must(io.ReadAll(r)); string(got) != "index" || share != 5.0/13 {
		t.Errorf("read %q, which is a share of %v", got, share)
	}
	if got := must(io.ReadAll(must(in.Reader(func(float64) {}, nothing)))); len(got) != 13 {
		t.Errorf("a second reader got %q", got)
	}
}

func namedPipe(t *testing.T) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(name, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestNamedPipe(t *testing.T) {
	name, sent := namedPipe(t), strings.Repeat("through a pipe ", 50_000)
	go func() {
		out := must(fileio.Create(t.Context(), name, nil))
		defer out.Close()
		must(out.Write([]byte(sent)))
	}()
	in := must(fileio.Open(t.Context(), name))
	defer in.Close()
	if got := must(io.ReadAll(must(in.Reader(nil, nothing)))); string(got) != sent {
		t.Errorf("%d bytes came", len(got))
	}
	if _, err := in.Reader(nil, nothing); err == nil || !strings.Contains(err.Error(), "only once") {
		t.Errorf("got %v", err)
	}
}

func TestWaitingForTheOtherEndCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, opening := fileio.Open(ctx, namedPipe(t))
	_, creating := fileio.Create(ctx, namedPipe(t), nil)
	if !errors.Is(opening, context.Canceled) || !errors.Is(creating, context.Canceled) {
		t.Errorf("got %v and %v", opening, creating)
	}
}
