package models

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

// publishWithSpare is publish with a second named model, "spare", which no test fetches.
func publishWithSpare(t *testing.T, serve http.HandlerFunc) *fixture {
	f := publish(t, serve)
	named = append(named, Model{Name: "spare"})
	swap(t, &failedFetches, map[string]failedFetch{})
	return f
}

func wantChosen(t *testing.T, list, want, warning string) {
	t.Helper()
	var log strings.Builder
	got, err := Choose(t.Context(), list, func(message string) { log.WriteString(message) })
	hasWarned := log.Len() > 0
	if err != nil || got != want || hasWarned != (warning != "") || !strings.Contains(log.String(), warning) {
		t.Errorf("%s: got %q, %v and the log %q", list, got, err, log.String())
	}
}

func noWarning(t *testing.T) func(string) { return func(message string) { t.Error(message) } }

func TestTheFirstChoiceIsFetched(t *testing.T) {
	f := publishWithSpare(t, send(weights))
	wantChosen(t, "tiny, spare", "tiny", "")
	f.wantResolved(t)
	f.wantCache(t, 1, "tiny.json", "tiny.onnx")
}

func TestAChoiceThatCannotBeFetchedIsTriedOnceForAll(t *testing.T) {
	f := publishWithSpare(t, http.NotFound)
	var cameras sync.WaitGroup
	for range 8 {
		cameras.Go(func() { wantChosen(t, "tiny,spare", "spare", "404") })
	}
	cameras.Wait()
	f.wantCache(t, 1)

	if _, err := Resolve(t.Context(), "tiny"); err == nil {
		t.Error("alone, it is no error")
	}
	failedFetches["tiny"] = failedFetch{time.Now().Add(-retryAfter), errors.New("long ago")}
	wantChosen(t, "tiny,spare", "spare", "404")
	f.wantCache(t, 3)

	save(t, f.path, weights) // by hand
	wantChosen(t, "tiny,spare", "tiny", "")
}

func TestASilentNetworkIsGivenUpOn(t *testing.T) {
	publishWithSpare(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := Choose(stopped, "tiny,spare", noWarning(t)); !errors.Is(err, context.Canceled) {
		t.Errorf("once stopped, it got %v", err)
	}
	swap(t, &choiceTimeout, time.Millisecond)
	wantChosen(t, "tiny,spare", "spare", "sent nothing for 1ms")
}

func TestWhatIsNoListIsLeftAlone(t *testing.T) {
	f := publishWithSpare(t, send(weights))
	t.Chdir(t.TempDir())
	save(t, "a,b", weights)
	for _, one := range []string{"tiny", "a,b", "models, new/tiny", "a,b.onnx"} {
		wantChosen(t, one, one, "")
	}
	for list, hint := range map[string]string{"tiny,spar": `"spare"`, "tiny,": `has ""`} {
		if _, err := Choose(t.Context(), list, noWarning(t)); err == nil || !strings.Contains(err.Error(), hint) {
			t.Errorf("%s: got %v", list, err)
		}
	}
	f.wantCache(t, 0)
}
