package vision_test

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// atEachRate runs a test at the rates for which the defaults must hold, in frames a second.
func atEachRate(t *testing.T, test func(t *testing.T, rate int)) {
	for _, rate := range []int{1, 2, 5, 10, 30} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) { test(t, rate) })
	}
}

// A scene gives the detections at a time, in seconds.
type scene func(at float32) []buffers.Detection

// frames returns a scene as scripted does, but at any rate.
func (s scene) frames(rate, seconds int) []*buffers.Buffer {
	return scripted(rate*seconds, func(i int, b *buffers.Buffer) {
		b.PTS = time.Duration(i) * time.Second / time.Duration(rate)
		b.Detections = s(float32(i) / float32(rate))
	})
}

func only(detections ...buffers.Detection) []buffers.Detection { return detections }

// street has a line down the middle, one across it, and a zone at the bottom right.
const street = `{"lines": [
{"name": "gate", "points": [[0.5, 0], [0.5, 1]], "directions": {"left": "east", "right": "west"}},
{"name": "door", "points": [[0, 0.5], [0.4, 0.5]], "directions": {"left": "out", "right": "in"}}],
"zones": [{"name": "bay", "points": [[0.6, 0.6], [1, 0.6], [1, 1], [0.6, 1]]}]}`

func trackAndCount(t *testing.T, config string, frames []*buffers.Buffer) []*buffers.Buffer {
	return pipelinetest.Run(t, frames, &vision.Track{}, &vision.Zones{Config: zonesFile(t, config)})
}

// eventsOf returns each event's type, with its direction if it has one.
func eventsOf(frames []*buffers.Buffer) (told []string) {
	for _, b := range frames {
		for _, e := range b.Events {
			told = append(told, e.Type)
			if e.Direction != "" {
				told[len(told)-1] += " " + e.Direction
			}
		}
	}
	return told
}

func wantEvents(t testing.TB, frames []*buffers.Buffer, want ...string) {
	t.Helper()
	if got := eventsOf(frames); !slices.Equal(got, want) {
		t.Errorf("got the events %q, want %q", got, want)
	}
}

// tracksOf returns the numbers that the detections of a class have had, in order.
func tracksOf(frames []*buffers.Buffer, isChosen func(buffers.Detection) bool) (tracks []int) {
	for _, b := range frames {
		for _, d := range b.Detections {
			if d.Track != 0 && isChosen(d) {
				tracks = append(tracks, d.Track)
			}
		}
	}
	return slices.Compact(tracks)
}

func wantOneTrack(t testing.TB, frames []*buffers.Buffer) {
	t.Helper()
	if got := tracksOf(frames, func(buffers.Detection) bool { return true }); len(got) != 1 {
		t.Errorf("got the tracks %v, want one", got)
	}
}

func TestPeopleWhoPassKeepTheirNumbers(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		var passing scene = func(at float32) []buffers.Detection {
			near, far := standing(200+60*at, 305), standing(800-60*at, 300)
			far.Score = 0.8
			if math.Abs(float64(near.Box.X-far.Box.X)) < 30 {
				return only(near)
			}
			return only(near, far)
		}
		got := trackAndCount(t, street, passing.frames(rate, 10))
		first, last := got[0].Detections, got[len(got)-1].Detections
		if first[0].Track != last[0].Track || first[1].Track != last[1].Track {
			t.Errorf("%+v became %+v", first, last)
		}
		if gate := got[len(got)-1].Counts["gate"]; gate["east"] != 1 || gate["west"] != 1 {
			t.Errorf("got %v", gate)
		}
	})
}

// meeting has two people walk up to each other, stand as one for two seconds, and go back.
// Their scores tell who is who.
func meeting(at float32) []buffers.Detection {
	apart := 60 * max(float32(math.Abs(float64(at-4)))-1, 0)
	first, second := standing(500-apart, 300), standing(500+apart, 300)
	second.Score = 0.8
	if apart < 25 {
		return nil
	}
	return only(first, second)
}

