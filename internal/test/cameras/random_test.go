//go:build cgo

package cameras_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/test/mockcamera"
)

// randomScenario combines from two to eight of the allowed quirks. Three cameras in five speak RTSP.
func randomScenario(random *rand.Rand, allowed func(mockcamera.Quirk, mockcamera.Protocol) bool) scenario {
	s := scenario{protocol: mockcamera.RTSP, transport: []string{"tcp", "udp", "udp+tcp"}[random.IntN(3)]}
	if random.IntN(5) >= 3 {
		s.protocol = []mockcamera.Protocol{mockcamera.FLV, mockcamera.MJPEG}[random.IntN(2)]
	}
	count := 2 + random.IntN(7)
	candidates := slices.Clone(mockcamera.Quirks)
	random.Shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
	if h265, _ := mockcamera.Find("h265"); random.IntN(4) == 0 {
		candidates = slices.Insert(candidates, 0, h265)
	}
	for _, q := range candidates {
		if q.For&s.protocol == 0 || q.Unplayable || !allowed(q, s.protocol) || s.has(q.Conflicts) {
			continue
		}
		s.quirks = append(s.quirks, q.Name)
		if len(s.quirks) == count {
			break
		}
	}
	return s
}

func forEachSeed(t *testing.T, test func(*testing.T, *rand.Rand)) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			test(t, rand.New(rand.NewPCG(uint64(seed), 0)))
		})
	}
}

// Every frame that FFmpeg gets, we get.
func TestRandomQuirksBesideFFmpeg(t *testing.T) {
	t.Parallel()
	forEachSeed(t, func(t *testing.T, random *rand.Rand) {
		s := randomScenario(random, func(q mockcamera.Quirk, protocol mockcamera.Protocol) bool {
			return q.FFmpegFails&protocol == 0 && !q.NotForFFmpeg
		})
		t.Log(s.protocol, s.quirks)
		theirs, log := playWithFFmpeg(t, s)
		if missed := missing(s.required(), theirs); len(missed) > 0 {
			t.Logf("ffmpeg missed %d frames: %.300s", len(missed), log)
		}
		want := slices.Concat(s.required(), theirs)
		slices.Sort(want)
		expectFrames(t, s, s.line, slices.Compact(want))
	})
}

// This one also draws on the quirks that FFmpeg cannot play.
func TestRandomQuirks(t *testing.T) {
	t.Parallel()
	forEachSeed(t, func(t *testing.T, random *rand.Rand) {
		s := randomScenario(random, func(mockcamera.Quirk, mockcamera.Protocol) bool { return true })
		t.Log(s.protocol, s.quirks)
		expectFrames(t, s, s.line, s.required())
	})
}
