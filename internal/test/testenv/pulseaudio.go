package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A PulseAudio is a sound server with one null sink, whose monitor stands in for a microphone.
type PulseAudio struct {
	Address, Monitor string

	t   testing.TB
	env []string
}

// StartPulseAudio starts one on a socket of its own, until the test ends.
func StartPulseAudio(t testing.TB) *PulseAudio {
	t.Helper()
	folder, err := os.MkdirTemp("", "pulse") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	socket := filepath.Join(folder, "socket")
	p := &PulseAudio{Address: "unix:" + socket, Monitor: "null.monitor", t: t}
	p.env = append(os.Environ(), "HOME="+folder, "XDG_RUNTIME_DIR="+folder, "XDG_CONFIG_HOME="+folder)
	p.start("pulseaudio", "-n", "--exit-idle-time=-1", "--disable-shm", "--use-pid-file=no",
		"--load=module-null-sink sink_name=null norewinds=1",
		"--load=module-native-protocol-unix auth-anonymous=1 socket="+socket)
	for deadline := time.Now().Add(time.Minute); p.command("pactl", "--server", p.Address, "info").Run() != nil; {
		if time.Now().After(deadline) {
			t.Fatal("pulseaudio did not start")
		}
		time.Sleep(20 * time.Millisecond)
	}
	return p
}

// Play starts to play a WAV file into the sink.
func (p *PulseAudio) Play(path string) {
	p.t.Helper()
	p.start("paplay", "--server", p.Address, path)
}

func (p *PulseAudio) command(name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(p.t.Context(), Tool(p.t, name), args...)
	command.Env = p.env
	return command
}

func (p *PulseAudio) start(name string, args ...string) {
	command := p.command(name, args...)
	if err := command.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = command.Wait() }) // the end of the test kills it
}
