//go:build cgo

package output_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func runFFmpeg(t *testing.T, args string) string {
	t.Helper()
	text, err := exec.Command(testenv.Tool(t, "ffmpeg"), strings.Fields("-nostdin -v error "+args)...).CombinedOutput()
	if err != nil {
		t.Fatalf("ffmpeg %s: %v\n%s", args, err, text)
	}
	return string(text)
}

// footage returns ten seconds at ten frames a second, with B-frames, and a key frame each second.
func footage(t *testing.T, name, options string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	runFFmpeg(t, "-f lavfi -i testsrc2=s=64x48:r=10:d=10 -threads 1 -g 10 -sc_threshold 0 -bf 2 "+options+" "+path)
	return path
}

// pictures returns a checksum of each picture in some files, and any complaint of FFmpeg's.
func pictures(t *testing.T, paths ...string) (sums []string) {
	t.Helper()
	for _, path := range paths {
		for line := range strings.Lines(runFFmpeg(t, "-i "+path+" -vsync passthrough -f framecrc -")) {
			if line[0] != '#' {
				sums = append(sums, line[strings.LastIndex(line, ",")+1:])
			}
		}
	}
	return sums
}

// A scriptedModel finds what a test says, in each frame by its number.
type scriptedModel struct{ finds func(n int64) buffers.Results }

func (*scriptedModel) Labels() []string { return []string{"person", "car"} }

func (m *scriptedModel) Process(b *buffers.Buffer, out pipeline.Output) error {
	b.Results = m.finds(b.Frame)
	return out.Push(b)
}

func crossingsAt(frames ...int64) *scriptedModel {
	return &scriptedModel{func(n int64) (r buffers.Results) {
		if slices.Contains(frames, n) {
			r.Events = []buffers.Event{{Type: "cross", Line: "door"}}
		}
		return r
	}}
}

func decoded(path string, then ...pipeline.Element) pipeline.Chain {
	return append(pipeline.Chain{&core.FileSrc{Location: path}, &libav.DecodeBin{}}, then...)
}

// A clipRun is the clip events of a run, and its log.
type clipRun struct {
	frames []int64
	files  []string
	log    strings.Builder
	err    error
}

func recordClips(t *testing.T, chains ...pipeline.Chain) *clipRun {
	t.Helper()
	p, err := pipeline.New(chains...)
	if err != nil {
		t.Fatal(err)
	}
	r := &clipRun{}
	p.Log = slog.New(slog.NewTextHandler(&r.log, nil))
	for b, err := range p.Frames(t.Context()) {
		r.err = err
		if err == nil && len(b.Events) > 0 && b.Events[len(b.Events)-1].Type == "clip" {
			r.frames = append(r.frames, b.Frame)
			r.files = append(r.files, b.Events[len(b.Events)-1].File)
		}
	}
	return r
}

// briefClips has a second of pre-roll and of post-roll.
func briefClips(t *testing.T, on ...string) *output.ClipSink {
	return &output.ClipSink{
		Location: filepath.Join(t.TempDir(), "{source}-{time}.mp4"),
		On:       on,
		PreRoll:  time.Second,
		PostRoll: time.Second,
	}
}

func TestClipSinkKeepsTheContract(t *testing.T) {
	pipelinetest.Check(t, func() pipeline.Element { return briefClips(t) }, frame(buffers.Meta{}))
}

func TestClipsHoldTheSourcesOwnPictures(t *testing.T) {
	avc := footage(t, "a.mp4", "-c:v libx264")
	hevc := footage(t, "a.mkv", "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none")
	for name, chain := range map[string]pipeline.Chain{
		"avc":         decoded(avc),
		"byte-stream": decoded(footage(t, "a.ts", "-c:v libx264")),
		"hvc1":        decoded(hevc),
		"rtp": {
			&core.FileSrc{Location: avc}, &libav.QTDemux{}, &rtp.H264Pay{}, &rtp.H264Depay{}, &libav.DecodeBin{},
		},
	} {
		all := pictures(t, chain[0].(*core.FileSrc).Location)
		r := recordClips(t, append(chain, crossingsAt(25, 32, 85), briefClips(t, "cross:door")))
		if r.err != nil || !slices.Equal(r.frames, []int64{25, 85}) {
			t.Fatalf("%s: clips start at %v: %v\n%s", name, r.frames, r.err, &r.log)
		}
		for i, span := range [][2]int{{10, 43}, {70, 96}} {
			got, want := pictures(t, r.files[i]), all[span[0]:span[1]]
			if len(got) < len(want) || len(got) > len(want)+5 || !slices.Equal(got[:len(want)], want) {
				t.Errorf("%s: clip %d has %q, want frames %v: %q", name, i, got, span, want)
			}
		}
	}
}

