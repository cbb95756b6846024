package output

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output/internal/fmp4"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/stream"
	"github.com/weft/weft/pipeline"
)

func init() {
	stream.Hide(func(s *ClipSink) any { return (*tapper)(s) })
	pipeline.Register[ClipSink]("clipsink", `Records a camera's own H.264 or H.265 around events, as fragmented MP4.

Nothing is encoded again, and no file is overwritten. It may end a chain, or pass each frame on: the one that starts
a clip then has a "clip" event with the file's name. If an element before it changes the picture, as redact does,
encode and decode the frames after that element.

	rtspsrc location=rtsp://camera/stream ! decodebin ! preprocess ! infer ! nms ! track ! clipsink on=person`)
}

// ErrNotRecordable is in the chain of the error for a source that gives neither H.264 nor H.265.
var ErrNotRecordable = errors.New("it has given no H.264 or H.265, so it cannot be recorded")

// ClipSink records each source's coded video around events. It is a [pipeline.Filter] that may end a chain.
type ClipSink struct {
	Location string        `doc:"the name of each clip, in which {source} and {time} are filled in" default:"clips/{source}-{time}.mp4"`
	On       []string      `doc:"what starts or extends a clip: labels, enter:ZONE, exit:ZONE and cross:LINE, or the bare word for any zone or line; by default, any detection or event"`
	PreRoll  time.Duration `doc:"how much to keep from before the event; a clip starts at the key frame before that" default:"5s" min:"0s" max:"5m"`
	PostRoll time.Duration `doc:"how long to go on after the last event" default:"10s" min:"0s" max:"24h"`
	From     string        `doc:"the name of another source to record, such as the same camera's larger stream"`
	Hours    string        `doc:"when events count, by this machine's clock, such as 22:00-06:00; by default, always"`
	MaxBytes int64         `doc:"the most that its sources' clips may take up, before the oldest are deleted; 0 is no limit" min:"0"`

	host   *pipeline.Host
	causes clipCauses
	hours  dailyHours
	writer *clipWriter
	// unannounced holds, by source, the clips that began while writing failed. Each gets its event once it has video.
	unannounced map[string][]*clipFile

	mu        sync.Mutex           // taps run on their sources' threads
	recorders map[string]*recorder // by source; nil after the end
}

const (
	// encodedWithin is how long a source may give raw frames and no coded ones, before that is an error.
	encodedWithin = 5 * time.Second
	// forgottenAfter is how long a live source may be silent, before its clip ends and its pre-roll is dropped.
	forgottenAfter = 30 * time.Second
)

// Rule implements [pipeline.Ruled].
func (s *ClipSink) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes: buffers.MustParseCaps(buffers.RawVideo), Adds: pipeline.Events, Uses: pipeline.Events,
		Needs: clipCauses(s.On).needs(), Traits: pipeline.Blind | stream.MayEnd,
	}
}

// A tapper is a ClipSink's hidden side.
type tapper ClipSink

func (t *tapper) Taps() string { return t.From }

// Start implements [pipeline.Starter].
func (s *ClipSink) Start(h *pipeline.Host) (err error) {
	if s.causes, err = parseClipCauses(h, s.On); err != nil {
		return err
	}
	if s.hours, err = parseDailyHours(s.Hours); err != nil {
		return err
	}
	folder, err := openClipFolder(s.Location, s.MaxBytes)
	if err != nil {
		return err
	}
	folder.spare(h.Files())
	sources, _ := h.SourceNames()
	if s.From != "" {
		sources = []string{s.From}
	}
	for _, source := range sources {
		folder.own(source, h.SourceIdentity(source))
	}
	s.host, s.writer = h, startClipWriter(h, folder)
	s.recorders, s.unannounced = map[string]*recorder{}, map[string][]*clipFile{}
	stream.TapsOf(h).Tap(s.From, s.see)
	if h.Live() {
		h.WakeAt(time.Now().Add(clipFragment))
	}
	return nil
}

func (s *ClipSink) see(coded *buffers.Buffer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recorders == nil {
		return
	}
	r := s.recorderOf(coded.Source)
	if fmp4.Takes(coded.Format) {
		r.add(coded)
	} else {
		r.otherCodec = true
	}
}

