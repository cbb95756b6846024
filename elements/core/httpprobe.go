package core

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/elements/internal/camera"
	"github.com/weft/weft/elements/internal/framing"
)

// MPEG-TS, FLV, Matroska and fragmented MP4 look the same from a camera as from a file. What differs is their pace.
// A camera may start with a burst of the frames since its last key frame, but then it can only send in real time.
// A file keeps coming faster than it plays.
//
// So a probe holds back the start of a reply for as long as each second of it comes within longestWait. For example, a
// camera that bursts 4 s and then goes on in real time is known for one half a second after the burst.
const (
	longestWait = 500 * time.Millisecond

	// A reply that keeps up that pace for so long, or for so many bytes, is more than any camera's burst.
	longestBurst = time.Minute
	largestBurst = 64 << 20

	// A step between timestamps that is longer than this is a jump of the clock, and no time that plays.
	longestStep = 30 * time.Second
)

// A probe reads the start of a reply's body, to tell a file from a camera.
type probe struct {
	body     *timedBody
	watchdog *camera.Watchdog
	held     bytes.Buffer // all that it has read

	began    time.Time     // when the first timestamp came
	latest   time.Duration // of the timestamps
	playtime time.Duration // how long what has come since the first would play for
	due      time.Duration // the playtime that must be reached before the body's deadline
}

var errMoreThanABurst = errors.New("it is more than a camera sends at once")

// probeReply reports whether the body of a reply is a file. Afterwards the body reads from its start again.
// It fails if what looked like a file broke off, since to play that and then connect again would repeat its frames.
func probeReply(reply *http.Response, watchdog *camera.Watchdog) (isFile bool, err error) {
	p := &probe{body: newTimedBody(reply.Body), watchdog: watchdog}
	ending := p.skim()
	_ = p.body.SetReadDeadline(time.Time{}) // it fails only at the end of the body
	reply.Body = readCloser{io.MultiReader(&p.held, p.body), p.body}

	isFast := time.Since(p.began) <= max(p.playtime, longestWait)/2
	isLong := p.playtime >= time.Second
	switch {
	case errors.Is(ending, framing.ErrFinishedFile):
		return true, nil
	case errors.Is(ending, errMoreThanABurst):
		return isFast, nil
	case !isFast || p.body.err == nil:
		return false, nil
	case errors.Is(p.body.err, io.EOF):
		// A chunked reply marks its end. Any other just hangs up, as does a camera that dies after its first frames.
		return isLong || slices.Contains(reply.TransferEncoding, "chunked"), nil
	case isLong:
		return false, p.body.err
	}
	return false, nil
}

// skim reads until there is enough to judge by, and returns what stopped it.
func (p *probe) skim() error {
	r := bufio.NewReader(p)
	head, _ := r.Peek(16) // an error comes again at the next read
	kind := http.DetectContentType(head)
	switch {
	case strings.HasPrefix(kind, "text/"): // the boundary of Motion JPEG, or a camera's excuse
		return nil
	case slices.Contains([]string{"image/png", "image/gif", "image/webp", "image/bmp"}, kind):
		return framing.ErrFinishedFile
	}
	return framing.Skim(r, p.noteTimestamp)
}

func (p *probe) Read(to []byte) (int, error) {
	if p.playtime > longestBurst || p.held.Len() > largestBurst {
		return 0, errMoreThanABurst
	}
	n, err := p.body.Read(to)
	p.held.Write(to[:n])
	return n, err
}

func (p *probe) noteTimestamp(timestamp time.Duration) {
	step := timestamp - p.latest
	switch {
	case p.began.IsZero():
		p.watchdog.Pause() // the deadline takes over
		p.began = time.Now()
		p.latest = timestamp
	case step.Abs() > longestStep:
		p.latest = timestamp
	case step > 0: // B-frames and other tracks step back
		p.playtime += step
		p.latest = timestamp
	}
	if p.playtime >= p.due {
		p.due = p.playtime + time.Second
		_ = p.body.SetReadDeadline(time.Now().Add(longestWait)) // it fails only at the end of the body
	}
}

// A timedBody is a reply's body with a deadline, after which it can still be read on.
// A goroutine copies the body into a pipe, and it is the pipe that has the deadline.
type timedBody struct {
	net.Conn // the pipe

	body    io.Closer
	copied  chan struct{} // closed once copyErr is set
	copyErr error
	err     error // how the body ended, once Read has come to that
}

func newTimedBody(body io.ReadCloser) *timedBody {
	reader, writer := net.Pipe()
	b := &timedBody{Conn: reader, body: body, copied: make(chan struct{})}
	go func() {
		defer close(b.copied)
		defer writer.Close()
		_, b.copyErr = io.Copy(writer, body)
	}()
	return b
}

func (b *timedBody) Read(to []byte) (int, error) {
	n, err := b.Conn.Read(to)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	<-b.copied
	b.err = cmp.Or(b.copyErr, io.EOF)
	return n, b.err
}

func (b *timedBody) Close() error {
	_ = b.Conn.Close() // it cannot fail
	err := b.body.Close()
	<-b.copied
	return err
}

type readCloser struct {
	io.Reader
	io.Closer
}
