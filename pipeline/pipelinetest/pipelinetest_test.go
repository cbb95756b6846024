package pipelinetest

import (
	"context"
	"fmt"
	"image"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func frames(n int) (all []*buffers.Buffer) {
	for i := range n {
		img := image.NewGray(image.Rect(0, 0, 4, 2))
		img.Pix[0] = byte(i)
		all = append(all, buffers.FromImage(img))
	}
	return all
}

// scripted is a filter whose behaviour, and state, a test supplies.
type scripted struct {
	rule    pipeline.Rule
	process func(e *scripted, b *buffers.Buffer, out pipeline.Output) error
	flush   func(e *scripted, out pipeline.Output) error
	tidy    bool

	host  *pipeline.Host
	count int
	held  []*buffers.Buffer
}

func (e *scripted) Rule() pipeline.Rule          { return e.rule }
func (e *scripted) Start(h *pipeline.Host) error { e.host = h; return nil }

func (e *scripted) Process(b *buffers.Buffer, out pipeline.Output) error {
	e.count++
	if e.process == nil {
		return out.Push(b)
	}
	return e.process(e, b, out)
}

func (e *scripted) Flush(out pipeline.Output) error {
	if e.flush == nil {
		return nil
	}
	return e.flush(e, out)
}

func (e *scripted) Close() error {
	for _, b := range e.held {
		if e.tidy {
			b.Release()
		}
	}
	return nil
}

func hold(e *scripted, b *buffers.Buffer, _ pipeline.Output) error {
	e.held = append(e.held, b.Retain())
	return nil
}

func pushHeld(e *scripted, out pipeline.Output) error {
	for _, b := range e.held {
		err := out.Push(b)
		b.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

func everyOther(e *scripted, b *buffers.Buffer, out pipeline.Output) error {
	if e.count%2 == 0 {
		return nil
	}
	return out.Push(b)
}

func draw(_ *scripted, b *buffers.Buffer, out pipeline.Output) error {
	if err := out.MakeWritable(b); err != nil {
		return err
	}
	b.Bytes()[0]++
	return out.Push(b)
}

type undocumented struct {
	Size int
	scripted
}

type badDefault struct {
	Size int `doc:"a size" default:"9" max:"5"`
	scripted
}

type noLine struct{ scripted }

func init() { pipeline.Register[noLine]("noline", "Has no launch line.") }

// ticker is an endless live source. A deaf one ends only with the test.
type ticker struct{ deaf context.Context }

func (*ticker) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Live} }

func (s *ticker) Run(ctx context.Context, out pipeline.Output) error {
	if s.deaf != nil {
		ctx = s.deaf
	}
	for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		if err := out.Push(frames(1)[0]); err != nil && s.deaf == nil {
			return err
		}
	}
	return nil
}

type discard struct{}

func (*discard) Consume(*buffers.Buffer) error { return nil }

func like[E any](e E) func() pipeline.Element {
	return func() pipeline.Element { return new(e) }
}

func TestCheckPassesGoodElements(t *testing.T) {
	for name, newElement := range map[string]func() pipeline.Element{
		"passes on":  like(scripted{}),
		"draws":      like(scripted{process: draw}),
		"holds":      like(scripted{process: hold, flush: pushHeld, tidy: true, rule: pipeline.Rule{Holds: 40}}),
		"has state":  like(scripted{process: everyOther, rule: pipeline.Rule{Traits: pipeline.PerSource}}),
		"joins":      like(scripted{rule: pipeline.Rule{Traits: pipeline.Joins}}),
		"live input": like(ticker{}),
		"sink":       like(discard{}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Check(t, newElement, frames(40)...)
		})
	}
}

type recorder struct {
	testing.TB
	complaints string
}

func (r *recorder) Errorf(format string, args ...any) { r.complaints += fmt.Sprintf(format, args...) }

func TestCheckCatchesBadElements(t *testing.T) {
	defer func(before time.Duration) { hangTimeout = before }(hangTimeout)
	hangTimeout = 2 * time.Second
	type (
		buffer = *buffers.Buffer
		output = pipeline.Output
	)
	only := &scripted{}
	for want, newElement := range map[string]func() pipeline.Element{
		"not a pointer":           func() pipeline.Element { return discard{} },
		"a new element each time": func() pipeline.Element { return only },
		"size has no doc":         like(undocumented{}),
		"at most 5":               like(badDefault{Size: 1}),
		"indented launch line":    like(noLine{}),
		"did not end":             like(ticker{deaf: t.Context()}),
		"PerSource":               like(scripted{process: everyOther}),
		"Rule.Holds is 0":         like(scripted{process: hold, flush: pushHeld, tidy: true}),

		"cancelled: it never released 40": like(scripted{
			process: hold, flush: pushHeld, rule: pipeline.Rule{Holds: 40},
		}),
		"but by its rule it gives video/x-vp8": like(scripted{
			rule: pipeline.Rule{Gives: buffers.MustParseCaps("video/x-vp8")},
		}),
		"it gave video/x-raw,format=GRAY8,height=1": like(scripted{
			process: func(_ *scripted, b buffer, out output) error {
				b.Format.Height = 1
				return out.Push(b)
			},
		}),
		"a frame that cannot be read": like(scripted{process: func(_ *scripted, b buffer, out output) error {
			b.Planes[0].Stride = 1
			return out.Push(b)
		}}),
		"MakeWritable": like(scripted{process: func(_ *scripted, b buffer, out output) error {
			b.Bytes()[1]++
			return out.Push(b)
		}}),
		"a buffer that it made": like(scripted{
			rule: pipeline.Rule{Holds: 40},
			process: func(_ *scripted, b buffer, out output) error {
				frame, err := out.NewFrame(b.Format)
				if err != nil {
					return err
				}
				return out.Push(frame)
			},
		}),
		"did not return the error": like(scripted{process: func(_ *scripted, b buffer, out output) error {
			_ = out.Push(b)
			return nil
		}}),
		"left goroutines": like(scripted{flush: func(*scripted, output) error {
			go func() { <-t.Context().Done() }()
			return nil
		}}),
		"with no buffers: scripted0: nothing came": like(scripted{flush: func(e *scripted, _ output) error {
			if e.count == 0 {
				return fmt.Errorf("nothing came")
			}
			return nil
		}}),
		"Flush must push": like(scripted{
			process: hold, tidy: true, rule: pipeline.Rule{Holds: 40},
			flush: func(e *scripted, out output) error {
				if e.host.Context().Err() != nil {
					return nil
				}
				return pushHeld(e, out)
			},
		}),
	} {
		r := &recorder{TB: t}
		Check(r, newElement, frames(40)...)
		if !strings.Contains(r.complaints, want) {
			t.Errorf("Check said %q, want %q", r.complaints, want)
		}
	}
}

func TestRunReturnsCopies(t *testing.T) {
	inputs := frames(100) // more than a pool holds
	got := Run(t, inputs, &scripted{process: draw}, &scripted{process: everyOther})
	if len(got) != 50 {
		t.Fatalf("got %d buffers, want 50", len(got))
	}
	for i, b := range got {
		if b.Bytes()[0] != byte(2*i+1) || b.Source != "input0" || inputs[i].Bytes()[0] != byte(i) ||
			inputs[i].Source != "" {
			t.Errorf(
				"buffer %d starts with %d, from %q, and its input with %d",
				i,
				b.Bytes()[0],
				b.Source,
				inputs[i].Bytes()[0],
			)
		}
	}
}