func TestPeopleWhoMeetAndTurnBackAreToldApartByTheirLooks(t *testing.T) {
	// Each takes a frame and one of its detections, and says which person that is.
	for name, dress := range map[string]func(*image.RGBA, *buffers.Detection, int){
		"colours": func(picture *image.RGBA, d *buffers.Detection, person int) {
			coat := []color.RGBA{{200, 30, 30, 255}, {30, 30, 200, 255}}[person]
			box := image.Rect(0, 0, int(d.Box.Width), int(d.Box.Height)).Add(image.Pt(int(d.Box.X), int(d.Box.Y)))
			draw.Draw(picture, box, image.NewUniform(coat), image.Point{}, draw.Src)
		},
		"embeddings": func(_ *image.RGBA, d *buffers.Detection, person int) {
			d.Embedding = [][]float32{{1, 0}, {0.4, 0.9}}[person]
		},
	} {
		frames := scene(meeting).frames(5, 8)
		for i, scripted := range frames {
			picture := image.NewRGBA(image.Rect(0, 0, 800, 320))
			for person := range scripted.Detections {
				dress(picture, &scripted.Detections[person], person)
			}
			frames[i] = buffers.FromImage(picture)
			frames[i].Meta = scripted.Meta
		}
		got := pipelinetest.Run(t, frames, &vision.Track{})
		if tracks := tracksOf(got, func(d buffers.Detection) bool { return d.Score == 0.9 }); len(tracks) != 1 {
			t.Errorf("%s: one person had the tracks %v", name, tracks)
		}
	}
}

func TestACrossingWhileHiddenCounts(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		var behindAPillar scene = func(at float32) []buffers.Detection {
			if at >= 4 && at < 6 {
				return nil
			}
			return only(standing(200+60*at, 300))
		}
		got := trackAndCount(t, street, behindAPillar.frames(rate, 10))
		wantOneTrack(t, got)
		wantEvents(t, got, "cross east")
	})
}

func TestACrossingBeforeConfirmationCounts(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		var outOfADoor scene = func(at float32) []buffers.Detection {
			if at < 1 {
				return nil
			}
			return only(standing(497+80*(at-1), 300))
		}
		wantEvents(t, trackAndCount(t, street, outOfADoor.frames(rate, 4)), "cross east")
	})
}

func vehicle(label string, x, y float32) buffers.Detection {
	class := map[string]int{"car": 2, "truck": 7}[label]
	box := buffers.Box{X: x - 90, Y: y - 90, Width: 180, Height: 90}
	return buffers.Detection{Label: label, Class: class, Score: 0.8, Box: box}
}

func TestAVehicleOfTwoNamesIsOneTrack(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		frame := 0
		var driving scene = func(at float32) []buffers.Detection {
			frame++
			car, truck := vehicle("car", 100+100*at, 300), vehicle("truck", 102+100*at, 300)
			switch frame % 4 {
			case 1:
				return only(truck)
			case 0: // nms lets both through, as their classes differ
				truck.Score = 0.7
				return only(car, truck)
			}
			return only(car)
		}
		got := trackAndCount(t, street, driving.frames(rate, 9))
		wantOneTrack(t, got)
		wantEvents(t, got, "cross east")
		last := got[len(got)-1]
		byClass := fmt.Sprint(last.CountsByClass["gate"])
		if d := last.Detections[0]; d.Label != "car" || d.Class != 2 || byClass != "map[car:map[east:1 west:0]]" {
			t.Errorf("it ended as %+v, with %v", d, last.CountsByClass)
		}
	})
}

func TestARiderAndABicycleAreTwoTracks(t *testing.T) {
	var riding scene = func(at float32) []buffers.Detection {
		rider, bicycle := standing(300+100*at, 300), standing(300+100*at, 305)
		bicycle.Label = "bicycle"
		return only(rider, bicycle)
	}
	got := trackAndCount(t, street, riding.frames(10, 4))
	const want = "map[bicycle:map[east:1 west:0] person:map[east:1 west:0]]"
	if byClass := fmt.Sprint(got[len(got)-1].CountsByClass["gate"]); byClass != want {
		t.Errorf("got %s", byClass)
	}
}

