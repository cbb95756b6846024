package testenv

import (
	"net"
	"os/exec"
	"testing"
	"time"
)

// startListener starts a program, and returns once it listens at a TCP address. It is killed when the test ends.
func startListener(t testing.TB, command *exec.Cmd, address string) {
	t.Helper()
	command.Stderr = t.Output()
	command.WaitDelay = 10 * time.Second // for its children, which hold its output until they notice its end
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = command.Wait() // it ends by being killed
	}()
	t.Cleanup(func() {
		_ = command.Process.Kill() // it may have ended already
		<-ended
	})
	deadline := time.After(time.Minute)
	for {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return
		}
		select {
		case <-ended:
			t.Fatalf("%s ended before it listened at %s", command.Path, address)
		case <-deadline:
			t.Fatalf("%s does not listen at %s", command.Path, address)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