func (s *ClipSink) recorderOf(source string) *recorder {
	if s.recorders[source] == nil {
		s.recorders[source] = &recorder{sink: s, source: source, heard: time.Now()}
		s.writer.folder.own(source, s.host.SourceIdentity(source))
	}
	return s.recorders[source]
}

// Process implements [pipeline.Filter].
func (s *ClipSink) Process(b *buffers.Buffer, out pipeline.Output) error {
	scene := pipeline.StateOf[clipScene](s.host, b)
	// Arrived is by this machine's clock. Time may be by the camera's, which is often hours off.
	fires := scene.changes(b, s.causes) && s.hours.include(b.Arrived.Local())
	s.mu.Lock()
	r := s.recorderOf(cmp.Or(s.From, b.Source))
	due := r.follow(b, fires)
	err := s.checkVideo(r, scene.age)
	if err == nil && s.From == "" && !s.host.Live() {
		err = r.order.check(b)
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}
	if due {
		s.unannounced[b.Source] = append(s.unannounced[b.Source], s.begin(r, b.Arrived))
	}
	s.announce(b)
	if !s.host.Live() {
		s.writer.catchUp()
	}
	return out.Push(b)
}

// checkVideo fails once a source has given frames for a while, and no video that can be recorded.
// One of several cameras fails alone, and the error waits for the end.
func (s *ClipSink) checkVideo(r *recorder, age time.Duration) error {
	if !r.isUnrecordable() || age <= encodedWithin || time.Since(r.heard) <= encodedWithin {
		return nil
	}
	err := errNotRecordable(r.source)
	if sources, complete := s.host.SourceNames(); complete && len(sources) == 1 || !s.host.Live() {
		return err
	}
	s.writer.refuse(r.source, err)
	return nil
}

func errNotRecordable(source string) error {
	return pipeline.Invalidf(`%s: %w; put "videoconvert ! x264enc tune=zerolatency key-int-max=50 ! decodebin" `+
		"before the detector", source, ErrNotRecordable)
}

// begin starts a clip. No source waits for the disk meanwhile.
func (s *ClipSink) begin(r *recorder, now time.Time) *clipFile {
	file := s.writer.create(r.source, now)
	s.mu.Lock()
	defer s.mu.Unlock()
	r.begin(file)
	return file
}

// announce gives a frame an event for each clip that has begun. While the disk fails, a new clip will most likely
// fail too, and be removed, so its event waits until it has some video.
func (s *ClipSink) announce(b *buffers.Buffer) {
	var waiting []*clipFile
	for _, file := range s.unannounced[b.Source] {
		switch {
		case file.hasVideo.Load() || !file.isDoubtful:
			name := fileio.FinalName(s.host.Context(), file.name)
			b.Events = append(slices.Clip(b.Events), buffers.Event{Type: "clip", File: name})
		case !file.failed.Load():
			waiting = append(waiting, file)
		}
	}
	s.unannounced[b.Source] = waiting
	if waiting == nil {
		delete(s.unannounced, b.Source)
	}
}

// Wake implements [pipeline.Waker]. It saves what a camera gave before it fell silent.
func (s *ClipSink) Wake(pipeline.Output) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for source, r := range s.recorders {
		if silence := time.Since(r.heard); silence > forgottenAfter {
			r.end()
			r.checkRecorded()
			delete(s.recorders, source)
		} else if silence > clipFragment {
			r.send()
		}
	}
	s.host.WakeAt(time.Now().Add(clipFragment))
	return nil
}

// Flush implements [pipeline.Flusher].
func (s *ClipSink) Flush(pipeline.Output) error {
	s.mu.Lock()
	recorders := s.recorders
	s.recorders = nil
	s.mu.Unlock()
	for _, r := range recorders {
		for r.due() {
			s.begin(r, time.Now())
		}
		r.end()
		r.checkRecorded()
	}
	s.writer.finish()
	return s.writer.outcome()
}

// Close implements [io.Closer]. Even after an abort, it leaves each clip whole.
func (s *ClipSink) Close() error {
	s.mu.Lock()
	for _, r := range s.recorders {
		r.end()
	}
	s.recorders = nil
	s.mu.Unlock()
	s.writer.finish()
	return nil
}
