package output_test

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

// runAttempt sends a sink one result with an event, as a fleet's worker would.
func runAttempt(t *testing.T, number int64, sink pipeline.Element) {
	t.Helper()
	var attempt atomic.Int64
	attempt.Store(number)
	p, err := pipeline.New(pipeline.Chain{replayOf(t, `{"source":"a","frame":0,"events":[{"type":"cross"}]}`), sink})
	if err == nil {
		err = p.Run(output.WithAttempt(t.Context(), &attempt))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnAttemptAddsToTheResultsOfTheLast(t *testing.T) {
	name := filepath.Join(t.TempDir(), "results.jsonl")
	runAttempt(t, 1, &output.JSONSink{Location: name})
	runAttempt(t, 2, &output.JSONSink{Location: name})
	const want = `{"source":"a","attempt":1,"frame":0,"pts":0,"events":[{"type":"cross"}]}
{"source":"a","attempt":2,"frame":0,"pts":0,"events":[{"type":"cross"}]}
`
	if got, err := os.ReadFile(name); string(got) != want {
		t.Errorf("got\n%swant\n%s%v", got, want, err)
	}
}

func TestMessagesCarryTheAttempt(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	expect := subscribe(t, broker, "weft/a/results", "weft/a/events")
	runAttempt(t, 7, &output.MQTTSink{URL: "mqtt://" + broker.Address})
	runAttempt(t, 8, &output.MQTTSink{URL: "mqtt://" + broker.Address, Publish: "events"})
	expect(`weft/a/results {"source":"a","attempt":7,"frame":0,"pts":0,"events":[{"type":"cross"}]}`,
		`weft/a/events {"source":"a","attempt":8,"frame":0,"pts":0,"type":"cross"}`)
}
