//go:build linux && cgo

package pipefleet_test

import (
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/weft/weft/cmd/internal/fleet"
	"github.com/weft/weft/internal/test/testenv"
)

// A server is Temporal's development server, on loopback.
type server struct {
	program, address, folder string
	args                     []string
	process                  *exec.Cmd
}

func newServer(t testing.TB, args ...string) *server {
	program, port := testenv.Tool(t, "temporal"), strconv.Itoa(testenv.FreePort(t))
	folder, err := os.MkdirTemp("", "weft-temporal-") //nolint:usetesting // it may outlive the test
	if err != nil {
		t.Fatal(err)
	}
	args = append([]string{"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port}, args...)
	return &server{program: program, address: "127.0.0.1:" + port, folder: folder, args: args}
}

// start returns once the server answers.
func (s *server) start(t testing.TB) {
	t.Helper()
	logFile, err := os.Create(filepath.Join(s.folder, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer logFile.Close()
	s.process = exec.Command(s.program, s.args...)
	s.process.Dir, s.process.Stderr = s.folder, logFile
	s.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	s.process.Env = []string{"HOME=" + s.folder, "TEMPORAL_VERSION_CHECK_DISABLED=1"}
	if err := s.process.Start(); err != nil {
		t.Fatal(err)
	}
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		c, err := s.client()
		if err == nil {
			_, err = c.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{})
			c.Close()
		}
		if err == nil {
			return
		} else if time.Since(began) > hangTime {
			said, _ := os.ReadFile(logFile.Name())
			t.Fatalf("Temporal does not answer: %v\n%s", err, said)
		}
	}
}

func (s *server) kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
	}
}

func (s *server) remove() {
	s.kill()
	_ = os.RemoveAll(s.folder)
}

func (s *server) client() (client.Client, error) {
	silent := log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	return client.Dial(client.Options{HostPort: s.address, Logger: silent})
}

func (s *server) dial(t testing.TB, queue string) *fleet.Fleet {
	t.Helper()
	f, err := fleet.Dial(t.Context(), client.Options{HostPort: s.address}, queue, slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// common is the server of all the tests that leave it running.
var common lazyServer

type lazyServer struct {
	sync.Mutex
	server *server
}

func (l *lazyServer) get(t testing.TB) *server {
	t.Helper()
	l.Lock()
	defer l.Unlock()
	if l.server == nil {
		l.server = newServer(t)
		l.server.start(t)
	}
	return l.server
}

func (l *lazyServer) remove() {
	if l.server != nil {
		l.server.remove()
	}
}

func (s site) workflowID(pipeline string) string {
	return fmt.Sprintf("%s/pipeline/%s", s.queue, pipeline)
}
