package output_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// A hook is an HTTP server on loopback that keeps the requests it gets.
type hook struct {
	*httptest.Server

	mu    sync.Mutex
	posts []post
}

type post struct {
	*http.Request
	body string
}

// An answerer answers a hook's request, which it knows by its number, from 0.
type answerer func(number int, w http.ResponseWriter, r *http.Request)

func accept(int, http.ResponseWriter, *http.Request) {}

// newHook returns a hook that has yet to start.
func newHook(t *testing.T, answer answerer) *hook {
	h := &hook{}
	h.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		h.mu.Lock()
		number := len(h.posts)
		h.posts = append(h.posts, post{r, string(body)})
		h.mu.Unlock()
		answer(number, w, r)
	}))
	h.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	t.Cleanup(h.Close)
	return h
}

func startHook(t *testing.T, answer answerer) *hook {
	h := newHook(t, answer)
	h.Start()
	return h
}

// take returns the requests since the last call.
func (h *hook) take() []post {
	h.mu.Lock()
	defer h.mu.Unlock()
	posts := h.posts
	h.posts = nil
	return posts
}

// An alert is what the tests read of a post.
type alert struct {
	Source, Type string
	Track        int
	Snapshot     []byte
}

func (h *hook) alerts(t *testing.T) (all []alert) {
	t.Helper()
	for _, p := range h.take() {
		var a alert
		succeed(t, json.Unmarshal([]byte(p.body), &a))
		all = append(all, a)
	}
	return all
}

func withEvents(events ...buffers.Event) buffers.Results { return buffers.Results{Events: events} }

func TestWebhookSinkKeepsTheContract(t *testing.T) {
	url := startHook(t, accept).URL
	input := frame(buffers.Meta{Results: withEvents(buffers.Event{Type: "loiter"})})
	for _, snapshot := range []bool{false, true} {
		newSink := func() pipeline.Element { return &output.WebhookSink{URL: url, Snapshot: snapshot} }
		pipelinetest.Check(t, newSink, input)
	}
}

func TestChosenEventsArePostedAndPassedOn(t *testing.T) {
	h := startHook(t, accept)
	loiter := buffers.Event{Type: "loiter", Zone: `"till"`, Track: 7, Label: "person", Dwell: new(30.0)}
	events := withEvents(buffers.Event{Type: "enter", Zone: "yard"}, loiter, buffers.Event{Type: "enter", Zone: "door"})
	sink := &output.WebhookSink{
		URL:     h.URL + "/a/b?c=d",
		On:      []string{"loiter", "enter:door"},
		Headers: []string{"Authorization: Bearer abc", "Host: alerts"},
	}
	got := pipelinetest.Run(t, []*buffers.Buffer{frame(buffers.Meta{PTS: time.Second, Results: events})}, sink)
	if len(got) != 1 || len(got[0].Events) != 3 {
		t.Fatalf("it passed on %v", got)
	}

	var requests []string
	for _, p := range h.take() {
		headers := p.Header.Get("Content-Type") + " " + p.Header.Get("Authorization")
		requests = append(requests, fmt.Sprint(p.Method, " ", p.Host, p.URL, " ", headers, " ", p.body))
	}
	start := `POST alerts/a/b?c=d application/json Bearer abc {"source":"` + got[0].Source + `","frame":0,"pts":1,`
	want := []string{
		start + `"type":"loiter","zone":"\"till\"","track":7,"label":"person","dwell":30}`,
		start + `"type":"enter","zone":"door"}`,
	}
	if !slices.Equal(requests, want) {
		t.Errorf("got %q, want %q", requests, want)
	}
}

// Events of two sources are replayed. Each is posted unless one like it was, less than a cool-down before.
func TestTheCooldownGoesByStreamTimeForEachSourceTypeAndShape(t *testing.T) {
	h := startHook(t, accept)
	file := filepath.Join(t.TempDir(), "events.jsonl")
	rapid.Check(t, func(r *rapid.T) {
		cooldown := rapid.IntRange(0, 20).Draw(r, "cooldown")
		var lines strings.Builder
		var want []int
		lastPosted := map[string]int{}
		second := 0
		count := rapid.IntRange(1, 30).Draw(r, "events")
		for track := 1; track <= count; track++ {
			second += rapid.IntRange(0, 5).Draw(r, "gap")
			source := rapid.SampledFrom([]string{"a", "b"}).Draw(r, "source")
			kind := rapid.SampledFrom([]string{"loiter", "crowd"}).Draw(r, "type")
			zone := rapid.SampledFrom([]string{"till", "door"}).Draw(r, "zone")
			const line = `{"source":%q,"pts":%d,"width":8,"height":8,"events":[{"type":%q,"zone":%q,"track":%d}]}`
			fmt.Fprintf(&lines, line+"\n", source, second, kind, zone, track)
			if last, wasPosted := lastPosted[source+kind+zone]; !wasPosted || second-last >= cooldown {
				lastPosted[source+kind+zone] = second
				want = append(want, track)
			}
		}
		succeed(t, os.WriteFile(file, []byte(lines.String()), 0o600))
		p, err := pipeline.Parse(fmt.Sprintf("jsonsrc location=%s ! webhooksink url=%s cooldown=%ds",
			pipeline.Quote(file), h.URL, cooldown))
		succeed(t, err)
		succeed(t, p.Run(t.Context()))

		var got []int
		for _, a := range h.alerts(t) {
			got = append(got, a.Track)
		}
		suppressed := p.Stats().Elements["webhooksink0"].Counters["suppressed"]
		if !slices.Equal(got, want) || int(suppressed) != count-len(want) {
			r.Fatalf("it posted %v and suppressed %d, want %v of:\n%s", got, suppressed, want, &lines)
		}
	})
}

