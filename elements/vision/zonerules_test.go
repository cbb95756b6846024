package vision_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

// ruled returns the street, with more keys for its zone or for the line "gate".
func ruled(shape, keys string) string {
	return strings.Replace(street, `"name": "`+shape+`",`, `"name": "`+shape+`", `+keys+`,`, 1)
}

// firstEvent returns the first event of a type, and its frame.
func firstEvent(t *testing.T, frames []*buffers.Buffer, kind string) (buffers.Event, *buffers.Buffer) {
	t.Helper()
	for _, b := range frames {
		for _, e := range b.Events {
			if e.Type == kind {
				return e, b
			}
		}
	}
	t.Fatalf("there is no %s among %q", kind, eventsOf(frames))
	return buffers.Event{}, nil
}

func TestLoiteringIsToldOnceWhileItHappens(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		var waiting scene = func(float32) []buffers.Detection { return only(standing(800, 800)) }
		got := trackAndCount(t, ruled("bay", `"max_dwell": 4.9`), waiting.frames(rate, 12))
		wantEvents(t, got, "enter", "loiter", "exit")
		e, b := firstEvent(t, got, "loiter")
		isOnTime := b.PTS >= 4900*time.Millisecond && b.PTS <= 5*time.Second
		if !isOnTime || *e.Dwell != b.PTS.Seconds() || e.Box != b.Detections[0].Box {
			t.Errorf("got %+v at %v", e, b.PTS)
		}
	})
}

func TestSomeoneWhoHasGoneDoesNotLoiter(t *testing.T) {
	var brief scene = func(at float32) []buffers.Detection {
		if at > 4 {
			return nil
		}
		return only(standing(800, 800))
	}
	wantEvents(t, trackAndCount(t, ruled("bay", `"max_dwell": 5`), brief.frames(10, 12)), "enter", "exit")
}

func TestACrowdIsToldOnceUntilItHasGone(t *testing.T) {
	// The third person steps out for a moment at 4 s, and for long at 8 s.
	var gathering scene = func(at float32) []buffers.Detection {
		x := float32(620)
		if at < 1 || at >= 4 && at < 5 || at >= 8 && at < 12 {
			x = 580
		}
		return only(standing(900, 800), standing(800, 900), standing(x, 700))
	}
	got := trackAndCount(t, ruled("bay", `"max_inside": 2`), gathering.frames(2, 14))
	var times []time.Duration
	for _, b := range got {
		if slices.Contains(eventsOf([]*buffers.Buffer{b}), "crowd") {
			times = append(times, b.PTS)
		}
	}
	e, _ := firstEvent(t, got, "crowd")
	around := buffers.Box{X: 600, Y: 600, Width: 320, Height: 300}
	if fmt.Sprint(times) != "[1s 12s]" || e.Inside != 3 || e.Box != around {
		t.Errorf("got %+v at %v", e, times)
	}
}

// thereAndBack has a person cross the gate eastwards and return, and a car cross it westwards.
func thereAndBack(at float32) []buffers.Detection {
	return only(standing(400+50*min(at, 8-at), 300), vehicle("car", 800-70*at, 450))
}

func TestTheWrongWayIsCountedAndTold(t *testing.T) {
	config := ruled("gate", `"one_way": "east", "classes": ["person", "dog"]`)
	got := trackAndCount(t, config, scene(thereAndBack).frames(10, 8))
	got = slices.DeleteFunc(got, func(b *buffers.Buffer) bool { return len(b.Events) == 0 })
	wantEvents(t, got, "cross east", "cross west", "wrong_way west")
	e, last := firstEvent(t, got, "wrong_way")
	if e.Line != "gate" || e.Label != "person" || e.Box != last.Detections[0].Box {
		t.Errorf("got %+v", e)
	}
	text, _ := json.Marshal([]any{last.Counts["gate"], last.CountsByClass["gate"], last.CountsSince["gate"]})
	const want = `[{"east":1,"west":1},{"dog":{"east":0,"west":0},"person":{"east":1,"west":1}},{"pts":0}]`
	if string(text) != want {
		t.Errorf("got %s", text)
	}
}

func TestZonesAreForTheirClasses(t *testing.T) {
	const config = `{"zones": [{"name": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]},
{"name": "cars", "classes": ["car"], "points": [[0, 0], [1, 0], [1, 1], [0, 1]]},
{"ignore": true, "classes": ["dog"], "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}]}`
	var mixed scene = func(at float32) []buffers.Detection {
		dog := standing(100, 900)
		dog.Label = "dog"
		return append(thereAndBack(at), dog)
	}
	b := trackAndCount(t, config, mixed.frames(5, 1))[2]
	got := fmt.Sprint(len(b.Detections), b.Detections[0].Zones, b.Detections[1].Zones, b.Counts, b.CountsByClass)
	const want = "2 [all] [all cars] map[all:map[inside:2] cars:map[inside:1]] " +
		"map[all:map[car:map[inside:1] person:map[inside:1]] cars:map[car:map[inside:1]]]"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestBadRules(t *testing.T) {
	for want, config := range map[string]string{
		`only a zone can have "max_dwell"`:     ruled("gate", `"max_dwell": 1`),
		`only a line can have "directions"`:    ruled("bay", `"one_way": "left"`),
		`must be 0 or more seconds`:            ruled("bay", `"max_dwell": -1`),
		`"max_inside" is -1`:                   ruled("bay", `"max_inside": -1`),
		`max_dwell`:                            ruled("bay", `"max_dwell": "30s"`),
		`"classes" is empty`:                   ruled("bay", `"classes": [" "]`),
		`of its directions, "east" or "west"`:  ruled("gate", `"one_way": "left"`),
		`must name both`:                       strings.Replace(street, `"left": "east", `, "", 1),
		`both of its directions are called`:    strings.Replace(street, `"east"`, `"west"`, 1),
		`cannot be called "inside"`:            strings.Replace(street, `"east"`, `"inside"`, 1),
		`nothing is ever in a zone with "igno`: ruled("bay", `"ignore": true, "max_inside": 1`),
	} {
		p := parse(t, "videotestsrc ! track ! zones config="+pipeline.Quote(zonesFile(t, config))+" ! fakesink")
		wantError(t, p.Run(t.Context()), "zones.json: line ", want)
	}
}

func TestAMisspeltClassIsRefused(t *testing.T) {
	p := build(t, &replay{}, &vision.Preprocess{}, &vision.Infer{Model: meter(t)}, &vision.NMS{}, &vision.Track{},
		&vision.Zones{Config: zonesFile(t, ruled("bay", `"classes": ["lihgt"]`))}, &metaSink{})
	wantError(t, p.Run(t.Context()), `"bay" is for the class "lihgt"`, `did you mean "light"`)
}
