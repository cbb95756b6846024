//go:build cgo && unix

package output_test

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func named(source string, chain pipeline.Chain) pipeline.Chain {
	chain[0] = pipeline.Named(source, chain[0])
	return chain
}

// recordAs records one clip of some footage, as a source of the given name, and returns the clip's name.
func recordAs(t *testing.T, source, footage, location string, budget int64) string {
	t.Helper()
	sink := briefClips(t)
	sink.Location, sink.MaxBytes = location, budget
	r := recordClips(t, named(source, decoded(footage, crossingsAt(15), sink)))
	if r.err != nil || len(r.files) == 0 {
		t.Fatalf("recorded %v: %v", r.files, r.err)
	}
	return r.files[0]
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func writeOld(t *testing.T, name string, data []byte) {
	t.Helper()
	if os.WriteFile(name, data, 0o666) != nil || os.Chtimes(name, time.Unix(1, 0), time.Unix(1, 0)) != nil {
		t.Fatal("cannot write", name)
	}
}

func TestTheBudgetTakesOnlyItsOwnOldestClips(t *testing.T) {
	path, folder := footage(t, "a.mp4", "-c:v libx264"), t.TempDir()
	location := filepath.Join(folder, "{source}", "clip.mp4")
	oldest := recordAs(t, "../a/*", path, location, 0)
	if oldest != filepath.Join(folder, "_._a__", "clip.mp4") {
		t.Fatalf("recorded %s", oldest)
	}
	clip := must(os.ReadFile(oldest))
	renamed, foreign := strings.Replace(oldest, ".mp4", "-kept.mp4", 1), strings.Replace(oldest, ".mp4", "-2.mp4", 1)
	writeOld(t, oldest, clip)
	writeOld(t, renamed, clip)
	writeOld(t, foreign, make([]byte, 1<<20))
	budget := int64(len(clip)) * 5 / 2
	second, third := recordAs(t, "../a/*", path, location, budget), recordAs(t, "../a/*", path, location, budget)
	if got := must(
		filepath.Glob(filepath.Join(folder, "*", "*")),
	); !slices.Equal(
		got,
		[]string{foreign, second, third, renamed},
	) {
		t.Errorf("left %v", got)
	}
}

func TestTheBudgetLeavesOtherSourcesClips(t *testing.T) {
	path := footage(t, "a.mp4", "-c:v libx264")
	for _, pattern := range []string{"{source}-{time}.mp4", "{time}.mp4", "{source}.mp4"} {
		location := filepath.Join(t.TempDir(), pattern)
		others := []string{recordAs(t, "cam_a", path, location, 0), recordAs(t, "cam a-2", path, location, 0)}
		own := must(os.Open(recordAs(t, "cam a", path, location, 0)))
		defer own.Close()
		recordAs(t, "cam a", path, location, 1)
		if now, err := os.Stat(own.Name()); err == nil && os.SameFile(now, must(own.Stat())) {
			t.Errorf("%s: its own old clip is still there", pattern)
		}
		if !exists(others[0]) || !exists(others[1]) {
			t.Errorf("%s: one of %v is gone", pattern, others)
		}
	}
}

func TestSourcesWithoutNamesAreKnownByWhatTheyRead(t *testing.T) {
	one, other := footage(t, "a.mp4", "-c:v libx264 -t 3"), footage(t, "b.mp4", "-c:v libx264 -t 3")
	location := filepath.Join(t.TempDir(), "{source}-{time}.mp4")
	for _, path := range []string{one, other, other} {
		recordAs(t, "", path, location, 1)
	}
	clips := must(filepath.Glob(filepath.Dir(location) + "/*"))
	if len(clips) != 2 {
		t.Errorf("left %v, want one clip of each file", clips)
	}
}

func TestTheBudgetTakesClipsOfTheFirstFormByTheirNames(t *testing.T) {
	path, folder := footage(t, "a.mp4", "-c:v libx264"), t.TempDir()
	location := filepath.Join(folder, "{source}-{time}.mp4")
	clip := must(os.ReadFile(recordAs(t, "yard", path, location, 0)))
	box := bytes.Index(clip, []byte("freeWeft source ")) - 4
	clip = slices.Delete(clip, box, box+32)
	own, other := filepath.Join(
		folder,
		"yard-2020-01-01_00-00-00.mp4",
	), filepath.Join(
		folder,
		"hall-2020-01-01_00-00-00.mp4",
	)
	writeOld(t, own, clip)
	writeOld(t, other, clip)
	recordAs(t, "yard", path, location, 1)
	if exists(own) || !exists(other) {
		t.Errorf("left %v", must(filepath.Glob(folder+"/*")))
	}
}

func TestTheBudgetLeavesAClipThatIsInUse(t *testing.T) {
	path := footage(t, "a.mp4", "-c:v libx264")
	location := filepath.Join(t.TempDir(), "{source}-{time}.mp4")
	sink := &output.ClipSink{Location: location, PostRoll: time.Hour}
	var open string
	for b, err := range must(pipeline.New(named("filesrc0", decoded(path, crossingsAt(0), sink)))).Frames(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		if b.Frame == 0 {
			open = b.Events[1].File
		}
		if b.Frame == 50 { // another pipeline, whose source has the same name
			for must(os.Stat(open)).Size() == 0 {
				time.Sleep(time.Millisecond)
			}
			recordAs(t, "filesrc0", path, location, 1)
		}
	}
	recordAs(t, "filesrc0", open, location, 1) // and one that reads it
	if !slices.Equal(pictures(t, open), pictures(t, path)) {
		t.Error("the clip is not whole")
	}
}

func TestSourcesInAnyScriptKeepTheirNames(t *testing.T) {
	path, folder := footage(t, "a.mp4", "-c:v libx264 -t 2"), t.TempDir()
	long := strings.Repeat("क", 40)
	for source, want := range map[string]string{
		"कमरा": "कमरा", "कमरे": "कमरे", "ห้อง": "ห้อง", "🚗": "", "🚲": "", long + "1": "", long + "2": "",
	} {
		name := recordAs(t, source, path, filepath.Join(folder, "{source}", "clip.mp4"), 0)
		if filepath.Base(name) != "clip.mp4" || want != "" && filepath.Base(filepath.Dir(name)) != want {
			t.Errorf("%s has the clip %s", source, name)
		}
	}
}

// A camera plays a file as a live source, whose own clock may be wrong.
type camera struct {
	path       string
	clockError time.Duration
}

func (*camera) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: buffers.MustParseCaps("video/x-h264"), Traits: pipeline.Live}
}

