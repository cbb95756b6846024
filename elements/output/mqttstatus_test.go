package output_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

// watchStatus returns a function that waits for a source's status to take these values.
func watchStatus(t *testing.T, broker *testenv.Broker, source string) (expect func(...string)) {
	t.Helper()
	topic := "weft/" + source + "/status"
	expectMessages := subscribe(t, broker, topic)
	return func(values ...string) {
		t.Helper()
		for _, value := range values {
			expectMessages(topic + " " + value)
		}
	}
}

// startWorkingCamera gives one frame, so the camera is online for the next five seconds.
func startWorkingCamera(t *testing.T, name string, sink *output.MQTTSink) *publisher {
	t.Helper()
	p := startCamera(t, name, sink)
	p.push(buffers.Results{})
	return p
}

func mustEnd(t *testing.T, p *publisher) {
	t.Helper()
	if err := p.end(); err != nil {
		t.Fatal(err)
	}
}

// runLine returns a function that stops the pipeline, and waits for it.
func runLine(t *testing.T, p *pipeline.Pipeline) (stop func()) {
	ended := make(chan error, 1)
	go func() { ended <- p.Run(t.Context()) }()
	return func() {
		t.Helper()
		p.Stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}
}

func TestStoppingOneCameraLeavesTheOtherOnline(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	door, yard := watchStatus(t, broker, "door"), watchStatus(t, broker, "yard")
	first := startWorkingCamera(t, "door", &output.MQTTSink{URL: "mqtt://" + broker.Address})
	second := startWorkingCamera(t, "yard", &output.MQTTSink{URL: "mqtt://" + broker.Address})
	door("online")
	yard("online")
	mustEnd(t, first)
	door("offline")
	watchStatus(t, broker, "yard")("online")
	mustEnd(t, second)
	yard("offline")
}

func TestACameraThatHasMovedStaysOnline(t *testing.T) {
	inBothVersions(t, nil, func(t *testing.T, broker *testenv.Broker, network *relay) {
		status := watchStatus(t, broker, "door")
		deadNetwork := startRelay(t, broker, false)
		dead := startWorkingCamera(t, "door", &output.MQTTSink{URL: deadNetwork.url})
		status("online")
		deadNetwork.frozen.Store(true)
		dead.abort()
		if err := dead.end(); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}

		draining := startWorkingCamera(t, "door", &output.MQTTSink{URL: network.url})
		status("online")
		deadNetwork.cut() // the broker notices at last
		status("offline", "online")

		latest := startWorkingCamera(t, "door", &output.MQTTSink{URL: network.url})
		status("online")
		mustEnd(t, draining)
		status("offline", "online")
		watchStatus(t, broker, "door")("online")
		mustEnd(t, latest)
		status("offline")
	})
}

func TestACrashMarksEverySourceOffline(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	a, b := watchStatus(t, broker, "a"), watchStatus(t, broker, "b")
	p, err := pipeline.Parse("funnel name=all ! mqttsink url=mqtt://" + broker.Address +
		" videotestsrc name=a is-live=true ! all. videotestsrc name=b is-live=true ! all.")
	if err != nil {
		t.Fatal(err)
	}
	ctx, crash := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- p.Run(ctx) }()
	a("online")
	b("online")
	crash()
	<-ended
	a("offline")
	b("offline")
}

func TestTheStatusFollowsSourcesThroughAFunnel(t *testing.T) {
	const pattern = " ! video/x-raw,width=64,height=48 ! all."
	broker := testenv.StartMosquitto(t, "", "")
	stays, ends := watchStatus(t, broker, "stays"), watchStatus(t, broker, "ends")
	visits := watchStatus(t, broker, "visits")
	p, err := pipeline.Parse(fmt.Sprintf("funnel name=all open=true ! queue ! mqttsink client-id=hub url=mqtt://%s"+
		" videotestsrc name=stays is-live=true %[2]s videotestsrc name=ends num-buffers=3 %[2]s",
		broker.Address, pattern))
	if err != nil {
		t.Fatal(err)
	}
	stop := runLine(t, p)
	stays("online")
	ends("online", "offline")
	for range 2 {
		branch, err := p.Branch("videotestsrc name=visits is-live=true" + pattern)
		if err != nil {
			t.Fatal(err)
		}
		leave := runLine(t, branch)
		visits("online")
		leave()
		visits("offline")
	}
	watchStatus(t, broker, "stays")("online")
	stop()
	stays("offline")
}

