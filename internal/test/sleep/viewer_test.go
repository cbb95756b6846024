//go:build cgo

package sleep

import (
	"bytes"
	"fmt"
	"image"
	"testing"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

func TestAViewerOfH264LetsItSleep(t *testing.T) {
	t.Parallel()
	w := newShow(t, quiet)
	w.start(gated())
	w.playUpTo(group + 1)
	socket := w.join("")
	got := w.playUpTo(shortVisit.to)
	got.wantAsleep(t, group+1, shortVisit.from)
	got.wantSeen(t, shortVisit, 4)
	for fragments := 0; fragments < shortVisit.to-group-1; {
		_, data, err := socket.Read(w.ctx)
		must(t, err)
		if bytes.Contains(data, []byte("moof")) {
			fragments++
		}
	}
}

// The viewer comes between two key frames, stays for the short visit, and leaves before the long one.
func TestAViewerOfStillsKeepsItAwakeUntilItLeaves(t *testing.T) {
	t.Parallel()
	const joins, leaves = 2*group + 5, 4*group + 15
	for name, c := range map[string]struct {
		scene
		query    string
		encode   bool
		interval int
	}{
		"a browser that asks": {scene: quiet, query: "&as=jpeg"},
		"encode=true":         {scene: quiet, encode: true},
		"H.265":               {scene: quiet.as("viewed-265.mp4", h265+":bframes=0")},
		"by key frames":       {scene: noisy, encode: true},
		"an interval":         {scene: quiet, encode: true, interval: 3},
	} {
		t.Run(name, func(t *testing.T) {
			w := newShow(t, c.scene)
			w.web.Encode = c.encode
			w.start(gate(), detector(c.interval))
			w.playUpTo(2*group+1).wantAsleep(t, group+1, 2*group)
			if c.name != noisy.name { // whose frames would wait for a key frame
				w.playUpTo(joins)
			}
			w.watchStills(c.scene, c.query, leaves-w.sent)
			got := w.playUpTo(8*group + 1)
			got.wantSeen(t, shortVisit, 4)
			got.wantAsleep(t, 5*group+1, 6*group)
			got.wantSeen(t, longVisit, 6)
		})
	}
}

func TestAViewerOfStillsDoesNotWaitForAKeyFrame(t *testing.T) {
	t.Parallel()
	w := newShow(t, noisy)
	w.start(gated())
	w.playUpTo(2*group+1).wantAsleep(t, group+1, 2*group)
	w.sendUpTo(2*group + 5) // these are held back
	socket := w.join("&as=jpeg")
	await(w.ctx, func() bool { return w.web.WantsPictures(w.stream) })
	w.playUpTo(2*group+6).wantAwake(t, 2*group+1, 2*group+6)
	still, frame := w.nextStill(socket)
	wantPicture(t, still, noisy, frame)
}

func TestAViewerOfStillsOnAnotherBranch(t *testing.T) {
	t.Parallel()
	w := newShow(t, quiet)
	w.startChains(chain(w.decoded(), tee(), gated(), w.log), chain(pipeline.Ref("t"), w.web))
	w.playUpTo(shortVisit.from-5).wantAsleep(t, group+1, shortVisit.from)
	w.watchStills(quiet, "&as=jpeg", 10)
	w.playUpTo(6*group).wantAsleep(t, 5*group, 6*group)
}

// The websink's branch takes every frame, so the decoder's glances and waking pictures may all miss the gate's.
func TestAWebSinkTakesNoPictureFromASlowerGate(t *testing.T) {
	t.Parallel()
	w := newShow(t, stays)
	slow := &log{}
	w.startChains(
		chain(w.decoded(), tee(), &picker{every: group, first: 3}, gated(), slow),
		chain(pipeline.Ref("t"), w.web),
		chain(pipeline.Ref("t"), &blindLog{w.log}),
	)
	w.playUpTo(stays.frames).wantAsleep(t, 161, 200)
	slow.results().wantSeen(t, stays.visits[0], 0)
	slow.results().wantNobody(t, stays.visits[0].to, stays.frames-group)
}

// A blindLog may stand on a branch with no gate.
type blindLog struct{ *log }

func (*blindLog) Rule() pipeline.Rule {
	return pipeline.Rule{Traits: pipeline.Blind | pipeline.Records}
}

// An uploader passes each picture on as if it lay on a device.
type uploader struct{}

func (*uploader) Rule() pipeline.Rule {
	return pipeline.Rule{Traits: pipeline.Samples | pipeline.HidesNothing}
}

func (*uploader) Process(b *buffers.Buffer, out pipeline.Output) error {
	host := b.Retain()
	frame := buffers.FromSurface(b.Format, surface{host}, host.Release)
	defer frame.Release()
	frame.Inherit(b)
	return out.Push(frame)
}

type surface struct{ host *buffers.Buffer }

func (surface) Offers() []allocator.Requirement {
	return []allocator.Requirement{{Domain: allocator.Device, Device: "opencl"}}
}

func (surface) Map() []buffers.Plane { return nil }

func (s surface) Download() (*buffers.Buffer, error) { return s.host.Retain(), nil }

func TestStillsOfFramesOnADevice(t *testing.T) {
	t.Parallel()
	w := newShow(t, quiet)
	scale := chain(&vision.VideoScale{}, caps(t, "video/x-raw,width=128,height=72"))
	w.startChains(chain(w.decoded(), &logAfter{w.log}, &uploader{}, scale, w.web))
	w.playUpTo(shortVisit.from)
	if size := w.watchStills(quiet, "&as=jpeg", 5); size != image.Pt(128, 72) {
		t.Errorf("the stills have the size %v", size)
	}
}

// A carelessPreviewer lacks the trait Samples.
type carelessPreviewer struct{ reader }

func (*carelessPreviewer) WantsPictures(buffers.Stream) bool { return false }

func TestAPreviewerMustSample(t *testing.T) {
	t.Parallel()
	_, err := pipeline.New(chain(decoded(t, brief), &carelessPreviewer{}))
	wantIn(t, fmt.Sprint(err), "must have the trait Samples")
}

func TestStillsAreRightWithNoSleep(t *testing.T) {
	t.Parallel()
	whole := image.Pt(width, height)
	for name, c := range map[string]struct {
		line pipeline.Chain
		size image.Point
	}{
		"nothing":      {nil, whole},
		"a plain gate": {chain(&vision.MotionGate{}, detector(1)), whole},
		"an interval":  {detector(7), whole},
		"a conversion": {chain(&vision.VideoConvert{}, caps(t, "video/x-raw,format=BGR"), detector(7)), whole},
		"a smaller size": {
			chain(&vision.VideoScale{}, caps(t, "video/x-raw,width=128,height=72")), image.Pt(128, 72),
		},
		"a larger size": {
			chain(&vision.VideoScale{}, caps(t, "video/x-raw,width=512,height=288")), image.Pt(512, 288),
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newShow(t, quiet)
			w.start(c.line)
			w.playUpTo(shortVisit.from - 5)
			if size := w.watchStills(quiet, "&as=jpeg", 12); size != c.size {
				t.Errorf("the stills have the size %v, want %v", size, c.size)
			}
		})
	}
}

func TestExplainSaysThatAWebSinkLetsItSleep(t *testing.T) {
	t.Parallel()
	p := build(t, chain(decoded(t, brief), gated(), &output.WebSink{View: &output.View{}}))
	plan, err := p.Explain(patiently(t))
	must(t, err)
	wantIn(t, plan.String(), "the sizes of coded frames wake it")
}
