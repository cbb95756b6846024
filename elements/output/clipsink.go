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
	"github.com/weft/weft/pipeline"
)

func init() {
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
	On       []string      `doc:"what starts or extends a clip: labels, and events as TYPE or TYPE:SHAPE, such as loiter, enter:till or sound:Glass; by default, any detection or event"`
	PreRoll  time.Duration `doc:"how much to keep from before the event; a clip starts at the key frame before that" default:"5s" min:"0s" max:"5m"`
	PostRoll time.Duration `doc:"how long to go on after the last event" default:"10s" min:"0s" max:"24h"`
	From     string        `doc:"the name of another source to record, such as the same camera's larger stream"`
	Hours    string        `doc:"when events count, by this machine's clock, such as 22:00-06:00; by default, always"`
	MaxBytes int64         `doc:"the most that its sources' clips may take up, before the oldest are deleted; 0 is no limit" min:"0" live:"true"`

	host   *pipeline.Host
	hours  dailyHours
	writer *clipWriter

	mu    sync.Mutex // guards the recorders, since Tap runs on the sources' threads
	named *recorder  // of the source that From names
}

// A ClipPosition is attached to each frame that passes a [ClipSink] while a clip of its source is open.
// [buffers.Attached] reads it.
type ClipPosition struct {
	File string
	// At is when the frame is shown, by the timestamps in the file.
	At time.Duration
	// Failing says that this clip cannot be written, or that the last could not and this one has yet to be.
	Failing bool
}

// A clipState is what a ClipSink keeps for one stream.
type clipState struct {
	seen     seenObjects
	recorder *recorder // unless From is set
	// unannounced is the clips that began while writing failed. Each gets its event once it has video.
	unannounced []*clipFile
}

// clipEvent is the type of the event that tells of a new clip.
const clipEvent = "clip"

// encodedWithin is how long a source may give raw frames and no coded ones, before that is an error.
const encodedWithin = 5 * time.Second

// Rule implements [pipeline.Ruled].
func (s *ClipSink) Rule() pipeline.Rule {
	rule := pipeline.Rule{
		Takes:  buffers.MustParseCaps(buffers.RawVideo),
		Adds:   pipeline.Events,
		Uses:   pipeline.Events,
		Needs:  s.needs(),
		Traits: pipeline.Blind | pipeline.MayEnd,
		Tap:    &pipeline.Tap{Source: s.From, Required: true},
	}
	if s.From != "" { // then the events of a microphone can start a camera's clip
		rule.Takes = resultCaps
	}
	return rule
}

// needs returns the results of which some must come, for any clip to be recorded.
func (s *ClipSink) needs() pipeline.Results {
	mayBeLabel := func(trigger string) bool { return !looksLikeEvent(trigger) }
	if len(s.On) == 0 || slices.ContainsFunc(s.On, mayBeLabel) {
		return pipeline.Detections | pipeline.Classes | pipeline.Events
	}
	return pipeline.Events
}

// EventNames implements [pipeline.EventNamer].
func (*ClipSink) EventNames() []string { return []string{clipEvent} }

// Start implements [pipeline.Starter].
func (s *ClipSink) Start(h *pipeline.Host) (err error) {
	if err := newEventChecker(h).withLabels().check(s.On); err != nil {
		return err
	}
	s.hours, err = parseDailyHours(s.Hours)
	if err != nil {
		return err
	}
	folder, err := openClipFolder(s.Location, s.MaxBytes)
	if err != nil {
		return err
	}
	folder.protect(h.Files())
	sources, _ := h.SourceNames()
	if s.From != "" {
		sources = []string{s.From}
	}
	for _, source := range sources {
		folder.addSource(source, h.SourceIdentity(source))
	}
	s.host = h
	s.writer = startClipWriter(h, folder)
	if h.Live() {
		h.WakeAt(time.Now().Add(clipFragment))
	}
	return nil
}

// Reload implements [pipeline.Reloader]. A new budget holds from the next fragment that is written.
func (s *ClipSink) Reload(changed pipeline.Element) error {
	s.writer.folder.budget.Store(changed.(*ClipSink).MaxBytes)
	return nil
}

// Tap implements [pipeline.Tapper].
func (s *ClipSink) Tap(coded *buffers.Buffer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.recorderFor(coded.Stream)
	r.statsStream = coded.Stream
	if fmp4.Takes(coded.Format) {
		r.addCoded(coded)
	} else {
		r.sawOtherCodec = true
	}
}

// Untap implements [pipeline.Tapper]. There is nothing to do, since the stream fails.
func (*ClipSink) Untap(buffers.Stream) {}

// recorderFor returns the recorder of the video that stands for a stream's frames. The caller holds s.mu.
func (s *ClipSink) recorderFor(stream buffers.Stream) *recorder {
	slot := &s.named
	source := s.From
	if s.From == "" {
		slot = &pipeline.StateIn[clipState](s.host, stream).recorder
		source = stream.Name()
	}
	if *slot == nil {
		*slot = &recorder{sink: s, source: source, statsStream: stream, lastCodedAt: time.Now()}
		s.writer.folder.addSource(source, s.host.SourceIdentity(source))
	}
	return *slot
}

