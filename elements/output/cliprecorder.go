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
	// largestReel bounds what is kept of one source, and reelOverhead is what each frame takes beside its bytes.
	largestReel, reelOverhead = 64 << 20, 256
)

// A recorder keeps one source's latest video, and cuts clips from it. Coded frames come ahead of what is found in them.
// Its times are on the stream's timeline.
type recorder struct {
	sink       *ClipSink
	source     string
	counted    buffers.Stream // whose statistics have its clips
	stream     fmp4.Stream
	heard      time.Time // of the latest coded frame
	coded      bool      // there has been one
	faulted    bool      // one was bad
	otherCodec bool      // there has been one that cannot be recorded

	order frameOrder

	reel  []reelFrame // starts at a key frame
	bytes int
	shown time.Duration // the greatest so far

	early bool          // there was an event before any video
	until time.Duration // the last moment that is wanted
	next  int           // in the reel: the first frame that is not recorded or passed over
	clip  *openClip
}

type reelFrame struct {
	*fmp4.Sample
	arrived time.Time
	follows time.Duration // the latest moment that any frame before it shows
}

type openClip struct {
	file   *clipFile
	first  *fmp4.Sample
	unsent []*fmp4.Sample
	bytes  int64
}

func (r *recorder) add(coded *buffers.Buffer) {
	r.heard, r.coded = time.Now(), true
	r.order.seeCoded(coded)
	sample, err := r.stream.Add(coded)
	if err != nil && !r.faulted {
		r.faulted = true
		r.sink.host.Log().Warn("some video of "+r.source+" cannot be recorded", "cause", err)
	}
	if err != nil && r.shown < r.until {
		r.sink.writer.report(r.clipSource(), err)
	}
	if sample == nil || len(r.reel) == 0 && !sample.Key {
		return
	}
	r.reel, r.bytes = append(r.reel, reelFrame{sample, coded.Arrived, r.shown}), r.bytes+sample.Size()+reelOverhead
	r.shown = max(r.shown, sample.Shown)
	r.record()
	for r.bytes > largestReel {
		n := 1
		for n < len(r.reel) && !r.reel[n].Key {
			n++
		}
		if n > r.next || n == len(r.reel) { // the clip could not go on without a gap
			if r.shown < r.until || r.wantsNext() {
				r.sink.writer.report(r.clipSource(), errors.New("more of its video waited than is kept in memory"))
			}
			r.end()
		}
		r.drop(n)
	}
}

func (r *recorder) clipSource() clipSource { return clipSource{r.source, r.counted} }

// noteSilence saves what a live source has given, if no more has come for a while. After longer than a clip lasts,
// its post-roll is over by the wall clock, and what is kept is too old to be the pre-roll of anything.
func (r *recorder) noteSilence() {
	silence := time.Since(r.heard)
	if silence > clipFragment {
		r.send()
	}
	if r.counted.Live() && silence > r.sink.PreRoll+r.sink.PostRoll+encodedWithin {
		r.end()
		r.drop(len(r.reel))
		r.until = 0
	}
}

func (r *recorder) drop(n int) {
	for _, f := range r.reel[:n] {
		r.bytes -= f.Size() + reelOverhead
	}
	r.reel, r.next = slices.Delete(r.reel, 0, n), max(r.next-n, 0)
}

// follow takes a frame that has been looked at, and reports whether a clip should begin.
func (r *recorder) follow(raw *buffers.Buffer, fires bool) bool {
	if r.early = r.early || fires; len(r.reel) == 0 {
		return false
	}
	r.resume()
	now := r.timeOf(raw)
	start := r.keyBefore(now - r.sink.PreRoll)
	if r.clip != nil && !r.early && now > r.until && r.next < len(r.reel) {
		r.end()
	}
	if r.early {
		if r.clip == nil && !r.due() {
			r.next = start
		}
		r.early, r.until = false, max(r.until, now+r.sink.PostRoll)
	}
	if r.record(); r.clip != nil || r.due() {
		start = min(start, r.keyBefore(r.reel[min(r.next, len(r.reel)-1)].Shown))
	}
	r.drop(start)
	return r.due()
}

