package camera

import (
	"bytes"
	"context"
	"io"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// A Connection is attached to each piece of a stream of bytes. Where it changes, the stream begins anew,
// with its headers and with other timestamps.
type Connection int

const largestPiece = 64 << 10

// A Watchdog ends a try in which the camera has fallen silent.
type Watchdog struct {
	// Context is the try's. Its cause says what did not come.
	Context context.Context

	camera   *Camera
	end      context.CancelCauseFunc
	timer    *time.Timer
	deadline time.Time
	awaited  string
	patience time.Duration // that it was given for that
}

// Watch begins a try, which has StartTimeout to give a frame. The caller must close the watchdog.
func (c *Camera) Watch(ctx context.Context) *Watchdog {
	w := &Watchdog{camera: c}
	w.Context, w.end = context.WithCancelCause(ctx)
	w.Await("answer", c.StartTimeout)
	return w
}

// Await gives the camera a new time in which to send something.
func (w *Watchdog) Await(what string, patience time.Duration) {
	w.awaited, w.patience = what, patience
	w.deadline = time.Now().Add(patience)
	w.resume()
}

// Pause stops the watchdog, for time that is not the camera's doing.
func (w *Watchdog) Pause() {
	if w.timer != nil {
		w.timer.Stop()
	}
}

func (w *Watchdog) resume() {
	w.Pause()
	awaited, patience := w.awaited, w.patience
	w.timer = time.AfterFunc(time.Until(w.deadline), func() { w.end(Silence(awaited, patience)) })
}

// Blame returns why the try was ended, if it was, in place of the error that came of that.
func (w *Watchdog) Blame(err error) error {
	if err != nil && !IsPermanent(err) && w.Context.Err() != nil {
		return context.Cause(w.Context)
	}
	return err
}

// Close ends the try.
func (w *Watchdog) Close() {
	w.Pause()
	w.end(nil)
}

// Relay pushes what it reads, until that fails or the frames stop. Reading must end when the watchdog's context does.
// Bytes alone are no sign of life: they may be only sound.
func (w *Watchdog) Relay(from io.Reader, format buffers.Format, out pipeline.Output) error {
	c, stream := w.camera, out.Stream()
	c.connections++
	w.Await("frame", c.StartTimeout)
	piece := make([]byte, largestPiece)
	for {
		n, err := io.ReadAtLeast(from, piece, 1)
		if err != nil {
			return w.Blame(err)
		}
		b := buffers.FromBytes(format, bytes.Clone(piece[:n]))
		buffers.Attach(b, c.connections)
		w.Pause()
		if err := out.Push(b); err != nil {
			return Permanent(err)
		}
		if stream.Online() {
			c.NotePlaying(strings.ToUpper(c.URL.Scheme))
			w.Await("frame", c.Timeout)
		} else {
			w.resume()
		}
	}
}
