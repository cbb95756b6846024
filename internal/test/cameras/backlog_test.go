//go:build cgo

package cameras_test

import (
	"context"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/test/mockcamera"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

var (
	backlogClip = flag.String("backlog-clip", "", "an H.264 file of one long group, for TestTimeToCatchUp")
	backlogLine = flag.String("backlog-line", "", "what follows rtspsrc in TestTimeToCatchUp")
)

const (
	backlogFrames = 40 * mockcamera.FrameRate
	framePeriod   = time.Second / mockcamera.FrameRate
)

func frameNumber(b *buffers.Buffer) int { return int(b.PTS.Round(framePeriod) / framePeriod) }

// playBacklog plays a camera that sends 40 s of a clip at once and then goes on live, until more returns false.
// It fails if the clip's next key frame comes first. In the line, URL stands for the camera's address.
func playBacklog(t *testing.T, clip *mockcamera.Clip, line string, more func(*buffers.Buffer) bool) pipeline.Stats {
	t.Helper()
	camera, err := mockcamera.Start(mockcamera.Config{Protocol: mockcamera.RTSP, Clip: clip, Backlog: backlogFrames})
	if err != nil {
		t.Fatal(err)
	}
	defer camera.Close()
	p, err := pipeline.Parse(strings.Replace(line, "URL", pipeline.Quote(camera.URL()), 1))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), *patience)
	defer cancel()
	latest := -1
	for b, err := range p.Frames(ctx) {
		if err != nil {
			t.Fatalf("after frame %d: %v", latest, err)
		}
		if frameNumber(b) >= clip.Len() {
			t.Fatalf("nothing came from frame %d until the next key frame; %+v", latest, p.Stats().Elements)
		}
		latest = frameNumber(b)
		if !more(b) {
			return p.Stats()
		}
	}
	t.Fatalf("the line ended at frame %d", latest)
	return pipeline.Stats{}
}

func TestLiveFramesFollowABacklogWithNoKeyFrame(t *testing.T) {
	testenv.Tool(t, "ffmpeg")
	clip, err := mockcamera.LongGroupClip()
	if err != nil {
		t.Fatal(err)
	}
	hashes := clipHashes(t, clip)
	const source = "rtspsrc location=URL protocols=tcp timeout=10s"
	for name, line := range map[string]string{
		"decodebin":          source + " ! decodebin",
		"uridecodebin":       "uridecodebin uri=URL protocols=tcp timeout=10s",
		"a queue of frames":  source + " ! rtph264depay ! queue ! decodebin",
		"a queue of packets": source + " ! queue ! decodebin",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			live := 0
			stats := playBacklog(t, clip, line, func(b *buffers.Buffer) bool {
				if hashFrame(b) != hashes[frameNumber(b)] {
					t.Fatalf("frame %d is damaged", frameNumber(b))
				}
				if frameNumber(b) >= backlogFrames {
					live++
				}
				time.Sleep(2 * framePeriod) // at this pace, the backlog alone would take 80 s
				return live < 3
			})
			if stats.PacketsLost > 0 {
				t.Errorf("%d packets were lost", stats.PacketsLost)
			}
		})
	}
}

// TestTimeToCatchUp measures, and asserts no time.
//
//	ffmpeg -stream_loop -1 -i street.mp4 -an -r 25 -frames:v 1500 -c:v libx264 -b:v 4M -g 1500 -bf 0 \
//		-x264-params aud=1:scenecut=0 long.h264
//	go test ./internal/test/cameras -v -run TimeToCatchUp -backlog-clip $PWD/long.h264 \
//		-backlog-line "decodebin ! preprocess ! infer model=$PWD/yolox_nano.onnx ! nms"
func TestTimeToCatchUp(t *testing.T) {
	if *backlogClip == "" {
		t.Skip("it needs -backlog-clip and -backlog-line")
	}
	file, err := os.ReadFile(*backlogClip)
	if err != nil {
		t.Fatal(err)
	}
	clip, err := mockcamera.NewH264Clip(file)
	if err != nil {
		t.Fatal(err)
	}
	start, results, hasLive := time.Now(), 0, false
	line := "rtspsrc location=URL protocols=tcp ! " + *backlogLine
	stats := playBacklog(t, clip, line, func(b *buffers.Buffer) bool {
		elapsed := time.Since(start)
		age := elapsed - time.Duration(frameNumber(b)-backlogFrames)*framePeriod
		if frameNumber(b) >= backlogFrames && !hasLive {
			t.Logf("a live frame had its result after %.1f s and %d older results", elapsed.Seconds(), results)
			hasLive = true
		}
		results++
		if hasLive && age < time.Second {
			t.Logf("the first that was under a second old came after %.1f s", elapsed.Seconds())
			return false
		}
		return true
	})
	t.Logf("%d buffers were dropped, and %d packets lost", stats.Dropped, stats.PacketsLost)
}