// resume ends a clip that has failed, so that the next begins at the latest key frame. There is one try for each.
func (r *recorder) resume() {
	if r.clip == nil || !r.clip.file.failed.Load() {
		return
	}
	key := min(r.next, len(r.reel)-1)
	for key > 0 && !r.reel[key].Key {
		key--
	}
	if r.reel[key].Sample != r.clip.first {
		r.end()
		r.next = key
	}
}

// isUnrecordable reports whether the source has given frames, and so far no video that can be recorded.
func (r *recorder) isUnrecordable() bool {
	mayBeAway := r.sink.From != "" && !r.otherCodec
	return !r.coded && !mayBeAway
}

// checkRecorded reports an event for which no video ever came.
func (r *recorder) checkRecorded() {
	switch {
	case !r.early:
	case r.isUnrecordable():
		r.sink.writer.refuse(r.source, errNotRecordable(r.source))
	default:
		r.sink.writer.report(r.clipSource(), errors.New("no key frame came from "+r.source))
	}
}

// timeOf finds a raw frame's own coded frame, or else the last that had arrived by then. A B-frame's own may not have
// come yet, if the pipeline holds coded frames back; then it is placed by its distance from the last.
func (r *recorder) timeOf(raw *buffers.Buffer) time.Duration {
	latest := r.reel[0]
	for _, f := range r.reel {
		if f.arrived.After(raw.Arrived) {
			break
		}
		if latest = f; raw.Source == r.source && f.PTS == raw.PTS && f.arrived.Equal(raw.Arrived) {
			break
		}
	}
	if ahead := raw.PTS - latest.PTS; raw.Source == r.source && ahead > 0 && ahead < longestReordering {
		return latest.Shown + ahead
	}
	return latest.Shown
}

// keyBefore returns the place of the last key frame that is not after a time, or else of the first.
func (r *recorder) keyBefore(t time.Duration) (at int) {
	for i, f := range r.reel {
		if f.Key && f.Shown <= t {
			at = i
		}
	}
	return at
}

// wantsNext goes past the end for B-frames, without which the last picture would come after a gap.
func (r *recorder) wantsNext() bool {
	if r.next == len(r.reel) {
		return false
	}
	f := r.reel[r.next]
	return f.follows < r.until || r.clip != nil && f.Shown < f.follows
}

// due reports whether wanted video has no clip to go to.
func (r *recorder) due() bool {
	for r.clip == nil && r.wantsNext() && !r.reel[r.next].Key {
		r.next++
	}
	return r.clip == nil && r.wantsNext()
}

func (r *recorder) begin(file *clipFile) {
	if !r.due() { // the reel overflowed while the file was made
		r.sink.writer.end(file)
		return
	}
	r.clip = &openClip{file: file, first: r.reel[r.next].Sample}
	r.record()
}

// record moves what is wanted from the reel to the clip.
func (r *recorder) record() {
	for r.clip != nil && r.wantsNext() {
		c, s := r.clip, r.reel[r.next].Sample
		overgrown := s.Decoded-c.first.Decoded >= longestClip || r.sink.MaxBytes > 0 && c.bytes > r.sink.MaxBytes/2
		if s.Track != c.first.Track || s.Key && overgrown {
			r.end()
			return
		}
		if r.next++; s.Shown < c.first.Shown { // it leads an open GOP, and needs frames from before the clip
			continue
		}
		if c.unsent, c.bytes = append(c.unsent, s), c.bytes+int64(s.Size()); s.Decoded+s.Duration-c.unsent[0].Decoded >= clipFragment {
			r.send()
		}
	}
	if r.next < len(r.reel) {
		r.send()
	}
}

// send hands a fragment to the writer. If that is too far behind, the clip ends before it.
func (r *recorder) send() {
	c := r.clip
	if c == nil || c.unsent == nil {
		return
	}
	samples := c.unsent
	if c.unsent = nil; !r.sink.writer.add(c.file, samples) {
		r.until = 0
		r.end()
	}
}

func (r *recorder) end() {
	if r.send(); r.clip != nil {
		r.sink.writer.end(r.clip.file)
		r.clip = nil
	}
}
