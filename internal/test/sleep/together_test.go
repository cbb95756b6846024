//go:build cgo

package sleep

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

func TestSomeoneWhoStandsKeepsBoxAndTrack(t *testing.T) {
	t.Parallel()
	stands := visit{from: 46, stops: 60, to: 700}
	s := scene{name: "stands.mp4", encoding: h264, frames: stands.to, visits: []visit{stands}}
	got := run(t, decoded(t, s), rate(5, 1), gated(), &vision.Track{})
	got.wantAsleep(t, 5*group, s.frames)
	standing := got.between(stands.stops, stands.to)
	if standing.sightings() != len(standing) {
		t.Fatalf("the visitor was lost:%v", got.results)
	}
	first := standing[0].detections[0]
	for _, r := range standing {
		if d := r.detections[0]; d.Track == 0 || d.Track != first.Track || d.Box != first.Box {
			t.Fatalf("frame %d has %+v, want %+v", r.frame, d, first)
		}
	}
}

func TestWhatAppearsAtOnceSoonHasATrack(t *testing.T) {
	t.Parallel()
	appears := stays.visits[0]
	got := run(t, decoded(t, stays), rate(5, 1), gated(), &vision.Track{})
	later := got.between(appears.from+100, appears.to) // from ten seconds on
	if later.sightings() != len(later) || later[0].detections[0].Track == 0 {
		t.Errorf("it has no track by frame %d:%v", later[0].frame, got.results)
	}
}

// The visit begins at 13.3 s, and is found only with the key frame at 14 s.
func TestAClipKeepsItsPreRollThoughResultsAreLate(t *testing.T) {
	t.Parallel()
	coded := packets(t, noisy)
	want := run(t, decoded(t, noisy)).between(5*group, longVisit.from+frameRate+1)
	for _, source := range []pipeline.Element{file(t, noisy), live(coded)} {
		path := filepath.Join(t.TempDir(), "clip.mp4")
		recorder := &output.ClipSink{Location: path, PreRoll: 1500 * time.Millisecond, PostRoll: time.Second}
		got := run(t, source, &libav.DecodeBin{}, gated(), recorder)
		got.wantAsleep(t, 4*group, 6*group)
		clip := run(t, &core.FileSrc{Location: path}, &libav.DecodeBin{}).results
		if len(clip) != len(want) || clip[0].checksum != want[0].checksum {
			t.Errorf("the clip has %d frames, want the %d from frame %d on", len(clip), len(want), want[0].frame)
		}
	}
}

func TestExplainSaysHowAStreamIsWatched(t *testing.T) {
	t.Parallel()
	short := scene{name: "short.mp4", encoding: h264, frames: 3}
	for _, c := range []struct {
		scene
		says  string
		needs int // frames, at most
	}{
		{quiet, "the sizes of coded frames wake it", 2 * group},
		{noisy, "tell too little; results are up to 2s late", 2 * group},
		{busy, "has not slept so far, as the picture has not been still", 70},
		{short, "", short.frames},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			// The camera falls silent without ending, so only the decoder's report can end the run in time.
			camera := live(packets(t, c.scene)[:c.needs])
			camera.pushed = func(ctx context.Context, count int) {
				if count == c.needs && c.says != "" {
					<-ctx.Done()
				}
			}
			for _, source := range []pipeline.Element{file(t, c.scene), camera} {
				p := build(t, chain(source, &libav.DecodeBin{}, gated(), &log{}))
				plan, err := p.Explain(patiently(t))
				must(t, err)
				wantIn(t, plan.String(), c.says)
			}
		})
	}
}