func TestABoxThatLosesAnEdgeCrossesNoLine(t *testing.T) {
	for name, c := range map[string]struct {
		stop, lost float32 // where the feet stand, and how much of the box goes
		rates      []int
		want       []string
	}{
		"losing its legs past the line":      {530, 60, []int{2, 3, 5, 10, 25, 30}, []string{"cross in"}},
		"taking in a shadow before the line": {470, -60, []int{5, 30}, nil},
	} {
		for _, rate := range c.rates {
			for phase := range min(rate, 5) {
				frame := phase
				var waiting scene = func(at float32) []buffers.Detection {
					d := standing(200, min(300+100*at, c.stop))
					d.Box = buffers.Box{X: 155, Y: d.Box.Y - 140, Width: 90, Height: 240}
					frame++
					if frame%rate == 0 {
						d.Box.Height -= c.lost
					}
					return only(d)
				}
				got := trackAndCount(t, street, waiting.frames(rate, 12))
				wantOneTrack(t, got)
				if events := eventsOf(got); !slices.Equal(events, c.want) {
					t.Errorf("%s, at %d frames a second from %d: got %q", name, rate, phase, events)
				}
			}
		}
	}
}

func TestSomeoneWhoLeavesByTheTopIsNotHeldBack(t *testing.T) {
	const config = `{"lines": [{"name": "door", "points": [[0, 0.05], [1, 0.05]]}]}`
	var leaving scene = func(at float32) []buffers.Detection {
		d := standing(500, 300-90*at)
		d.Box.Height += min(d.Box.Y, 0)
		d.Box.Y = max(d.Box.Y, 0)
		return slices.DeleteFunc(only(d), func(d buffers.Detection) bool { return d.Box.Height < 25 })
	}
	wantEvents(t, trackAndCount(t, config, leaving.frames(2, 6)), "cross left")
}

func parked(at float32) []buffers.Detection {
	if int(at)%20 >= 18 {
		return nil
	}
	return only(vehicle("car", 800, 800))
}

func TestAParkedCarThatIsMissedIsOneTrack(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		got := trackAndCount(t, street, scene(parked).frames(rate, 75))
		wantOneTrack(t, got)
		wantEvents(t, got, "enter", "exit")
		if slices.ContainsFunc(got, func(b *buffers.Buffer) bool { return b.Counts["bay"]["inside"] != 1 }) {
			t.Error("it was not always counted as inside")
		}
	})
}

func TestACarThatHasLongBeenParkedMayBeHiddenForLonger(t *testing.T) {
	var behindABus scene = func(at float32) []buffers.Detection {
		if at >= 60 && at < 70 {
			return nil
		}
		return only(vehicle("car", 800, 800))
	}
	wantOneTrack(t, trackAndCount(t, street, behindABus.frames(2, 75)))
}

func TestAShortBreakGivesNoSecondEnter(t *testing.T) {
	for name, after := range map[string]float32{"in the same place": 650, "far off in the zone": 950} {
		atEachRate(t, func(t *testing.T, rate int) {
			var waiting scene = func(at float32) []buffers.Detection {
				if at < 5 {
					return only(standing(650, 800))
				}
				return only(standing(after, 800))
			}
			isLost := func(b *buffers.Buffer) bool { return b.PTS > 4*time.Second && b.PTS < 8500*time.Millisecond }
			got := trackAndCount(t, street, slices.DeleteFunc(waiting.frames(rate, 16), isLost))
			wantEvents(t, got, "enter", "exit")
			if slices.ContainsFunc(got, func(b *buffers.Buffer) bool { return b.Counts["bay"]["inside"] != 1 }) {
				t.Errorf("%s: one was not always counted as inside", name)
			}
		})
	}
}

