package output_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output"
)

// bulky is an event of a megabyte, so that a few fill the backlog.
func bulky(track int) buffers.Results {
	return withEvents(buffers.Event{Type: "spill", Track: track, Label: strings.Repeat("x", 1<<20)})
}

// postOne returns the log and the error of a run with one event from a file.
func postOne(t *testing.T, sink *output.WebhookSink) (log string, err error) {
	t.Helper()
	p := startPublisher(t, "a", sink)
	p.push(withEvents(buffers.Event{Type: "loiter"}))
	err = p.end()
	return p.log.String(), err
}

func TestOnlyWhatMayPassIsTriedAgain(t *testing.T) {
	output.SetWebhookPause(t, time.Millisecond)
	for status, wantTries := range map[int]int{
		200: 1, 204: 1, 301: 1, 302: 1, 307: 1, 400: 1, 401: 1, 404: 1, 413: 1, 501: 1, 408: 3, 429: 3, 500: 3, 503: 3,
	} {
		h := startHook(t, func(_ int, w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/elsewhere/sesame")
			w.WriteHeader(status)
			fmt.Fprint(w, r.URL, r.Header)
		})
		url := strings.Replace(h.URL, "//", "//ann:sesame@", 1) + "/sesame?a=sesame"
		said, err := postOne(t, &output.WebhookSink{URL: url, Retries: new(2), Headers: []string{"X-Shop: sesame"}})
		if tries := len(h.take()); tries != wantTries {
			t.Errorf("%d got %d tries, want %d", status, tries, wantTries)
		}
		want := fmt.Sprintf("1 message was not delivered to %s: the server answered %d", h.Listener.Addr(), status)
		if status < 300 {
			want = "<nil>"
		}
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got+said, "sesame") {
			t.Errorf("got %s, want %s\n%s", got, want, said)
		}
	}
}

