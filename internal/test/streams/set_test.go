package streams

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

func labelsOf(b *buffers.Buffer) string {
	if len(b.Detections) == 0 {
		return "-"
	}
	return b.Detections[0].Label
}

func TestSetInsideAFramesLoop(t *testing.T) {
	first, second := meter(t, "a", 8), meter(t, "b", 12)
	p, err := pipeline.Parse(
		"camera frames=6 ! preprocess ! infer name=model model=" + first + " ! nms name=nms ! track",
	)
	must(t, err)
	var got strings.Builder
	for b, err := range p.Frames(t.Context()) {
		must(t, err)
		got.WriteString(labelsOf(b))
		switch b.Frame {
		case 0:
			must(t, p.Set("nms", "threshold", "0.9"))
			must(t, p.Set("track0", "min-hits", "1"))
		case 1:
			must(t, p.Set("nms", "threshold", "0.5"))
		case 2:
			must(t, p.Set("model", "model", second))
			must(t, p.Set("nms", "classes", "b")) // which only the new model has
		case 3:
			wantError(t, p.Set("model", "model", first), `no label "b"`)
		}
	}
	equal(t, got.String(), "a-abbb")
}

func TestZonesAreReadAgainInsideAFramesLoop(t *testing.T) {
	config := filepath.Join(t.TempDir(), "zones.json")
	write := func(name string) {
		const zone = `{"zones": [{"name": %q, "points": [[0,0], [1,0], [1,1], [0,1]]}]}`
		must(t, os.WriteFile(config, fmt.Appendf(nil, zone, name), 0o600))
	}
	write("old")
	p, err := pipeline.Parse("camera frames=5 ! preprocess ! infer model=" + meter(t, "a", 8) +
		" ! nms ! track ! zones config=" + config)
	must(t, err)
	var last []string
	for b, err := range p.Frames(t.Context()) {
		must(t, err)
		if b.Frame == 0 {
			write("new")
			must(t, p.Set("zones0", "config", config))
			wantError(t, p.Set("zones0", "config", config+".missing"), "no such file")
		}
		last = b.Detections[0].Zones
	}
	equal(t, fmt.Sprint(last), "[new]")
}

func TestSetChangesTheModelOfABatch(t *testing.T) {
	first, second := meter(t, "a", 8), meter(t, "b", 12)
	// Two frames wait for their batch while the first model is replaced.
	p, err := pipeline.Parse("appsrc name=in ! preprocess ! infer name=model batch-size=4 batch-timeout=1h model=" +
		first + " ! nms")
	must(t, err)
	in := p.Element("in").(*core.AppSrc)
	go func() {
		defer in.End()
		for n := range 12 {
			if n == 6 {
				eventually(t, "six frames", func() bool { return p.Stats().Elements["model"].Buffers == 6 })
				wantError(t, p.Set("model", "model", first+".missing"), "no such file")
				equal(t, p.Set("model", "model", second), nil)
			}
			equal(t, in.PushBuffer(t.Context(), greyFrame(n)), nil)
		}
	}()
	var got strings.Builder
	for b, err := range p.Frames(t.Context()) {
		must(t, err)
		got.WriteString(labelsOf(b))
	}
	equal(t, got.String(), "aaaaaabbbbbb")
}

func TestSetOfABatchInsideAFramesLoop(t *testing.T) {
	models := []string{meter(t, "a", 8), meter(t, "b", 12)}
	p, err := pipeline.Parse("camera frames=24 ! preprocess ! infer name=model batch-size=4 batch-timeout=1h model=" +
		models[0] + " ! nms")
	must(t, err)
	var got strings.Builder
	for b, err := range p.Frames(t.Context()) {
		must(t, err)
		got.WriteString(labelsOf(b))
		if b.Frame%8 == 1 {
			must(t, p.Set("model", "model", models[(b.Frame/8+1)%2]))
		}
	}
	equal(t, got.String(), "aaaabbbbbbbbaaaaaaaabbbb")
}

// A multiplier pushes each frame once for each of its labels, so it breaks if Reload runs in the middle of Process.
type multiplier struct {
	Times int `live:"true"`

	labels []int
}

func (*multiplier) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.PerSource} }

func (m *multiplier) Start(*pipeline.Host) error {
	m.labels = make([]int, m.Times)
	return nil
}

func (m *multiplier) Reload(changed pipeline.Element) error {
	if m.labels == nil {
		return errors.New("it is closed")
	}
	m.labels = make([]int, changed.(*multiplier).Times)
	return nil
}

func (m *multiplier) Process(b *buffers.Buffer, out pipeline.Output) error {
	for i := range m.Times {
		b.Value = m.labels[i]
		if err := out.Push(b); err != nil {
			return err
		}
	}
	return nil
}

func (m *multiplier) Close() error {
	m.labels = nil
	return nil
}

func TestReloadRunsBetweenTwoBuffers(t *testing.T) {
	slow := &journal{consume: func(*buffers.Buffer) { time.Sleep(time.Millisecond) }}
	p := build(t, pipeline.Chain{&camera{}, &multiplier{Times: 50}, slow})
	run := start(t.Context(), p)
	eventually(t, "a frame", func() bool { return p.Stats().Frames > 0 })
	must(t, p.Set("multiplier0", "times", "1"))
	p.Stop()
	must(t, run())
}

func TestAReloaderOutlastsItsFirstStream(t *testing.T) {
	p := build(t, pipeline.Chain{openFunnel(), &multiplier{Times: 1}, &journal{}})
	parent := start(t.Context(), p)
	must(t, branch(t, p, "camera frames=1 ! all.").Run(t.Context()))
	must(t, p.Set("multiplier0", "times", "2"))
	must(t, branch(t, p, "camera frames=1 ! all.").Run(t.Context()))
	equal(t, p.Stats().Frames, 3)
	p.Stop()
	must(t, parent())
}
