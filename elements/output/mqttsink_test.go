package output_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func TestMQTTSinkKeepsTheContract(t *testing.T) {
	url := "mqtt://" + testenv.StartMosquitto(t, "", "").Address
	pipelinetest.Check(t, func() pipeline.Element { return &output.MQTTSink{URL: url} }, frame(buffers.Meta{}))
}

func TestCountsAreRetainedAndSentWhenTheyChange(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	expect := subscribe(t, broker, "#")
	p := startPublisher(t, "a/+#", &output.MQTTSink{URL: "mqtt://" + broker.Address, Publish: "counts"})
	for _, n := range []int{0, 0, 1, 1} {
		p.push(buffers.Results{Counts: map[string]map[string]int{"door": {"left": n}}})
	}
	if err := p.end(); err != nil {
		t.Fatal(err)
	}
	const last = `weft/a%2F%2B%23/counts {"door":{"left":1}}`
	const status = "weft/a%2F%2B%23/status"
	expect(status+" online", `weft/a%2F%2B%23/counts {"door":{"left":0}}`, last, status+" offline")
	subscribe(t, broker, "weft/+/counts")(last)
	subscribe(t, broker, "weft/+/status")(status + " offline")
}

func TestTheWillSaysOffline(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	expect := subscribe(t, broker, "#")
	p := startPublisher(t, "a", &output.MQTTSink{URL: "mqtt://" + broker.Address, Topic: "home"})
	p.push(buffers.Results{})
	expect("home/a/status online", `home {"source":"a","frame":0,"pts":1,"width":64,"height":48,"detections":[]}`)
	p.abort()
	if !errors.Is(p.end(), context.Canceled) {
		t.Error("it was not aborted")
	}
	expect("home/a/status offline")
}

func TestEventsOutlastARestartInOrder(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	expect := subscribe(t, broker, "weft/+/events")
	p := startPublisher(t, "a", &output.MQTTSink{URL: "mqtt://" + broker.Address, Publish: "events"})
	p.push(buffers.Results{})
	subscribe(t, broker, "weft/a/status")("weft/a/status online")
	broker.Stop()
	var want []string
	for n := range 100 {
		p.push(buffers.Results{Events: []buffers.Event{{Type: "cross", Track: n + 1}}})
		const message = `weft/a/events {"source":"a","frame":%d,"pts":1,"type":"cross","track":%[1]d}`
		want = append(want, fmt.Sprintf(message, n+1))
		if n == 60 {
			broker.Start()
		}
	}
	expect(want...)
	if err := p.end(); err != nil {
		t.Error(err)
	}
}

func TestLoginsAndRefusalsShowNoPassword(t *testing.T) {
	address := testenv.StartMosquitto(t, "ann", "sesame").Address
	for _, c := range []struct {
		sink output.MQTTSink
		want string
	}{
		{output.MQTTSink{URL: "mqtt://" + address, User: "ann", Password: "sesame"}, "<nil>"},
		{output.MQTTSink{URL: "mqtt://ann:sesame@" + address}, "<nil>"},
		{output.MQTTSink{URL: "mqtt://ann:sesame2@" + address}, "refused the login"},
		{output.MQTTSink{URL: "mqtt://ann:sesame/%@" + address}, "url must be"},
		{output.MQTTSink{URL: "mqtt://" + address, Password: "sesame"}, "without a user"},
		{output.MQTTSink{URL: "mqtt://" + address, Topic: "a/#"}, "no + or #"},
		{output.MQTTSink{URL: "mqtt://" + address, Topic: "a/{source}/status"}, "is the topic of the status"},
		{output.MQTTSink{URL: "mqtt://" + address, CAFile: "ca.pem"}, "begin url with mqtts://"},
		{output.MQTTSink{URL: "mqtts://" + address, KeyFile: "key.pem"}, "needs cert-file"},
		{output.MQTTSink{URL: "mqtts://" + address, CAFile: "mqttsink.go"}, "holds no certificate"},
		{output.MQTTSink{URL: "mqtts://" + address, User: "ann", Password: "sesame"}, "does not speak TLS"},
	} {
		p := startPublisher(t, "a", &c.sink)
		p.push(buffers.Results{})
		got := fmt.Sprint(p.end())
		if !strings.Contains(got, c.want) || strings.Contains(got+p.log.String(), "sesame") {
			t.Errorf("got %s, want %s\n%s", got, c.want, &p.log)
		}
	}
}

func TestCountsAreSentAgainAfterAnOutage(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "", "persistence false")
	p := startPublisher(t, "a", &output.MQTTSink{URL: "mqtt://" + broker.Address, Publish: "counts"})
	p.push(buffers.Results{Counts: map[string]map[string]int{"door": {"left": 1}}})
	const counts = `weft/a/counts {"door":{"left":1}}`
	p.awaitCounter(t, "published", 1)
	broker.Stop()
	broker.Start()
	subscribe(t, broker, "weft/a/counts")(counts)
	subscribe(t, broker, "weft/a/status")("weft/a/status online")
	if err := p.end(); err != nil {
		t.Error(err)
	}
}
