package output

import (
	"errors"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output/internal/fmp4"
)

const (
	// clipFragment is how much is written at once, and so the most that a kill can lose.
	clipFragment = time.Second
	// longestClip is when a clip goes on in another file.
	longestClip = 5 * time.Minute
	// longestReordering is the most by which a frame is shown after the one before it in decoding order.
	longestReordering = 2 * time.Second
	// mostBufferedBytes bounds the video that a recorder keeps.
	mostBufferedBytes = 64 << 20
	// frameOverhead is the memory that a frame is taken to need beside its bytes.
	frameOverhead = 256
)

var errBufferOverflow = errors.New("more of its video waited than is kept in memory")

// A recorder buffers one source's latest coded video, and cuts clips from it.
//
// It hears of each frame twice. addCoded gets the H.264 or H.265 as it leaves the source. Some time later, seeRaw gets
// the decoded frame, and learns whether something in it triggers a clip. By then the coded video has moved on, and a
// clip must also reach back by the pre-roll, to a key frame. So coded frames wait in a buffer, and two values say what
// becomes of them:
//
//   - next is an index into the buffer. The frames before it have been recorded or passed over.
//   - wantedUntil is the end of the post-roll. While a clip is open, frames go to it from next up to that time.
//
// For example, take one frame a second, a key frame (K) every four, a pre-roll of 3 s and a post-roll of 4 s. Coded
// frame 11 has come when the detector finds a person in frame 9:
//
//	time     4  5  6  7  8  9  10 11 | 12 13 14
//	frames   K  .  .  .  K  .  .  .  | K  .  .    (those after the bar are yet to come)
//	         ^next          ^trigger      ^wantedUntil
//
// The clip is then made in four steps:
//
//  1. The pre-roll starts at 6, so seeRaw sets next to the key frame at 4, and wantedUntil to 13. It reports that a
//     clip is needed.
//  2. The caller creates the file, with the lock released so that no source waits for the disk, and calls begin. That
//     records 4 to 11.
//  3. addCoded records 12 and 13 as they come. Frame 14 stays in the buffer, and the clip stays open: the detector has
//     yet to see 10 to 13, and a trigger in one of them would move wantedUntil on.
//  4. Raw frame 14 comes with no trigger, and seeRaw ends the clip.
//
// seeRaw also drops the frames that no pre-roll can reach any more. Times are those of [fmp4.Sample.Shown], which
// never jump, rather than the source's timestamps. The sink's lock guards a recorder for as long as Tap can reach it.
type recorder struct {
	sink        *ClipSink
	source      string
	statsStream buffers.Stream // whose statistics count the clips
	samples     fmp4.Stream    // makes samples of coded frames
	order       frameOrder

	lastCodedAt   time.Time // by the wall clock
	sawCoded      bool      // a frame of H.264 or H.265 has come
	sawOtherCodec bool      // a coded frame of another kind has come
	warned        bool      // a bad frame has been logged
	missesVideo   bool      // it has been logged that none has come

	frames      []bufferedFrame // in decoding order, from a key frame on
	bytes       int             // the memory that frames take
	latestShown time.Duration   // the greatest time of any frame so far

	pendingTrigger bool          // a trigger has come, and there has been no video to place it in
	wantedUntil    time.Duration // the last moment that is to be recorded
	next           int           // the first of frames that is neither recorded nor passed over
	clip           *openClip     // nil between clips
}

type bufferedFrame struct {
	*fmp4.Sample
	arrived     time.Time
	shownBefore time.Duration // the greatest time of any frame that is decoded before it
}

// An openClip is the clip that a recorder is adding to.
type openClip struct {
	file   *clipFile
	first  *fmp4.Sample
	unsent []*fmp4.Sample // the next fragment
	bytes  int64
}

// memoryOf returns what a sample counts for against a bound on memory.
func memoryOf(s *fmp4.Sample) int { return s.Size() + frameOverhead }

// addCoded buffers a coded frame, and records it if the open clip wants it.
func (r *recorder) addCoded(coded *buffers.Buffer) {
	r.lastCodedAt = time.Now()
	r.sawCoded = true
	r.order.seeCoded(coded)
	sample, err := r.samples.Add(coded)
	if err != nil {
		r.reportBadFrame(err)
		return
	}
	if sample == nil {
		return
	}
	if len(r.frames) == 0 && !sample.Key {
		return
	}
	r.frames = append(r.frames, bufferedFrame{Sample: sample, arrived: coded.Arrived, shownBefore: r.latestShown})
	r.bytes += memoryOf(sample)
	r.latestShown = max(r.latestShown, sample.Shown)
	r.record()
	for r.bytes > mostBufferedBytes {
		r.dropOldestGOP()
	}
}

