package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// mosquittoConfig keeps subscriptions over a restart, and drops nothing for a slow subscriber.
const mosquittoConfig = `listener %d 127.0.0.1
user %s
persistence true
persistence_location %s/
allow_anonymous %t
max_queued_messages 0
`

// A Broker is a real MQTT broker, on loopback.
type Broker struct {
	// Address is its host and port.
	Address string

	t       testing.TB
	config  string
	command *exec.Cmd
}

// StartMosquitto returns once the broker listens. It lets in only the given user, or with none, anyone.
// Settings are further lines of mosquitto.conf. It stops when the test ends.
func StartMosquitto(t testing.TB, name, password string, settings ...string) *Broker {
	t.Helper()
	self, err := user.Current() // or root's broker becomes a user who cannot read the folder
	if err != nil {
		t.Fatal(err)
	}
	port, folder := FreePort(t), t.TempDir()
	config := fmt.Sprintf(mosquittoConfig, port, self.Username, folder, name == "")
	if name != "" {
		passwords := filepath.Join(folder, "passwords")
		command := exec.Command(Tool(t, "mosquitto_passwd"), "-c", "-b", passwords, name, password)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("mosquitto_passwd: %v\n%s", err, output)
		}
		config += "password_file " + passwords + "\n"
	}
	config += strings.Join(settings, "\n") + "\n"
	m := &Broker{Address: fmt.Sprint("127.0.0.1:", port), t: t, config: filepath.Join(folder, "mosquitto.conf")}
	if err := os.WriteFile(m.config, []byte(config), 0o666); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Stop)
	m.Start()
	return m
}

// Start brings a stopped broker back at the same address.
func (m *Broker) Start() {
	m.t.Helper()
	path, err := exec.LookPath("/usr/sbin/mosquitto") // Debian's is not on a user's path
	if err != nil {
		path = Tool(m.t, "mosquitto")
	}
	command := exec.Command(path, "-c", m.config)
	command.Stderr = m.t.Output()
	if err := command.Start(); err != nil {
		m.t.Fatal(err)
	}
	m.command = command
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", m.Address); err == nil {
			_ = conn.Close()
			return
		}
	}
	m.t.Fatal("mosquitto does not listen at " + m.Address)
}

// Stop ends the broker, which first saves its state.
func (m *Broker) Stop() {
	if m.command != nil {
		_ = m.command.Process.Signal(os.Interrupt) // it may have ended already
		_ = m.command.Wait()
		m.command = nil
	}
}
