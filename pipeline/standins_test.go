package pipeline_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/weft/weft/buffers"
	_ "github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func init() {
	pipeline.Register[scaler]("videoscale", "")
	pipeline.Register[recolourer]("videoconvert", "")
	pipeline.Register[depay]("depay", "")
	pipeline.Register[decode]("decode", "")
	pipeline.Register[prepare]("prepare", "")
	pipeline.Register[model]("model", "")
}

var (
	caps      = buffers.MustParseCaps
	errBroken = errors.New("it broke")
)

type (
	buffer = *buffers.Buffer
	output = pipeline.Output
	rule   = pipeline.Rule
	chain  = pipeline.Chain
)

// A converter gives blank frames of the format that is wanted.
type converter struct{ wanted buffers.Caps }

func (c *converter) Start(h *pipeline.Host) error {
	c.wanted = h.Outputs()[0].Wanted()
	return nil
}

func (c *converter) convert(b buffer, out output, keeps ...string) error {
	f := c.wanted.Without(keeps...).Fixate(b.Format)
	if f == b.Format {
		return out.Push(b)
	}
	frame, err := out.NewFrame(f)
	if err != nil {
		return err
	}
	defer frame.Release()
	frame.Inherit(b)
	return out.Push(frame)
}

type scaler struct{ converter }

func (*scaler) Rule() rule {
	return rule{Takes: buffers.KnownVideo, Changes: []string{"width", "height"}}
}
func (s *scaler) Process(b buffer, out output) error { return s.convert(b, out, "format") }

type recolourer struct{ converter }

func (*recolourer) Rule() rule { return rule{Takes: buffers.KnownVideo, Changes: []string{"format"}} }
func (r *recolourer) Process(b buffer, out output) error {
	return r.convert(b, out, "width", "height")
}

type passes struct{}

func (*passes) Process(b buffer, out output) error { return out.Push(b) }

// These have the rules of the main job's elements, and no more.
type (
	depay   struct{ passes }
	decode  struct{ passes }
	prepare struct{ passes }
	model   struct{ passes }
)

func (*depay) Rule() rule {
	return rule{Takes: caps("application/x-rtp"), Gives: caps("video/x-h264"), Traits: pipeline.Quick}
}

func (*decode) Rule() rule {
	return rule{Takes: caps("video/x-h264"), Gives: buffers.KnownVideo, Traits: pipeline.Decodes}
}
func (*prepare) Rule() rule      { return rule{Takes: buffers.KnownVideo, Attaches: pipeline.ModelInputs} }
func (*model) Rule() rule        { return rule{Reads: pipeline.ModelInputs, Attaches: pipeline.ModelOutputs} }
func (*model) InputType() string { return "float32[1,3,8,8]" }

// A script is the life cycle of an element, of which a test supplies the parts that it cares about.
type script struct {
	rule  rule
	start func(*pipeline.Host) error
	flush func(output) error
	close func() error

	host  *pipeline.Host
	calls []string
}

func (s *script) Rule() rule { return s.rule }

func (s *script) Start(h *pipeline.Host) error {
	s.host, s.calls = h, append(s.calls, "start")
	if s.start != nil {
		return s.start(h)
	}
	return nil
}

func (s *script) Flush(out output) error {
	s.calls = append(s.calls, "flush")
	if s.flush != nil {
		return s.flush(out)
	}
	return nil
}

func (s *script) Close() error {
	s.calls = append(s.calls, "close")
	if s.close != nil {
		return s.close()
	}
	return nil
}

func (s *script) life() string { return strings.Join(s.calls, " ") }

// A source pushes a frame from its pool for each of its formats, and then runs its function, if any.
type source struct {
	script
	formats []buffers.Format
	run     func(context.Context, output) error
}

func (s *source) Run(ctx context.Context, out output) error {
	for i, f := range s.formats {
		frame, err := out.NewFrame(f)
		if err != nil {
			return err
		}
		frame.Frame = int64(i)
		err = out.Push(frame)
		frame.Release()
		if err != nil {
			return err
		}
	}
	if s.run != nil {
		return s.run(ctx, out)
	}
	return nil
}

type filter struct {
	script
	process func(buffer, output) error
	wake    func(output) error
}

func (f *filter) Wake(out output) error { return f.wake(out) }

func (f *filter) Process(b buffer, out output) error {
	if f.process != nil {
		return f.process(b, out)
	}
	return out.Push(b)
}

// A sink keeps the format and metadata of what it gets.
type sink struct {
	script
	consume func(buffer) error
	got     []buffers.Buffer
}

func (s *sink) Consume(b buffer) error {
	s.got = append(s.got, buffers.Buffer{Format: b.Format, Meta: b.Meta})
	if s.consume != nil {
		return s.consume(b)
	}
	return nil
}

func ruled(r rule) script { return script{rule: r} }

func video(pixels buffers.PixelFormat, side int) buffers.Format {
	return buffers.Format{Media: buffers.RawVideo, Pixels: pixels, Width: side, Height: side}
}

func frames(n int) (formats []buffers.Format) {
	for range n {
		formats = append(formats, video(buffers.Gray8, 4))
	}
	return formats
}

func build(t testing.TB, chains ...chain) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.New(chains...)
	if err != nil {
		t.Fatal(err)
	}
	p.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	return p
}

func parse(t testing.TB, line string) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func run(t testing.TB, p *pipeline.Pipeline) *pipeline.Pipeline {
	t.Helper()
	if err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return p
}

func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %.400v\nwant %s", err, want)
	}
}

// elementsByThread returns a plan's elements, with a bar before each change of thread.
func elementsByThread(plan pipeline.Plan) string {
	var words []string
	for line := range strings.Lines(plan.String()) {
		if word := strings.Fields(line)[0]; word == "thread" {
			words = append(words, "|")
		} else if word != "->" {
			words = append(words, word)
		}
	}
	return strings.Join(words[1:], " ")
}