func TestOnlyWhatIsNewStartsAClip(t *testing.T) {
	path := footage(t, "a.mp4", "-c:v libx264")
	car := func(track int, x int64) buffers.Results {
		return buffers.Results{
			Detections: []buffers.Detection{
				{Label: "car", Track: track, Box: buffers.Box{X: float32(x), Width: 20, Height: 20}},
			},
		}
	}
	later := time.Now().Add(2*time.Hour).Format("15:04-") + time.Now().Add(-time.Hour).Format("15:04")
	around := time.Now().Add(-time.Hour).Format("15:04-") + time.Now().Add(2*time.Hour).Format("15:04")
	newTrackAt70 := func(n int64) buffers.Results { return car(1+int(n/70), n) }
	for name, c := range map[string]struct {
		on, hours string
		finds     func(int64) buffers.Results
		want      []int64
	}{
		"parked, with jitter": {"car", around, func(n int64) buffers.Results { return car(0, n%3) }, []int64{0}},
		"moved":               {"car", "", func(n int64) buffers.Results { return car(0, n/60*15) }, []int64{0, 60}},
		"a new track":         {"car", "", newTrackAt70, []int64{0, 70}},
		"another label":       {"person", "", func(n int64) buffers.Results { return car(0, n) }, nil},
		"another line":        {"cross:gate", "", crossingsAt(5).finds, nil},
		"any line":            {"cross", "", crossingsAt(5).finds, []int64{5}},
		"any zone":            {"enter", "", crossingsAt(5).finds, nil},
		"out of hours":        {"car", later, func(n int64) buffers.Results { return car(0, n) }, nil},
	} {
		sink := briefClips(t, c.on)
		sink.Hours = c.hours
		if r := recordClips(
			t,
			decoded(path, &scriptedModel{c.finds}, sink),
		); r.err != nil ||
			!slices.Equal(r.frames, c.want) {
			t.Errorf("%s: clips start at %v, want %v: %v", name, r.frames, c.want, r.err)
		}
	}
}

// parkedCar is missed for 2 s in every 20, and its box jitters. It is called a truck in the given seconds.
func parkedCar(rate int64, track int, isTruckAt func(second int64) bool) *scriptedModel {
	return &scriptedModel{func(n int64) (r buffers.Results) {
		second := n / rate
		if second%20 >= 18 {
			return r
		}
		box := buffers.Box{X: float32(n % 3), Width: 30, Height: 20}
		r.Detections = []buffers.Detection{{Label: "car", Score: 0.8, Track: track, Box: box}}
		if isTruckAt(second) {
			r.Detections[0].Label = "truck"
		}
		return r
	}}
}

// parkingCar stops at the edge of what counts as the place of its first box. Every 20 s, one box is past that edge.
func parkingCar(rate int64) *scriptedModel {
	return &scriptedModel{func(n int64) buffers.Results {
		box := buffers.Box{X: 7, Width: 30, Height: 20}
		if n == 0 {
			box.X = 0
		} else if n%(20*rate) == 2*rate {
			box.X = 8
		}
		return buffers.Results{Detections: []buffers.Detection{{Label: "car", Box: box}}}
	}}
}

// strayingCar is a tracked, parked car whose box has no track for a frame in every 25 s.
func strayingCar(rate int64) *scriptedModel {
	return &scriptedModel{func(n int64) buffers.Results {
		d := buffers.Detection{Label: "car", Track: 1, Box: buffers.Box{Width: 30, Height: 20}}
		if n%(25*rate) == 24*rate {
			d.Track = 0
		}
		return buffers.Results{Detections: []buffers.Detection{d}}
	}}
}

func TestAParkedCarGivesOneClip(t *testing.T) {
	never := func(int64) bool { return false }
	seldom := func(second int64) bool { return second%25 == 24 }
	mostly := func(second int64) bool { return second%25 != 0 }
	later := func(second int64) bool { return second >= 30 }
	for _, rate := range []int64{1, 5, 30} {
		path := filepath.Join(t.TempDir(), "a.mp4")
		const arguments = "-f lavfi -i color=s=64x48:r=%d:d=80 -c:v libx264 -preset ultrafast -g %[1]d %s"
		runFFmpeg(t, fmt.Sprintf(arguments, rate, path))
		for name, c := range map[string]struct {
			on    []string
			model *scriptedModel
		}{
			"always a car":        {nil, parkedCar(rate, 0, never)},
			"seldom a truck":      {nil, parkedCar(rate, 0, seldom)},
			"mostly a truck":      {[]string{"car"}, parkedCar(rate, 0, mostly)},
			"just parked":         {nil, parkingCar(rate)},
			"tracked, not always": {nil, strayingCar(rate)},
			"tracked, relabelled": {nil, parkedCar(rate, 1, later)},
		} {
			sink := &output.ClipSink{Location: filepath.Join(t.TempDir(), "{time}.mp4"), On: c.on}
			r := recordClips(t, decoded(path, c.model, sink))
			if r.err != nil || !slices.Equal(r.frames, []int64{0}) {
				t.Errorf("%s, at %d frames a second: clips start at %v: %v", name, rate, r.frames, r.err)
			}
		}
		sink := &output.ClipSink{Location: filepath.Join(t.TempDir(), "{time}.mp4")}
		r := recordClips(t, decoded(path, parkedCar(rate, 0, seldom), &vision.Track{}, sink))
		if r.err != nil || !slices.Equal(r.frames, []int64{0}) {
			t.Errorf("with track, at %d frames a second: clips start at %v: %v", rate, r.frames, r.err)
		}
	}
}

