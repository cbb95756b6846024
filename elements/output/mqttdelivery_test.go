package output_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

type publishedResult struct {
	Source string
	Frame  int
}

func parsePublished(t *testing.T, message string) (r publishedResult) {
	t.Helper()
	_, payload, _ := strings.Cut(message, " ")
	if err := json.Unmarshal([]byte(payload), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func expectFrames(t *testing.T, next func() string, frames ...int) {
	t.Helper()
	for _, want := range frames {
		if got := parsePublished(t, next()).Frame; got != want {
			t.Fatalf("got frame %d, want %d", got, want)
		}
	}
}

// fileTo returns a line that replays some results, each with five boxes.
func fileTo(t *testing.T, results int, sink *output.MQTTSink) *pipeline.Pipeline {
	t.Helper()
	const box = `{"label":"person","class":0,"score":0.9,"box":{"x":1,"y":2,"width":30,"height":40}}`
	var text strings.Builder
	for n := range results {
		fmt.Fprintf(&text, `{"source":"a","frame":%d,"width":64,"height":48,"detections":[%s]}`+"\n",
			n, strings.Repeat(box+",", 4)+box)
	}
	p, err := pipeline.New(pipeline.Chain{replayOf(t, text.String()), sink})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAFileOf20000ReachesTheBroker(t *testing.T) {
	const results = 20_000
	broker := testenv.StartMosquitto(t, "", "")
	next := listen(t, broker, "weft/+/results")
	p := fileTo(t, results, &output.MQTTSink{URL: "mqtt://" + broker.Address})
	began := time.Now()
	if err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Logf("%.0f messages a second", results/time.Since(began).Seconds())
	for n := range results {
		expectFrames(t, next, n)
	}
}

func TestTwentyLiveSourcesReachTheBroker(t *testing.T) {
	const sources, frames = 20, 200
	broker := testenv.StartMosquitto(t, "", "")
	next := listen(t, broker, "weft/+/results")
	chains := []pipeline.Chain{
		{pipeline.Named("all", &core.Funnel{}), &everyFrame{}, &output.MQTTSink{URL: "mqtt://" + broker.Address}},
	}
	var cameras []*core.AppSrc
	for i := range sources {
		cameras = append(cameras, &core.AppSrc{IsLive: true})
		chains = append(chains, pipeline.Chain{pipeline.Named(fmt.Sprint("cam", i), cameras[i]), pipeline.Ref("all")})
	}
	p, err := pipeline.New(chains...)
	if err != nil {
		t.Fatal(err)
	}
	began := time.Now()
	for _, camera := range cameras {
		go func() {
			defer camera.End()
			for n := range frames {
				time.Sleep(time.Until(began.Add(time.Duration(n+1) * time.Second / 50)))
				_ = camera.PushBuffer(t.Context(), frame(buffers.Meta{})) // Run says why
			}
		}()
	}
	if err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	received := map[string]int{}
	for range sources * frames {
		r := parsePublished(t, next())
		if r.Frame != received[r.Source] {
			t.Fatalf("got frame %d of %s, want %d", r.Frame, r.Source, received[r.Source])
		}
		received[r.Source]++
	}
	t.Logf("%.0f messages a second, of 1000 offered", sources*frames/time.Since(began).Seconds())
}

// The file is longer than the outbox, the broker comes late, and then the connection breaks again and again.
func TestAFileWaitsForTheBrokerAndLosesNothing(t *testing.T) {
	inBothVersions(t, nil, func(t *testing.T, broker *testenv.Broker, network *relay) {
		const results = 11_000
		next := listen(t, broker, "weft/+/results")
		broker.Stop()
		p := fileTo(t, results, &output.MQTTSink{URL: network.url})
		ended := make(chan error, 1)
		go func() { ended <- p.Run(t.Context()) }()
		for p.Stats().Frames < 10_000 && len(ended) == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		broker.Start()
		random := rand.New(rand.NewPCG(1, 2))
		for want := 0; want < results; {
			switch got := parsePublished(t, next()).Frame; {
			case got > want:
				t.Fatalf("got frame %d before %d", got, want)
			case got == want: // an earlier one is a repeat, whose acknowledgement was lost
				want++
			}
			if random.IntN(2000) == 0 {
				network.cut()
			}
		}
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}

func TestEveryQoSDeliversInOrder(t *testing.T) {
	inBothVersions(t, nil, func(t *testing.T, broker *testenv.Broker, network *relay) {
		next := listen(t, broker, "weft/+/results")
		for qos := range 3 {
			if err := fileTo(t, 200, &output.MQTTSink{URL: network.url, QoS: &qos}).Run(t.Context()); err != nil {
				t.Fatal(err)
			}
			for n := range 200 {
				expectFrames(t, next, n)
			}
		}
	})
}

func TestWhatIsNotDeliveredIsAFailure(t *testing.T) {
	output.SetDrainTimeouts(t, 300*time.Millisecond)
	nowhere := fmt.Sprint("mqtt://127.0.0.1:", testenv.FreePort(t))
	for _, c := range []struct {
		name         string
		start        func(*testing.T, string, pipeline.Element) *publisher
		events, lost int
	}{
		{"a short file", startPublisher, 3, 3},
		{"a long file, which ends early", startPublisher, 10_050, 10_001},
		{"a camera", startCamera, 10_050, 10_050},
	} {
		p := c.start(t, "a", &output.MQTTSink{URL: nowhere, Publish: "events"})
		p.push(buffers.Results{Events: make([]buffers.Event, c.events)})
		err := p.end()
		want := fmt.Sprint(c.lost, " messages were not delivered")
		if !strings.Contains(fmt.Sprint(err), want) || errors.Is(err, pipeline.ErrInvalid) {
			t.Errorf("%s: got %v, want %s", c.name, err, want)
		}
		if lost := p.counter("undelivered"); lost != int64(c.lost) {
			t.Errorf("%s: %d are counted as undelivered", c.name, lost)
		}
	}
}

func TestABrokerThatStopsAnsweringFailsAFile(t *testing.T) {
	output.SetDrainTimeouts(t, 300*time.Millisecond)
	inBothVersions(t, nil, func(t *testing.T, _ *testenv.Broker, network *relay) {
		p := startPublisher(t, "a", &output.MQTTSink{URL: network.url})
		p.push(buffers.Results{})
		p.awaitCounter(t, "published", 1)
		network.frozen.Store(true)
		p.push(buffers.Results{})
		if err := p.end(); !strings.Contains(fmt.Sprint(err), "1 message was not delivered") {
			t.Error(err)
		}
	})
}

func TestACameraShedsPlainResultsBeforeEventsAndCounts(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	next := listen(t, broker, "weft/+/results")
	broker.Stop()
	p := startCamera(t, "a", &output.MQTTSink{URL: "mqtt://" + broker.Address})
	for n := range 10_100 {
		r := buffers.Results{Counts: map[string]map[string]int{"door": {"left": min(n/20, 1)}}}
		if n == 10 {
			r.Events = []buffers.Event{{Type: "enter"}}
		}
		p.push(r)
	}
	p.awaitCounter(t, "undelivered", 100)
	broker.Start()
	expectFrames(t, next, 0, 10, 20, 103, 104)
	if err := p.end(); !strings.Contains(fmt.Sprint(err), "100 messages were not delivered") {
		t.Error(err)
	}
}

func TestAnOversizedMessageIsDroppedAlone(t *testing.T) {
	test := func(t *testing.T, broker *testenv.Broker, url string) {
		next := listen(t, broker, "weft/+/results")
		p := startPublisher(t, "a", &output.MQTTSink{URL: url})
		for _, size := range []int{1, 5000, 1, 1, 6000, 1} {
			p.push(buffers.Results{Events: []buffers.Event{{Type: strings.Repeat("x", size)}}})
		}
		err := p.end()
		if !strings.Contains(fmt.Sprint(err), "2 messages were not") || !strings.Contains(p.log.String(), "too large") {
			t.Errorf("%v\n%s", err, &p.log)
		}
		for _, want := range []int{0, 2, 3, 5} {
			for got := -1; got != want; { // a broker that hangs up may not have acknowledged the one before
				got = parsePublished(t, next()).Frame
				if got > want {
					t.Fatalf("got frame %d, want %d", got, want)
				}
			}
		}
	}
	inBothVersions(t, []string{"max_packet_size 2000"}, func(t *testing.T, broker *testenv.Broker, network *relay) {
		test(t, broker, network.url)
	})
	t.Run("message_size_limit", func(t *testing.T) {
		broker := testenv.StartMosquitto(t, "", "", "message_size_limit 2000")
		test(t, broker, "mqtt://"+broker.Address)
	})
}

// aclFile returns the setting for an access list.
func aclFile(t *testing.T, rules ...string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "acl")
	if err := os.WriteFile(name, []byte(strings.Join(rules, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return "acl_file " + name
}

func TestWhatTheBrokerForbidsIsAFailure(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "", "max_qos 1", aclFile(t, "topic weft/a/status", "topic weft/+/events"))
	url := "mqtt://" + broker.Address
	for _, c := range []struct {
		source string
		sink   output.MQTTSink
		want   string
	}{
		{"a", output.MQTTSink{URL: url, Publish: "events"}, "<nil>"},
		{"a", output.MQTTSink{URL: url}, "does not let this client publish to weft/a/results"},
		{"a", output.MQTTSink{URL: url, Publish: "events", QoS: new(2)}, "takes no qos above 1"},
		{"b", output.MQTTSink{URL: url, Publish: "events"}, "cannot use the broker"},
	} {
		p := startPublisher(t, c.source, &c.sink)
		p.push(buffers.Results{Events: []buffers.Event{{Type: "enter"}}})
		if got := fmt.Sprint(p.end()); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
