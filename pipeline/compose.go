package pipeline

import (
	"context"
	"slices"

	"github.com/weft/weft/buffers"
)

// Compose fuses [Traced] elements into a function that attaches their results to a raw frame, with no pipeline to run
// and nothing to close. The frames are one stream: the function is not safe for concurrent use, and once it has
// failed it takes no more. Ctx covers starting the elements, which may fetch a model.
func Compose(ctx context.Context, elements ...Element) (func(*buffers.Buffer) error, error) {
	for _, e := range elements {
		if !is[Traced](e) || RuleOf(e).has(Unfused) {
			return nil, Invalidf("%s needs a pipeline around it, as it is set", kindName(e))
		}
	}
	end := &resultSink{}
	p, err := New(slices.Concat(Chain{&frameSource{}}, elements, Chain{end}))
	if err != nil {
		return nil, err
	}
	p.isComposed = true
	defer context.AfterFunc(ctx, p.stop)()
	if err := p.plan(); err != nil {
		return nil, err
	}
	if err := p.start(); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	out := p.nodes[0].host.Load().output()
	return func(b *buffers.Buffer) error {
		end.meta = &b.Meta
		return out.Push(b)
	}, nil
}

// frameSource stands for Compose's caller.
type frameSource struct{}

func (*frameSource) Rule() Rule { return Rule{Uses: NoResults} }

func (*frameSource) Run(context.Context, Output) error { return nil }

// A resultSink hands results back to Compose's caller.
type resultSink struct {
	discard
	meta *buffers.Meta
}

func (s *resultSink) Consume(b *buffers.Buffer) error {
	s.meta.Results, s.meta.Value = b.Results, b.Value
	s.meta = nil
	return nil
}