// People walk along lanes of their own, at their own pace, and each is missed in one frame in ten.
func TestWalkersAreCountedExactlyAtAnyRate(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		rate := rapid.IntRange(2, 30).Draw(r, "rate")
		speeds := rapid.SliceOfN(rapid.Float32Range(50, 100), 1, 4).Draw(r, "speeds")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 1))
		frame := 0
		var lanes scene = func(at float32) (all []buffers.Detection) {
			frame++
			for lane, speed := range speeds {
				x := 250 + speed*at + 4*random.Float32()
				if lane%2 == 1 {
					x = 1000 - x
				}
				if (frame+3*lane)%10 != 0 {
					all = append(all, standing(x, 110+110*float32(lane)+4*random.Float32()))
				}
			}
			return all
		}
		got := trackAndCount(t, street, lanes.frames(rate, 7))
		if gate := got[len(got)-1].Counts["gate"]; gate["east"] != (len(speeds)+1)/2 || gate["west"] != len(speeds)/2 {
			r.Fatalf("got %v", gate)
		}
	})
}

func TestAParkedCarThatIsMissedIsNotTakenForOneThatPasses(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		var passing scene = func(at float32) []buffers.Detection {
			if at < 18 || at > 22 {
				return parked(at)
			}
			return append(parked(at), vehicle("car", 450-50*(at-18), 800))
		}
		wantEvents(t, trackAndCount(t, street, passing.frames(rate, 25)), "enter", "exit")
	})
}

func TestSomeoneWhoHasGoneExitsThoughThePictureIsStill(t *testing.T) {
	var gone scene = func(at float32) []buffers.Detection {
		if at >= 2 {
			return nil
		}
		return only(standing(700+50*at, 800))
	}
	frames := gone.frames(25, 30)
	for _, b := range frames[60:] {
		if b.Frame%50 != 0 {
			b.Flags = buffers.Repeated
		}
	}
	if _, b := firstEvent(t, trackAndCount(t, street, frames), "exit"); b.PTS > 10*time.Second {
		t.Errorf("the exit came at %v", b.PTS)
	}
}

func TestSteadyTrafficIsCountedExactly(t *testing.T) {
	for _, c := range []struct {
		rate  int
		speed float32
	}{{5, 400}, {15, 600}, {25, 1000}} {
		random := rand.New(rand.NewPCG(7, 8))
		var road scene = func(at float32) (cars []buffers.Detection) {
			for i := range 20 {
				d := vehicle("car", -90+c.speed*(at-1-1.1*float32(i)), 300)
				left := max(d.Box.X+4*random.Float32(), 0)
				right := min(d.Box.X+d.Box.Width-4*random.Float32(), 1000)
				d.Box.X, d.Box.Width = left, right-left
				if d.Box.Width > 50 {
					cars = append(cars, d)
				}
			}
			return cars
		}
		got := trackAndCount(t, street, road.frames(c.rate, 26))
		wantEvents(t, got, slices.Repeat([]string{"cross east"}, 20)...)
		if tracks := tracksOf(got, func(buffers.Detection) bool { return true }); slices.Max(tracks) != 20 {
			t.Errorf("at %d frames a second there were %d tracks", c.rate, slices.Max(tracks))
		}
	}
}

func TestOneWhoVanishesAndOneWhoAppearsCrossNothing(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		var changing scene = func(at float32) []buffers.Detection {
			switch {
			case at < 4:
				return only(standing(440, 300))
			case at >= 6:
				return only(standing(560, 300))
			}
			return nil
		}
		frames := changing.frames(rate, 9)
		wantEvents(t, trackAndCount(t, street, frames))
		if rate > 2 { // at lower rates, two seconds with no frame are no break
			withBreak := slices.DeleteFunc(frames, func(b *buffers.Buffer) bool { return b.Detections == nil })
			wantEvents(t, trackAndCount(t, street, withBreak))
		}
	})
}