func TestReplayedSourcesHaveTheirOwnStatus(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	next := listen(t, broker, "weft/+/status")
	replay := replayOf(t, `{"source":"a","frame":0}`+"\n"+`{"source":"b","frame":0}`)
	p, err := pipeline.New(pipeline.Chain{replay, &output.MQTTSink{URL: "mqtt://" + broker.Address}})
	if err == nil {
		err = p.Run(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]bool{next(): true, next(): true, next(): true, next(): true}
	for _, source := range []string{"a", "b"} {
		if !got["weft/"+source+"/status online"] || !got["weft/"+source+"/status offline"] {
			t.Errorf("got %v", got)
		}
	}
}

func TestTooManySourcesAreRefused(t *testing.T) {
	output.SetMQTTSourcesLimit(t, 2)
	broker := testenv.StartMosquitto(t, "", "")
	url := "mqtt://" + broker.Address
	replayTo := func(sources ...string) *pipeline.Pipeline {
		var text strings.Builder
		for _, source := range sources {
			fmt.Fprintf(&text, `{"source":%q,"frame":0}`+"\n", source)
		}
		p, err := pipeline.New(pipeline.Chain{replayOf(t, text.String()), &output.MQTTSink{URL: url}})
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	if err := replayTo("a", "b").Run(t.Context()); err != nil {
		t.Error(err)
	}
	silentCameras, err := pipeline.Parse("funnel name=all ! mqttsink url=" + url +
		strings.Repeat(" appsrc is-live=true ! all.", 3))
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []*pipeline.Pipeline{replayTo("a", "b", "c"), silentCameras} {
		if err := p.Run(t.Context()); !strings.Contains(fmt.Sprint(err), `past the "MQTT sources" limit of 2`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheClientIDIsTheOneGiven(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "", aclFile(t, "pattern %c/#", "topic read #"))
	expect := subscribe(t, broker, "+/+/status")
	p := startPublisher(t, "a", &output.MQTTSink{
		URL: "mqtt://" + broker.Address, ClientID: "shop", Topic: "shop/{source}/results",
	})
	p.push(buffers.Results{})
	mustEnd(t, p)
	expect("shop/a/status online", "shop/a/status offline")
}

func TestTwoSinksCannotShareAClientID(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	run := func(first, second string) error {
		sink := " ! mqttsink url=mqtt://" + broker.Address + " client-id="
		p, err := pipeline.Parse("videotestsrc num-buffers=1 ! tee name=t" + sink + first + " t." + sink + second)
		if err != nil {
			t.Fatal(err)
		}
		return p.Run(t.Context())
	}
	if err := run("shop", "shop"); !errors.Is(err, pipeline.ErrInvalid) {
		t.Errorf("got %v", err)
	}
	if err := run("shop", "yard"); err != nil { // the refused line has given its identifier back
		t.Error(err)
	}
}

// A fadingCamera gives one picture, and then only sound, until a second after it has gone offline.
type fadingCamera struct{}

func (*fadingCamera) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Live} }

func (*fadingCamera) Run(_ context.Context, out pipeline.Output) error {
	err := out.Push(buffers.FromImage(image.NewGray(image.Rect(0, 0, 16, 16))))
	for left := 10; left > 0 && err == nil; time.Sleep(100 * time.Millisecond) {
		if !out.Stream().Online() {
			left--
		}
		err = out.Push(buffers.FromBytes(buffers.Format{Media: buffers.RawAudio, Rate: 8000, Channels: 1}, nil))
	}
	return err
}

func TestSoundDoesNotBringACameraBack(t *testing.T) {
	t.Parallel()
	broker := testenv.StartMosquitto(t, "", "")
	next := listen(t, broker, "#")
	sink := &output.MQTTSink{URL: "mqtt://" + broker.Address}
	p, err := pipeline.New(pipeline.Chain{pipeline.Named("door", &fadingCamera{}), sink})
	if err != nil {
		t.Fatal(err)
	}
	defer runLine(t, p)()
	for message := ""; message != "weft/door/status offline"; {
		message = next()
	}
	for range 5 {
		if message := next(); strings.Contains(message, "online") {
			t.Fatalf("got %s", message)
		}
	}
}
