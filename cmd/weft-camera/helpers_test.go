package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/internal/test/testenv"
)

// asAppVariable makes the test binary be the app, so that a test can kill it.
const asAppVariable = "WEFT_TEST_AS_CAMERA_APP"

func TestMain(m *testing.M) {
	if os.Getenv(asAppVariable) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// A running is the app, as a browser finds it.
type running struct {
	testing.TB
	url   string
	token string
	// stop returns once the app has ended. For one that was spawned, it is a kill.
	stop func()
	pid  int // of one that was spawned
}

func optionsFor(t testing.TB, sources ...string) options {
	t.Helper()
	model := testenv.Shared(t, "models/fastestdet.onnx")
	return options{web: output.Site{Address: "127.0.0.1:0"}, data: t.TempDir(), model: model, sources: sources}
}

// launch runs the app in this process.
func launch(t testing.TB, o options) running {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	addresses, ended := make(chan string), make(chan error, 1)
	go func() { ended <- run(ctx, o, func(address string) { addresses <- address }) }()
	r := running{TB: t, token: o.web.Token, stop: sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})}
	select {
	case address := <-addresses:
		r.url = "http://" + strings.Split(address, "/")[0]
	case err := <-ended:
		t.Fatal(err)
	}
	t.Cleanup(r.stop)
	return r
}

// commandFor returns the app as a command. Some words may come before it, which must run it in their own process.
func commandFor(o options, before ...string) *exec.Cmd {
	flags := []string{os.Args[0], "--listen", o.web.Address, "--data", o.data, "--model", o.model}
	words := slices.Concat(before, flags, o.sources)
	command := exec.Command(words[0], words[1:]...)
	command.Env = append(os.Environ(), asAppVariable+"=1", "CAMERA_TOKEN="+o.web.Token, "WEFT_CACHE="+o.data)
	return command
}

// spawn runs the app as a process of its own.
func spawn(t testing.TB, o options, before ...string) running {
	t.Helper()
	command := commandFor(o, before...)
	command.Stderr = t.Output()
	out, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	r := running{TB: t, token: o.web.Token, pid: command.Process.Pid, stop: sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = command.Wait() // it was killed
	})}
	t.Cleanup(r.stop)
	line, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	r.url, _, _ = strings.Cut(strings.Fields(line)[1], "/?")
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ffmpeg(t *testing.T, arguments ...string) []byte {
	t.Helper()
	command := exec.Command(testenv.Tool(t, "ffmpeg"), append([]string{"-v", "error", "-nostdin"}, arguments...)...)
	command.Stderr = t.Output()
	out, err := command.Output()
	must(t, err)
	return out
}

// An object is some JSON.
type object = map[string]any

// request sends a body as JSON to a path under /api/.
func (r running) request(method, path string, body any) (status int, answer string, header http.Header) {
	r.Helper()
	text, _ := json.Marshal(body)
	request, err := http.NewRequest(method, r.url+"/api/"+path, strings.NewReader(string(text)))
	must(r, err)
	request.Header.Set("Authorization", "Bearer "+r.token)
	response, err := http.DefaultClient.Do(request)
	must(r, err)
	defer response.Body.Close()
	text, _ = io.ReadAll(response.Body)
	return response.StatusCode, string(text), response.Header
}

func (r running) call(method, path string, body any) (status int, answer string) {
	r.Helper()
	status, answer, _ = r.request(method, path, body)
	return status, answer
}

// change makes one that must work.
func (r running) change(method, path string, body any) {
	r.Helper()
	if status, answer := r.call(method, path, body); status != http.StatusNoContent {
		r.Fatalf("%s %s gives %d %s", method, path, status, answer)
	}
}

// refused makes a change that must fail with a status, and some words.
func (r running) refused(method, path string, body any, status int, words string) {
	r.Helper()
	if got, answer := r.call(method, path, body); got != status || !strings.Contains(answer, words) {
		r.Errorf("%s %s with %v gives %d %s, want %d and %q", method, path, body, got, answer, status, words)
	}
}

func ask[T any](r running, method, path string, body any) (value T) {
	r.Helper()
	status, text := r.call(method, path, body)
	if status != http.StatusOK || json.Unmarshal([]byte(text), &value) != nil {
		r.Fatalf("%s gives %d %s", path, status, text)
	}
	return value
}

func getOne[T any](r running, path string) T {
	r.Helper()
	return ask[T](r, "GET", path, nil)
}

func get[T any](r running, path string) []T {
	r.Helper()
	return getOne[[]T](r, path)
}

// camera returns the first.
func (r running) camera() status {
	r.Helper()
	return get[status](r, "cameras")[0]
}

// comesTrue reports whether a condition does, in a generous time.
func comesTrue(holds func() bool) bool {
	for end := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			return false
		}
	}
	return true
}

func await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !comesTrue(holds) {
		t.Fatal("gave up waiting for", what)
	}
}

func (r running) await(what string, holds func() bool) {
	r.Helper()
	if !comesTrue(holds) {
		r.Fatalf("gave up waiting for %s; the cameras are %+v", what, get[status](r, "cameras"))
	}
}

func (r running) awaitState(state string) {
	r.Helper()
	r.await("the camera to be "+state, func() bool { return r.camera().State == state })
}

// awaitClip returns an event that passes a filter, and has video.
func (r running) awaitClip(filter string) (found event) {
	r.Helper()
	r.await("a clip of "+filter, func() bool {
		for _, found = range get[event](r, "events?limit=100&"+filter) {
			if found.Clip != "" {
				return true
			}
		}
		return false
	})
	return found
}

// These are what a program that was written for the first release sends.
type (
	shapes struct {
		Zones []shape `json:"zones,omitempty"`
		Lines []shape `json:"lines,omitempty"`
	}
	shape struct {
		Name   string       `json:"name"`
		Points [][2]float64 `json:"points"`
	}
)

var (
	wholePicture = [][2]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}}
	// acrossStreet is a line that people cross in the first two seconds of the street clip.
	acrossStreet = [][2]float64{{0.6, 0.1}, {0.6, 0.95}}
)

// draw adds a shape to a camera, with its name for an id.
func (r running) draw(camera, kind, name string, points [][2]float64) (path string) {
	r.Helper()
	r.change("POST", "cameras/"+camera+"/shapes", object{"id": name, "kind": kind, "name": name, "points": points})
	return fmt.Sprintf("cameras/%s/shapes/%s", camera, name)
}
