//go:build cgo

package output_test

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// Sockets keep this test from a fake clock, so all its sinks share one real outage.
func TestEverySinkShowsThatACameraIsAway(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	door := subscribe(t, broker, "weft/door/counts", "weft/door/status")
	never := watchStatus(t, broker, "never")
	t.Chdir(t.TempDir())
	const zones = `{"zones":[{"name":"room","points":[[0,0],[1,0],[1,1],[0,1]]}]}`
	succeed(t, os.WriteFile("zones.json", []byte(zones), 0o600))
	p, err := pipeline.Parse("appsrc name=door is-live=true ! all. appsrc name=never is-live=true ! all." +
		" funnel name=all ! track ! zones config=zones.json ! videobalance ! tee name=t ! websink name=web" +
		" t. ! jsonsink location=results.jsonl t. ! mqttsink publish=counts url=mqtt://" + broker.Address)
	succeed(t, err)
	view := &output.View{}
	p.Element("web").(*output.WebSink).View = view
	server := httptest.NewServer(view)
	defer server.Close()
	defer runLine(t, p)()
	showPerson := func(number int64) {
		const side = 16
		format := buffers.Format{Media: buffers.RawVideo, Pixels: "RGB", Width: side, Height: side}
		b := buffers.New(format, nil, buffers.Plane{Data: make([]byte, 3*side*side), Stride: 3 * side})
		b.Frame = number
		b.Detections = []buffers.Detection{{Label: "person", Score: 1, Box: buffers.Box{Width: 8, Height: 8}}}
		succeed(t, p.Element("door").(*core.AppSrc).PushBuffer(t.Context(), b))
	}
	watch := func(source string) *websocket.Conn {
		url := server.URL + "/socket?source=" + source
		socket, _, err := websocket.Dial(t.Context(), url, nil) //nolint:bodyclose // the socket owns it
		succeed(t, err)
		t.Cleanup(func() { _ = socket.CloseNow() })
		return socket
	}
	awaitMessage := func(socket *websocket.Conn, want string) {
		for string(nextMessage(t, socket)) != want {
			continue
		}
	}

	showPerson(0)
	door("weft/door/status online", `weft/door/counts {"room":{"inside":1}}`)
	viewer := watch("door")

	door(`weft/door/counts {"room":{"inside":0}}`, "weft/door/status offline")
	never("offline")
	watchStatus(t, broker, "door")("offline") // it is retained
	for _, socket := range []*websocket.Conn{viewer, watch("door"), watch("never")} {
		awaitMessage(socket, `{"online":false}`)
	}

	showPerson(1)
	door("weft/door/status online", `weft/door/counts {"room":{"inside":1}}`)
	awaitMessage(viewer, `{"online":true}`)
	results, err := os.ReadFile("results.jsonl")
	succeed(t, err)
	if !strings.Contains(string(results), `"type":"exit","zone":"room","track":1`) {
		t.Errorf("nobody leaves in:\n%s", results)
	}
}

// A dyingCamera plays coded frames at ten a second, and then falls silent.
type dyingCamera struct{ frames []*buffers.Buffer }

func (c *dyingCamera) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: buffers.MustParseCaps("video/x-h264"), Traits: pipeline.Live}
}

func (c *dyingCamera) Run(ctx context.Context, out pipeline.Output) error {
	for _, b := range c.frames {
		b = b.Retain()
		b.Source, b.Arrived = "", time.Time{}
		err := out.Push(b)
		b.Release()
		if err != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
	<-ctx.Done()
	return nil
}

func TestAClipIsFinishedWhenItsCameraGoesOffline(t *testing.T) {
	file := &core.FileSrc{Location: footage(t, "a.mp4", "-c:v libx264 -bf 0")}
	frames := pipelinetest.Run(t, nil, file, &libav.QTDemux{})
	for name, c := range map[string]struct {
		from             string
		detected, filmed int // frames, before each camera dies
		pictures         int
	}{
		"its own":               {"", 25, 25, 15},
		"the one that it names": {"large", 100, 25, 15},
		"the one that detects":  {"large", 25, 100, 53},
	} {
		t.Run(name, func(t *testing.T) {
			sink := briefClips(t)
			sink.From, sink.PostRoll = c.from, 4*time.Second
			synctest.Test(t, func(t *testing.T) {
				chains := []pipeline.Chain{
					{&dyingCamera{frames[:c.detected]}, &libav.DecodeBin{}, crossingsAt(22), sink},
				}
				if c.from != "" {
					chains = append(chains, pipeline.Chain{pipeline.Named(c.from, &dyingCamera{frames[:c.filmed]})})
				}
				p, err := pipeline.New(chains...)
				succeed(t, err)
				defer runLine(t, p)()
				time.Sleep(12 * time.Second)
				if got := p.Stats().Elements["clipsink0"].Counters["clips"]; got != 1 {
					t.Errorf("%d clips are finished", got)
				}
			})
			clips, _ := filepath.Glob(filepath.Join(filepath.Dir(sink.Location), "*"))
			if got := len(pictures(t, clips...)); got < c.pictures-1 || got > c.pictures+1 {
				t.Errorf("%v have %d pictures, want %d", clips, got, c.pictures)
			}
		})
	}
}