func (c *camera) Run(ctx context.Context, out pipeline.Output) error {
	demuxed := must(pipeline.New(pipeline.Chain{&core.FileSrc{Location: c.path}, &libav.QTDemux{}}))
	for b, err := range demuxed.Frames(ctx) {
		if err != nil {
			return err
		}
		b.Source, b.Arrived, b.Time = "", time.Now(), time.Now().Add(c.clockError)
		if err := out.Push(b); err != nil {
			return err
		}
	}
	return nil
}

// live returns a chain in which nothing is dropped, though its source is live.
func (c *camera) live(then ...pipeline.Element) pipeline.Chain {
	return append(pipeline.Chain{c, &core.Queue{Leaky: "no"}, &libav.DecodeBin{}, &core.Queue{Leaky: "no"}}, then...)
}

func TestSchedulesAndNamesGoByThisMachinesClock(t *testing.T) {
	sink := briefClips(t)
	sink.Hours = time.Now().Add(-time.Hour).Format("15:04-") + time.Now().Add(time.Hour).Format("15:04")
	wrong := &camera{path: footage(t, "a.mp4", "-c:v libx264 -t 2"), clockError: 8 * time.Hour}
	r := recordClips(t, wrong.live(crossingsAt(5), sink))
	if len(r.files) != 1 {
		t.Fatalf("recorded %v: %v", r.files, r.err)
	}
	stamp := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(r.files[0]), "camera0-"), ".mp4")
	named := must(time.ParseInLocation("2006-01-02_15-04-05", stamp, time.Local))
	if time.Since(named).Abs() > 2*time.Hour {
		t.Errorf("the clip is named %s", r.files[0])
	}
}

func TestRecordingResumesOnceItCan(t *testing.T) {
	path := footage(t, "a.mp4", "-c:v libx264 -bf 0")
	for name, isBlocked := range map[string]bool{
		"the folder is removed":              false,
		"nothing can be written for a while": true,
	} {
		folder := filepath.Join(t.TempDir(), "clips")
		sink := &output.ClipSink{Location: filepath.Join(folder, "{time}.mp4"), PostRoll: time.Hour}
		p := must(pipeline.New((&camera{path: path}).live(crossingsAt(0), sink)))
		p.Log = slog.New(slog.DiscardHandler)
		var announced []string
		for b, err := range p.Frames(t.Context()) {
			if err != nil {
				t.Fatal(name, err)
			}
			for _, e := range b.Events {
				announced = append(announced, e.File)
			}
			switch b.Frame {
			case 25:
				_ = os.RemoveAll(folder)
				if isBlocked {
					writeOld(t, folder, nil)
				}
			case 45:
				for !strings.Contains(string(must(json.Marshal(p.Stats()))), `"failed"`) {
					time.Sleep(time.Millisecond)
				}
			case 55:
				_ = os.Remove(folder) // if it is the file that stood in the way
			}
		}
		clips := must(filepath.Glob(folder + "/*"))
		if got, want := pictures(
			t,
			clips...), pictures(t, path)[60:]; len(got) < len(want) ||
			!slices.Equal(got[len(got)-len(want):], want) {
			t.Errorf("%s: %v have %d frames, want the last %d at least", name, clips, len(got), len(want))
		}
		if len(announced) > 3 { // the crossing, and two clips
			t.Errorf("%s: there are events for %q", name, announced)
		}
	}
}

func TestAFileWhoseClipIsMissingFails(t *testing.T) {
	sink := briefClips(t)
	removal := &scriptedModel{func(n int64) buffers.Results {
		if n == 20 {
			_ = os.RemoveAll(filepath.Dir(sink.Location))
		}
		return crossingsAt(15).finds(n)
	}}
	path := footage(t, "a.mp4", "-c:v libx264")
	r := recordClips(t, decoded(path, removal, sink))
	if r.err == nil || !strings.Contains(r.err.Error(), "a clip of filesrc0 is cut or missing") {
		t.Errorf("got %v", r.err)
	}

	sink = briefClips(t)
	download := &markedAsFile{pipelinetest.Run(t, nil, &core.FileSrc{Location: path}, &libav.QTDemux{})}
	r = recordClips(t, pipeline.Chain{pipeline.Named("download", download), &libav.DecodeBin{}, removal, sink})
	if r.err == nil || !strings.Contains(r.err.Error(), "a clip of download is cut or missing") {
		t.Errorf("got %v", r.err)
	}
}
