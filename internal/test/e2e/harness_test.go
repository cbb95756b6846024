//go:build linux && cgo

// Package e2e tests the built commands, as a user runs them.
package e2e

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/internal/test/testenv"

	// Imported so that "go test" forgets its cached result when an element changes. See also noteCommands.
	_ "github.com/weft/weft/elements/all"
)

// hangTime is far more than any command here needs, on any machine.
const hangTime = time.Minute

var bin string

func TestMain(m *testing.M) {
	var err error
	bin, err = os.MkdirTemp("", "weft-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin)
	build := exec.Command("go", "build", "-buildvcs=false", "-o", bin, "./cmd/...", "./examples/...")
	build.Dir, build.Stderr = testenv.Root(), os.Stderr
	if err := cmp.Or(build.Run(), os.Chmod(bin, 0o755)); err != nil {
		panic(err)
	}
	m.Run()
}

// A desk is a folder in which commands run, with a cache of its own.
type desk struct {
	*testing.T
	folder string
}

func newDesk(t *testing.T) desk {
	t.Parallel()
	d := desk{t, t.TempDir()}
	d.must(noteCommands())
	return d
}

// each runs a subtest for each case, at the same desk.
func each[C any](d desk, cases map[string]C, test func(desk, C)) {
	for name, c := range cases {
		d.Run(name, func(t *testing.T) { test(desk{t, d.folder}, c) })
	}
}

func (d desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d desk) path(name string) string { return filepath.Join(d.folder, name) }

func (d desk) write(name, contents string) {
	d.Helper()
	d.must(cmp.Or(os.MkdirAll(filepath.Dir(d.path(name)), 0o777), os.WriteFile(d.path(name), []byte(contents), 0o666)))
}

func (d desk) read(name string) string {
	d.Helper()
	contents, err := os.ReadFile(d.path(name))
	d.must(err)
	return string(contents)
}

// tool runs a program that is not ours.
func (d desk) tool(name, args string) {
	d.Helper()
	ctx, cancel := context.WithTimeout(d.Context(), hangTime)
	defer cancel()
	command := exec.CommandContext(ctx, testenv.Tool(d, name), strings.Fields(args)...)
	command.Dir = d.folder
	if out, err := command.CombinedOutput(); err != nil {
		d.Fatalf("%s: %v\n%s", name, err, out)
	}
}

// A process is one of our commands.
type process struct {
	*exec.Cmd
	desk           desk
	stdout, stderr transcript
	ended          chan struct{}
}

// command prepares a process from words that spaces separate, followed by any that must stay whole.
func (d desk) command(words string, whole ...string) *process {
	ctx, cancel := context.WithTimeout(d.Context(), hangTime)
	args := append(strings.Fields(words), whole...)
	p := &process{Cmd: exec.CommandContext(ctx, filepath.Join(bin, args[0]), args[1:]...), desk: d}
	p.Dir, p.Stdout, p.Stderr = d.folder, &p.stdout, &p.stderr
	p.Env = append(os.Environ(), "WEFT_CACHE="+d.path("cache"), "TERM=xterm")
	// No test may fetch a model from its real address. Nothing listens on this port.
	p.Env = append(p.Env, "HTTPS_PROXY=http://127.0.0.1:1", "NO_PROXY=localhost")
	d.Cleanup(cancel)
	return p
}

func (p *process) start() *process {
	p.desk.Helper()
	p.desk.must(p.Start())
	p.ended = make(chan struct{})
	go func() {
		defer close(p.ended)
		_ = p.Wait() // exits checks the outcome
	}()
	p.desk.Cleanup(func() { <-p.ended })
	return p
}

// exits starts the process if need be, waits for it, and checks its exit code and that standard error has each phrase.
func (p *process) exits(code int, phrases ...string) *process {
	p.desk.Helper()
	if p.Process == nil {
		p.start()
	}
	<-p.ended
	if p.ProcessState.ExitCode() != code || p.stderr.has("goroutine ") {
		p.desk.Fatalf("%q ended with %v, want exit status %d:\n%s", p.Args[1:], p.ProcessState, code, &p.stderr)
	}
	p.desk.wantIn(p.stderr.String(), phrases...)
	return p
}

// prints checks that standard output has each phrase.
func (p *process) prints(phrases ...string) *process {
	p.desk.Helper()
	p.desk.wantIn(p.stdout.String(), phrases...)
	return p
}

// wantIn takes any run of white space for one space.
func (d desk) wantIn(text string, phrases ...string) {
	d.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			d.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

func (p *process) signal(s os.Signal) *process {
	p.desk.Helper()
	p.desk.must(p.Process.Signal(s))
	return p
}

func (p *process) until(what string, done func() bool) *process {
	p.desk.Helper()
	for !done() {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-p.ended:
			p.desk.Fatalf("%q ended before it %s:\n%s", p.Args[1:], what, &p.stderr)
		}
	}
	return p
}

func (p *process) untilWritten(to *transcript, text string) *process {
	p.desk.Helper()
	return p.until(fmt.Sprintf("wrote %q", text), func() bool { return to.has(text) })
}

// A transcript can be read while a process writes it.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

func (t *transcript) has(text string) bool { return strings.Contains(t.String(), text) }

// noteCommands opens the commands' folders, so that "go test" forgets its cached result when a file there changes.
var noteCommands = sync.OnceValue(func() error {
	return filepath.WalkDir(filepath.Join(testenv.Root(), "cmd"), func(_ string, _ fs.DirEntry, err error) error {
		return err
	})
})
