//go:build !race

package main

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// A slowLink is a proxy between a browser and the app. It notes each request, and can hold or lose answers.
type slowLink struct {
	url string

	mu       sync.Mutex
	requests []string // each as in "GET /api/cameras"
	holds    []*heldAnswer
	lostPath string
}

// A heldAnswer is one that the app has given, and that the browser does not get until it is released.
type heldAnswer struct {
	request string
	caught  chan struct{}
	opened  chan struct{}
	release func()
}

func startSlowLink(r running) *slowLink {
	r.Helper()
	target, err := url.Parse(r.url)
	must(r, err)
	link, proxy := &slowLink{}, httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0) // of requests that the browser gives up
	proxy.ModifyResponse = func(answer *http.Response) error {
		if link.loses(answer.Request.URL.Path) {
			return errors.New("lost")
		}
		held := link.note(answer.Request.Method + " " + answer.Request.URL.Path)
		if held != nil {
			close(held.caught)
			select {
			case <-held.opened:
			case <-r.Context().Done():
			}
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	r.Cleanup(server.Close)
	link.url = server.URL
	return link
}

// note returns the hold that waits for a request, if one does.
func (l *slowLink) note(request string) *heldAnswer {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, request)
	for i, held := range l.holds {
		if strings.HasPrefix(request, held.request) {
			l.holds = slices.Delete(l.holds, i, i+1)
			return held
		}
	}
	return nil
}

// lose makes all requests for a path fail, until it is called with another or with "".
func (l *slowLink) lose(path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lostPath = path
}

func (l *slowLink) loses(path string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return path == l.lostPath
}

// hold keeps back the answer to the next request that starts with some text.
func (l *slowLink) hold(request string) *heldAnswer {
	l.mu.Lock()
	defer l.mu.Unlock()
	held := &heldAnswer{request: request, caught: make(chan struct{}), opened: make(chan struct{})}
	held.release = func() { close(held.opened) }
	l.holds = append(l.holds, held)
	return held
}

func (h *heldAnswer) isCaught() bool {
	select {
	case <-h.caught:
		return true
	default:
		return false
	}
}

// changes returns the method of each request that was not a GET.
func (l *slowLink) changes() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var methods []string
	for _, request := range l.requests {
		if method, _, _ := strings.Cut(request, " "); method != http.MethodGet {
			methods = append(methods, method)
		}
	}
	return strings.Join(methods, " ")
}
