package output_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

// shopCounts has a line that some people have crossed, and a zone.
func shopCounts(people int) buffers.Results {
	door := map[string]int{"inside": people, "outside": 0}
	return buffers.Results{
		Counts:        map[string]map[string]int{"door": door, "till": {"inside": 1}},
		CountsByClass: map[string]map[string]map[string]int{"door": {"person": door}},
		CountsSince:   map[string]buffers.Since{"door": {Time: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)}},
	}
}

func countsSink(url string) *output.MQTTSink { return &output.MQTTSink{URL: url, Publish: "counts"} }

func discoverySink(broker *testenv.Broker) *output.MQTTSink {
	return &output.MQTTSink{URL: "mqtt://" + broker.Address, Publish: "counts", Discovery: true}
}

// A sensor is an announcement, as Home Assistant reads it.
type sensor struct {
	Name               string
	UniqueID           string `json:"unique_id"`
	StateTopic         string `json:"state_topic"`
	ValueTemplate      string `json:"value_template"`
	StateClass         string `json:"state_class"`
	AvailabilityTopic  string `json:"availability_topic"`
	AttributesTopic    string `json:"json_attributes_topic"`
	AttributesTemplate string `json:"json_attributes_template"`
	Device             struct {
		Name        string
		Identifiers []string
	}
}

// A home follows a broker's topics, as Home Assistant does.
type home struct {
	t        *testing.T
	next     func() string
	sensors  map[string]sensor // by the topics of their announcements
	payloads map[string]string // of the other topics
}

func newHome(t *testing.T, broker *testenv.Broker) *home {
	return &home{t, listen(t, broker, "#"), map[string]sensor{}, map[string]string{}}
}

var discoveryTopic = regexp.MustCompile(`^homeassistant/sensor/[\w-]+/[\w-]+/config$`)

// until reads messages for as long as a condition does not hold.
func (h *home) until(holds func() bool) {
	h.t.Helper()
	for !holds() {
		topic, payload, _ := strings.Cut(h.next(), " ")
		switch {
		case !discoveryTopic.MatchString(topic):
			h.payloads[topic] = payload
		case payload == "":
			delete(h.sensors, topic)
		default:
			var s sensor
			succeed(h.t, json.Unmarshal([]byte(payload), &s))
			h.sensors[topic] = s
		}
	}
}

func (h *home) untilSensors(count int) {
	h.t.Helper()
	h.until(func() bool { return len(h.sensors) == count })
}

func (h *home) untilPayload(topic, want string) {
	h.t.Helper()
	h.until(func() bool { return h.payloads[topic] == want })
}

// describe returns a line for each sensor, sorted.
func (h *home) describe(line func(sensor) string) (lines []string) {
	for _, s := range h.sensors {
		lines = append(lines, line(s))
	}
	slices.Sort(lines)
	return lines
}

func TestCountsByClassAndStartTimesAreRetainedBelowTheCounts(t *testing.T) {
	inBothVersions(t, nil, func(t *testing.T, broker *testenv.Broker, network *relay) {
		expect := subscribe(t, broker, "#")
		p := startPublisher(t, "a", countsSink(network.url))
		p.push(shopCounts(3))
		mustEnd(t, p)
		const byClass = `weft/a/counts/by_class {"door":{"person":{"inside":3,"outside":0}}}`
		const since = `weft/a/counts/since {"door":{"time":"2030-01-02T03:04:05Z"}}`
		expect("weft/a/status online", `weft/a/counts {"door":{"inside":3,"outside":0},"till":{"inside":1}}`,
			byClass, since, "weft/a/status offline")
		subscribe(t, broker, "weft/+/counts/by_class")(byClass)
		subscribe(t, broker, "weft/+/counts/since")(since)
	})
}

