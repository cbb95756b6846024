package vision_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/elements/vision/internal/assign"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"

	_ "github.com/weft/weft/elements/output"
)

// standing returns a person whose feet are at a point.
func standing(x, y float32) buffers.Detection {
	return buffers.Detection{
		Label: "person",
		Score: 0.9,
		Box:   buffers.Box{X: x - 20, Y: y - 100, Width: 40, Height: 100},
	}
}

// scripted returns frames of 1000 by 1000, at 25 a second, with no pixels.
func scripted(count int, script func(i int, b *buffers.Buffer)) (frames []*buffers.Buffer) {
	for i := range count {
		b := buffers.New(buffers.Format{Media: buffers.RawVideo, Pixels: "NONE", Width: 1000, Height: 1000}, nil)
		b.Frame, b.PTS = int64(i), time.Duration(i)*40*time.Millisecond
		script(i, b)
		frames = append(frames, b)
	}
	return frames
}

func show(b *buffers.Buffer, detections ...buffers.Detection) { b.Detections = detections }

func TestTrackKeepsTheContract(t *testing.T) {
	frames := scripted(5, func(_ int, b *buffers.Buffer) { show(b, standing(500, 500)) })
	pipelinetest.Check(t, func() pipeline.Element { return &vision.Track{} }, frames...)
}

