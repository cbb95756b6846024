package output_test

import (
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// listen returns a function that waits for the next message, as "TOPIC PAYLOAD". The subscription outlasts a restart
// of the broker.
func listen(t *testing.T, broker *testenv.Broker, filters ...string) (next func() string) {
	t.Helper()
	messages := make(chan string, 50_000)
	client := mqtt.NewClient(mqtt.NewClientOptions().AddBroker(broker.Address).
		SetClientID(rand.Text()).SetCleanSession(false).SetMaxReconnectInterval(50 * time.Millisecond).
		SetDefaultPublishHandler(func(_ mqtt.Client, m mqtt.Message) {
			messages <- m.Topic() + " " + string(m.Payload())
		}))
	t.Cleanup(func() { client.Disconnect(100) })
	if token := client.Connect(); token.Wait() && token.Error() != nil {
		t.Fatal(token.Error())
	}
	for _, filter := range filters {
		client.Subscribe(filter, 1, nil).Wait()
	}
	return func() string {
		t.Helper()
		select {
		case message := <-messages:
			return message
		case <-time.After(time.Minute):
			t.Fatalf("no message came on %v", filters)
			return ""
		}
	}
}

// subscribe returns a function that waits for exactly these messages.
func subscribe(t *testing.T, broker *testenv.Broker, filters ...string) (expect func(...string)) {
	t.Helper()
	next := listen(t, broker, filters...)
	return func(want ...string) {
		t.Helper()
		for _, w := range want {
			if got := next(); got != w {
				t.Fatalf("got %.200s, want %.200s", got, w)
			}
		}
	}
}

// A publisher is a running pipeline that ends in an mqttsink or a webhooksink.
type publisher struct {
	*pipeline.Pipeline
	push  func(buffers.Results)
	end   func() error
	abort func()
	log   strings.Builder
}

// startPublisher's source waits, as a file does.
func startPublisher(t *testing.T, name string, sink pipeline.Element) *publisher {
	t.Helper()
	return startPublisherOf(t, name, &core.AppSrc{}, sink)
}

// startCamera's source is live.
func startCamera(t *testing.T, name string, sink pipeline.Element) *publisher {
	t.Helper()
	return startPublisherOf(t, name, &core.AppSrc{IsLive: true}, sink)
}

func startPublisherOf(t *testing.T, name string, source *core.AppSrc, sink pipeline.Element) *publisher {
	t.Helper()
	chain := pipeline.Chain{pipeline.Named(name, source), &everyFrame{}, pipeline.Named("sink", sink)}
	line, err := pipeline.New(chain)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	ctx, abort := context.WithCancel(t.Context())
	p := &publisher{Pipeline: line, abort: abort, end: func() error { source.End(); return <-ended }}
	p.push = func(r buffers.Results) {
		_ = source.PushBuffer(ctx, frame(buffers.Meta{PTS: time.Second, Results: r})) // end says why
	}
	p.Log = slog.New(slog.NewTextHandler(&p.log, nil))
	go func() { ended <- p.Run(ctx) }()
	return p
}

func (p *publisher) counter(name string) int64 { return p.Stats().Elements["sink"].Counters[name] }

func (p *publisher) awaitCounter(t *testing.T, name string, least int64) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); p.counter(name) < least; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s stays at %d, want %d", name, p.counter(name), least)
		}
	}
}

// everyFrame keeps a busy machine from dropping live frames before they reach the sink.
type everyFrame struct{}

func (*everyFrame) Rule() pipeline.Rule {
	return pipeline.Rule{Traits: pipeline.Records | pipeline.Blind}
}

func (*everyFrame) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }

// A relay is the network between a sink and a broker.
type relay struct {
	url string
	// only311 turns MQTT 5 away, as an older broker does.
	only311 bool
	// frozen makes it pass nothing on and close nothing, like a host that has lost power.
	frozen atomic.Bool

	mu    sync.Mutex
	conns []net.Conn
}

func startRelay(t *testing.T, broker *testenv.Broker, only311 bool) *relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &relay{url: "mqtt://" + listener.Addr().String(), only311: only311}
	t.Cleanup(func() {
		_ = listener.Close()
		r.cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client, broker.Address)
		}
	}()
	return r
}

func (r *relay) serve(client net.Conn, address string) {
	hello := make([]byte, 9) // the last is the version, in a CONNECT of under 128 bytes
	_, err := io.ReadFull(client, hello)
	if err != nil || r.only311 && hello[8] == 5 {
		_, _ = client.Write([]byte{0x20, 2, 0, 1}) // CONNACK: unacceptable protocol version
		_ = client.Close()
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		_ = client.Close()
		return
	}
	r.mu.Lock()
	r.conns = append(r.conns, client, server)
	r.mu.Unlock()
	_, _ = server.Write(hello)
	go r.forward(client, server)
	r.forward(server, client)
}

func (r *relay) forward(to, from net.Conn) {
	data := make([]byte, 64<<10)
	for {
		n, err := from.Read(data)
		if r.frozen.Load() && err != nil {
			return
		} else if err != nil {
			_ = to.Close()
			return
		}
		if !r.frozen.Load() {
			_, _ = to.Write(data[:n])
		}
	}
}

// cut closes every connection, so that the broker sends the wills.
func (r *relay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
	r.conns = nil
}

// inBothVersions runs a test with a broker that speaks MQTT 5, and with one that does not.
func inBothVersions(t *testing.T, settings []string, test func(*testing.T, *testenv.Broker, *relay)) {
	for name, only311 := range map[string]bool{"5": false, "3.1.1": true} {
		t.Run(name, func(t *testing.T) {
			broker := testenv.StartMosquitto(t, "", "", settings...)
			test(t, broker, startRelay(t, broker, only311))
		})
	}
}
