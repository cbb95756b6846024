package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

const packets = "appsrc caps=application/x-rtp "

var badLines = map[string]string{
	"videotestsrc !":         `column 14: "!" needs an element on each side`,
	"videotestsrc ! fakesnk": `unknown element "fakesnk"; did you mean "fakesink"?`,
	"videotestsrc ! decodebin": `decodebin is not linked into this program; ` +
		`add: import _ "github.com/weft/weft/elements/libav"`,
	"videotestsrc num-bufers=1":  `videotestsrc: unknown property "num-bufers"; did you mean "num-buffers"?`,
	"videotestsrc pattern=plaid": `videotestsrc0: pattern="plaid": it must be one of smpte, snow`,
	"filesrc ! fakesink":         "filesrc0: location must be set: the file to read",
	"videotestsrc ! video/x-raw,width=-1": `capsfilter: caps="video/x-raw,width=-1": ` +
		`width=-1: it must be a whole number above 0`,
	"appsrc name=a ! fakesink name=a":     `two elements are named "a"`,
	"appsrc ! tee name=tee1 te1. ! queue": `no element is named "te1"; did you mean "tee1"?`,

	"appsrc ! fakesink ! queue":              "cannot link fakesink0 to queue0: fakesink0 is a sink, and has no output",
	"appsrc ! appsrc":                        "appsrc1 is a source, and has no input",
	"appsrc name=a ! fakesink a. ! fakesink": `a already feeds fakesink0; put a "tee" after it`,
	"appsrc ! fakesink name=s appsrc ! s.":   `s already has an input from appsrc0; put a "funnel" before it`,

	"appsrc ! tee name=t t.video_0 ! fakesink":            `t has no pad "video_0", only src_%u`,
	"appsrc ! tee name=t t.src_0 ! queue t.src_0 ! queue": `t.src_0 is linked twice`,

	"appsrc ! fakesink queue ! fakesink":       `nothing feeds queue0; put a source, or a missing "!", before it`,
	"appsrc ! funnel name=f ! tee name=t ! f.": "f is fed by a loop of links",
	"appsrc ! fakesink identity name=i ! i.":   "i is fed by a loop of links",
	"appsrc ! queue":                           `queue0 feeds nothing; end its chain with a sink`,

	"videotestsrc ! video/x-h264 ! fakesink": "cannot link videotestsrc0 to capsfilter0: " +
		"videotestsrc0 gives video/x-raw, capsfilter0 takes video/x-h264",
	"videotestsrc ! prepare ! model ! model": "model0 gives a model's outputs, model1 takes a tensor float32[1,3,8,8]",
	"videotestsrc ! appsink tensors=true":    `appsink0 takes tensors; add "prepare"`,

	"appsrc caps=video/x-raw,framerate=9/1 ! video/x-raw,framerate=1/1": `; add "videorate"`,

	packets + "! decode": "cannot link appsrc0 to decode0: appsrc0 gives application/x-rtp, " +
		`decode0 takes video/x-h264; add "depay"`,
	packets + "! application/x-rtp,payload=96 ! model": "cannot link appsrc0 to model0: " +
		`appsrc0 gives application/x-rtp, model0 takes a tensor float32[1,3,8,8]; add "depay ! decode ! prepare"`,
}

func TestBadLines(t *testing.T) {
	for line, want := range badLines {
		p, err := pipeline.Parse(line)
		if err == nil {
			err = p.Run(t.Context())
		}
		wantError(t, err, want)
		if !errors.Is(err, pipeline.ErrInvalid) {
			t.Errorf("%s: %v is not ErrInvalid", line, err)
		}
	}
}

func TestBadChains(t *testing.T) {
	twice := &core.Queue{}
	needs := func(r allocator.Requirement) script { return ruled(rule{Memory: []allocator.Requirement{r}}) }
	for want, c := range map[string]chain{
		"the pipeline is empty":                       nil,
		"<nil> is not a pointer to a struct":          {nil},
		"core.Tee is not a pointer to a struct":       {&core.AppSrc{}, core.Tee{}},
		"*core.Tee is not a pointer to a struct":      {&core.AppSrc{}, (*core.Tee)(nil)},
		"queue0 is used twice":                        {&core.AppSrc{}, twice, twice},
		"queue0: max-size-buffers=-1: it must be at ": {&core.AppSrc{}, &core.Queue{MaxSizeBuffers: -1}},
		"filter0 wants shared memory; sink0 wants device memory": {
			&source{},
			&filter{script: needs(allocator.Requirement{Domain: allocator.Shared})},
			&sink{script: needs(allocator.Requirement{Domain: allocator.Device})},
		},
	} {
		_, err := pipeline.New(c)
		wantError(t, err, want)
		if !errors.Is(err, pipeline.ErrInvalid) {
			t.Errorf("%v is not ErrInvalid", err)
		}
	}
}

