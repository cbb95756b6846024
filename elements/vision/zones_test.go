package vision_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

const shop = `{"lines": [{"name": "door", "points": [[0.2, 0.5], [0.6, 0.5]]}],
"zones": [{"name": "till", "points": [[0.7, 0.7], [1, 0.7], [1, 1], [0.7, 1]]},
{"ignore": true, "points": [[0, 0.8], [0.2, 0.8], [0, 1]]},
{"name": "yard", "source": "other", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}]}`

func zonesFile(t *testing.T, text string) string {
	return write(t, filepath.Join(t.TempDir(), "zones.json"), []byte(text))
}

type path [][2]float32

// walk returns the frames of one track, which is absent where x is 0.
func walk(steps path) []*buffers.Buffer {
	return scripted(len(steps), func(i int, b *buffers.Buffer) {
		if steps[i][0] != 0 {
			show(b, standing(steps[i][0], steps[i][1]))
			b.Detections[0].Track = 7
		}
	})
}

func story(frames []*buffers.Buffer) string {
	var told []string
	for _, b := range frames {
		for _, e := range b.Events {
			told = append(told, fmt.Sprintf("%d %s %s%s", b.Frame, e.Type, e.Zone, e.Direction))
			if e.Dwell != nil {
				told[len(told)-1] += fmt.Sprint(" ", *e.Dwell)
			}
		}
	}
	return strings.Join(told, ", ")
}

func TestZonesKeepsTheContract(t *testing.T) {
	config := zonesFile(t, shop)
	pipelinetest.Check(
		t,
		func() pipeline.Element { return &vision.Zones{Config: config} },
		walk(path{{400, 400}, {400, 600}, {800, 800}})...)
}

