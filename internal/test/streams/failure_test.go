package streams

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
)

func TestABranchOfTheWrongFormatEndsNothingElse(t *testing.T) {
	out := &journal{}
	detector := pipeline.Chain{&vision.Preprocess{}, &vision.Infer{Model: meter(t, "a", 8)}, &vision.NMS{}}
	p := build(t, slices.Concat(pipeline.Chain{openFunnel()}, detector, pipeline.Chain{out}))
	parent := start(t.Context(), p)

	_, err := p.Branch("camera media=audio/x-raw says=true ! all.")
	wantError(t, err, "cannot link", "preprocess0", "audio/x-raw")
	equal(t, errors.Is(err, pipeline.ErrInvalid), true)

	err = branch(t, p, "camera name=silent media=audio/x-raw ! all.").Run(t.Context())
	wantError(t, err, "cannot link", "preprocess0", "audio/x-raw")

	must(t, branch(t, p, "camera name=good frames=3 ! all.").Run(t.Context()))
	p.Stop()
	must(t, parent())
	equal(t, out.of("silent"), whole(0))
	equal(t, out.of("good"), whole(3))
}

func TestAPanicIsAnErrorThatNamesTheElement(t *testing.T) {
	preprocess := func() *vision.Preprocess { return &vision.Preprocess{Width: 4, Height: 4, Color: "rgb"} }
	for name, c := range map[string]pipeline.Chain{
		"Process":        {&camera{Spoils: "panic"}, spoiler(), &journal{}},
		"behind a queue": {&camera{Spoils: "panic"}, &core.Queue{}, spoiler(), &journal{}},
		"Start":          {&camera{}, panicking("Start"), &journal{}},
		"StartStream":    {&camera{}, panicking("StartStream"), &journal{}},
		"a pick":         {&camera{}, panicking("pick"), &journal{}},
		"Wake":           {&camera{}, panicking("Wake"), &journal{}},
		"Go":             {&camera{}, panicking("Go"), &journal{}},
		"EndStream":      {&camera{Frames: 1}, panicking("EndStream"), &journal{}},
		"Flush":          {&camera{Frames: 1}, panicking("Flush"), &journal{}},
		"Close":          {&camera{Frames: 1}, panicking("Close"), &journal{}},
		"Trace":          {&camera{}, preprocess(), tracer("Trace"), &journal{}},
		"a result":       {&camera{}, preprocess(), tracer("result"), &journal{}},
	} {
		t.Run(name, func(t *testing.T) {
			err := build(t, c).Run(t.Context())
			wantError(t, err, "spoiler: panic: ", "goroutine ", "streams.")
			failure, _ := errors.AsType[*pipeline.Error](err)
			equal(t, failure.Element, "spoiler")
		})
	}
}

// A panicker panics in one of its methods.
type panicker struct{ in string }

func panicking(in string) pipeline.Element { return pipeline.Named("spoiler", &panicker{in}) }

func (p *panicker) at(method string) error {
	if method == p.in {
		panic("in " + method)
	}
	return nil
}

func (p *panicker) Start(h *pipeline.Host) error {
	h.WakeAt(time.Now())
	h.Go(func() error { return p.at("Go") })
	return p.at("Start")
}

func (p *panicker) NewPick() func(*buffers.Buffer) bool {
	return func(*buffers.Buffer) bool { return p.at("pick") == nil }
}

func (p *panicker) StartStream(buffers.Stream) error { return p.at("StartStream") }

func (*panicker) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }

func (p *panicker) Wake(pipeline.Output) error { return p.at("Wake") }

func (p *panicker) EndStream(buffers.Stream, pipeline.Output) error { return p.at("EndStream") }

func (p *panicker) Flush(pipeline.Output) error { return p.at("Flush") }

func (p *panicker) Close() error { return p.at("Close") }

type tracedPanicker struct{ panicker panicker }

func tracer(in string) pipeline.Element {
	return pipeline.Named("spoiler", &tracedPanicker{panicker{in}})
}

func (p *tracedPanicker) Trace(t *pipeline.Trace) error {
	t.Result(func(*buffers.Buffer, []tensor.Tensor) error { return p.panicker.at("result") }, t.Tensors...)
	return p.panicker.at("Trace")
}

// A logLines passes on each record that is written to it.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestAnErrorFailsOneStreamAndIsReportedAtOnce(t *testing.T) {
	out, steady, log := &journal{}, &core.AppSrc{}, make(logLines, 10)
	p := build(t,
		pipeline.Chain{pipeline.Named("all", &core.Funnel{}), spoiler(), out},
		pipeline.Chain{pipeline.Named("bad", &camera{Spoils: "error"}), pipeline.Ref("all")},
		pipeline.Chain{pipeline.Named("steady", steady), pipeline.Ref("all")})
	p.Log = slog.New(slog.NewTextHandler(log, nil))
	run := start(t.Context(), p)
	if line := <-log; !strings.Contains(line, "spoiler: a bad frame") {
		t.Errorf("it logged %s", line)
	}
	eventually(t, "the end of the bad stream", func() bool { return out.of("bad") == whole(2) })
	for n := range 3 {
		must(t, steady.PushBuffer(t.Context(), greyFrame(n)))
	}
	steady.End()
	wantError(t, run(), "spoiler: a bad frame")
	equal(t, out.of("steady"), whole(3))
}