// Process implements [pipeline.Filter].
func (s *ClipSink) Process(b *buffers.Buffer, out pipeline.Output) error {
	state := pipeline.StateOf[clipState](s.host, b)
	hasNewObject := state.seen.update(b, s.On)
	hasTrigger := hasNewObject || slices.ContainsFunc(b.Events, s.isTrigger)
	// Arrived is by this machine's clock. Time may be by the camera's, which is often hours off.
	triggered := hasTrigger && s.hours.include(b.Arrived.Local())

	s.mu.Lock()
	r := s.recorderFor(b.Stream)
	needsClip := r.seeRaw(b, triggered)
	if triggered && b.Source == s.From {
		r.warnOfMissingVideo()
	}
	err := s.checkVideo(r, state.seen.now)
	if err == nil && s.From == "" && !b.Stream.Live() {
		err = r.order.check(b)
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}

	if needsClip {
		file := s.begin(r, b.Arrived)
		state.unannounced = append(state.unannounced, file)
	}
	s.announce(state, b)
	s.attachPosition(r, b)
	if !b.Stream.Live() {
		s.writer.waitForDisk()
	}
	return out.Push(b)
}

// attachPosition tells a frame where it is in the open clip, if there is one.
func (s *ClipSink) attachPosition(r *recorder, b *buffers.Buffer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.clip == nil || len(r.frames) == 0 {
		return
	}
	file := r.clip.file
	buffers.Attach(b, ClipPosition{
		File:    fileio.FinalName(s.host.Context(), file.name),
		At:      max(r.timeOf(b)-r.clip.first.Decoded, 0), // a long clip may just have gone on in this file
		Failing: file.failed.Load() || file.likelyToFail && !file.hasVideo.Load(),
	})
}

// isTrigger reports whether an event starts or extends a clip. Another clipsink's clip does so only if On names it.
func (s *ClipSink) isTrigger(e buffers.Event) bool {
	if e.Type == clipEvent {
		return slices.Contains(s.On, clipEvent)
	}
	return triggers(s.On).includeEvent(e)
}

// checkVideo fails if a source gives another codec, or has given frames for a while and no coded video at all.
func (s *ClipSink) checkVideo(r *recorder, videoSoFar time.Duration) error {
	hasWaited := videoSoFar > encodedWithin && time.Since(r.lastCodedAt) > encodedWithin
	if r.isUnrecordable() && (r.sawOtherCodec || hasWaited) {
		return errNotRecordable(r.source)
	}
	return nil
}

func errNotRecordable(source string) error {
	return pipeline.Invalidf(`%s: %w; put "videoconvert ! x264enc tune=zerolatency key-int-max=50 ! decodebin" `+
		"before the detector", source, ErrNotRecordable)
}

// begin starts a clip. No source waits for the disk meanwhile.
func (s *ClipSink) begin(r *recorder, now time.Time) *clipFile {
	s.mu.Lock()
	source := r.clipSource()
	s.mu.Unlock()
	file := s.writer.create(source, now)
	s.mu.Lock()
	defer s.mu.Unlock()
	r.begin(file)
	return file
}

// announce gives a frame an event for each clip that has begun. While the disk fails, a new clip will most likely
// fail too, and be removed, so its event waits until it has some video.
func (s *ClipSink) announce(state *clipState, b *buffers.Buffer) {
	var waiting []*clipFile
	for _, file := range state.unannounced {
		switch {
		case file.hasVideo.Load() || !file.likelyToFail:
			name := fileio.FinalName(s.host.Context(), file.name)
			b.Events = append(slices.Clip(b.Events), buffers.Event{Type: clipEvent, File: name})
		case !file.failed.Load():
			waiting = append(waiting, file)
		}
	}
	state.unannounced = waiting
}

// Wake implements [pipeline.Waker]. It saves what a camera gave before it fell silent.
func (s *ClipSink) Wake(pipeline.Output) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stream := range s.host.Streams() {
		own := pipeline.StateIn[clipState](s.host, stream).recorder
		r := cmp.Or(s.named, own)
		if r != nil {
			r.sendStalledFragment()
		}
	}
	s.checkNamed()
	s.host.WakeAt(time.Now().Add(clipFragment))
	return nil
}

// checkNamed stands in for StreamOffline where From is set, since the element hears nothing of the source that it
// names. The caller holds s.mu.
func (s *ClipSink) checkNamed() {
	r := s.named
	switch {
	case r == nil || !r.statsStream.Live():
	case !r.statsStream.Online():
		r.goOffline()
	case !r.wantsFutureFrames() && !slices.ContainsFunc(s.host.Streams(), buffers.Stream.Online):
		r.endClip() // the post-roll is over, and no raw frame will come to say so
	}
}

// StreamOffline implements [pipeline.StreamWatcher]. The stream's open clip is finished.
func (s *ClipSink) StreamOffline(stream buffers.Stream, _ pipeline.Output) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := pipeline.StateIn[clipState](s.host, stream).recorder; r != nil {
		r.goOffline()
	}
	return nil
}

// EndStream implements [pipeline.StreamEnder]. Even after an abort, it leaves the stream's clip whole.
func (s *ClipSink) EndStream(stream buffers.Stream, _ pipeline.Output) error {
	return s.finish(&pipeline.StateIn[clipState](s.host, stream).recorder)
}

// finish records what is still wanted of a recorder's video, if there is a recorder. Tap gets no more for it.
func (s *ClipSink) finish(slot **recorder) error {
	s.mu.Lock()
	r := *slot
	*slot = nil
	s.mu.Unlock()
	if r == nil {
		return nil
	}
	for r.needsClip() {
		s.begin(r, time.Now())
	}
	r.endClip()
	if isClosed(s.host.Aborted()) {
		return nil
	}
	return r.checkPendingTrigger()
}

// Flush implements [pipeline.Flusher].
func (s *ClipSink) Flush(pipeline.Output) error {
	err := s.finish(&s.named)
	s.writer.finish()
	return errors.Join(err, s.writer.keptErrors())
}

// Close implements [io.Closer].
func (s *ClipSink) Close() error {
	err := s.finish(&s.named)
	s.writer.finish()
	return err
}