func TestACoatStandDoesNotCarryOnATrack(t *testing.T) {
	var vanishing scene = func(at float32) []buffers.Detection {
		coats := standing(810, 800)
		coats.Score = 0.3
		if at < 4 {
			return only(standing(800, 800))
		}
		return only(coats)
	}
	wantEvents(t, trackAndCount(t, ruled("bay", `"max_dwell": 20`), vanishing.frames(5, 40)), "enter", "exit")
}

func TestAWaveringLabelEndsNoVisit(t *testing.T) {
	var wavering scene = func(at float32) []buffers.Detection {
		return only(vehicle([]string{"truck", "car", "car", "truck"}[int(at)%4], 800, 800))
	}
	wantEvents(t, trackAndCount(t, ruled("bay", `"classes": ["truck"]`), wavering.frames(1, 20)), "enter", "exit")
}

func TestLegsMayBeLostWhileTheHeadIsCutOff(t *testing.T) {
	var waiting scene = func(at float32) []buffers.Detection {
		d := standing(200, 0)
		d.Box = buffers.Box{X: 155, Width: 90, Height: 530}
		if int(10*at+0.5)%10 == 9 {
			d.Box.Height -= 130
		}
		return only(d)
	}
	wantEvents(t, trackAndCount(t, street, waiting.frames(10, 6)))
}

func TestTheNextInLineIsNotTheLastComingBack(t *testing.T) {
	for _, rate := range []int{2, 5, 30} {
		var betweenShelves scene = func(at float32) []buffers.Detection {
			inView := float32(math.Mod(float64(at), 2.5))
			if inView >= 1.5 {
				return nil
			}
			return only(standing(455+60*inView, 300))
		}
		got := trackAndCount(t, street, betweenShelves.frames(rate, 15))
		wantEvents(t, got, slices.Repeat([]string{"cross east"}, 6)...)
	}
}

func TestAnEmbeddingKnowsSomeoneWhoComesOutElsewhere(t *testing.T) {
	for want, later := range map[int][]float32{1: {0.98, 0.2}, 0: {0.2, 0.98}} {
		var hiding scene = func(at float32) []buffers.Detection {
			d := standing(440, 300)
			d.Embedding = []float32{1, 0}
			if at >= 6 {
				d = standing(560, 300)
				d.Embedding = later
			} else if at >= 4 {
				return nil
			}
			return only(d)
		}
		wantEvents(t, trackAndCount(t, street, hiding.frames(5, 9)), slices.Repeat([]string{"cross east"}, want)...)
	}
}

func TestAChangeOfStateIsNotOutvoted(t *testing.T) {
	var falling scene = func(at float32) []buffers.Detection {
		d := standing(300, 300)
		d.Label = "standing"
		if at >= 5 {
			d.Label = "fallen"
		}
		return only(d)
	}
	got := trackAndCount(t, street, falling.frames(5, 6))
	if d := got[len(got)-1].Detections[0]; d.Label != "fallen" || d.Track != 2 {
		t.Errorf("got %+v", d)
	}
}

func TestRedactCoversACarThatItsTrackCallsATruck(t *testing.T) {
	var frames []*buffers.Buffer
	for i, label := range []string{"truck", "truck", "car"} {
		picture := grey(400, 300, 0)
		picture.SetGray(200, 150, color.Gray{255}) // a detail in the vehicle, which pixelation wipes out
		b := buffers.FromImage(picture)
		b.Frame = int64(i)
		b.PTS = time.Duration(i) * 100 * time.Millisecond
		b.Detections = only(vehicle(label, 200, 200))
		b.Sought = []string{buffers.AnyLabel}
		frames = append(frames, b)
	}
	last := pipelinetest.Run(t, frames, &vision.Track{}, &vision.Redact{Classes: []string{"car"}})[2]
	middle := last.Planes[0].Data[150*last.Planes[0].Stride+200]
	if last.Detections[0].Label != "truck" || middle > 50 {
		t.Errorf("the detail in the %s has the level %d", last.Detections[0].Label, middle)
	}
}