func TestNames(t *testing.T) {
	type h264 struct{ passes }
	chosen := &core.Identity{}
	p := build(
		t,
		chain{pipeline.Ref("identity0"), &core.Identity{}, &h264{}, &passes{}, &passes{}},
		chain{&source{}, pipeline.Named("identity0", chosen)},
	)
	const want = "source0 identity0 identity1 h264-0 passes0 passes1"
	got := elementsByThread(p.Plan())
	if got != want || p.Element("identity0") != chosen || p.Element("none") != nil {
		t.Errorf("got %s", got)
	}
}

func TestRegisterRefuses(t *testing.T) {
	for want, register := range map[string]func(){
		"queue is registered twice": func() { pipeline.Register[passes]("queue", "") },
		"with a method Run":         func() { pipeline.Register[struct{}]("nothing", "") },
	} {
		func() {
			defer func() { wantError(t, fmt.Errorf("%v", recover()), want) }()
			register()
		}()
	}
}

func TestLimits(t *testing.T) {
	var multiplying, growing strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&multiplying, " ! a/b,x%d=1;a/b,x%[1]d=2", i)
		fmt.Fprintf(&growing, " ! a/b,a-field-with-a-very-long-name-%0200d=1", i)
	}
	for line, want := range map[string]string{
		"appsrc" + strings.Repeat(" ! queue", 10_000): `"elements" limit of 10000`,
		"appsrc" + strings.Repeat(" ", 1<<20):         `"launch line" limit`,
		"appsrc" + multiplying.String():               "the formats that could pass take over",
		"appsrc" + growing.String():                   "the formats that could pass take over",
	} {
		_, err := pipeline.Parse(line)
		wantError(t, err, want)
	}
	long := chain{&source{}}
	for range 10_000 {
		long = append(long, &passes{})
	}
	_, err := pipeline.New(long)
	wantError(t, err, `"elements" limit of 10000`)
}

const tiny = "videotestsrc num-buffers=2 ! video/x-raw,width=2,height=2 "

// Allocation stands in for time, which a busy machine cannot measure.
func TestCostIsLinearUpToTheLimit(t *testing.T) {
	for name, builder := range map[string]func(n int) *pipeline.Pipeline{
		"long": func(n int) *pipeline.Pipeline {
			c := chain{&source{formats: frames(2)}}
			for range n - 2 {
				aligned := rule{Takes: caps("video/x-raw"), Memory: []allocator.Requirement{{Align: 16}}}
				c = append(c, &filter{script: ruled(aligned)})
			}
			return build(t, append(c, &sink{}))
		},
		"wide": func(n int) *pipeline.Pipeline {
			return parse(t, tiny+"! tee name=t"+strings.Repeat(" t. ! identity ! identity ! fakesink", n/3-1))
		},
		"many sources": func(n int) *pipeline.Pipeline {
			return parse(t, "funnel name=f ! fakesink "+strings.Repeat(tiny+"! identity ! identity ! f. ", n/4-1))
		},
		"splits and joins": func(n int) *pipeline.Pipeline {
			var line strings.Builder
			for i := range n/4 - 1 {
				fmt.Fprintf(&line, " ! tee name=t%d ! identity ! funnel name=f%[1]d", i)
				fmt.Fprintf(&line, " t%d. ! identity ! f%[1]d. f%[1]d.", i)
			}
			return parse(t, "videotestsrc num-buffers=0"+line.String()+" ! fakesink")
		},
	} {
		t.Run(name, func(t *testing.T) {
			cost := func(n int) uint64 {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				p := run(t, builder(n))
				_, _ = p.Plan().Dot(), p.Stats()
				runtime.ReadMemStats(&after)
				return after.TotalAlloc - before.TotalAlloc
			}
			if small, large := cost(1000), cost(10_000); large > 15*small {
				t.Errorf("1,000 elements take %d bytes, and 10,000 take %d", small, large)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for line := range badLines {
		f.Add(line)
	}
	f.Add(tiny + "! tee name=t ! videorate max-rate=1 ! funnel name=f ! fakesink t. ! queue leaky=2 ! f.")
	f.Fuzz(func(t *testing.T, line string) {
		p, err := pipeline.Parse(line)
		if err == nil {
			cancelled, cancel := context.WithCancel(t.Context())
			cancel() // so that it is planned, and no file is touched
			_, err = p.Explain(cancelled)
		}
		if !errors.Is(err, pipeline.ErrInvalid) && !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
	})
}
