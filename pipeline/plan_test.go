package pipeline_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

func explain(t *testing.T, line string) pipeline.Plan {
	t.Helper()
	plan, err := parse(t, line).Explain(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestPlannerAddsQueues(t *testing.T) {
	const camera = packets + "is-live=true name=a "
	for line, want := range map[string]string{
		packets + "! depay ! decode ! fakesink":          "appsrc0 depay0 decode0 fakesink0",
		camera + "! depay ! decode ! prepare ! fakesink": "a depay0 | queue0 decode0 | queue1 prepare0 fakesink0",
		camera + "! queue ! depay ! decode ! videorate ! fakesink": "a | queue0 depay0 | queue1 decode0 videorate0 | " +
			"queue2 fakesink0",
		camera + "! identity sync=true ! fakesink":             "a | queue0 identity0 fakesink0",
		"appsrc ! tee ! fakesink":                              "appsrc0 tee0 fakesink0",
		"appsrc ! tee name=t ! fakesink t. ! queue ! fakesink": "appsrc0 t | queue1 fakesink0 | queue0 fakesink1",
		camera + "! funnel name=f ! fakesink appsrc ! f.":      "a | queue0 | appsrc0 | f fakesink0",
	} {
		synctest.Test(t, func(t *testing.T) {
			if got := elementsByThread(explain(t, line)); got != want {
				t.Errorf("%s\n got %s\nwant %s", line, got, want)
			}
		})
	}
}

func TestExplain(t *testing.T) {
	name := filepath.Join(t.TempDir(), "frames")
	plan := explain(t, `videotestsrc is-live=true name="\"cam\"" ! video/x-raw,format=RGB,width=2,height=2 ! `+
		"video/x-raw,format=BGR ! filesink location="+pipeline.Quote(name))
	const rest = ",framerate=30/1,height=2,width=2"
	want := `thread 1
  "cam" (live)
    -> capsfilter0: video/x-raw,format=RGB` + rest + `
  capsfilter0
    -> videoconvert0: video/x-raw,format=RGB` + rest + `
  videoconvert0 (added because capsfilter1 does not take video/x-raw,format=RGB` + rest + `; one copy a frame)
    -> capsfilter1: video/x-raw,format=BGR` + rest + `
  capsfilter1
    -> queue0: video/x-raw,format=BGR` + rest + `
thread 2
  queue0 (added so that "cam" never waits; drops nothing, as its branch records)
    -> filesink0: video/x-raw,format=BGR` + rest + `
  filesink0
`
	if plan.String() != want {
		t.Errorf("got\n%vwant\n%s", plan, want)
	}
	if !strings.Contains(plan.Dot(), `"\"cam\"" -> "capsfilter0" [label=" video/x-raw,format=RGB`) {
		t.Errorf("got\n%s", plan.Dot())
	}
	if _, err := os.Stat(name); err == nil {
		t.Error("the file was written")
	}
}

func TestExplainGivesUpOnASilentSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		plan := explain(t, packets+"is-live=true ! depay ! appsink").String()
		if !strings.Contains(plan, "-> queue0: not yet known; within video/x-h264") ||
			time.Since(start) != 3*time.Second {
			t.Errorf("after %v:\n%s", time.Since(start), plan)
		}
	})
}

func TestWhatAHostKnows(t *testing.T) {
	live := func() *source { return &source{script: ruled(rule{Traits: pipeline.Live})} }
	for name, c := range map[string]struct {
		a, b           *source
		live, onlyLive bool
	}{
		"files":             {&source{}, &source{}, false, false},
		"cameras":           {live(), live(), true, true},
		"a camera and file": {live(), &source{}, true, false},
	} {
		end, middle := &sink{}, &filter{}
		middle.start = func(h *pipeline.Host) error {
			if h.Name() != "filter0" || h.Live() != c.live || h.OnlyLive() != c.onlyLive {
				t.Errorf("%s: %s is live: %v, and only live: %v", name, h.Name(), h.Live(), h.OnlyLive())
			}
			if len(pipeline.Upstream[*source](h)) != 2 || !slices.Equal(pipeline.Downstream[*sink](h), []*sink{end}) {
				t.Errorf("%s: the neighbours are wrong", name)
			}
			return nil
		}
		run(t, build(t, chain{c.a, pipeline.Named("f", &core.Funnel{}), middle, end}, chain{c.b, pipeline.Ref("f")}))
	}
}

func TestStats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from := &source{formats: frames(100)}
		from.run = func(_ context.Context, out output) error {
			from.host.Count(nil, pipeline.PacketsLost, 7)
			from.host.Progress(0.5)
			return out.Push(buffers.FromBytes(buffers.Format{Media: "application/x-rtp"}, nil))
		}
		slow := &filter{}
		slow.process = func(b buffer, out output) error {
			if b.Frame >= 90 {
				slow.host.Count(nil, pipeline.Dropped, 1)
				return nil
			}
			time.Sleep(10 * time.Millisecond)
			return out.Push(b)
		}
		end := &sink{consume: func(b buffer) error {
			if b.Frame == 50 {
				time.Sleep(990 * time.Millisecond)
			}
			return nil
		}}
		stats := run(t, build(t, chain{from, slow, end})).Stats()
		const totals = `"frames":90,"dropped":10,"copies":0,"uploads":0,"downloads":0,` +
			`"frame_uploads":0,"frame_downloads":0,"packets_lost":7,` +
			`"reconnects":0,"latency_ms":{"p50":9.955,"p99":982.604}`
		const want = `{` + totals + `,"sources":{"source0":{` + totals + `}},` +
			`"elements":{"filter0":{"buffers":101,"time_ms":910,"counters":{"dropped":10}},` +
			`"sink0":{"buffers":91,"time_ms":990},` +
			`"source0":{"buffers":0,"time_ms":0,"counters":{"packets_lost":7}}}}`
		if got, _ := json.Marshal(stats); string(got) != want || stats.Progress != 0.5 || stats.Live {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	})
}

func TestStatsAndPlanWhileRunning(t *testing.T) {
	p := parse(t, "videotestsrc name=a num-buffers=300 ! video/x-raw,width=4,height=4 ! "+
		"tee name=t ! video/x-raw,width=2 ! fakesink  t. ! videorate max-rate=1 ! fakesink "+
		"videotestsrc name=b num-buffers=20 ! fakesink")
	ctx, done := context.WithCancel(t.Context())
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		for ctx.Err() == nil {
			_, _, _ = p.Stats(), p.Plan(), p.Element("t")
		}
	}()
	stats := run(t, p).Stats()
	done()
	<-watched
	if stats.Frames != 320 || stats.Sources["a"].Frames != 300 || stats.Sources["b"].Frames != 20 ||
		stats.Progress != 1 {
		t.Errorf("got %+v", stats)
	}
}