func TestACooldownEndsWithItsFile(t *testing.T) {
	h := startHook(t, accept)
	var photos []*buffers.Buffer
	for _, name := range []string{"a.jpg", "b.jpg"} {
		photos = append(photos, frame(buffers.Meta{File: name, Results: withEvents(buffers.Event{Type: "spill"})}))
	}
	pipelinetest.Run(t, photos, &output.WebhookSink{URL: h.URL, Cooldown: time.Hour})
	if got := h.alerts(t); len(got) != 2 {
		t.Errorf("it posted %v", got)
	}
}

// leftHalfMask returns a redact that blacks out the left half of each frame.
func leftHalfMask(t *testing.T) *vision.Redact {
	masks := filepath.Join(t.TempDir(), "masks.json")
	const zones = `{"zones":[{"name":"window","points":[[0,0],[0.5,0],[0.5,1],[0,1]]}]}`
	succeed(t, os.WriteFile(masks, []byte(zones), 0o600))
	return &vision.Redact{Masks: masks}
}

func TestASnapshotShowsOnlyWhatRedactLeaves(t *testing.T) {
	h := startHook(t, accept)
	picture := image.NewRGBA(image.Rect(0, 0, 64, 48))
	draw.Draw(picture, picture.Bounds(), image.White, image.Point{}, draw.Src)
	white := buffers.FromImage(picture)
	white.Events = []buffers.Event{{Type: "loiter"}}
	pipelinetest.Run(t, []*buffers.Buffer{white}, leftHalfMask(t), &output.WebhookSink{URL: h.URL, Snapshot: true})

	snapshot, err := jpeg.Decode(bytes.NewReader(h.alerts(t)[0].Snapshot))
	succeed(t, err)
	brightness := func(x int) uint8 { return color.GrayModel.Convert(snapshot.At(x, 24)).(color.Gray).Y }
	if snapshot.Bounds() != picture.Bounds() || brightness(10) > 30 || brightness(54) < 225 {
		t.Errorf("it is %v, with %d on the left and %d on the right", snapshot.Bounds(), brightness(10), brightness(54))
	}

	_, err = startAfter(t, &namingModel{}, &output.WebhookSink{URL: h.URL, Snapshot: true}, leftHalfMask(t),
		&output.WebhookSink{URL: h.URL})
	if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), "put it after redact") {
		t.Errorf("before redact, got %v", err)
	}
}

// dropAll passes no frame on, so the events come in a buffer of their own.
type dropAll struct{}

func (*dropAll) Process(*buffers.Buffer, pipeline.Output) error { return nil }

func TestEventsWithoutAFrameHaveNoSnapshot(t *testing.T) {
	h := startHook(t, accept)
	input := frame(buffers.Meta{Results: withEvents(buffers.Event{Type: "exit"})})
	pipelinetest.Run(t, []*buffers.Buffer{input}, &dropAll{}, &output.WebhookSink{URL: h.URL, Snapshot: true})
	if got := h.alerts(t); len(got) != 1 || got[0].Type != "exit" || got[0].Snapshot != nil {
		t.Errorf("it posted %v", got)
	}
}

func TestOnlyASnapshotAsksForPixels(t *testing.T) {
	for snapshot, wantsBlind := range map[bool]bool{false: true, true: false} {
		rule := pipeline.RuleOf(&output.WebhookSink{Snapshot: snapshot})
		if isBlind := rule.Traits&pipeline.Blind != 0; isBlind != wantsBlind {
			t.Errorf("with snapshot=%v, it has the traits %b", snapshot, rule.Traits)
		}
	}
}

func TestWebhookSinkRefusals(t *testing.T) {
	url := startHook(t, accept).URL
	for want, sink := range map[string]*output.WebhookSink{
		`unknown event "loitre"; did you mean "loiter"?`: {URL: url, On: []string{"loitre"}},
		`unknown event "person"`:                         {URL: url, On: []string{"person"}},
		`no zone named "yard"`:                           {URL: url, On: []string{"loiter:yard"}},
		"url must be http://":                            {URL: "127.0.0.1/sesame"},
		"percent-encoded":                                {URL: "http://ann:sesame%@127.0.0.1"},
		"item 2 of headers":                              {URL: url, Headers: []string{"A: b", "Bearer sesame"}},
		"item 1 of headers":                              {URL: url, Headers: []string{"A: sesame\r\nB: c"}},
		"begin url with https://":                        {URL: url, CAFile: "ca.pem"},
		"holds no certificate":                           {URL: "https://127.0.0.1", CAFile: "webhooksink.go"},
	} {
		_, err := startAfter(t, &namingModel{}, sink)
		got := fmt.Sprint(err)
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(got, want) || strings.Contains(got, "sesame") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