// reportBadFrame logs the first bad frame, and counts each one that spoils a clip.
func (r *recorder) reportBadFrame(err error) {
	if !r.warned {
		r.warned = true
		r.sink.host.Log().Warn("some video of "+r.source+" cannot be recorded", "cause", err)
	}
	if r.wantsFutureFrames() {
		r.reportFailure(err)
	}
}

// warnOfMissingVideo is for a trigger in the source's own sound. A demuxer reads only the tracks that are linked, so
// the video may never come.
func (r *recorder) warnOfMissingVideo() {
	if r.sawCoded || r.sawOtherCodec || r.missesVideo {
		return
	}
	r.missesVideo = true
	r.sink.host.Log().Warn("no video has come from " + r.source + `, so no clip can start; if only its sound ` +
		`is linked, name the decodebin d, and add "d.video_0 ! fakesink"`)
}

// wantsFutureFrames reports whether the post-roll goes on past the frames that have come.
func (r *recorder) wantsFutureFrames() bool { return r.latestShown < r.wantedUntil }

func (r *recorder) reportFailure(err error) { r.sink.writer.reportFailure(r.clipSource(), err) }

func (r *recorder) clipSource() clipSource { return clipSource{r.source, r.statsStream} }

// dropOldestGOP drops the frames up to the second key frame. If the clip would then have a gap, it ends.
func (r *recorder) dropOldestGOP() {
	count := 1
	for count < len(r.frames) && !r.frames[count].Key {
		count++
	}
	dropsUnrecorded := count > r.next
	dropsAll := count == len(r.frames) // then nothing is buffered until the next key frame
	if dropsUnrecorded || dropsAll {
		if r.wantsFutureFrames() || r.wantsNext() {
			r.reportFailure(errBufferOverflow)
		}
		r.endClip()
	}
	r.dropOldest(count)
}

func (r *recorder) dropOldest(count int) {
	for _, f := range r.frames[:count] {
		r.bytes -= memoryOf(f.Sample)
	}
	r.frames = slices.Delete(r.frames, 0, count)
	r.next = max(r.next-count, 0)
}

// sendStalledFragment saves what a live source has given, if no more has come to fill the fragment.
func (r *recorder) sendStalledFragment() {
	if time.Since(r.lastCodedAt) > clipFragment {
		r.sendFragment()
	}
}

// goOffline ends the open clip, and drops the video from before the outage, which is the pre-roll of nothing.
func (r *recorder) goOffline() {
	r.endClip()
	r.dropOldest(len(r.frames))
	r.wantedUntil = 0
}

// seeRaw takes a decoded frame, and whether it triggers a clip. It reports whether the caller should begin one.
func (r *recorder) seeRaw(raw *buffers.Buffer, triggered bool) (needsClip bool) {
	if triggered {
		r.pendingTrigger = true
	}
	if len(r.frames) == 0 {
		return false
	}
	r.retryFailedClip()
	now := r.timeOf(raw)
	preRollStart := r.keyAtOrBefore(now - r.sink.PreRoll)
	switch {
	case r.pendingTrigger:
		r.applyTrigger(now, preRollStart)
	case now > r.wantedUntil && r.next < len(r.frames): // both the raw and the coded video are past the post-roll
		r.endClip()
	}
	r.record()

	// Keep the pre-roll of a later trigger, and all that is needed to decode the next frame of a clip.
	keepFrom := preRollStart
	if r.isRecording() {
		nextShown := r.frames[r.nextOrLast()].Shown
		keepFrom = min(keepFrom, r.keyAtOrBefore(nextShown))
	}
	r.dropOldest(keepFrom)
	return r.needsClip()
}

// applyTrigger extends the recording past now. If there is none, it is to start at the frame of that index.
func (r *recorder) applyTrigger(now time.Duration, preRollStart int) {
	if !r.isRecording() {
		r.next = preRollStart
	}
	r.pendingTrigger = false
	r.wantedUntil = max(r.wantedUntil, now+r.sink.PostRoll)
}

// isRecording reports whether a clip is open, or is about to be.
func (r *recorder) isRecording() bool { return r.clip != nil || r.needsClip() }

// nextOrLast returns next, or the last index if next is past the end.
func (r *recorder) nextOrLast() int { return min(r.next, len(r.frames)-1) }

// retryFailedClip ends a clip that could not be written, so that another begins at the latest key frame.
// Each key frame gets one try: a clip that itself began there stays open until the next.
func (r *recorder) retryFailedClip() {
	if r.clip == nil || !r.clip.file.failed.Load() {
		return
	}
	key := r.nextOrLast()
	for key > 0 && !r.frames[key].Key {
		key--
	}
	if r.frames[key].Sample != r.clip.first {
		r.endClip()
		r.next = key
	}
}

