package pipeline_test

import (
	"bytes"
	"context"
	"image"
	"strings"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

func needing(r ...allocator.Requirement) script { return ruled(rule{Memory: r}) }

// foreignPixels are three rows of five, in memory that is aligned to nothing.
var foreignPixels = []byte("_abcdefghijklmno")[1:]

// foreign pushes one frame that no pool made.
func foreign() *source {
	return &source{run: func(_ context.Context, out output) error {
		return out.Push(buffers.FromImage(&image.Gray{Pix: foreignPixels, Stride: 5, Rect: image.Rect(0, 0, 5, 3)}))
	}}
}

func suits(b buffer, r allocator.Requirement) bool {
	p := b.Planes[0]
	return int(uintptr(unsafe.Pointer(&p.Data[0])))%max(r.Align, 1) == 0 && p.Stride%max(r.PitchAlign, 1) == 0 &&
		(r.MaxPitch == 0 || p.Stride <= r.MaxPitch) && cap(p.Data)-len(p.Data) >= r.Padding
}

// A tracedReader stands for a device, which reads the frame for the whole of a fused run.
type tracedReader struct{ rule rule }

func (e *tracedReader) Rule() rule                { return e.rule }
func (*tracedReader) Trace(*pipeline.Trace) error { return nil }

func TestOnePoolOrElseOneCopy(t *testing.T) {
	wide, narrow := allocator.Requirement{PitchAlign: 64}, allocator.Requirement{MaxPitch: 8}
	pooled := func() *source { return &source{formats: frames(1)} }
	branch := func(r allocator.Requirement) chain { return chain{pipeline.Ref("t"), &sink{script: needing(r)}} }
	fused := func(from *source) []chain {
		return []chain{{
			from, pipeline.Named("first", &tracedReader{rule: rule{Attaches: pipeline.ModelInputs}}),
			&tracedReader{rule: rule{Reads: pipeline.ModelInputs, Memory: []allocator.Requirement{wide}}}, &sink{},
		}}
	}
	for name, c := range map[string]struct {
		chains func() []chain
		copier string
	}{
		"one pool": {func() []chain {
			return []chain{{pooled(), &filter{script: needing(wide)}, &sink{script: needing(narrow, wide)}}}
		}, ""},
		"no merge": {func() []chain {
			return []chain{{pooled(), &filter{script: needing(wide)}, &sink{script: needing(narrow)}}}
		}, "sink0"},
		"branches differ": {func() []chain {
			return []chain{{pooled(), pipeline.Named("t", &core.Tee{})}, branch(wide), branch(narrow)}
		}, "sink1"},
		"foreign but fine": {func() []chain { return []chain{{foreign(), &sink{script: needing(wide, narrow)}}} }, ""},
		"foreign, for two in a row": {func() []chain {
			pageAligned := allocator.Requirement{Align: 4096}
			return []chain{{foreign(), &filter{script: needing(wide)}, &sink{script: needing(pageAligned)}}}
		}, "filter0"},
		"foreign, for two branches": {func() []chain {
			return []chain{{foreign(), pipeline.Named("t", &core.Tee{})}, branch(wide), branch(wide)}
		}, "t"},
		"pooled, for a device":  {func() []chain { return fused(pooled()) }, ""},
		"foreign, for a device": {func() []chain { return fused(foreign()) }, "first"},
	} {
		t.Run(name, func(t *testing.T) {
			want := int64(min(len(c.copier), 1))
			s := run(t, build(t, c.chains()...)).Stats()
			if s.Copies != want || s.Elements[c.copier].Counters[pipeline.Copies] != want {
				t.Errorf("%d copies, want %d in %q: %v", s.Copies, want, c.copier, s.Elements)
			}
			plan, err := build(t, c.chains()...).Explain(t.Context())
			if err != nil || int64(strings.Count(plan.String(), "one copy a frame")) != want {
				t.Errorf("error %v, and the plan\n%v", err, plan)
			}
		})
	}
}

func TestEachElementGetsMemoryThatSuitsIt(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		c := chain{foreign()}
		for range rapid.IntRange(1, 4).Draw(r, "elements") {
			need := allocator.Requirement{
				Align:      rapid.SampledFrom([]int{0, 3, 64, 4096}).Draw(r, "align"),
				PitchAlign: rapid.SampledFrom([]int{0, 3, 8}).Draw(r, "pitch"),
				MaxPitch:   rapid.SampledFrom([]int{0, 8}).Draw(r, "most"),
				Padding:    rapid.SampledFrom([]int{0, 100}).Draw(r, "padding"),
			}
			c = append(c, &filter{script: needing(need), process: func(b buffer, out output) error {
				if p := b.Planes[0]; !suits(b, need) || !bytes.Equal(p.Data[2*p.Stride:][:5], foreignPixels[10:]) {
					r.Errorf("%v got %q, with a stride of %d", need, p.Data, p.Stride)
				}
				return out.Push(b)
			}})
		}
		run(t, build(t, append(c, &sink{})))
	})
}
