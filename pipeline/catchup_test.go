package pipeline_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
)

// skips returns the frames that do not follow the one before.
func (d *decoder) skips() (after []buffers.Meta) {
	next := int64(0)
	for _, m := range d.got {
		if m.Frame != next {
			after = append(after, m)
		}
		next = m.Frame + 1
	}
	return after
}

func TestDecoderCatchesUpOnABacklogWithNoKeyFrame(t *testing.T) {
	for _, codedRoom := range []int{200, 8192} {
		for _, pictureRoom := range []int{2, 200} {
			for _, each := range []time.Duration{10 * ms, 35 * ms, 100 * ms, time.Second} {
				t.Run(fmt.Sprint(codedRoom, " ", pictureRoom, " ", each), func(t *testing.T) {
					expectCatchUp(t, codedRoom, pictureRoom, each)
				})
			}
		}
	}
}

// expectCatchUp sends 40 s at once, through queues of these sizes, to a model that takes so long over each frame.
func expectCatchUp(t *testing.T, codedRoom, pictureRoom int, each time.Duration) {
	source := &camera{period: 40 * ms, burst: 1000, frames: 1300, keyEvery: 1500}
	var firstLive time.Duration
	compute := func(b buffer) error {
		time.Sleep(each)
		if b.Frame >= 1000 && firstLive == 0 {
			firstLive = time.Since(source.zero) - 40*time.Second
		}
		return nil
	}
	d := &decoder{each: 5 * ms}
	before, after := &core.Queue{MaxSizeBuffers: codedRoom}, &core.Queue{MaxSizeBuffers: pictureRoom}
	o := simulate(t, line(source, before, d, after, inference(compute), &sink{}))
	if len(d.got) != source.frames || firstLive == 0 || firstLive > 10*time.Second {
		t.Errorf("%d frames were decoded, and the first live one had its result after %v", len(d.got), firstLive)
	}
	if o.Frames+o.Dropped != int64(source.frames) {
		t.Errorf("%d frames came, and %d were dropped", o.Frames, o.Dropped)
	}
}

// A wakingDecoder takes six seconds over its tenth frame, as for a minute that it has slept through.
type wakingDecoder struct{ decoder }

func (d *wakingDecoder) Process(b buffer, out output) error {
	if b.Frame == 10 {
		_ = d.host.CatchUp(func() error {
			time.Sleep(6 * time.Second)
			return nil
		})
	}
	return d.decoder.Process(b, out)
}

func TestFramesThatComeWhileADecoderWakesAreNotLost(t *testing.T) {
	source := &camera{period: 40 * ms, frames: 400, keyEvery: 100}
	o := simulate(t, chain{source, &wakingDecoder{decoder{each: 5 * ms}}, &sink{}})
	if o.Frames != 400 || o.Dropped != 0 {
		t.Errorf("%d frames came, and %d were dropped", o.Frames, o.Dropped)
	}
}

func TestLatePicturesGoNoFurtherThanTheDecoder(t *testing.T) {
	source := &camera{period: 40 * ms, burst: 1000, frames: 1500, keyEvery: 1500}
	var times []time.Time
	end := &sink{consume: func(buffer) error {
		times = append(times, time.Now())
		return nil
	}}
	o := simulate(t, chain{source, &decoder{each: 10 * ms}, end})
	gaps := 0
	for i := 1; i < len(end.got); i++ {
		b := end.got[i]
		hasGap := b.Frame != end.got[i-1].Frame+1
		silence := times[i].Sub(times[i-1])
		if hasGap != b.Flags.Has(buffers.Discontinuous) || silence > 3*time.Second+10*ms {
			t.Errorf("frame %d came %v after %d, with the flags %v", b.Frame, silence, end.got[i-1].Frame, b.Flags)
		}
		if hasGap {
			gaps++
		}
	}
	// It takes 12 s to get within 5 s of the camera.
	dropped := o.Elements["decoder0"].Counters["dropped"]
	if gaps != 4 || dropped < 1000 || dropped != o.Dropped || o.Frames+dropped != 1500 || o.log != "" {
		t.Errorf("%d frames came with %d gaps, and the decoder dropped %d\n%s", o.Frames, gaps, dropped, o.log)
	}
}

func TestSlowDecoderSkipsOnlyToAKeyFrameOrAtTheBound(t *testing.T) {
	for _, c := range []struct {
		name           string
		camera         camera
		queue          chain
		wantsAllFrames bool
	}{
		{"no key frame at hand", camera{frames: 1400, keyEvery: 1500}, nil, true},
		{"key frames at hand", camera{frames: 1400, keyEvery: 50}, nil, false},
		{"a full queue", camera{frames: 1400, keyEvery: 1000}, chain{&core.Queue{MaxSizeBuffers: 100}}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.camera.period = 40 * ms
			d := &decoder{each: 60 * ms}
			o := simulate(t, line(&c.camera, c.queue, d, &sink{}))
			if c.wantsAllFrames != (len(d.got) == c.camera.frames) || o.Frames+o.Dropped != int64(c.camera.frames) {
				t.Errorf("%d frames were decoded, %d came, and %d were dropped", len(d.got), o.Frames, o.Dropped)
			}
			for _, m := range d.skips() {
				if !m.Flags.Has(buffers.KeyFrame) || !m.Flags.Has(buffers.Discontinuous) {
					t.Errorf("it skipped to frame %d, with the flags %v", m.Frame, m.Flags)
				}
			}
		})
	}
}
