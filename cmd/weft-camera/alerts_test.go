package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"github.com/weft/weft/internal/test/testenv"
)

// A post is what a webhook gets.
type post struct {
	Source, Type, Line, Direction string
	Snapshot                      []byte
}

func (r running) problems() string { return strings.Join(getOne[appStatus](r, "status").Problems, " ") }

func TestTheWebhookIsTestedAndGetsEvents(t *testing.T) {
	t.Parallel()
	posts := make(chan post, 1000)
	var isBroken atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var p post
		if isBroken.Load() || r.Header.Get("X-Key") != "hush, hush" || json.NewDecoder(r.Body).Decode(&p) != nil {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		posts <- p
	}))
	defer server.Close()
	o := optionsFor(t, street(t, "3"))
	r := launch(t, o)
	id := r.camera().ID
	r.change("PATCH", "cameras/"+id, object{"alert_name": "yard"})
	r.change("PATCH", r.draw(id, "line", "door", acrossStreet), object{
		"name": "Gate", "directions": object{"left": "in", "right": "out"},
	})

	hook := object{"url": server.URL + "/hook/hush"}
	r.refused("POST", "tests/webhook", hook, http.StatusBadGateway, "403 Forbidden")
	nobody := fmt.Sprint("http://127.0.0.1:", testenv.FreePort(t))
	r.refused("POST", "tests/webhook", object{"url": nobody}, http.StatusBadGateway, "connection refused")
	r.refused("PATCH", "settings", object{"webhook": object{"url": "door"}}, http.StatusBadRequest, "http://")
	nowhere := object{"enabled": true}
	r.refused("PATCH", "settings", object{"webhook": nowhere}, http.StatusBadRequest, "needs an address")
	hook["header"] = "X-Key: hush, hush"
	r.change("POST", "tests/webhook", hook)
	if p := <-posts; p.Type != "test" {
		t.Errorf("the test posts %+v", p)
	}

	maps.Copy(hook, object{"enabled": true, "snapshot": true, "events": []string{"cross"}})
	r.change("PATCH", "settings", object{"webhook": hook})
	if _, shown := r.call("GET", "settings", nil); strings.Contains(shown, "hush") {
		t.Errorf("the settings show %s", shown)
	}
	r.stop()
	r = launch(t, o)
	r.await("a post", func() bool { return len(posts) > 0 })
	p := <-posts
	isNamed := p.Source == "yard" && p.Line == "Gate" && slices.Contains([]string{"in", "out"}, p.Direction)
	if width := decodeJPEG(t, p.Snapshot).Bounds().Dx(); !isNamed || p.Type != "cross" || width != 640 {
		t.Errorf("it posts %s %s %s %s, %d wide", p.Source, p.Type, p.Line, p.Direction, width)
	}

	isBroken.Store(true)
	r.await("the page to tell of it", func() bool { return strings.Contains(r.problems(), "403") })
	r.change("PATCH", "settings", object{"mqtt": object{"prefix": "home"}})
	if r.problems() == "" {
		t.Error("a change to MQTT has started the webhook afresh")
	}
	isBroken.Store(false)
	r.await("the page to stop telling", func() bool { return r.problems() == "" })

	elsewhere := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	r.refused("POST", "tests/webhook", object{"url": elsewhere}, http.StatusBadGateway, "403") // as it has no header
}

// subscribe returns a function that has the latest message of each topic that has one.
func subscribe(t *testing.T, broker, user, password string) func() map[string]string {
	t.Helper()
	var mu sync.Mutex
	latest := map[string]string{}
	client := mqtt.NewClient(mqtt.NewClientOptions().AddBroker(broker).SetUsername(user).SetPassword(password))
	wait := func(token mqtt.Token) {
		token.Wait()
		must(t, token.Error())
	}
	wait(client.Connect())
	t.Cleanup(func() { client.Disconnect(0) })
	wait(client.Subscribe("#", 1, func(_ mqtt.Client, m mqtt.Message) {
		mu.Lock()
		defer mu.Unlock()
		latest[m.Topic()] = string(m.Payload())
		if len(m.Payload()) == 0 {
			delete(latest, m.Topic())
		}
	}))
	return func() map[string]string {
		mu.Lock()
		defer mu.Unlock()
		return maps.Clone(latest)
	}
}

func TestMQTTGetsEventsCountsAndSensors(t *testing.T) {
	t.Parallel()
	broker := testenv.StartMosquitto(t, "me", "hush")
	topics := subscribe(t, broker.Address, "me", "hush")
	r := launch(t, optionsFor(t, street(t, "3")))
	id := r.camera().ID
	r.change("PATCH", "cameras/"+id, object{"alert_name": "yard"})
	r.change("PATCH", r.draw(id, "line", "door", acrossStreet), object{
		"name": "Gate", "directions": object{"left": "in", "right": "out"},
	})
	r.draw(id, "zone", "street", wholePicture)
	has := func(topic, words string) {
		t.Helper()
		r.await(topic+" to have "+words, func() bool { return strings.Contains(topics()[topic], words) })
	}
	sensors := func() (all string) {
		for topic, config := range topics() {
			if strings.HasPrefix(topic, "homeassistant/") {
				all += config
			}
		}
		return all
	}

	settings := object{"enabled": true, "url": broker.Address, "user": "me", "password": "wrong"}
	r.refused("POST", "tests/mqtt", settings, http.StatusBadGateway, "refuse")
	r.change("PATCH", "settings", object{"mqtt": settings})
	r.await("the page to tell of it", func() bool { return strings.Contains(r.problems(), "MQTT") })
	r.awaitState(live)

	r.change("POST", "tests/mqtt", object{"password": "hush"})
	has("weft/_test/events", `"type":"test"`)
	r.change("PATCH", "settings", object{"mqtt": object{"password": "hush", "events": []string{"cross"}}})
	has("weft/yard/events", `"line":"Gate"`)
	has("weft/yard/status", "online")
	r.await("the sensors", func() bool { return strings.Contains(sensors(), `"name":"Gate in (person)"`) })
	if problems := r.problems(); problems != "" {
		t.Errorf("the page says %s", problems)
	}

	r.change("PATCH", "cameras/"+id, object{"paused": true, "name": "Renamed"})
	counts := r.camera().Counts["Gate"]
	const nobodyInside = `{"Gate":{"in":%d,"out":%d},"street":{"inside":0}}`
	has("weft/yard/counts", fmt.Sprintf(nobodyInside, counts["left"], counts["right"]))
	has("weft/yard/status", "offline")
	r.change("DELETE", "cameras/"+id, nil)
	r.await("the sensors to be withdrawn", func() bool { return sensors() == "" })
}
