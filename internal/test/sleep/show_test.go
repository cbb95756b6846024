//go:build cgo

package sleep

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/color"
	"image/jpeg"
	"net/http/httptest"
	"testing"

	"github.com/coder/websocket"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
)

// A show is a camera whose frames a test sends when it likes, and a websink that shows them.
type show struct {
	t      *testing.T
	ctx    context.Context
	coded  []*buffers.Buffer
	sent   int
	steps  chan struct{}
	camera pipeline.Element
	web    *output.WebSink
	log    *log // which must get a result for each frame
	stream buffers.Stream
	url    string
}

func newShow(t *testing.T, s scene) *show {
	w := &show{t: t, ctx: patiently(t), coded: packets(t, s), sent: 1, steps: make(chan struct{}), log: &log{}}
	camera := live(w.coded)
	camera.pushed = func(ctx context.Context, _ int) {
		select {
		case <-w.steps:
		case <-ctx.Done():
		}
	}
	w.camera = pipeline.Named("cam", camera)
	w.web = &output.WebSink{View: &output.View{}}
	server := httptest.NewServer(w.web.View)
	t.Cleanup(server.Close)
	w.url = server.URL + "/socket?source=cam"
	return w
}

// decoded returns the start of a line.
func (w *show) decoded() pipeline.Chain { return chain(w.camera, &libav.DecodeBin{}) }

// A logAfter is a filter that logs each frame once the elements after it have had it.
type logAfter struct{ log *log }

func (*logAfter) Rule() pipeline.Rule {
	return pipeline.Rule{Traits: pipeline.Samples | pipeline.HidesNothing | pipeline.Records}
}

func (e *logAfter) Process(b *buffers.Buffer, out pipeline.Output) error {
	if err := out.Push(b); err != nil {
		return err
	}
	return e.log.Consume(b)
}

// start runs a line between the decoder and the websink.
func (w *show) start(line ...any) {
	w.startChains(chain(w.decoded(), chain(line...), &logAfter{w.log}, w.web))
}

func (w *show) startChains(chains ...pipeline.Chain) {
	p := build(w.t, chains...)
	ended := make(chan error)
	go func() { ended <- p.Run(context.WithoutCancel(w.ctx)) }()
	w.t.Cleanup(func() {
		p.Stop()
		must(w.t, <-ended)
	})
	await(w.ctx, func() bool { return len(w.log.results()) > 0 })
	w.stream = w.log.latestStream()
}

// sendUpTo sends the frames before one. Their results may still be on their way.
func (w *show) sendUpTo(frame int) {
	for ; w.sent < frame; w.sent++ {
		select {
		case w.steps <- struct{}{}:
		case <-w.ctx.Done():
			w.t.Fatalf("it hangs after these:%v", w.log.results())
		}
	}
}

// playUpTo also waits for their results. A sleeping decoder may hold those back, unless the last is a key frame.
func (w *show) playUpTo(frame int) results {
	w.sendUpTo(frame)
	await(w.ctx, func() bool { return len(w.log.results()) >= frame })
	return w.log.results()
}

func (w *show) join(query string) *websocket.Conn {
	socket, _, err := websocket.Dial(w.ctx, w.url+query, nil)
	must(w.t, err)
	socket.SetReadLimit(-1)
	w.t.Cleanup(func() { _ = socket.CloseNow() })
	return socket
}

// watchStills has a viewer join, and leave after some frames. It must be sent the picture of each.
func (w *show) watchStills(s scene, query string, frames int) (size image.Point) {
	w.t.Helper()
	socket := w.join(query)
	await(w.ctx, func() bool { return w.web.WantsPictures(w.stream) })
	for range frames {
		frame := w.sent
		w.sendUpTo(frame + 1)
		still, shown := w.nextStill(socket)
		if shown != frame {
			w.t.Fatalf("got a still of frame %d, want %d", shown, frame)
		}
		wantPicture(w.t, still, s, frame)
		size = still.Bounds().Size()
	}
	must(w.t, socket.CloseNow())
	await(w.ctx, func() bool { return !w.web.WantsPictures(w.stream) })
	return size
}

func (w *show) nextStill(socket *websocket.Conn) (still image.Image, frame int) {
	w.t.Helper()
	var annotation struct{ Frame int }
	for {
		kind, data, err := socket.Read(w.ctx)
		if err != nil {
			w.t.Fatalf("no still came: %v:%v", err, w.log.results())
		}
		if kind == websocket.MessageBinary {
			still, err = jpeg.Decode(bytes.NewReader(data))
			must(w.t, err)
			return still, annotation.Frame
		}
		must(w.t, json.Unmarshal(data, &annotation))
	}
}

// wantPicture requires that a picture of any size shows a frame of a scene. It compares the brightness of blocks.
func wantPicture(t *testing.T, got image.Image, s scene, frame int) {
	t.Helper()
	const side, tolerance = 16, 5
	levels, size := s.draw(frame), got.Bounds().Size()
	for top := 0; top < height; top += side {
		for left := 0; left < width; left += side {
			sum := 0
			for i := range side * side {
				x, y := left+i%side, top+i/side
				shown := color.GrayModel.Convert(got.At(x*size.X/width, y*size.Y/height)).(color.Gray)
				sum += int(shown.Y) - (int(levels[y*width+x])-16)*255/219 // scenes are drawn in limited range
			}
			if off := sum / (side * side); max(off, -off) > tolerance {
				t.Fatalf("in frame %d, the block at %d,%d is off by %d", frame, left, top, off)
			}
		}
	}
}