func TestAnAccessListOfOnlyCountsAndStatusStillWorks(t *testing.T) {
	settings := []string{aclFile(t, "topic weft/a/status", "topic weft/a/counts")}
	inBothVersions(t, settings, func(t *testing.T, broker *testenv.Broker, network *relay) {
		h := newHome(t, broker)
		p := startPublisher(t, "a", countsSink(network.url))
		for people := range 3 {
			p.push(shopCounts(people))
			const counts = `{"door":{"inside":%d,"outside":0},"till":{"inside":1}}`
			h.untilPayload("weft/a/counts", fmt.Sprintf(counts, people))
		}
		mustEnd(t, p)
		if warnings := strings.Count(p.log.String(), "by_class"); warnings != 1 && !network.only311 {
			t.Errorf("the log is:\n%s", &p.log)
		}
	})
}

// startStrictBroker speaks MQTT 3.1.1, and hangs up on a message to any topic below the counts, as some hosted brokers
// do for a topic that they forbid. The channel gets the topics of all the messages that it is sent.
func startStrictBroker(t *testing.T) (url string, topics <-chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	succeed(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	sent := make(chan string, 1000)
	serve := func(conn net.Conn) {
		defer conn.Close()
		for {
			packet, _ := packets.ReadPacket(conn)
			switch packet := packet.(type) {
			case *packets.ConnectPacket:
				if packet.ProtocolVersion != 4 {
					return
				}
				_ = packets.NewControlPacket(packets.Connack).Write(conn)
			case *packets.PublishPacket:
				sent <- packet.TopicName
				if strings.Contains(packet.TopicName, "/counts/") {
					return
				}
				answer := packets.NewControlPacket(packets.Puback).(*packets.PubackPacket)
				answer.MessageID = packet.MessageID
				_ = answer.Write(conn)
			case *packets.SubscribePacket:
			default:
				return
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return "mqtt://" + listener.Addr().String(), sent
}

func TestABrokerThatHangsUpOnTheExtraTopicsStillGetsTheCounts(t *testing.T) {
	url, topics := startStrictBroker(t)
	p := startPublisher(t, "a", countsSink(url))
	p.push(shopCounts(1))
	const hangUps = 3
	for seen := 0; seen < hangUps; {
		if strings.Contains(<-topics, "/counts/") {
			seen++
		}
	}
	p.push(shopCounts(2))
	mustEnd(t, p)
	for len(topics) > 0 {
		if topic := <-topics; strings.Contains(topic, "/counts/") {
			t.Errorf("it goes on with %s", topic)
		}
	}
	if published := p.counter("published"); published != 2 {
		t.Errorf("it published %d counts", published)
	}
}

func TestEachCountIsAnnouncedAfterItsValue(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	h := newHome(t, broker)
	p := startPublisher(t, "a", discoverySink(broker))
	p.push(buffers.Results{})
	h.untilPayload("weft/a/status", "online")
	p.push(shopCounts(7))
	h.untilSensors(1)
	if len(h.payloads) != 4 || !strings.Contains(h.payloads["weft/a/counts"], "7") {
		t.Errorf("before the first sensor, there is %v", h.payloads)
	}
	mustEnd(t, p)
	h.untilPayload("weft/a/status", "offline")

	got := h.describe(func(s sensor) string {
		return strings.Join([]string{s.Device.Name, s.Name, s.StateClass, s.StateTopic, s.AvailabilityTopic}, ", ")
	})
	want := []string{
		"a, door inside (person), total_increasing, weft/a/counts/by_class, weft/a/status",
		"a, door inside, total_increasing, weft/a/counts, weft/a/status",
		"a, door outside (person), total_increasing, weft/a/counts/by_class, weft/a/status",
		"a, door outside, total_increasing, weft/a/counts, weft/a/status",
		"a, till inside, measurement, weft/a/counts, weft/a/status",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the sensors are %q", got)
	}
}

func TestARestartKeepsTheSensorsAndPublishesNoZero(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	before := startPublisher(t, "a", discoverySink(broker))
	before.push(shopCounts(7))
	mustEnd(t, before)
	h := newHome(t, broker) // it starts later, and finds all that is retained
	h.until(func() bool { return len(h.sensors) == 5 && len(h.payloads) == 4 })
	sensors, payloads := fmt.Sprint(h.sensors), maps.Clone(h.payloads)

	after := startPublisher(t, "a", discoverySink(broker))
	after.push(buffers.Results{})
	h.untilPayload("weft/a/status", "online")
	after.push(shopCounts(7))
	mustEnd(t, after)
	h.until(func() bool {
		payloads["weft/a/status"] = h.payloads["weft/a/status"]
		if fmt.Sprint(h.sensors) != sensors || !maps.Equal(h.payloads, payloads) {
			t.Fatalf("there are now %v and %v", h.sensors, h.payloads)
		}
		return h.payloads["weft/a/status"] == "offline"
	})
}

func TestSensorsOfTwoSourcesOrTwoSitesDoNotCollide(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	h := newHome(t, broker)
	north := discoverySink(broker)
	north.Topic = "north/{source}/counts"
	for _, p := range []*publisher{
		startPublisher(t, "é", discoverySink(broker)),
		startPublisher(t, "è", discoverySink(broker)),
		startPublisher(t, "é", north),
	} {
		p.push(buffers.Results{Counts: map[string]map[string]int{"a_b": {"c": 1}, "a": {"b_c": 2}}})
		mustEnd(t, p)
	}
	h.untilSensors(6)
	ids := slices.Compact(h.describe(func(s sensor) string { return s.UniqueID }))
	devices := slices.Compact(h.describe(func(s sensor) string { return s.Device.Identifiers[0] }))
	if len(ids) != 6 || len(devices) != 3 {
		t.Errorf("there are the sensors %v of the devices %v", ids, devices)
	}
}

func TestSensorsAreAnnouncedAgainToABrokerThatLostThem(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "", "persistence false")
	p := startPublisher(t, "a", discoverySink(broker))
	p.push(shopCounts(7))
	newHome(t, broker).untilSensors(5)
	broker.Stop()
	broker.Start()
	h := newHome(t, broker)
	h.until(func() bool { return len(h.sensors) == 5 && len(h.payloads) == 4 })
	mustEnd(t, p)
}

func TestAReloadRemovesTheSensorsOfShapesThatAreGone(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	h := newHome(t, broker)
	config := func(text string) string {
		name := filepath.Join(t.TempDir(), "zones.json")
		succeed(t, os.WriteFile(name, []byte(text), 0o600))
		return name
	}
	const zone = `"zones":[{"name":"till","points":[[0,0],[1,0],[1,1]]}]`
	const line = `"lines":[{"name":"door","points":[[0,0],[1,1]]}]`
	both := config("{" + zone + "," + line + "}")
	p, err := pipeline.Parse("appsrc name=a ! track ! zones name=z config=" + pipeline.Quote(both) +
		" ! mqttsink publish=counts discovery=true url=mqtt://" + broker.Address)
	succeed(t, err)
	defer runLine(t, p)()
	push := func() { succeed(t, p.Element("a").(*core.AppSrc).PushBuffer(t.Context(), frame(buffers.Meta{}))) }
	push()
	h.untilSensors(3)

	succeed(t, p.Set("z", "config", config("{"+zone+"}")))
	push()
	h.untilSensors(1)
	if got := h.describe(func(s sensor) string { return s.Name }); got[0] != "till inside" {
		t.Errorf("%v is left", got)
	}

	succeed(t, p.Set("z", "config", config(`{"zones":[{"ignore":true,"points":[[0,0],[1,0],[1,1]]}]}`)))
	push()
	h.untilSensors(0)
}

func TestDiscoveryThatTheBrokerForbidsIsAFailure(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "", aclFile(t, "topic weft/#"))
	strictURL, _ := startStrictBroker(t)
	for url, want := range map[string]string{
		"mqtt://" + broker.Address: "does not let this client publish to homeassistant/sensor/",
		strictURL:                  "hangs up on weft/a/counts/by_class",
	} {
		sink := countsSink(url)
		sink.Discovery = true
		p := startPublisher(t, "a", sink)
		p.push(shopCounts(1))
		if err := p.end(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDiscoveryRefusals(t *testing.T) {
	for properties, want := range map[string]string{
		"publish=events":                       "needs publish=counts",
		"publish=counts retain=false":          "leave out retain=false",
		"publish=counts topic=counts":          "put {source} in topic",
		"publish=counts discovery-prefix=a/":   "no / at its end",
		`publish=counts discovery-prefix="a+"`: "no + or #",
	} {
		p, err := pipeline.Parse("appsrc ! all. appsrc ! all. funnel name=all ! " +
			"mqttsink url=mqtt://127.0.0.1:1 discovery=true " + properties)
		succeed(t, err)
		if err := p.Run(t.Context()); !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// renderScript renders each pair of a template and a message, in the sandbox that Home Assistant uses.
const renderScript = `
import json, sys
from jinja2.sandbox import ImmutableSandboxedEnvironment
jinja = ImmutableSandboxedEnvironment()
pairs = json.load(sys.stdin.buffer)
print(json.dumps([jinja.from_string(template).render(value_json=json.loads(message)) for template, message in pairs]))
`

func pythonWithJinja(t *testing.T) string {
	for _, python := range []string{"/usr/bin/python3", "python3"} { // Debian's packages are only for its own
		if exec.Command(python, "-c", "import jinja2").Run() == nil {
			return python
		}
	}
	testenv.Missing(t, "python3-jinja2")
	return ""
}

func renderWithJinja(t *testing.T, pairs [][2]string) (texts []string) {
	t.Helper()
	input, err := json.Marshal(pairs)
	succeed(t, err)
	command := exec.Command(pythonWithJinja(t), "-c", renderScript)
	command.Stdin = bytes.NewReader(input)
	command.Stderr = t.Output()
	rendered, err := command.Output()
	succeed(t, err)
	succeed(t, json.Unmarshal(rendered, &texts))
	return texts
}

func TestTemplatesFindTheirCountsWhateverTheNames(t *testing.T) {
	names := []string{
		`a"b'c`, "{{ 7*7 }}", "{% raw %}", "{# a", `a\`, `\n`, "a/+#", "入口 🚪", "a\r\nb", "items", "get", "\xff",
	}
	for seed := range 20 {
		names = append(names, fmt.Sprint(seed, rapid.String().Example(seed)))
	}
	counts := buffers.Results{
		Counts:        map[string]map[string]int{"zone": {"inside": 1}},
		CountsByClass: map[string]map[string]map[string]int{"zone": {"dog": {"inside": 2}}},
		CountsSince:   map[string]buffers.Since{},
	}
	want := map[string]string{"zone inside": "1", "zone inside (dog)": "2"}
	for i, name := range names {
		counts.Counts[name] = map[string]int{name: 100 + i}
		counts.CountsByClass[name] = map[string]map[string]int{name: {name: 200 + i}}
		counts.CountsSince[name] = shopCounts(0).CountsSince["door"]
		name = strings.ToValidUTF8(name, "\uFFFD")
		want[name+" "+name] = fmt.Sprint(100 + i)
		want[name+" "+name+" ("+name+")"] = fmt.Sprint(200 + i)
	}
	broker := testenv.StartMosquitto(t, "", "")
	h := newHome(t, broker)
	p := startPublisher(t, "a", discoverySink(broker))
	p.push(counts)
	mustEnd(t, p)
	h.untilSensors(len(want))

	var pairs [][2]string
	var texts []string
	expect := func(template, message, text string) {
		pairs = append(pairs, [2]string{template, message})
		texts = append(texts, text)
	}
	for _, s := range h.sensors {
		expect(s.ValueTemplate, h.payloads[s.StateTopic], want[s.Name])
		if s.StateClass == "total_increasing" {
			expect(s.ValueTemplate, "{}", "")
			expect(s.AttributesTemplate, h.payloads[s.AttributesTopic], `{"since": "2030-01-02T03:04:05Z"}`)
		}
		if s.Name == "zone inside (dog)" {
			expect(s.ValueTemplate, "{}", "0")
		}
	}
	for i, got := range renderWithJinja(t, pairs) {
		if got != texts[i] {
			t.Errorf("%s gives %q, want %q", pairs[i][0], got, texts[i])
		}
	}
}
