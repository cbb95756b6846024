package output

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output/internal/fmp4"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

// largestClipBacklog bounds the video that waits for the disk.
const largestClipBacklog = 128 << 20

// A clipWriter writes clips on a thread of its own. A failure ends one clip, and nothing else.
type clipWriter struct {
	host    *pipeline.Host
	folder  *clipFolder
	failing atomic.Bool // a failure has been reported, and nothing has been written since
	thread  sync.WaitGroup

	failuresMu sync.Mutex
	failures   map[string]error // by source: the first of those that fail the pipeline at its end

	mu       sync.Mutex
	changed  *sync.Cond
	jobs     []clipJob
	backlog  int // the bytes of the jobs that are not done
	finished bool
}

type clipJob struct {
	file    *clipFile
	samples []*fmp4.Sample // nil ends the clip
	bytes   int
}

// A clipFile is a clip on its way to the disk. One that could not be made has no name.
type clipFile struct {
	source clipSource
	name   string
	file   *os.File // nil once it has failed or ended
	size   int64
	origin time.Duration // the decoding time of its first sample

	likelyToFail bool // it began while writing failed
	hasVideo     atomic.Bool
	failed       atomic.Bool
}

// A clipSource is what a clip is of.
type clipSource struct {
	name   string
	stream buffers.Stream
}

func startClipWriter(h *pipeline.Host, folder *clipFolder) *clipWriter {
	w := &clipWriter{host: h, folder: folder, failures: map[string]error{}}
	w.changed = sync.NewCond(&w.mu)
	w.thread.Go(w.run)
	return w
}

func (w *clipWriter) create(source clipSource, now time.Time) *clipFile {
	c := &clipFile{source: source, likelyToFail: w.failing.Load()}
	file, err := w.folder.create(source.name, now)
	if err != nil {
		c.likelyToFail = true
		c.failed.Store(true)
		w.reportFailure(source, err)
		return c
	}
	c.name = file.Name()
	c.file = file
	return c
}

// add never waits. It reports whether there was room.
func (w *clipWriter) add(file *clipFile, samples []*fmp4.Sample) bool {
	job := clipJob{file: file, samples: samples}
	for _, s := range samples {
		job.bytes += memoryOf(s)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if samples != nil && w.backlog+job.bytes > largestClipBacklog {
		w.reportFailure(file.source, errors.New("the disk is too slow for "+file.name))
		return false
	}
	w.jobs = append(w.jobs, job)
	w.backlog += job.bytes
	w.changed.Broadcast()
	return true
}

func (w *clipWriter) end(file *clipFile) { w.add(file, nil) }

// waitForDisk makes a source that can wait do so, rather than lose video.
func (w *clipWriter) waitForDisk() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.backlog > largestClipBacklog/4 {
		w.changed.Wait()
	}
}

// finish returns once all is written.
func (w *clipWriter) finish() {
	w.mu.Lock()
	w.finished = true
	w.changed.Broadcast()
	w.mu.Unlock()
	w.thread.Wait()
}

func (w *clipWriter) run() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.jobs) > 0 || !w.finished {
		if len(w.jobs) == 0 {
			w.changed.Wait()
			continue
		}
		job := w.jobs[0]
		w.jobs[0] = clipJob{} // so that its samples can be freed
		w.jobs = w.jobs[1:]
		w.mu.Unlock()
		w.do(job)
		w.mu.Lock()
		w.backlog -= job.bytes
		w.changed.Broadcast()
	}
}

func (w *clipWriter) do(job clipJob) {
	c := job.file
	if c.file == nil {
		return
	}
	if job.samples == nil {
		w.close(c, c.sync())
		return
	}
	if err := w.write(c, job.samples); err != nil {
		_ = c.file.Truncate(c.size) // so that it plays to its end; the first error says enough
		w.close(c, err)
	}
}

// write gives the system each fragment in one call, so that a kill leaves none half written.
func (w *clipWriter) write(c *clipFile, samples []*fmp4.Sample) error {
	if err := c.checkExists(); err != nil {
		return err
	}
	var data []byte
	if c.size == 0 {
		data = w.folder.signClip(samples[0].Track.Init, c.source.name)
		c.origin = samples[0].Decoded
		w.folder.scan()
	}
	data = append(data, fmp4.Fragment(c.origin, samples...)...)
	if err := w.folder.makeRoom(c.name, c.size+int64(len(data))); err != nil {
		w.host.Log().Warn("an old clip cannot be deleted", "cause", err)
	}
	if _, err := c.file.Write(data); err != nil {
		return err
	}
	c.size += int64(len(data))
	c.hasVideo.Store(true)
	w.failing.Store(false)
	return nil
}

// checkExists fails if the clip, or its folder, has been removed. Writing to it would go on without an error.
func (c *clipFile) checkExists() error {
	if !fileio.IsAt(c.file, c.name) {
		return fmt.Errorf("%s was removed while it was being written", c.name)
	}
	return nil
}

func (c *clipFile) sync() error {
	if err := c.checkExists(); err != nil {
		return err
	}
	return c.file.Sync()
}

// close closes a clip's file, and counts the clip. err is why it ends early, if it does.
func (w *clipWriter) close(c *clipFile, err error) {
	exists := fileio.IsAt(c.file, c.name)
	closeErr := c.file.Close()
	if err == nil {
		err = closeErr
	}
	if err != nil {
		w.reportFailure(c.source, err)
		c.failed.Store(true)
	} else if c.size > 0 {
		w.host.Count(c.source.stream, "clips", 1)
	}
	c.file = nil
	w.folder.noteClosed(c.name, c.size, exists)
}

// reportFailure counts a clip that is cut or missing. Unless its stream is live, that also fails the run at its
// end: a camera's next clip may do better, but a file gives no second chance.
func (w *clipWriter) reportFailure(source clipSource, err error) {
	w.host.Count(source.stream, "failed", 1)
	if !source.stream.Live() {
		w.keepError(source.name, fmt.Errorf("a clip of %s is cut or missing: %w", source.name, err))
	}
	if !w.failing.Swap(true) {
		const text = "a clip cannot be written; detection goes on, and until one can, further failures are only counted"
		w.host.Log().Error(text, "cause", err)
	}
}

// keepError keeps a source's first error for the end.
func (w *clipWriter) keepError(source string, err error) {
	w.failuresMu.Lock()
	defer w.failuresMu.Unlock()
	if w.failures[source] == nil {
		w.failures[source] = err
	}
}

// keptErrors returns the errors that were kept for the end.
func (w *clipWriter) keptErrors() error {
	w.failuresMu.Lock()
	defer w.failuresMu.Unlock()
	var all []error
	for _, source := range slices.Sorted(maps.Keys(w.failures)) {
		all = append(all, w.failures[source])
	}
	return errors.Join(all...)
}
