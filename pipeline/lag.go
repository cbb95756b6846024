package pipeline

import (
	"cmp"
	"time"
)

// A tolerance is how late a kind of frame may be.
type tolerance struct {
	wait  time.Duration // a frame that has waited less is on time
	trial time.Duration // how long a stream may be late before it must show that it is catching up
}

var (
	rawTolerance = tolerance{wait: 100 * time.Millisecond, trial: 500 * time.Millisecond}
	// Coded frames are small, and to skip them costs the rest of their group. A decoder that starts, or wakes, has
	// seconds of work at once.
	codedTolerance = tolerance{wait: 250 * time.Millisecond, trial: 3 * time.Second}
)

const (
	// behindFor is how long a stream counts as behind after it last lost a frame.
	behindFor = 2 * time.Second
	// longestBurst is the most of a stream that is worth catching up on frame by frame.
	longestBurst = 5 * time.Second
)

// A lag tells a burst from overload, for one live stream in one queue.
//
// Both make frames wait. But in a burst the consumer gets through the stream faster than it plays, and under overload
// it does not. So once frames are late, a trial begins, and at its end the timestamp of the oldest is compared with
// what it was. With a trial of 500 ms:
//
//	the oldest frame's timestamp   at first   after 500 ms
//	a camera has sent 2 s at once  0.2 s      1.1 s          it is catching up; another trial begins
//	the model is too slow          0.2 s      0.4 s          it is behind
//
// A line that is only a little too slow would pass trial after trial by chance, with results that are always late. So
// where the scheduler is saturated, late frames get a trial only if they came in a burst.
type lag struct {
	trialBegan  time.Time     // zero while frames are on time
	trialFrom   time.Duration // the oldest frame's timestamp at that moment
	behindUntil time.Time
	wasBehind   bool // when its latest frame came

	hasBurst  bool // some frame has come much too soon, since the queue last had none of the stream
	isExcused bool // likewise, frames have had a good reason to wait
	firstCame time.Time
	lastCame  time.Time
	lastTaken time.Time     // when the consumer took its latest frame
	newest    time.Duration // the timestamp of the latest frame to come
	step      time.Duration // from the one before
}

// noteArrival takes a frame that comes, and whether others of its stream are still waiting.
func (l *lag) noteArrival(timestamp time.Duration, joinsOthers bool) {
	now := time.Now()
	l.step = timestamp - l.newest
	l.newest = timestamp
	isEarly := now.Sub(l.lastCame) < l.step/3
	l.hasBurst = joinsOthers && (l.hasBurst || isEarly)
	l.isExcused = joinsOthers && l.isExcused
	l.firstCame = cmp.Or(l.firstCame, now)
	l.lastCame = now
	l.wasBehind = l.isBehind(now)
}

// judge takes the stream's oldest frame, and the time since which that has been late, which is zero if it is not.
func (l *lag) judge(now, lateSince time.Time, oldest, trial time.Duration) {
	if lateSince.IsZero() {
		l.trialBegan = time.Time{}
		return
	}
	if l.trialBegan.IsZero() {
		l.trialBegan, l.trialFrom = lateSince, oldest
		if l.lastTaken.After(lateSince) { // until then it was not the oldest
			l.trialBegan = l.lastTaken
		}
	}
	if now.Before(l.trialEnd(trial)) {
		return
	}
	shortfall := now.Sub(l.trialBegan) - (oldest - l.trialFrom)
	if shortfall > 0 && shortfall <= l.period() {
		return // the frame that the consumer is working on may make that up, so the trial goes on
	}
	if shortfall > 0 {
		l.fallBehind(now)
	}
	l.trialBegan, l.trialFrom = now, oldest
}

// excuse puts any trial off, and lets the frames that wait count as a burst, however long.
func (l *lag) excuse(now time.Time) {
	l.trialBegan = time.Time{}
	l.lastTaken = now
	l.hasBurst, l.isExcused = true, true
}

// trialEnd allows for at least two frames of a slow camera.
func (l *lag) trialEnd(trial time.Duration) time.Time {
	return l.trialBegan.Add(max(trial, 2*l.period()))
}

// period is the time from one frame to the next, as far as a jump in timestamps lets that be known.
func (l *lag) period() time.Duration { return min(l.step.Abs(), longestBurst/2) }

// fallBehind allows for a slow camera, whose losses are far apart.
func (l *lag) fallBehind(now time.Time) { l.behindUntil = now.Add(max(behindFor, 4*l.period())) }

func (l *lag) isBehind(now time.Time) bool { return now.Before(l.behindUntil) }

// noteLoss keeps a stream that is behind so, for as long as it loses frames.
func (l *lag) noteLoss(now time.Time) {
	if l.isBehind(now) {
		l.fallBehind(now)
	}
}

// mustHurry reports whether late frames should give way to newer ones, given the timestamp of the oldest.
func (l *lag) mustHurry(now time.Time, oldest time.Duration) bool {
	return l.isBehind(now) || l.newest-oldest > longestBurst && !l.isExcused
}
