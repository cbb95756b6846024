//go:build cgo

package libav

import (
	"cmp"
	"fmt"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// wakesCounter counts the times that a decoder has woken.
const wakesCounter = "wakes"

// These are times of the stream.
const (
	// settlingTime is how long the picture must be still before the decoder sleeps. Half as long will do if the sizes
	// can tell, and agree.
	settlingTime = time.Second
	// relearningTime is how long it must be still if the sizes say otherwise, before they are taken for the new quiet.
	// Someone who all but stands would else teach the decoder to sleep through them.
	relearningTime = 5 * time.Second
	// longestKeyWait is the most that results may wait for a key frame. With those further apart, nothing is compared.
	longestKeyWait = 5 * time.Second
	// A sleeping decoder glances at a picture soon after something has moved, and then ever more rarely.
	// It does so at a key frame, unless none comes.
	soonestGlance, rarestGlance, overdueGlance = 3 * time.Second, 30 * time.Second, 2 * time.Minute
	// firstGlance is for a stream in which nothing has moved yet. Cameras start together, so it should not be soon.
	firstGlance = 12 * time.Second
	// distrustTime is how long sizes are not relied on, once they have missed a change.
	distrustTime = 5 * time.Minute
	// Where key frames are compared, sizes only add the short visits. If they wake the decoder for nothing twice within
	// falseWakeSpan, as a rate control that swings does, they are ignored for ignoreTime.
	falseWakeSpan, ignoreTime = 15 * time.Second, time.Minute
)

// A sleep decides when a decoder sleeps and wakes. It is told of each frame in display order, and shown the pictures
// that are decoded. It decodes nothing itself: [lazy] does what it decides.
//
// An awake decoder falls asleep once its pictures have been still for settlingTime. Frames that grow wake it again.
// What else it does while asleep depends on how far their sizes can be relied on:
//
//   - By sizes: each wanted frame goes on at once, with no picture.
//   - By key frames: each wanted frame is held back until the next key frame has been decoded and compared. If that
//     is still, they go on with no picture. If not, they are decoded after all.
//   - By pixels: key frames are too far apart for that, or results may not wait for them, so it does not sleep.
//
// Either way it now and then decodes a wanted frame, which is a glance, so that the model's results are refreshed.
//
// It stays awake while a [pipeline.Previewer] wants pictures, and goes on learning the stream meanwhile.
type sleep struct {
	host  *pipeline.Host
	watch *pipeline.Watch
	sizes sizeModel

	isAsleep bool
	way      pipeline.Watching // empty until it is known
	glances  bool              // the next wanted frame is to be decoded
	hasGap   bool              // frames were lost since the last key frame, so their sizes were not seen
	// isPreviewed is set if an element wanted pictures at the latest frame, whatever they show.
	isPreviewed bool
	// isExcused is set if the sizes of other frames could not have shown a change that the latest key frame shows.
	isExcused bool
	// sightings counts the pictures since the decoder woke in which something moved, and the glances after them.
	sightings int

	hasBegun   bool
	pictures   int           // that have been compared
	isStarting bool          // it has yet to see motion or an outage, and to find its way of watching
	now        time.Duration // the timestamp of the latest frame
	past       sleepHistory
}

// A sleepHistory is when things happened, by the stream's timestamps.
type sleepHistory struct {
	began      time.Duration
	lastMotion time.Duration // of the latest picture in which something had moved
	lastWake   time.Duration
	lastLook   time.Duration // of the latest picture of a wanted frame

	hasKey     bool
	lastKey    time.Duration
	keySpacing time.Duration // zero while unknown

	// Sizes are not relied on, a false wake is a second one, and sizes are ignored, until these times.
	distrustUntil, suspectUntil, ignoreUntil time.Duration
}

// follow takes the stream's next frame, decoded or not.
func (s *sleep) follow(f *codedFrame, frame *buffers.Buffer) {
	if !s.hasBegun || frame.PTS < s.now {
		s.restart(frame.PTS)
	}
	s.now = frame.PTS
	s.isPreviewed = s.watch.IsPreviewed(frame)
	s.hasGap = s.hasGap || frame.Flags.Has(buffers.Discontinuous)
	if f.intra {
		s.followKey(f)
	} else {
		s.followSize(f)
	}
	switch {
	case s.isPreviewed:
		s.chooseWay()
	case s.way == "" && s.now-s.past.began > longestKeyWait+settlingTime:
		s.report(pipeline.ByPixels, "has not slept so far, as "+whyAwake(f))
	case !s.isAsleep:
	case s.way == pipeline.ByKeyFrames && s.now-s.past.lastKey > longestKeyWait:
		s.wake() // even if sizes will do from now on, as frames are waiting for that key frame
	case s.now-s.past.lastLook > overdueGlance:
		s.glances = true
	}
}

// whyAwake says what keeps the decoder awake at a frame, if it has yet to find a way to sleep.
func whyAwake(f *codedFrame) string {
	if f.described == nil { // it had to be decoded to be numbered
		return "its frames are interlaced, or their timestamps are missing or out of order"
	}
	return "the picture has not been still"
}

// restart forgets the past, as the timestamps have begun or gone back.
func (s *sleep) restart(now time.Duration) {
	s.wake()
	s.hasBegun = true
	s.past = sleepHistory{
		began: now, lastMotion: now, lastWake: now, lastLook: now,
		distrustUntil: now, suspectUntil: now, ignoreUntil: now,
	}
}

func (s *sleep) followKey(f *codedFrame) {
	hadGap := s.hasGap
	s.hasGap = false
	isSceneCut := s.now-s.past.lastKey < s.past.keySpacing*9/10 // it has come early
	s.isExcused = hadGap || isSceneCut
	switch {
	case !s.past.hasKey:
	case hadGap: // key frames may have been lost too, as they are to overload, which only sleep will end
		s.past.keySpacing = min(s.now-s.past.lastKey, cmp.Or(s.past.keySpacing, longestKeyWait))
	default:
		s.past.keySpacing = s.now - s.past.lastKey
	}
	s.past.hasKey, s.past.lastKey = true, s.now
	differs := s.sizes.seeKey(f.codedSize)
	if !s.isAsleep {
		return
	}
	isInDoubt := s.way == pipeline.BySizes && (differs || hadGap)
	isDue := s.now-s.past.lastLook >= s.glanceInterval()
	if isDue && s.sightings > 0 {
		s.sightings++
	}
	s.glances = s.glances || isInDoubt || isDue
	s.chooseWay()
}

func (s *sleep) glanceInterval() time.Duration {
	if s.past.lastMotion == s.past.began && s.past.lastLook-s.past.began < firstGlance {
		return firstGlance
	}
	// A tracker takes three sightings to confirm an object, and what appears at once and stays has given only one.
	if s.sightings == 1 || s.sightings == 2 {
		return soonestGlance
	}
	stillFor := s.past.lastLook - s.past.lastMotion
	return min(max(3*stillFor, soonestGlance), rarestGlance)
}

func (s *sleep) followSize(f *codedFrame) {
	showsMotion := s.sizes.see(f.codedSize, f.disposable)
	switch {
	case !s.isAsleep: // the pixels will tell whether it was quiet
	case s.compares() && s.now < s.past.ignoreUntil:
		s.sizes.learnPending()
	case showsMotion:
		s.wake()
	case s.sizes.isCalm():
		s.sizes.learnPending()
	}
}

// chooseWay lets the decoder sleep in the best way that its stream allows, or wakes it if there is none.
func (s *sleep) chooseWay() {
	keySpacing := max(s.past.keySpacing, s.now-s.past.lastKey)
	switch {
	case s.isPreviewed:
		s.wake()
		s.report(pipeline.ByPixels, "does not sleep while an element after it wants pictures, as for a viewer")
	case s.sizes.canTell() && s.now >= s.past.distrustUntil:
		s.isAsleep = true
		s.report(pipeline.BySizes, "sleeps while the picture is still, and the sizes of coded frames wake it")
	case !s.past.hasKey || keySpacing > longestKeyWait:
		s.wake()
		const text = "does not sleep: the sizes of coded frames tell too little, and key frames are over %v apart"
		s.report(pipeline.ByPixels, fmt.Sprintf(text, longestKeyWait))
	case s.past.keySpacing == 0: // the next key frame will tell
		s.wake()
	case !s.watch.MayCompareKeyFrames():
		s.wake()
		const text = "does not sleep: the sizes of coded frames tell too little, and nothing else may wake it"
		s.report(pipeline.ByPixels, text)
	default:
		s.isAsleep = true
		const text = "sleeps while the picture is still, and compares key frames, as the sizes of coded frames " +
			"tell too little; results are up to %v late"
		s.report(pipeline.ByKeyFrames, fmt.Sprintf(text, keySpacing.Round(100*time.Millisecond)))
	}
}

func (s *sleep) report(way pipeline.Watching, text string) {
	s.way = way
	s.isStarting = false
	s.watch.Report(way, text)
}

// wake keeps the decoder awake for at least settlingTime, if it was asleep.
func (s *sleep) wake() {
	s.isStarting = false
	if s.isAsleep {
		s.isAsleep, s.glances = false, false
		s.past.lastWake = s.now
		s.sightings = 0
		s.host.Count(nil, wakesCounter, 1)
	}
}

// compares reports whether key frames are compared now, so that wanted frames must wait for the next.
func (s *sleep) compares() bool { return s.isAsleep && s.way == pipeline.ByKeyFrames }

// wantsPicture reports whether the next wanted frame is to be decoded.
func (s *sleep) wantsPicture() bool {
	wants := !s.isAsleep || s.glances
	s.glances = false
	return wants
}

// look takes the picture of a wanted frame.
func (s *sleep) look(picture *buffers.Buffer) error {
	s.past.lastLook = picture.PTS
	moved, err := s.compare(picture)
	stillFor := picture.PTS - max(s.past.lastMotion, s.past.lastWake)
	if err == nil && !moved && !s.isAsleep && stillFor >= s.timeToSettle() {
		s.sizes.learnPending()
		hasSlept := s.way != "" && s.way != pipeline.ByPixels
		s.chooseWay()
		if hasSlept && s.compares() && s.past.lastMotion < s.past.lastWake {
			s.noteFalseWake()
		}
	}
	return err
}

func (s *sleep) timeToSettle() time.Duration {
	switch {
	case s.sizes.showsMotion():
		return relearningTime
	case s.sizes.canTell() && s.sizes.isCalm():
		return settlingTime / 2
	default:
		return settlingTime
	}
}

func (s *sleep) noteFalseWake() {
	if s.now < s.past.suspectUntil {
		s.past.ignoreUntil = s.now + ignoreTime
	}
	s.past.suspectUntil = s.now + falseWakeSpan
}

// compare takes any picture, and wakes the decoder if something has moved in it.
func (s *sleep) compare(picture *buffers.Buffer) (moved bool, err error) {
	moved, err = s.watch.SeesMotion(picture)
	s.pictures++
	if s.pictures == 1 { // it differs, as there is nothing to compare it with
		s.isStarting = s.way == ""
		s.past.lastWake = picture.PTS
		return false, err
	}
	if !moved {
		return false, err
	}
	if s.isAsleep && s.way == pipeline.BySizes && s.sizes.isCalm() && !s.isExcused {
		s.past.distrustUntil = s.now + distrustTime
	}
	s.wake()
	s.past.lastMotion = max(s.past.lastMotion, picture.PTS)
	s.sightings++
	s.sizes.dropPending()
	return true, nil
}
