//go:build cgo && unix

package output_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/gst"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

// A mask is a user's element that blacks out every frame from some number on. It has no rule but its traits.
type mask struct {
	from, until int64 // until 0 is for ever
	anew        bool  // it draws a new frame
	traits      pipeline.Traits
}

func (m *mask) Rule() pipeline.Rule { return pipeline.Rule{Traits: m.traits} }

func (m *mask) Process(b *buffers.Buffer, out pipeline.Output) error {
	if b.Frame < m.from || m.until > 0 && b.Frame >= m.until {
		return out.Push(b)
	}
	if m.anew {
		frame := must(out.NewFrame(b.Format))
		defer frame.Release()
		frame.Inherit(b)
		b = frame
	} else if err := out.MakeWritable(b); err != nil {
		return err
	}
	for _, plane := range b.Planes {
		clear(plane.Data)
	}
	return out.Push(b)
}

func endlessClip(t *testing.T) *output.ClipSink {
	return &output.ClipSink{Location: filepath.Join(t.TempDir(), "clip.mp4"), PostRoll: time.Hour}
}

func TestNoClipShowsWhatAnElementHid(t *testing.T) {
	path := footage(t, "a.mp4", "-c:v libx264")
	original := pictures(t, path)
	for _, c := range []struct {
		hider   pipeline.Element
		culprit string
		visible int // frames that it leaves as they are
	}{
		{&vision.Redact{}, "redact0", 0},
		{&gst.Filter{Line: "videoconvert ! videobalance brightness=-1"}, "videobalance0", 0},
		{&mask{traits: pipeline.Alters, from: 1000}, "mask0", 0},
		{&mask{}, "mask0", 0},
		{&mask{anew: true}, "mask0", 0},
		{&mask{from: 48}, "mask0", 48},
	} {
		sink := endlessClip(t)
		// The queue lets the coded video run far ahead of the frames.
		r := recordClips(t, decoded(path, &core.Queue{}, crossingsAt(0), c.hider, sink))
		if !errors.Is(r.err, pipeline.ErrInvalid) ||
			!strings.Contains(r.err.Error(), "what "+c.culprit+" has changed") {
			t.Errorf("%s: got %v", c.culprit, r.err)
		}
		recorded := pictures(t, must(filepath.Glob(filepath.Dir(sink.Location)+"/*"))...)
		if slices.ContainsFunc(original[c.visible:], func(sum string) bool { return slices.Contains(recorded, sum) }) {
			t.Errorf("%s: %d frames were recorded, and only %d may be", c.culprit, len(recorded), c.visible)
		}
	}
}

func TestAMaskedFrameCountsThoughItIsDropped(t *testing.T) {
	sink, rate := endlessClip(t), &core.VideoRate{MaxRate: buffers.Fraction{Num: 1, Den: 1}}
	r := recordClips(
		t,
		decoded(footage(t, "a.mp4", "-c:v libx264"), crossingsAt(0), &mask{from: 11, until: 19}, rate, sink),
	)
	if recorded := len(pictures(t, r.files...)); !errors.Is(r.err, pipeline.ErrInvalid) || recorded > 11 {
		t.Errorf("%d frames were recorded: %v", recorded, r.err)
	}
}

func TestElementsThatHideNothingKeepTheSourcesOwnClips(t *testing.T) {
	path := footage(t, "a.mp4", "-c:v libx264")
	for _, e := range []pipeline.Element{
		&vision.Overlay{}, &gst.Filter{Line: "identity"}, &mask{traits: pipeline.HidesNothing}, &mask{from: 1000},
	} {
		r := recordClips(t, decoded(path, crossingsAt(0), e, endlessClip(t)))
		if r.err != nil || !slices.Equal(pictures(t, r.files...), pictures(t, path)) {
			t.Errorf("%T: recorded %v: %v", e, r.files, r.err)
		}
	}
}

func TestClipsAfterAnEncoderAreThatEncoders(t *testing.T) {
	path := footage(t, "a.mp4", "-c:v libx264")
	for _, hider := range []pipeline.Element{&mask{}, &gst.Filter{Line: "videobalance contrast=0 saturation=0"}} {
		encoder := &gst.Filter{Line: "x264enc key-int-max=10 speed-preset=veryfast"}
		r := recordClips(t, decoded(path, crossingsAt(0), hider, encoder, &libav.DecodeBin{}, endlessClip(t)))
		recorded := pictures(t, r.files...)
		if count, distinct := len(
			recorded,
		), len(
			slices.Compact(recorded),
		); r.err != nil || count != 100 ||
			distinct > 3 {
			t.Errorf("%T: %d frames were recorded, of which %d differ: %v", hider, count, distinct, r.err)
		}
	}
}

func TestAnotherSourceIsNotRecordedForFramesThatWereAltered(t *testing.T) {
	path := footage(t, "a.mp4", "-c:v libx264 -t 1")
	for _, hider := range []pipeline.Element{&vision.Redact{}, &mask{}} {
		sink := endlessClip(t)
		sink.From = "large"
		r := recordClips(
			t,
			decoded(path, crossingsAt(0), hider, &gst.Filter{Line: "x264enc"}, &libav.DecodeBin{}, sink),
			pipeline.Chain{pipeline.Named("large", &core.FileSrc{Location: path}), &libav.QTDemux{}},
		)
		if !strings.Contains(fmt.Sprint(r.err), "leave out from=") || exists(sink.Location) {
			t.Errorf("%T: got %v", hider, r.err)
		}
	}
}

func TestABranchThatRedactsIsNotRecordedByItsParent(t *testing.T) {
	parent := must(
		pipeline.Parse("funnel name=all open=true ! clipsink location=" + pipeline.Quote(endlessClip(t).Location)),
	)
	ended := make(chan error)
	go func() { ended <- parent.Run(t.Context()) }()
	branch := must(parent.Branch("videotestsrc ! redact masks=unread.json ! all."))
	if err := branch.Run(t.Context()); !strings.Contains(fmt.Sprint(err), "what redact0 has changed") {
		t.Errorf("got %v", err)
	}
	parent.Stop()
	if err := <-ended; err != nil {
		t.Error("the parent failed:", err)
	}
}

func TestAViewerNeverGetsVideoThatAMaskHides(t *testing.T) {
	const visible = 5
	view := &output.View{}
	server := httptest.NewServer(view)
	defer server.Close()
	path := footage(t, "a.mp4", "-c:v libx264 -bf 0")
	p := must(pipeline.New(decoded(path, &core.Queue{}, &mask{from: visible}, &output.WebSink{View: view})))
	ended := make(chan error)
	go func() { ended <- p.Run(t.Context()) }()
	for p.Stats().Frames == 0 {
		time.Sleep(time.Millisecond)
	}
	socket, _, err := websocket.Dial( //nolint:bodyclose // the socket owns it
		t.Context(),
		server.URL+"/socket?source=filesrc0",
		nil,
	)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = socket.CloseNow() }()
	coded := 0
	for stills := 0; stills < 3; {
		message := nextMessage(t, socket)
		if bytes.HasPrefix(message, []byte("\xff\xd8")) {
			stills++
		} else if bytes.Contains(message, []byte("moof")) {
			coded++
		}
	}
	p.Stop()
	if err := <-ended; err != nil || coded > visible {
		t.Errorf("%d coded frames were sent: %v", coded, err)
	}
}