func TestAKnownObjectTriggersWhenItBecomesOneOfInterest(t *testing.T) {
	path := footage(t, "a.mp4", "-c:v libx264")
	for _, track := range []int{0, 1} {
		model := func() *scriptedModel {
			return &scriptedModel{func(n int64) buffers.Results {
				d := buffers.Detection{Label: "car", Track: track, Box: buffers.Box{Width: 20, Height: 20}}
				if n >= 20 {
					d.Label = "person"
				}
				if n >= 70 {
					d.Classes = []buffers.Class{{Label: "fallen"}}
				}
				return buffers.Results{Detections: []buffers.Detection{d}}
			}}
		}
		r := recordClips(t, decoded(path, model(), briefClips(t, "person", "fallen")))
		if r.err != nil || !slices.Equal(r.frames, []int64{20, 70}) {
			t.Errorf("with track %d, clips start at %v: %v", track, r.frames, r.err)
		}
	}
}

func TestAnyEventStartsAClip(t *testing.T) {
	path := footage(t, "a.mp4", "-c:v libx264")
	events := map[int64][]buffers.Event{
		10: {{Type: "spill"}},
		45: {{Type: "loiter", Zone: "till"}},
		80: {{Type: "spill", Zone: "aisle"}},
	}
	for on, want := range map[string][]int64{
		"spill": {10, 80}, "spill:aisle": {80}, "loiter:till": {45}, "loiter:door": nil,
	} {
		model := &scriptedModel{func(n int64) buffers.Results { return buffers.Results{Events: events[n]} }}
		r := recordClips(t, decoded(path, model, briefClips(t, on)))
		if r.err != nil || !slices.Equal(r.frames, want) {
			t.Errorf("with on=%s, clips start at %v, want %v: %v", on, r.frames, want, r.err)
		}
	}
}

func TestSpeechStartsACamerasClip(t *testing.T) {
	video := footage(t, "b.mp4", "-c:v libx264 -t 1")
	sound := filepath.Join(t.TempDir(), "sound.jsonl")
	const window = `{"source":"microphone","pts":0,"classes":[{"label":"speech"}],"frame":`
	const lines = window + "0}\n" + window + `1,"events":[{"type":"speech"}]}`
	succeed(t, os.WriteFile(sound, []byte(lines), 0o600))
	sink := briefClips(t, "speech")
	sink.From, sink.PostRoll = "camera", time.Minute
	done := make(chan struct{})
	r := recordClips(t, pipeline.Chain{&output.JSONSrc{Location: sound}, &waitFor{done}, sink},
		pipeline.Chain{pipeline.Named("camera", &core.FileSrc{Location: video}), &libav.QTDemux{}, &streamEnd{done}})
	if !slices.Equal(r.frames, []int64{1}) || !slices.Equal(pictures(t, r.files...), pictures(t, video)) {
		t.Errorf("clips start at %v: %v", r.frames, r.err)
	}
}

// A waitFor holds buffers up until its channel is closed.
type waitFor struct{ done chan struct{} }

func (w *waitFor) Process(b *buffers.Buffer, out pipeline.Output) error {
	<-w.done
	return out.Push(b)
}

func TestAClipGoesOnInAnotherFileWhenTheSizeChanges(t *testing.T) {
	small, large := footage(t, "a.ts", "-c:v libx264 -t 2"), footage(t, "b.ts", "-c:v libx264 -t 2 -s 96x64")
	runFFmpeg(t, "-i concat:"+small+"|"+large+" -c copy "+small+".ts")
	sink := briefClips(t)
	sink.PostRoll = time.Minute
	r := recordClips(t, decoded(small+".ts", crossingsAt(0), sink))
	if got := pictures(t, r.files...); len(r.files) != 2 || !slices.Equal(got, pictures(t, small, large)) {
		t.Errorf("%v hold %q: %v", r.files, got, r.err)
	}
}

