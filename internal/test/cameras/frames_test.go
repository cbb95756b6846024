//go:build cgo

package cameras_test

import (
	"crypto/md5"
	"fmt"
	"slices"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/test/mockcamera"
)

// wrongFrame is the number of a frame whose pixels are not those of any in the clip.
const wrongFrame = -1

// hashFrame gives what FFmpeg's framemd5 does for a planar frame in 4:2:0.
func hashFrame(b *buffers.Buffer) string {
	sum := md5.New()
	for i, plane := range b.Planes {
		width, height := b.Format.Width, b.Format.Height
		if i > 0 {
			width, height = width/2, height/2
		}
		for y := range height {
			sum.Write(plane.Data[y*plane.Stride:][:width])
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// frameNumbers says where in the looping stream each decoded frame lies. The numbers only rise: in a clip of 40,
// the clip's frames 38, 39, 0 and 2 become 38, 39, 40 and 42. So a stream that starts again shows as a gap.
func frameNumbers(clip, hashes []string) (numbers []int) {
	next := 0
	for _, hash := range hashes {
		inClip := slices.Index(clip, hash)
		if inClip < 0 {
			numbers = append(numbers, wrongFrame)
			continue
		}
		for next%len(clip) != inClip {
			next++
		}
		numbers = append(numbers, next)
		next++
	}
	return numbers
}

// required returns the numbers of the frames that a client must get.
func (s scenario) required() (frames []int) {
	first := 0
	if s.has(func(q mockcamera.Quirk) bool { return q.Lossy }) {
		first = mockcamera.KeyInterval
	}
	for frame := first; frame < s.frames(); frame++ {
		frames = append(frames, frame)
	}
	return frames
}

func missing(want, got []int) []int {
	return slices.DeleteFunc(slices.Clone(want), func(frame int) bool {
		return frame == wrongFrame || slices.Contains(got, frame)
	})
}

// expectFrames plays a camera, and fails unless the wanted frames all come in one session, with no login refused.
func expectFrames(t *testing.T, s scenario, line func(*mockcamera.Camera) string, want []int) {
	t.Helper()
	const attempts = 3
	for attempt := 1; ; attempt++ {
		camera := s.start(t)
		clip := clipHashes(t, camera.Clip())
		v := view(t, line(camera))
		var got []int
		v.until(fmt.Sprint("frame ", slices.Max(want), " came"), func() bool {
			got = frameNumbers(clip, v.hashes())
			return len(got) > 0 && max(slices.Max(got), len(got)-1) >= slices.Max(want)
		})
		counts := camera.Counts()
		dropped := v.pipeline.Stats().Dropped
		v.stop()

		missed := missing(want, got)
		if len(missed) > 0 && dropped > 0 && attempt < attempts {
			t.Logf("trying again, since this machine was so busy that %d buffers were dropped to keep up", dropped)
			continue
		}
		if len(missed) > 0 {
			v.fail("missed the frames %v, and got %v", missed, got)
		}
		if counts.Streams != 1 || counts.FailedLogins > 0 || counts.LeakedLogins > 0 {
			v.fail("want one stream, and no login refused or leaked; the camera saw %+v", counts)
		}
		return
	}
}