func TestIdentities(t *testing.T) {
	// A letter is a frame: a person, one with a low score, a dog, nothing, a repeat, or a person after an outage.
	for script, want := range map[string]string{
		"PPPP..PP":                              "0011..11",
		"PP.PPP":                                "00.111",
		"pppPPPpp":                              "00000111",
		"PPPDDDP":                               "0010021",
		"PPPOPP":                                "001222",
		"PPP" + strings.Repeat(".", 70) + "PPP": "001" + strings.Repeat(".", 70) + "111",
		"PPP" + strings.Repeat(".", 80) + "PPP": "001" + strings.Repeat(".", 80) + "002",
		"P....PP":                               "0....00",
		"PPP." + strings.Repeat("r", 99) + ".P": "001." + strings.Repeat(".", 99) + ".1",
	} {
		script, want := "."+script, "."+want
		var delay time.Duration
		frames := scripted(len(script), func(i int, b *buffers.Buffer) {
			show(b, standing(500, 500))
			switch script[i] {
			case 'p':
				b.Detections[0].Score = 0.2
			case 'D':
				b.Detections[0].Label = "dog"
			case 'O':
				delay = time.Minute
			case 'r':
				b.Flags, b.Detections = buffers.Repeated, nil
			case '.':
				b.Detections = nil
			}
			b.PTS += delay
		})
		got := []byte(strings.Repeat(".", len(script)))
		for i, b := range pipelinetest.Run(t, frames, &vision.Track{}) {
			for _, d := range b.Detections {
				got[i] = '0' + byte(d.Track)
			}
		}
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}

func TestLimitsThatAreSetHold(t *testing.T) {
	frames := scripted(9, func(i int, b *buffers.Buffer) {
		if i != 0 && i != 3 && i != 4 {
			show(b, standing(500, 500))
		}
	})
	for want, e := range map[string]*vision.Track{
		"[1 1 1 1 1 1]": {MinHits: 1},
		"[0 0 0 0 0 1]": {MinHits: 4},
		"[0 1 0 2 2 2]": {MinHits: 2, MaxAge: vision.Interval{Frames: 1}},
		"[1 1 2 2 2 2]": {MinHits: 1, MaxAge: vision.Interval{Time: 10 * time.Millisecond}},
		"[0 0 0 0 0 0]": {Threshold: 0.95},
	} {
		var got []int
		for _, b := range pipelinetest.Run(t, frames, e) {
			for _, d := range b.Detections {
				got = append(got, d.Track)
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestBoxesAreCarriedBetweenInferredFrames(t *testing.T) {
	frames := scripted(60, func(i int, b *buffers.Buffer) {
		show(b, standing(float32(100+6*(i-i%5)), 500))
		if i%5 != 0 {
			b.Flags = buffers.Repeated
		}
	})
	for _, b := range pipelinetest.Run(t, frames, &vision.Track{})[15:] {
		if d, want := b.Detections[0], float32(80+6*b.Frame); d.Track != 1 || max(d.Box.X-want, want-d.Box.X) > 1 {
			t.Errorf("frame %d has %+v, want x=%v", b.Frame, d, want)
		}
	}
}

func TestAStillSceneDoesNotDrift(t *testing.T) {
	frames := scripted(400, func(i int, b *buffers.Buffer) {
		show(b, standing(float32(100+6*min(i, 20)), 500))
		if i > 20 && i%75 != 0 {
			b.Flags = buffers.Repeated
		}
	})
	for _, b := range pipelinetest.Run(t, frames, &vision.Track{})[20:] {
		if d := b.Detections[0]; d.Track != 1 || d.Box.X != 200 {
			t.Fatalf("frame %d has %+v", b.Frame, d)
		}
	}
}

func TestAWalkerKeepsItsIdentityThroughDroppedFrames(t *testing.T) {
	frames := scripted(200, func(i int, b *buffers.Buffer) { show(b, standing(float32(50+4*i), 500)) })
	frames = slices.DeleteFunc(frames, func(b *buffers.Buffer) bool { return b.Frame%12 != 0 || b.Frame == 96 })
	for _, b := range pipelinetest.Run(t, frames, &vision.Track{})[2:] {
		if b.Detections[0].Track != 1 {
			t.Errorf("frame %d has %+v", b.Frame, b.Detections)
		}
	}
}

// crowd returns people in rows of 25, in any order. Each has its place as its class.
func crowd(people, frames int) []*buffers.Buffer {
	random := rand.New(rand.NewPCG(1, 2))
	return scripted(frames, func(i int, b *buffers.Buffer) {
		for _, place := range random.Perm(people) {
			d := standing(float32(place%25*35+2*i)+3*random.Float32(), float32(100+place/25*80))
			d.Class = place
			b.Detections = append(b.Detections, d)
		}
	})
}

func TestACrowdKeepsItsIdentities(t *testing.T) {
	places := map[int]int{}
	for _, b := range pipelinetest.Run(t, crowd(500, 20), &vision.Track{})[2:] {
		for _, d := range b.Detections {
			if place, known := places[d.Track]; known && place != d.Class {
				t.Fatalf("track %d went from person %d to %d", d.Track, place, d.Class)
			}
			places[d.Track] = d.Class
		}
	}
	if len(places) != 500 {
		t.Errorf("there are %d tracks", len(places))
	}
}

func BenchmarkTrack(b *testing.B) {
	for _, people := range []int{10, 100, 1000} {
		frames := crowd(people, 100)
		b.Run(fmt.Sprint(people), func(b *testing.B) {
			for b.Loop() {
				pipelinetest.Run(b, frames, &vision.Track{})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*people*len(frames)), "ns/detection")
		})
	}
}

// readMOT returns the boxes of each frame in one of MOTChallenge's files.
func readMOT(t *testing.T, name string) (frames [][]buffers.Detection) {
	text, err := os.ReadFile(testenv.Shared(t, "media/mot/"+name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		frame, d := 0, buffers.Detection{Label: "person"}
		if _, err := fmt.Sscanf(
			line,
			"%d,%d,%f,%f,%f,%f,%f",
			&frame,
			&d.Class,
			&d.Box.X,
			&d.Box.Y,
			&d.Box.Width,
			&d.Box.Height,
			&d.Score,
		); err != nil {
			t.Fatal(err)
		}
		for len(frames) < frame {
			frames = append(frames, nil)
		}
		frames[frame-1] = append(frames[frame-1], d)
	}
	return frames
}

func sharedOverCovered(a, b buffers.Box) float64 {
	shared := max(
		min(a.X+a.Width, b.X+b.Width)-max(a.X, b.X),
		0,
	) * max(
		min(a.Y+a.Height, b.Y+b.Height)-max(a.Y, b.Y),
		0,
	)
	return float64(shared / (a.Width*a.Height + b.Width*b.Height - shared))
}

// The measure is CLEAR MOT's, at an overlap of 0.5, over the detections that have a track.
func TestAccuracyOnTUDCampus(t *testing.T) {
	var recording []byte
	for i, detections := range readMOT(t, "TUD-Campus/det.txt") {
		line, _ := json.Marshal(
			map[string]any{"frame": i, "pts": float64(i) / 25, "width": 640, "height": 480, "detections": detections},
		)
		recording = append(append(recording, line...), '\n')
	}
	truth, last := readMOT(t, "TUD-Campus/gt.txt"), map[int]int{}
	var people, missed, invented, switches int
	each(
		t,
		parse(
			t,
			"jsonsrc location="+pipeline.Quote(write(t, filepath.Join(t.TempDir(), "det.jsonl"), recording))+" ! track",
		),
		func(b *buffers.Buffer) {
			tracked := slices.DeleteFunc(b.Detections, func(d buffers.Detection) bool { return d.Track == 0 })
			options := make([][]assign.Option, len(truth[b.Frame]))
			for i, person := range truth[b.Frame] {
				for j, d := range tracked {
					if gain := sharedOverCovered(person.Box, d.Box); gain >= 0.5 {
						if last[person.Class] == d.Track {
							gain += 1000 // a pair stays while it overlaps enough
						}
						options[i] = append(options[i], assign.Option{Column: j, Gain: gain})
					}
				}
			}
			people, invented = people+len(options), invented+len(tracked)
			for i, j := range assign.Best(options, len(tracked)) {
				if j == assign.None {
					missed++
					continue
				}
				person := truth[b.Frame][i].Class
				if last[person] != 0 && last[person] != tracked[j].Track {
					switches++
				}
				last[person], invented = tracked[j].Track, invented-1
			}
		},
	)
	mota := 100 * (1 - float64(missed+invented+switches)/float64(people))
	t.Logf(
		"MOTA %.1f: %d missed, %d false, %d identity switches (SORT: 62.7, with 6)",
		mota,
		missed,
		invented,
		switches,
	)
	if mota < 62.7 || switches > 6 {
		t.Error("that is worse than SORT")
	}
}