func TestEventsOutlastFailuresInOrder(t *testing.T) {
	output.SetWebhookPause(t, time.Millisecond)
	h := startHook(t, func(number int, w http.ResponseWriter, _ *http.Request) {
		switch number {
		case 0:
			panic(http.ErrAbortHandler) // which hangs up
		case 1, 3:
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	p := startCamera(t, "a", &output.WebhookSink{URL: h.URL})
	p.push(withEvents(buffers.Event{Type: "first"}, buffers.Event{Type: "second"}))
	p.awaitCounter(t, "posted", 2)
	mustEnd(t, p)

	var tries []string
	for _, post := range h.take() {
		tries = append(tries, post.Header.Get("Idempotency-Key")+post.body)
	}
	distinct := slices.Compact(slices.Clone(tries))
	if len(tries) != 5 || len(distinct) != 2 || !strings.Contains(tries[4], "second") || tries[0][:8] == tries[4][:8] {
		t.Errorf("the tries are %q", tries)
	}
	if log := p.log.String(); !strings.Contains(log, "cannot be reached") || !strings.Contains(log, "is back") {
		t.Errorf("the log is:\n%s", log)
	}
}

// The sink's own pause would outlast the test.
func TestRetryAfterSetsThePause(t *testing.T) {
	output.SetWebhookPause(t, time.Hour)
	h := startHook(t, func(number int, w http.ResponseWriter, _ *http.Request) {
		if number == 0 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	p := startPublisher(t, "a", &output.WebhookSink{URL: h.URL})
	p.push(withEvents(buffers.Event{Type: "loiter"}))
	p.awaitCounter(t, "posted", 1)
	mustEnd(t, p)
}

func neverAnswer(_ int, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestATryThatGetsNoAnswerTimesOut(t *testing.T) {
	h := startHook(t, neverAnswer)
	_, err := postOne(t, &output.WebhookSink{URL: h.URL, Retries: new(0), Timeout: 20 * time.Millisecond})
	if !strings.Contains(fmt.Sprint(err), "did not answer within 20ms") {
		t.Errorf("got %v", err)
	}
}

func TestACameraNeverWaitsForTheServer(t *testing.T) {
	output.SetDrainTimeouts(t, 50*time.Millisecond)
	h := startHook(t, neverAnswer)
	p := startCamera(t, "a", &output.WebhookSink{URL: h.URL, Timeout: 5 * time.Minute})
	const events = 30
	for track := range events {
		p.push(bulky(track))
	}
	p.awaitCounter(t, "undelivered", events-16) // all but what the backlog holds, and the one on its way
	err := p.end()
	if want := "30 messages were not delivered"; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	if log := p.log.String(); strings.Count(log, "too many were waiting") != 1 {
		t.Errorf("the log is:\n%s", log)
	}
}

// The timeouts are for a server that fails, and for a stop. Neither may cut a file short for a server that is slow.
func TestAFileLosesNothingToASlowServer(t *testing.T) {
	output.SetDrainTimeouts(t, time.Nanosecond)
	const fits, events = 16, 24
	backlogIsFull := make(chan struct{})
	h := startHook(t, func(int, http.ResponseWriter, *http.Request) { <-backlogIsFull })
	p := startPublisher(t, "a", &output.WebhookSink{URL: h.URL, Timeout: 5 * time.Minute})
	var want []int
	for track := range events {
		if track == fits {
			close(backlogIsFull)
		}
		p.push(bulky(track))
		want = append(want, track)
	}
	mustEnd(t, p)
	var got []int
	for _, a := range h.alerts(t) {
		got = append(got, a.Track)
	}
	if !slices.Equal(got, want) {
		t.Errorf("it posted %v", got)
	}
}

func TestAFileGivesUpOnAServerThatIsAway(t *testing.T) {
	output.SetDrainTimeouts(t, time.Nanosecond)
	h := startHook(t, func(number int, w http.ResponseWriter, r *http.Request) {
		if number == 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			neverAnswer(number, w, r)
		}
	})
	p := startPublisher(t, "a", &output.WebhookSink{URL: h.URL, Retries: new(0), Timeout: 5 * time.Minute})
	for track := range 30 {
		p.push(bulky(track))
	}
	err := p.end()
	want := fmt.Sprintf("%d messages were not delivered", p.counter("undelivered"))
	if got := fmt.Sprint(err); strings.Count(got, want) != 1 || !strings.Contains(got, "503") {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAStopBoundsAFilesWait(t *testing.T) {
	output.SetDrainTimeouts(t, 50*time.Millisecond)
	asked := make(chan struct{})
	h := startHook(t, func(number int, w http.ResponseWriter, r *http.Request) {
		close(asked)
		neverAnswer(number, w, r)
	})
	p := startPublisher(t, "a", &output.WebhookSink{URL: h.URL, Timeout: 5 * time.Minute})
	p.push(withEvents(buffers.Event{Type: "enter"}, buffers.Event{Type: "exit"}))
	<-asked
	p.Stop()
	if got := fmt.Sprint(p.end()); !strings.Contains(got, "2 messages were not delivered") {
		t.Errorf("got %s", got)
	}
}

func TestAWebhookTrustsAPrivateAuthority(t *testing.T) {
	later := time.Now().Add(time.Hour)
	ca := newIdentity(t, "ca", nil, later)
	server, client := newIdentity(t, "server", ca, later), newIdentity(t, "client", ca, later)
	pair, err := tls.LoadX509KeyPair(server.certFile, server.keyFile)
	succeed(t, err)
	authority, err := os.ReadFile(ca.certFile)
	succeed(t, err)
	h := newHook(t, accept)
	h.TLS = &tls.Config{
		Certificates: []tls.Certificate{pair},
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    x509.NewCertPool(),
	}
	h.TLS.ClientCAs.AppendCertsFromPEM(authority)
	h.StartTLS()
	plain := strings.Replace(startHook(t, accept).URL, "http:", "https:", 1)

	for want, sink := range map[string]*output.WebhookSink{
		"<nil>":                  {URL: h.URL, CAFile: ca.certFile, CertFile: client.certFile, KeyFile: client.keyFile},
		"as ca-file":             {URL: h.URL},
		"begin url with http://": {URL: plain},
	} {
		if _, err := postOne(t, sink); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if got := h.alerts(t); len(got) != 1 {
		t.Errorf("it posted %v", got)
	}
}
