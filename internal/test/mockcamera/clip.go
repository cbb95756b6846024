package mockcamera

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
)

// Every clip that is made here is 160x120, and no two of its frames are alike.
const (
	ClipFrames  = 40
	KeyInterval = 10 // frames from one key frame to the next
	FrameRate   = 25

	LongGroupFrames = 1500 // in the [LongGroupClip]

	framePeriod = time.Second / FrameRate
	clipLength  = ClipFrames * framePeriod
)

// A Clip is a short video that a camera loops.
type Clip struct {
	// File is the clip as FFmpeg wrote it, and Format is FFmpeg's name for its format.
	File   []byte
	Format string

	// frames holds the pieces of each frame: NAL units, packets of MPEG-TS, FLV tags, or one JPEG.
	frames [][][]byte
}

const (
	withVideo = "-f lavfi -i testsrc2=s=160x120:r=25:d=1.6 "
	withSound = "-f lavfi -i sine=r=16000:d=1.6 -c:a aac -b:a 16k -af atrim=end_sample=24576 "
	asH264    = "-c:v libx264 -threads 1 -preset veryfast -g 10 -bf 0 -x264-params aud=1:scenecut=0 "
	asH265    = "-c:v libx265 -preset ultrafast -x265-params " +
		"keyint=10:bframes=0:open-gop=0:aud=1:repeat-headers=1:info=0:pools=none:log-level=none "
)

var (
	h264Clip    = lazyClip("h264", withVideo+asH264, splitAtDelimiter("\x09"))
	h265Clip    = lazyClip("hevc", withVideo+asH265, splitAtDelimiter("\x46\x01"))
	tsClip      = lazyClip("mpegts", withVideo+asH264, splitTS)
	tsH265Clip  = lazyClip("mpegts", withVideo+asH265, splitTS)
	tsSoundClip = lazyClip("mpegts", withVideo+withSound+asH264+"-pes_payload_size 0", splitTS)
	flvClip     = lazyClip("flv", withVideo+withSound+asH264+"-flvflags no_duration_filesize", splitFLV)
	jpegClip    = lazyClip("mjpeg", withVideo+"-pix_fmt yuvj420p -huffman default -q:v 8", splitJPEGs)
)

var longGroupClip = sync.OnceValues(func() (*Clip, error) {
	const video = "-f lavfi -i testsrc2=s=160x120:r=25:d=60 "
	file, err := encode("h264", video+asH264+"-preset ultrafast -g 1500")
	if err != nil {
		return nil, err
	}
	return NewH264Clip(file)
})

// LongGroupClip returns a minute of H.264 whose only key frame is its first, as a smart codec makes.
func LongGroupClip() (*Clip, error) { return longGroupClip() }

// NewH264Clip takes an Annex B stream that has access unit delimiters and no B frames.
func NewH264Clip(file []byte) (*Clip, error) {
	frames := splitAtDelimiter("\x09")(file)
	if len(frames) == 0 {
		return nil, errors.New("the clip is not H.264 with access unit delimiters; encode it with -x264-params aud=1")
	}
	return &Clip{File: file, Format: "h264", frames: frames}, nil
}

// Len returns the number of frames.
func (c *Clip) Len() int { return len(c.frames) }

func (c *Camera) chooseClip() (*Clip, error) {
	switch {
	case c.config.Clip != nil:
		return c.config.Clip, nil
	case c.config.Protocol == FLV:
		return flvClip()
	case c.config.Protocol == MJPEG:
		return jpegClip()
	case c.stream.mpegTS && c.stream.sound:
		return tsSoundClip()
	case c.stream.mpegTS && c.stream.h265:
		return tsH265Clip()
	case c.stream.mpegTS:
		return tsClip()
	}
	return elementaryClip(c.stream.h265)
}

func elementaryClip(h265 bool) (*Clip, error) {
	if h265 {
		return h265Clip()
	}
	return h264Clip()
}

// lazyClip returns a function that encodes a clip at its first call.
func lazyClip(format, arguments string, split func([]byte) [][][]byte) func() (*Clip, error) {
	return sync.OnceValues(func() (*Clip, error) {
		file, err := encode(format, arguments)
		if err != nil {
			return nil, err
		}
		frames := split(file)
		if len(frames) != ClipFrames {
			return nil, fmt.Errorf("the %s clip has %d frames, not %d", format, len(frames), ClipFrames)
		}
		return &Clip{File: file, Format: format, frames: frames}, nil
	})
}

func encode(format, arguments string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	ffmpeg := exec.CommandContext(ctx, "ffmpeg", strings.Fields("-v error "+arguments+" -f "+format+" -")...)
	var complaints bytes.Buffer
	ffmpeg.Stderr = &complaints
	file, err := ffmpeg.Output()
	if err != nil {
		return nil, fmt.Errorf("ffmpeg: %w: %s", err, &complaints)
	}
	return file, nil
}

// splitAtDelimiter splits an Annex B stream at its access unit delimiters, which it leaves out, as most cameras do.
func splitAtDelimiter(header string) func([]byte) [][][]byte {
	delimiter := "\x00\x00\x00\x01" + header
	return func(file []byte) (frames [][][]byte) {
		for _, frame := range bytes.Split(file, []byte(delimiter))[1:] {
			var units h264.AnnexB
			if err := units.Unmarshal(append([]byte(delimiter), frame...)); err != nil {
				return nil
			}
			frames = append(frames, units[1:])
		}
		return frames
	}
}

// splitJPEGs relies on FFmpeg's JPEGs having no thumbnails, so that each has one end marker.
func splitJPEGs(file []byte) (frames [][][]byte) {
	for jpeg := range bytes.SplitAfterSeq(file, []byte("\xff\xd9")) {
		if len(jpeg) > 0 {
			frames = append(frames, [][]byte{jpeg})
		}
	}
	return frames
}
