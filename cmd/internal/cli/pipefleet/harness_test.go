//go:build linux && cgo

package pipefleet_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/cmd/internal/cli/pipefleet"
	"github.com/weft/weft/cmd/internal/cli/pipelaunch"
	"github.com/weft/weft/cmd/internal/fleet"
	_ "github.com/weft/weft/elements/all"
)

// hangTime is far more than any step here needs, on any machine.
const hangTime = 2 * time.Minute

// TestMain lets the test binary stand in for the commands, so that nothing more is linked, and -race covers them.
func TestMain(m *testing.M) {
	switch os.Args[0] {
	case "pipe-fleet":
		cli.Main(pipefleet.Command())
	case "pipe-launch":
		cli.Main(pipelaunch.Command())
	default:
		_ = flag.Set("test.parallel", "4") // the tests mostly wait
		defer common.remove()
		m.Run()
	}
}

// A site is a fleet of its own, and the folder in which its commands run.
type site struct {
	testing.TB
	server        *server
	queue, folder string
}

func newSite(t *testing.T) site {
	t.Parallel()
	return siteAt(t, common.get(t))
}

func siteAt(t testing.TB, s *server) site { return site{t, s, rand.Text(), t.TempDir()} }

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) path(name string) string { return filepath.Join(s.folder, name) }

func (s site) write(name, contents string) {
	s.Helper()
	s.must(cmp.Or(os.MkdirAll(filepath.Dir(s.path(name)), 0o777), os.WriteFile(s.path(name), []byte(contents), 0o666)))
}

// read returns "" for a file that is missing.
func (s site) read(name string) string {
	contents, _ := os.ReadFile(s.path(name))
	return string(contents)
}

// until waits for something, and returns how long that took.
func (s site) until(what string, done func() bool) time.Duration {
	s.Helper()
	began := time.Now()
	for wait := 10 * time.Millisecond; !done(); wait = min(2*wait, 200*time.Millisecond) {
		time.Sleep(wait)
		if time.Since(began) > hangTime {
			s.Fatalf("it never happened that %s", what)
		}
	}
	return time.Since(began)
}

// A process is one of our commands.
type process struct {
	*exec.Cmd
	site           site
	stdout, stderr string // the names of files
}

func (s site) command(name string, args ...string) *process {
	self, err := os.Executable()
	s.must(err)
	p := &process{
		Cmd:    exec.CommandContext(s.Context(), self, args...),
		site:   s,
		stdout: "logs/" + rand.Text(),
		stderr: "logs/" + rand.Text(),
	}
	p.Args[0], p.Dir, p.SysProcAttr = name, s.folder, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	p.Env = []string{"HOME=" + s.folder, "TEMPORAL_ADDRESS=" + s.server.address, "GORACE=atexit_sleep_ms=0"}
	p.Stdout, p.Stderr = s.create(p.stdout), s.create(p.stderr)
	return p
}

func (s site) create(name string) *os.File {
	s.write(name, "")
	file, err := os.Create(s.path(name))
	s.must(err)
	s.Cleanup(func() { _ = file.Close() })
	return file
}

func (s site) fleet(args ...string) *process {
	return s.command("pipe-fleet", append(args, "--task-queue", s.queue)...)
}

func (p *process) start() *process {
	p.site.Helper()
	p.site.must(p.Start())
	p.site.Cleanup(func() {
		_ = p.Wait() // it is killed by now
		if log := p.log(); strings.Contains(log, "DATA RACE") || p.site.Failed() && log != "" {
			p.site.Errorf("%.200q said:\n%.4000s", p.Args[1:], log)
		}
	})
	return p
}

func (p *process) log() string    { return p.site.read(p.stderr) }
func (p *process) output() string { return p.site.read(p.stdout) }

func (p *process) signal(s syscall.Signal) *process {
	p.site.Helper()
	p.site.must(p.Process.Signal(s))
	return p
}

// exits starts the process if need be, waits for it, and checks its exit code and that standard error has each phrase.
func (p *process) exits(code int, phrases ...string) *process {
	p.site.Helper()
	if p.Process == nil {
		p.start()
	}
	defer time.AfterFunc(hangTime, func() { _ = p.Process.Kill() }).Stop()
	if err := p.Wait(); p.ProcessState.ExitCode() != code {
		p.site.Fatalf("%.200q ended with %v, want exit status %d", p.Args[1:], err, code)
	}
	for _, phrase := range phrases {
		if !strings.Contains(p.log(), phrase) {
			p.site.Errorf("%q is not in:\n%s", phrase, p.log())
		}
	}
	return p
}

// worker returns once it is ready.
func (s site) worker(name string, slots int, variables ...string) *process {
	s.Helper()
	p := s.fleet("worker", "--identity", name, "--slots", fmt.Sprint(slots))
	p.Env = append(p.Env, variables...)
	p.start()
	s.until("a worker is ready", func() bool { return strings.Contains(p.log(), "msg=ready") })
	return p
}

func (s site) apply(pipelines map[string]string) *process {
	s.Helper()
	text, err := json.Marshal(map[string]any{"pipelines": pipelines})
	s.must(err)
	s.write("fleet.json", string(text))
	return s.fleet("apply", "fleet.json").exits(0)
}

// status asks from this process, which costs far less than the command.
func (s site) status() map[string]fleet.Status {
	s.Helper()
	f := s.server.dial(s, s.queue)
	defer f.Close()
	all, err := f.Status(s.Context())
	s.must(err)
	return all
}

// untilStates waits until so many pipelines are in each state, and there are no others.
func (s site) untilStates(want map[string]int) (all map[string]fleet.Status) {
	s.Helper()
	s.until(fmt.Sprint("the states are ", want), func() bool {
		got := map[string]int{}
		all = s.status()
		for _, status := range all {
			got[status.State]++
		}
		return fmt.Sprint(got) == fmt.Sprint(want)
	})
	return all
}

// temporal runs Temporal's own command.
func (s site) temporal(args ...string) []byte {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), hangTime)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, s.server.program, append(args, "--address", s.server.address)...)
	command.Env, command.Stderr = []string{"HOME=" + s.folder}, &stderr
	out, err := command.Output()
	if err != nil {
		s.Fatalf("temporal %q: %v\n%s", args, err, &stderr)
	}
	return out
}