func TestEvents(t *testing.T) {
	for name, c := range map[string]struct {
		steps path
		want  string
	}{
		"down and up":        {path{{400, 400}, {400, 600}, {400, 400}}, "1 cross right, 2 cross left"},
		"by way of the line": {path{{400, 400}, {400, 500}, {400, 600}}, "2 cross right"},
		"turning back":       {path{{400, 400}, {400, 505}, {400, 495}, {400, 400}}, ""},
		"round the end":      {path{{400, 400}, {650, 450}, {650, 550}, {400, 600}}, ""},
		"ending just over":   {path{{400, 400}, {400, 505}}, "1 cross right"},
		"born on the line":   {path{{400, 498}, {400, 503}}, ""},
		"jitter on an edge": {
			path{{600, 800}, {702, 800}, {697, 800}, {703, 800}, {698, 800}, {600, 800}},
			"1 enter till, 5 exit till 0.12",
		},
		"vanishing": {
			append(path{{800, 1000}, {800, 1000}}, make(path, 80)...), "0 enter till, 77 exit till 0.04",
		},
		"staying": {path{{800, 800}, {800, 800}, {800, 800}}, "0 enter till, 2 exit till 0.08"},
	} {
		if got := story(pipelinetest.Run(t, walk(c.steps), &vision.Zones{Config: zonesFile(t, shop)})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestJitteryWalksGiveExactCounts(t *testing.T) {
	config := zonesFile(t, shop)
	rapid.Check(t, func(r *rapid.T) {
		x, trips := rapid.SampledFrom([]float32{100, 210, 400, 590, 610}).
			Draw(r, "x"),
			rapid.IntRange(1, 4).
				Draw(r, "trips")
		period, jitter := rapid.IntRange(20, 80).Draw(r, "period"), rapid.Float32Range(-4, 4)
		frames := scripted(trips*period+1, func(i int, b *buffers.Buffer) {
			y := 500 - 60*math.Pow(math.Cos(math.Pi*float64(i)/float64(period)), 3) // which lingers on the line
			show(b, standing(x+jitter.Draw(r, "dx"), float32(y)+jitter.Draw(r, "dy")))
		})
		if x < 200 || x > 600 {
			trips = 0
		}
		got := pipelinetest.Run(t, frames, &vision.Track{}, &vision.Zones{Config: config})
		if door := got[len(got)-1].Counts["door"]; door["right"] != (trips+1)/2 || door["left"] != trips/2 {
			r.Fatalf("got %v from %s", door, story(got))
		}
	})
}

func TestEachSourceHasItsShapes(t *testing.T) {
	frames := scripted(4, func(i int, b *buffers.Buffer) {
		b.Source = []string{"one", "other"}[i%2]
		show(b, standing(50, 850), standing(800, 800))
	})
	for _, b := range pipelinetest.Run(t, frames, &vision.Track{}, &vision.Zones{Config: zonesFile(t, shop)}) {
		shapes, _ := buffers.Attached[buffers.Shapes](b)
		got := fmt.Sprint(len(shapes), len(b.Detections), b.Detections[0].Zones, b.Counts["yard"])
		want := map[string]string{"one": "3 1 [till] map[]", "other": "4 1 [till yard] map[inside:1]"}[b.Source]
		if got != want {
			t.Errorf("%s: got %s, want %s", b.Source, got, want)
		}
	}
}

// A metaSink passes on the metadata of each frame, and reads no pixels.
type metaSink struct{ saw chan buffers.Meta }

func (*metaSink) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Blind} }

func (w *metaSink) Consume(b *buffers.Buffer) error {
	w.saw <- b.Meta
	return nil
}

func TestZonesChangeWhileRunning(t *testing.T) {
	config, in, out := zonesFile(t, shop), &core.AppSrc{IsLive: true}, &metaSink{make(chan buffers.Meta, 2)}
	p, ended := build(t, in, &vision.Zones{Config: config}, out), make(chan error, 1)
	go func() { ended <- p.Run(t.Context()) }()
	step := func(x, y float32, want string) {
		t.Helper()
		b := buffers.FromImage(grey(1000, 1000, 0))
		b.Results = walk(path{{x, y}})[0].Results
		if err := in.PushBuffer(t.Context(), b); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint((<-out.saw).Counts); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	step(400, 400, "map[door:map[left:0 right:0] till:map[inside:0]]")
	step(400, 600, "map[door:map[left:0 right:1] till:map[inside:0]]")
	write(t, config, []byte("{"))
	wantError(t, p.Set("zones0", "config", config), "zones.json: line 1")
	wantError(t, p.Set("zones0", "config", `{"zones": 1}`), "the JSON: line 1")
	step(800, 800, "map[door:map[left:0 right:1] till:map[inside:1]]")
	text, _ := json.Marshal(vision.ZoneConfig{
		Zones: []vision.Shape{{Name: "all", Points: [][]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}}}},
		Lines: []vision.Shape{{Name: "door", Points: [][]float64{{0, 0.9}, {1, 0.9}}}},
	})
	if err := p.Set("zones0", "config", string(text)); err != nil {
		t.Error(err)
	}
	step(800, 800, "map[all:map[inside:1] door:map[left:0 right:1]]")
	in.End()
	if err := <-ended; err != nil || len(out.saw) != 1 {
		t.Fatalf("got %v, and %d more frames", err, len(out.saw))
	}
	if last := <-out.saw; len(last.Events) != 1 || last.Events[0].Zone != "all" || last.Counts["all"]["inside"] != 0 {
		t.Errorf("it ended with %+v", last.Results)
	}
}

func TestBadZones(t *testing.T) {
	for _, c := range [][3]string{
		{`[0.6, 0.5]`, `[640, 0.5]`, `line 1: the line "door": [640, 0.5] is outside the frame`},
		{`[0.6, 0.5]`, `[0.2, 0.5]`, `line 1: the line "door": its two points are the same`},
		{`[0.6, 0.5]`, `[0.6]`, `a point must be [x, y]`},
		{`"yard"`, `"till"`, `line 4: the zone "till": another zone or line`},
		{`[0, 1]]},`, `[0.1, 0.8]]},`, `line 3: the zone "": its points lie on one line`},
		{`"ignore": true, `, ``, `line 3: the zone "": it needs a name`},
		{`"ignore"`, `"ignored"`, `line 3: unknown key "zones.ignored"`},
	} {
		p := parse(
			t,
			"videotestsrc ! zones config="+pipeline.Quote(
				zonesFile(t, strings.Replace(shop, c[0], c[1], 1)),
			)+" ! fakesink",
		)
		wantError(t, p.Run(t.Context()), "zones.json: ", c[2])
	}
}