func TestFromRecordsAnotherSource(t *testing.T) {
	large := footage(t, "b.mp4", "-c:v libx264 -s 96x64 -t 1")
	sink := briefClips(t)
	sink.From, sink.PostRoll = "large", time.Minute
	done := make(chan struct{})
	model := &scriptedModel{func(n int64) buffers.Results { <-done; return crossingsAt(1).finds(n) }}
	r := recordClips(t, pipeline.Chain{&core.VideoTestSrc{NumBuffers: 3}, model, sink},
		pipeline.Chain{pipeline.Named("large", &core.FileSrc{Location: large}), &libav.QTDemux{}, &streamEnd{done}})
	if len(r.files) != 1 || !strings.HasPrefix(filepath.Base(r.files[0]), "large-") ||
		!slices.Equal(pictures(t, r.files...), pictures(t, large)) {
		t.Errorf("recorded %v: %v", r.files, r.err)
	}
}

// A streamEnd is a sink that tells when its stream has ended.
type streamEnd struct{ done chan struct{} }

func (*streamEnd) Consume(*buffers.Buffer) error { return nil }

func (s *streamEnd) Flush(pipeline.Output) error {
	close(s.done)
	return nil
}

func TestASourceWithNoCodedVideoIsAnError(t *testing.T) {
	r := recordClips(t, decoded(footage(t, "a.avi", "-c:v mpeg4 -t 1"), crossingsAt(1, 3), briefClips(t)))
	if !errors.Is(r.err, output.ErrNotRecordable) || r.files != nil || !strings.Contains(r.err.Error(), "x264enc") {
		t.Errorf("recorded %v: %v", r.files, r.err)
	}
}

func TestClipSinkRefusals(t *testing.T) {
	for want, sink := range map[string]*output.ClipSink{
		"such as 22:00-06:00":       {Hours: "22-6"},
		"location has {date}":       {Location: "{date}.mp4"},
		"location must name files":  {Location: t.TempDir()},
		`no source is named "yard"`: {From: "yard"},
	} {
		if r := recordClips(
			t,
			pipeline.Chain{&core.VideoTestSrc{NumBuffers: 1}, crossingsAt(), sink},
		); !strings.Contains(
			fmt.Sprint(r.err),
			want,
		) {
			t.Errorf("got %v, want %s", r.err, want)
		}
	}
}

func TestBFramesWithoutTimestampsAreNotRecordedOutOfOrder(t *testing.T) {
	bare := footage(t, "a.h264", "-c:v libx264 -b_strategy 0")
	if r := recordClips(
		t,
		decoded(bare, crossingsAt(50), briefClips(t)),
	); !strings.Contains(
		fmt.Sprint(r.err),
		"h264parse",
	) {
		t.Errorf("recorded %v: %v", r.files, r.err)
	}
	parsed := pipeline.Chain{
		&core.FileSrc{Location: bare},
		&rtp.H264Parse{},
		&libav.DecodeBin{},
		crossingsAt(50),
		briefClips(t),
	}
	if r := recordClips(t, parsed); r.err != nil || len(r.files) != 1 {
		t.Errorf("with h264parse, recorded %v: %v", r.files, r.err)
	}
}

func TestFramesSayWhereTheyAreInTheirClip(t *testing.T) {
	source := footage(t, "a.mp4", "-bf 0")
	p, err := pipeline.New(decoded(source, crossingsAt(35), briefClips(t)))
	if err != nil {
		t.Fatal(err)
	}
	positions := map[int64]output.ClipPosition{}
	for b, err := range p.Frames(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		if position, isInClip := buffers.Attached[output.ClipPosition](b); isInClip {
			positions[b.Frame] = position
		}
	}
	if _, isInClip := positions[60]; isInClip || len(positions) < 10 {
		t.Fatalf("the positions are %v", positions)
	}
	shown := pictures(t, source)
	for _, frame := range []int64{35, 44} {
		position := positions[frame]
		fromThen := fmt.Sprintf("%s -copyts -vf trim=start=%.3f", position.File, position.At.Seconds())
		if pictures(t, fromThen)[0] != shown[frame] {
			t.Errorf("frame %d is not at %v", frame, position.At)
		}
	}
}

func TestTheBudgetChangesWhileRunning(t *testing.T) {
	sink := briefClips(t)
	p, err := pipeline.New(decoded(footage(t, "a.mp4", ""), crossingsAt(5, 45, 85), pipeline.Named("clips", sink)))
	if err != nil {
		t.Fatal(err)
	}
	for b, err := range p.Frames(t.Context()) {
		if err == nil && b.Frame == 70 {
			err = p.Set("clips", "max-bytes", "1")
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	left, _ := filepath.Glob(filepath.Join(filepath.Dir(sink.Location), "*"))
	if len(left) != 1 {
		t.Errorf("%q are left", left)
	}
}
