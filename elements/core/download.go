package core

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/camera"
	"github.com/weft/weft/elements/internal/framing"
)

// A download is a file that is fetched as far as it is read. What has come is kept in a temporary file, since a demuxer
// goes back and forth, and many a server cannot start in the middle.
type download struct {
	ctx      context.Context
	camera   *camera.Camera
	watchdog *camera.Watchdog
	reply    *http.Response
	isPiped  atomic.Bool
	fetched  int64 // bytes so far

	mu   sync.Mutex // the branches of a tee each read it
	kept *os.File   // nil until the first read
	err  error      // why no more will come
}

func newDownload(ctx context.Context, c *camera.Camera, w *camera.Watchdog, reply *http.Response) *download {
	w.Pause()
	return &download{ctx: ctx, camera: c, watchdog: w, reply: reply}
}

// file is named by the host and the extension alone, since the rest of a URL may be secret.
func (d *download) file() buffers.File {
	name := d.camera.URL.Host + "/..." + path.Ext(d.reply.Request.URL.Path)
	unreadable := func(err error) error {
		if d.ctx.Err() != nil { // being stopped makes it look cut short
			return nil
		}
		return withFileName(name, err)
	}
	return buffers.File{Name: name, Open: d.open, Unreadable: unreadable}
}

func (d *download) open() (io.ReadCloser, error) {
	if d.reply.ContentLength >= 0 {
		return seekingReader{io.NewSectionReader(d, 0, d.reply.ContentLength)}, nil
	}
	if d.isPiped.Swap(true) {
		return nil, errors.New("its server does not state its length, so only one element can read it")
	}
	if !d.hasIndexLast() { // it may never end, so it is read as a pipe is, and nothing is kept
		return io.NopCloser(d), nil
	}
	_, err := d.ReadAt(nil, math.MaxInt64) // which fetches all of it
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return seekingReader{io.NewSectionReader(d, 0, d.fetched)}, nil
}

// hasIndexLast peeks at the start of the file, to see whether it is an MP4 that cannot be read as a pipe is.
func (d *download) hasIndexLast() bool {
	const headSize = 256 // more than the boxes before the frames take
	d.watchdog.Await("data", d.camera.StartTimeout)
	defer d.watchdog.Pause()
	body := bufio.NewReader(d.reply.Body)
	d.reply.Body = readCloser{body, d.reply.Body}
	head, _ := body.Peek(headSize) // an error comes again at the next read
	return framing.HasIndexLast(head)
}

type seekingReader struct{ *io.SectionReader }

func (seekingReader) Close() error { return nil }

// ReadAt waits for the bytes to come.
func (d *download) ReadAt(to []byte, offset int64) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.err == nil && d.fetched < offset+int64(len(to)) {
		d.err = d.fetch()
	}
	if offset >= d.fetched {
		return 0, d.err
	}
	n, err := d.kept.ReadAt(to, offset)
	if errors.Is(err, io.EOF) {
		err = d.err
	}
	return n, err
}

// fetch adds the next bytes to those that are kept.
func (d *download) fetch() (err error) {
	if d.kept == nil {
		d.kept, err = os.CreateTemp("", "weft-download-")
		if err != nil {
			return err
		}
		_ = os.Remove(d.kept.Name()) // so that a kill leaves nothing; where an open file cannot be, close does it
	}
	_, err = io.CopyN(d.kept, d, chunkSize)
	return err
}

// Read takes the next bytes from the server.
func (d *download) Read(to []byte) (int, error) {
	d.watchdog.Await("data", d.camera.StartTimeout)
	defer d.watchdog.Pause()
	n, err := d.reply.Body.Read(to)
	d.fetched += int64(n)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, fmt.Errorf("the download stopped after %d bytes: %s", d.fetched, d.camera.Explain(d.watchdog.Blame(err)))
}

func (d *download) close() error {
	d.watchdog.Close()
	_ = d.reply.Body.Close()
	if d.kept == nil {
		return nil
	}
	defer os.Remove(d.kept.Name())
	return d.kept.Close()
}
