//go:build cgo

package libav

import (
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// This is the part of [lazy] that carries out what its [sleep] decides.
//
// A wanted frame that is held back for the next key frame is dormant. It is due, and so keeps later frames waiting, but
// its packet is not sent. In the end it is either passed on with no picture, or needed, and decoded.

// followAsleep tells the sleep of the next frame, and settles the dormant ones if that frame lets it.
// The frame is described, and not yet due.
func (l *lazy) followAsleep(f *codedFrame) error {
	if l.sleep == nil {
		return nil
	}
	l.sleep.follow(f, f.described)
	// Someone in a key frame may be gone by the next, so each is compared, unless no other frames are wanted.
	mustCompare := l.hasDormant() || l.sleep.compares() && (f.isWanted() || !l.lastWantedWasKey)
	if f.isWanted() {
		l.lastWantedWasKey = f.intra
	}
	if f.intra && l.sleep.isAsleep && mustCompare {
		if err := l.compareKey(f); err != nil {
			return err
		}
	}
	if !l.sleep.isAsleep {
		l.needDormant()
	}
	isChosen := f.isWanted() && l.sleep.wantsPicture()
	needsPicture := l.sleep.watch.NeedsPicture(f.described, isChosen)
	if f.isWanted() && !needsPicture {
		l.putToSleep(f)
	}
	return nil
}

// followUndescribed is followAsleep for a frame that had to be decoded to be numbered, as the first always is.
func (l *lazy) followUndescribed(f *codedFrame, picture *buffers.Buffer) error {
	if l.sleep == nil {
		return nil
	}
	l.sleep.follow(f, picture)
	l.sleep.watch.NeedsPicture(picture, true) // so that it knows which branches get it
	if l.sleep.pictures > 0 || l.out.UseOf(picture) < pipeline.Sampled {
		return nil
	}
	return l.sleep.look(picture)
}

// isStillFromStart reports whether a stream that has yet to sleep shows what its first picture did. Such a picture goes
// on with no planes. When many cameras start at once, these would pile up behind the first runs of their models.
func (l *lazy) isStillFromStart() bool {
	return l.sleep != nil && l.sleep.isStarting && l.sleep.pictures > 1
}

func (l *lazy) putToSleep(f *codedFrame) {
	if l.sleep.compares() && !f.intra {
		f.isDormant = true
	} else {
		f.use = pipeline.Described
	}
}

// compareKey passes the dormant frames on if a key frame shows that nothing has moved. Otherwise it wakes the decoder.
func (l *lazy) compareKey(key *codedFrame) error {
	isStill := false
	see := func(picture *buffers.Buffer) error {
		moved, err := l.sleep.compare(picture)
		isStill = !moved
		return err
	}
	if slices.Contains(l.held, key) { // or else it has been sent, and its packet is gone
		if err := l.keyDecoder.decode(l.decoder, key, see); err != nil {
			return err
		}
	}
	if isStill {
		l.passDormant()
	} else {
		l.sleep.wake()
	}
	return nil
}

func (l *lazy) hasDormant() bool {
	return slices.ContainsFunc(l.due, func(f *codedFrame) bool { return f.isDormant })
}

// passDormant lets the dormant frames go on with no picture.
func (l *lazy) passDormant() {
	for _, f := range l.due {
		if f.isDormant {
			f.isDormant = false
			f.use = pipeline.Described
		}
	}
}

// needDormant makes the dormant frames needed after all.
func (l *lazy) needDormant() {
	for _, f := range l.due {
		if f.isDormant {
			f.isDormant = false
			l.need(f)
		}
	}
}

// wake ends any sleep, and decodes the dormant frames, for when no key frame may come to settle them.
func (l *lazy) wake() error {
	if l.sleep == nil {
		return nil
	}
	l.sleep.wake()
	l.needDormant()
	return l.sendNeeded()
}

// look shows the sleep the picture of a wanted frame.
func (l *lazy) look(picture *buffers.Buffer) error {
	if l.sleep == nil {
		return nil
	}
	err := l.sleep.look(picture)
	if !l.sleep.isAsleep {
		l.needDormant()
	}
	return err
}

func (l *lazy) isAsleep() bool { return l.sleep != nil && l.sleep.isAsleep }
