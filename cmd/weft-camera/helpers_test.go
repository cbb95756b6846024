package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/internal/test/testenv"
)

// A running is the app, as a browser finds it.
type running struct {
	*testing.T
	url  string
	stop func()
}

func optionsFor(t *testing.T, sources ...string) options {
	t.Helper()
	model := testenv.Shared(t, "models/fastestdet.onnx")
	return options{
		web:       output.Site{Address: "127.0.0.1:0"},
		data:      t.TempDir(),
		model:     model,
		clipBytes: 1 << 30,
		sources:   sources,
	}
}

func launch(t *testing.T, o options) running {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	addresses, ended := make(chan string), make(chan error, 1)
	go func() { ended <- run(ctx, o, func(address string) { addresses <- address }) }()
	r := running{T: t, stop: sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})}
	select {
	case address := <-addresses:
		r.url = "http://" + address
	case err := <-ended:
		t.Fatal(err)
	}
	t.Cleanup(r.stop)
	return r
}

func (r running) call(method, path string, body any) (status int, answer string) {
	r.Helper()
	text, _ := json.Marshal(body)
	request, _ := http.NewRequestWithContext(r.Context(), method, r.url+"/api/"+path, strings.NewReader(string(text)))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.Fatal(err)
	}
	defer response.Body.Close()
	text, _ = io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func get[T any](r running, path string) (list []T) {
	r.Helper()
	if _, text := r.call("GET", path, nil); json.Unmarshal([]byte(text), &list) != nil {
		r.Fatalf("%s gives %s", path, text)
	}
	return list
}

func (r running) await(what string, holds func() bool) {
	r.Helper()
	for end := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			r.Fatalf("gave up waiting for %s; the cameras are %+v", what, get[status](r, "cameras"))
		}
	}
}