func TestAFatalErrorStopsEveryStream(t *testing.T) {
	full := &function{func(*buffers.Buffer, pipeline.Output) error { return pipeline.Fatal(syscall.ENOSPC) }}
	p := build(t, pipeline.Chain{openFunnel(), full, &journal{}})
	parent := start(t.Context(), p)
	silent := start(t.Context(), branch(t, p, "appsrc ! all."))
	eventually(t, "the silent branch", func() bool { return len(p.Stats().Sources) == 1 })
	equal(t, errors.Is(branch(t, p, "camera ! all.").Run(t.Context()), syscall.ENOSPC), true)
	equal(t, errors.Is(parent(), syscall.ENOSPC), true)
	must(t, silent())
}

func TestAStreamThatFailsInABatchSparesTheOthers(t *testing.T) {
	out := &journal{}
	infer := &vision.Infer{Model: meter(t, "a", 8), BatchSize: 4, BatchTimeout: time.Hour}
	p := build(t, pipeline.Chain{openFunnel(), &vision.Preprocess{}, infer, &vision.NMS{}, spoiler(), out})
	parent := start(t.Context(), p)
	in := branch(t, p, "appsrc name=bad ! all.")
	bad := start(t.Context(), in)
	spoiled := greyFrame(0)
	spoiled.Value = "error"
	must(t, in.Element("bad").(*core.AppSrc).PushBuffer(t.Context(), spoiled))
	eventually(t, "the bad frame", func() bool { return p.Stats().Elements["infer0"].Buffers == 1 })
	must(t, branch(t, p, "camera name=good frames=9 ! all.").Run(t.Context())) // its third frame fills the batch
	wantError(t, bad(), "spoiler: a bad frame")
	p.Stop()
	must(t, parent())
	equal(t, out.of("good"), whole(9))
}

func TestABranchThatStopsInAnothersBatchSparesIt(t *testing.T) {
	entered, out := make(chan bool, 1), &journal{}
	request := &function{func(b *buffers.Buffer, out pipeline.Output) error {
		if b.Source != "leaver" {
			return out.Push(b)
		}
		entered <- true
		<-b.Stream.Context().Done()
		return b.Stream.Context().Err()
	}}
	infer := &vision.Infer{Model: meter(t, "a", 8), BatchSize: 4, BatchTimeout: time.Hour}
	p := build(t, pipeline.Chain{openFunnel(), &vision.Preprocess{}, infer, &vision.NMS{}, request, out})
	parent := start(t.Context(), p)
	leaver := branch(t, p, "appsrc name=leaver ! all.")
	left := start(t.Context(), leaver)
	must(t, leaver.Element("leaver").(*core.AppSrc).PushBuffer(t.Context(), greyFrame(0)))
	eventually(t, "its frame", func() bool { return p.Stats().Elements["infer0"].Buffers == 1 })
	good := start(t.Context(), branch(t, p, "camera name=good frames=9 ! all."))
	<-entered
	leaver.Stop()
	must(t, errors.Join(left(), good()))
	p.Stop()
	must(t, parent())
	equal(t, out.of("good"), whole(9))
}

// A pair gives the streams a and b, and says when both have begun.
type pair struct{ begun chan struct{} }

func (p *pair) Run(_ context.Context, out pipeline.Output) error {
	for n := range 6 {
		b := greyFrame(n / 2)
		b.Source = []string{"a", "b"}[n%2]
		if err := out.Push(b); err != nil {
			return err
		}
		if n == 1 {
			close(p.begun)
		}
	}
	return nil
}

func TestOneOfASourcesStreamsFailsAlone(t *testing.T) {
	source, out := &pair{make(chan struct{})}, &journal{}
	refuseA := &function{func(b *buffers.Buffer, out pipeline.Output) error {
		if b.Source == "a" {
			<-source.begun
			return errors.New("not a")
		}
		return out.Push(b)
	}}
	wantError(t, build(t, pipeline.Chain{source, &core.Queue{}, refuseA, out}).Run(t.Context()), "not a")
	equal(t, out.of("b"), whole(3))
}

func TestARenamedStreamsErrorIsItsBranchs(t *testing.T) {
	rename := &function{func(b *buffers.Buffer, out pipeline.Output) error {
		b.Source = "shop/" + b.Source
		return out.Push(b)
	}}
	p := build(t, pipeline.Chain{openFunnel(), rename, spoiler(), &journal{}})
	parent := start(t.Context(), p)
	steady := start(t.Context(), branch(t, p, "videotestsrc is-live=true ! all."))
	eventually(t, "a steady frame", func() bool { return p.Stats().Frames > 0 })
	wantError(t, branch(t, p, "camera spoils=error ! all.").Run(t.Context()), "a bad frame")
	p.Stop()
	must(t, errors.Join(steady(), parent()))
}

func TestAFrameThatFileSinkCannotReadEndsOnlyItsBranch(t *testing.T) {
	p := build(t, pipeline.Chain{openFunnel(), &core.FileSink{Location: filepath.Join(t.TempDir(), "frames")}})
	parent := start(t.Context(), p)
	wantError(t, branch(t, p, "camera media=video/x-raw ! all.").Run(t.Context()), "filesink0")
	must(t, branch(t, p, "camera frames=1 ! all.").Run(t.Context()))
	p.Stop()
	must(t, parent())
}
