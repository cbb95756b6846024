package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/progress"
)

// A Job is a source's pass over many files, which a later run can resume. The sinks must be [Resumer]s.
//
// The files come in parts, and each part flows as a stream of its own. So nothing that elements keep for one part
// reaches the next, and it gives the same results in whichever run it is read. A part is done once its stream has ended
// at every sink, with no error and before any stop.
//
// Parts that are done flow too, as a stream with no buffers. At its end, each sink gets back the notes that it took of
// them. For example, if of a.jpg, b.jpg and c.jpg only b.jpg has changed, jsonsink gets its old line for a.jpg, then a
// frame, and then its old line for c.jpg. So every run writes all of the output, in order, and it does not matter in
// what state a crash has left that.
type Job struct {
	host     *Host
	progress *progress.File
	sinks    []*node // a sink's place here is its number in the progress file
	parts    []*jobPart

	finished chan *progress.Attempt // on their way to be marked as done
	marking  sync.WaitGroup
	err      firstError // of marking
}

// A jobPart is files that are done together or not at all.
type jobPart struct {
	files    []string
	first    int               // the first one's place among all of the job's
	done     *progress.Attempt // of an earlier run, or nil
	isSpoilt atomic.Bool
}

// A jobStream is what a stream of a job carries: an attempt at a part, or the results of some that are done.
type jobStream struct {
	job     *Job
	part    *jobPart
	attempt *progress.Attempt
	done    []*progress.Attempt
}

// mostUnmarked is how many parts may wait for the disk before the sinks do.
const mostUnmarked = 64

// OpenJob is for a source's Start. It opens or makes a progress file, and refuses a line that cannot resume from it.
// No part may be empty. The source must close the job. That is nil if the pipeline is only being explained.
func (h *Host) OpenJob(progressFile string, parts [][]string) (*Job, error) {
	nodes := h.node.withAllDownstream()
	sinks, err := resumersAmong(nodes)
	if err != nil || h.IsExplaining() {
		return nil, err
	}
	file, err := progress.Open(progressFile)
	if err != nil {
		return nil, err
	}
	if err := adoptSettings(file, progressFile, settingsOf(nodes, progressFile)); err != nil {
		file.Close()
		return nil, err
	}
	j := &Job{host: h, progress: file, sinks: sinks, finished: make(chan *progress.Attempt, mostUnmarked)}
	first := 0
	for _, files := range parts {
		j.parts = append(j.parts, &jobPart{files: files, first: first, done: file.Done(files)})
		first += len(files)
	}
	for _, n := range sinks {
		n.job = j
	}
	j.marking.Go(j.markFinished)
	return j, nil
}

// Run is for a source's Run. It calls push for each file that is not done, with its place among all the files.
func (j *Job) Run(ctx context.Context, push func(index int) error) error {
	j.announce()
	for _, part := range j.parts {
		if part.done != nil {
			continue
		}
		if err := j.progress.RemoveOutputs(part.files); err != nil {
			return err
		}
	}
	var done []*progress.Attempt
	for _, part := range j.parts {
		if part.done != nil {
			done = append(done, part.done)
			continue
		}
		j.restore(done)
		done = nil
		if ctx.Err() != nil {
			return nil
		}
		if err := j.attempt(ctx, part, push); err != nil {
			return err
		}
	}
	j.restore(done)
	return nil
}

// announce tells the user what is skipped.
func (j *Job) announce() {
	var all []string
	skipped := 0
	for _, part := range j.parts {
		all = append(all, part.files...)
		if part.done != nil {
			skipped += len(part.files)
		}
	}
	if skipped > 0 {
		j.host.Count(nil, "skipped", skipped)
		j.host.Log().Info(fmt.Sprintf("%d of %d files are done already", skipped, len(all)))
	}
	if gone := j.progress.CountDoneExcept(all); gone > 0 {
		j.host.Log().Warn(fmt.Sprintf("%d files that were done are gone, so their results are left out", gone))
	}
}

// restore sends the results of parts that are done to the sinks.
func (j *Job) restore(done []*progress.Attempt) {
	if len(done) == 0 {
		return
	}
	n := j.host.node
	s := n.open(n.name, nil)
	s.job = &jobStream{job: j, done: done}
	n.endOpened(s)
}

func (j *Job) attempt(ctx context.Context, part *jobPart, push func(index int) error) error {
	attempt, err := j.progress.Begin(part.files)
	if err != nil {
		return err
	}
	n := j.host.node
	s := n.open(n.name, nil)
	s.job = &jobStream{job: j, part: part, attempt: attempt}
	n.opener.mu.Lock()
	s.fileNumber = part.first
	n.opener.mu.Unlock()
	for i := 0; i < len(part.files) && ctx.Err() == nil; i++ {
		if err := push(part.first + i); err != nil {
			part.isSpoilt.Store(true)
			return err
		}
	}
	n.endOpened(s)
	return nil
}

// Spoil says that a file could not be read to its end, so that the next run tries it again.
// It may be called from any goroutine.
func (j *Job) Spoil(index int) {
	compare := func(part *jobPart, index int) int { return part.first - index }
	at, isFirst := slices.BinarySearchFunc(j.parts, index, compare)
	if !isFirst {
		at--
	}
	j.parts[at].isSpoilt.Store(true)
}

// end takes the end of a part's stream, once every sink has seen it.
func (s *jobStream) end() {
	j := s.job
	p := j.host.node.pipeline
	// After a stop, a decoder leaves its file unfinished without a word.
	mayBeCutShort := p.isAborted() || p.stopping.Err() != nil || j.host.ctx.Err() != nil
	if s.attempt != nil && !mayBeCutShort && !s.part.isSpoilt.Load() {
		j.finished <- s.attempt
	}
}

// markFinished has a goroutine of its own, so that the line need not wait for the disk.
func (j *Job) markFinished() {
	for attempt := range j.finished {
		err := attempt.Finish()
		if err == nil && len(j.finished) == 0 {
			err = j.progress.Sync()
		}
		if err != nil && j.err.set(err) {
			j.host.node.pipeline.fail(j.host.node.blame(err))
		}
	}
}

// Close is for a source's Close. It waits until what is done is on the disk.
func (j *Job) Close() error {
	close(j.finished)
	j.marking.Wait()
	return j.progress.Close()
}