// isUnrecordable reports whether the source has so far given no video that can be recorded.
// A source that From names, and that has given nothing at all, may only be offline.
func (r *recorder) isUnrecordable() bool {
	mayBeOffline := r.sink.From != "" && !r.sawOtherCodec
	return !r.sawCoded && !mayBeOffline
}

// checkPendingTrigger is called at the end, for a trigger for which no video ever came.
func (r *recorder) checkPendingTrigger() error {
	if !r.pendingTrigger {
		return nil
	}
	if r.isUnrecordable() {
		return errNotRecordable(r.source)
	}
	r.reportFailure(errors.New("no key frame came from " + r.source))
	return nil
}

// timeOf returns the time of a raw frame: that of its own coded frame, or else of the last that had arrived by then.
// If the pipeline holds coded frames back, a B-frame's own may not have come yet. It is then placed by its distance
// from that last one.
func (r *recorder) timeOf(raw *buffers.Buffer) time.Duration {
	sameSource := raw.Source == r.source // otherwise their timestamps cannot be compared
	latest := r.frames[0]
	for _, f := range r.frames {
		if f.arrived.After(raw.Arrived) {
			break
		}
		if sameSource && f.PTS == raw.PTS && f.arrived.Equal(raw.Arrived) {
			return f.Shown
		}
		latest = f
	}
	ahead := raw.PTS - latest.PTS
	if sameSource && ahead > 0 && ahead < longestReordering {
		return latest.Shown + ahead
	}
	return latest.Shown
}

// keyAtOrBefore returns the index of the last key frame that is not after a time, or else of the first.
func (r *recorder) keyAtOrBefore(t time.Duration) (index int) {
	for i, f := range r.frames {
		if f.Key && f.Shown <= t {
			index = i
		}
	}
	return index
}

// wantsNext reports whether the frame at next is to be recorded. Frames are, until one has been that reaches
// wantedUntil. An open clip also takes the B-frames after that one, or its last picture would come after a gap:
// of I0 P3 B1 B2 P6, a clip that is wanted until 2 takes all but P6.
func (r *recorder) wantsNext() bool {
	if r.next == len(r.frames) {
		return false
	}
	f := r.frames[r.next]
	if f.shownBefore < r.wantedUntil {
		return true
	}
	isReordered := f.Shown < f.shownBefore
	return r.clip != nil && isReordered
}

// needsClip reports whether wanted video has no clip to go to. It moves next on to a key frame, where one can start.
func (r *recorder) needsClip() bool {
	if r.clip != nil {
		return false
	}
	for r.wantsNext() && !r.frames[r.next].Key {
		r.next++
	}
	return r.wantsNext()
}

// begin opens a clip in a new file.
func (r *recorder) begin(file *clipFile) {
	if !r.needsClip() { // the buffer overflowed while the file was made
		r.sink.writer.end(file)
		return
	}
	r.clip = &openClip{file: file, first: r.frames[r.next].Sample}
	r.record()
}

// record adds the wanted frames to the open clip, if there is one.
func (r *recorder) record() {
	for r.clip != nil && r.wantsNext() {
		sample := r.frames[r.next].Sample
		if r.needsNewFile(sample) {
			r.endClip()
			return
		}
		r.next++
		r.addToClip(sample)
	}
	if r.next < len(r.frames) { // the clip has all that is wanted for now, so its last fragment need not fill up
		r.sendFragment()
	}
}

// needsNewFile reports whether the open clip must end before a sample: the format has changed, or the clip is too
// long or too large and can be split here.
func (r *recorder) needsNewFile(s *fmp4.Sample) bool {
	c := r.clip
	if s.Track != c.first.Track {
		return true
	}
	tooLong := s.Decoded-c.first.Decoded >= longestClip
	budget := r.sink.writer.folder.budget.Load()
	tooLarge := budget > 0 && c.bytes > budget/2
	return s.Key && (tooLong || tooLarge)
}

func (r *recorder) addToClip(s *fmp4.Sample) {
	c := r.clip
	if s.Shown < c.first.Shown { // it leads an open GOP, and needs frames from before the clip
		return
	}
	c.unsent = append(c.unsent, s)
	c.bytes += int64(s.Size())
	unsentLength := s.Decoded + s.Duration - c.unsent[0].Decoded
	if unsentLength >= clipFragment {
		r.sendFragment()
	}
}

// sendFragment hands the unsent samples to the writer. If that is too far behind, the clip ends before them.
func (r *recorder) sendFragment() {
	c := r.clip
	if c == nil || c.unsent == nil {
		return
	}
	accepted := r.sink.writer.add(c.file, c.unsent)
	c.unsent = nil
	if !accepted {
		r.wantedUntil = 0
		r.endClip()
	}
}

// endClip ends the open clip, if there is one.
func (r *recorder) endClip() {
	r.sendFragment() // which may itself end the clip
	if r.clip != nil {
		r.sink.writer.end(r.clip.file)
		r.clip = nil
	}
}
