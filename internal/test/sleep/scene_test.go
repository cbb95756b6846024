//go:build cgo

package sleep

import (
	"bufio"
	"cmp"
	"fmt"
	"image"
	"io"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

// Scenes have ten frames a second, so frame 35 is at 3.5 s. Unless they say otherwise, every twentieth is a key frame.
const frameRate, group = 10, 20

const width, height = 256, 144

// The encoders.
const (
	h264 = "-c:v libx264 -preset veryfast -sc_threshold 0 -bf 0"
	h265 = "-c:v libx265 -preset ultrafast " +
		"-x265-params log-level=none:pools=none:frame-threads=1:scenecut=0:info=0"

	withB        = " -bf 3 -b_strategy 0"
	openGroups   = withB + " -x264-params open-gop=1"
	constantRate = " -b:v 100k -minrate 100k -maxrate 100k -bufsize 100k"
)

// A scene is what a fixed camera sees: a textured ground, on which only a visitor is white.
type scene struct {
	name     string // of its file
	encoding string // FFmpeg's options
	frames   int
	group    int  // frames from one key frame to the next
	noise    int  // the most that it adds to a level
	clock    bool // minutes and seconds, at the top
	drifts   bool // the exposure rises by 1% a second
	darkFrom int  // the frame in which the lights go off
	visits   []visit
}

// A visit lasts from one frame up to, but not including, another. The visitor walks until the frame in stops, if any.
type visit struct{ from, to, stops int }

func (v visit) has(frame int64) bool { return int64(v.from) <= frame && frame < int64(v.to) }

// The scenes that several tests share. One visit lies between two key frames, and one spans a key frame.
var (
	shortVisit, longVisit = visit{from: 64, to: 76}, visit{from: 133, to: 147}

	quiet = scene{name: "quiet.mp4", encoding: h264, frames: 215, visits: []visit{shortVisit, longVisit}}
	noisy = scene{name: "noisy.mp4", encoding: h264 + constantRate, frames: 215, noise: 6, visits: quiet.visits}
	empty = scene{name: "empty.mp4", encoding: h264, frames: 400}
	busy  = scene{name: "busy.mp4", encoding: h264, frames: 100, visits: []visit{{from: 0, to: 100}}}
)

// as returns the scene in another encoding.
func (s scene) as(name, encoding string) scene {
	s.name, s.encoding = name, encoding
	return s
}

var ground = sync.OnceValue(func() []byte {
	random := rand.New(rand.NewPCG(1, 2))
	levels := make([]byte, width*height)
	for i := range levels {
		x, y := i%width, i/width
		levels[i] = byte(50 + x/10 + 30*((x/40+y/30)%2) + random.IntN(24))
	}
	return levels
})

// grain is noise for two frames, from 0 to 255. Each frame takes its own from another place in it.
var grain = sync.OnceValue(func() []byte {
	levels := make([]byte, 2*width*height)
	_, _ = rand.NewChaCha8([32]byte{}).Read(levels) // it never fails
	return levels
})

func fill(levels []byte, r image.Rectangle, level byte) {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			levels[y*width+x] = level
		}
	}
}

// drawClock draws four digits, each as a pattern of blocks.
func drawClock(levels []byte, seconds int) {
	for place, digit := range fmt.Sprintf("%02d%02d", seconds/60, seconds%60) {
		pattern := rand.NewPCG(uint64(digit), 0).Uint64()
		for i := range 15 {
			corner := image.Pt(200+8*place+2*(i%3), 4+2*(i/3))
			fill(levels, image.Rect(0, 0, 2, 2).Add(corner), byte(20+150*(pattern>>i&1)))
		}
	}
}

func (v visit) draw(levels []byte, frame int) {
	const pixelsAFrame, way = 5, 190
	steps := min(frame, cmp.Or(v.stops, v.to)) - v.from
	fill(levels, image.Rect(0, 0, 14, 30).Add(image.Pt(30+pixelsAFrame*steps%way, 70)), 235)
}

// draw returns the brightness of a frame.
func (s scene) draw(frame int) []byte {
	levels := slices.Clone(ground())
	percent := 100
	if s.drifts {
		percent += frame / frameRate
	}
	if s.darkFrom > 0 && frame >= s.darkFrom {
		percent = 30
	}
	if percent != 100 {
		for i, level := range levels {
			levels[i] = byte(int(level) * percent / 100)
		}
	}
	for _, v := range s.visits {
		if v.has(int64(frame)) {
			v.draw(levels, frame)
		}
	}
	if s.noise > 0 {
		noise := grain()[frame*7919%len(levels):]
		for i := range levels {
			levels[i] += byte((int(noise[i]) - 128) * s.noise / 128)
		}
	}
	if s.clock {
		drawClock(levels, 35+frame/frameRate)
	}
	return levels
}

// encodings has a func() error for each scene, by its name.
var encodings sync.Map

// path returns the scene's file, which is made only once.
func (s scene) path(t testing.TB) string {
	t.Helper()
	ffmpeg := testenv.Tool(t, "ffmpeg")
	path := filepath.Join(folder, s.name)
	encode, _ := encodings.LoadOrStore(s.name, sync.OnceValue(func() error { return s.encode(ffmpeg, path) }))
	must(t, encode.(func() error)())
	return path
}

func (s scene) encode(ffmpeg, path string) error {
	const format = "-v error -f rawvideo -pix_fmt yuv420p -s %dx%d -r %d -i - -threads 1 -g %d %s"
	args := fmt.Sprintf(format, width, height, frameRate, cmp.Or(s.group, group), s.encoding)
	command := exec.Command(ffmpeg, append(strings.Fields(args), path)...)
	var log strings.Builder
	command.Stderr = &log
	input, err := command.StdinPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	s.write(input)
	if err := command.Wait(); err != nil {
		return fmt.Errorf("ffmpeg %s: %w\n%s", args, err, &log)
	}
	return nil
}

// write leaves it to FFmpeg to say why it stopped reading.
func (s scene) write(to io.WriteCloser) {
	defer to.Close()
	grey := slices.Repeat([]byte{128}, width*height/2)
	buffered := bufio.NewWriter(to)
	for frame := range s.frames {
		_, _ = buffered.Write(s.draw(frame))
		_, _ = buffered.Write(grey)
	}
	_ = buffered.Flush()
}
