//go:build cgo

package libav

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/buffers"
)

// A codec is a kind of coded frame that can pass between elements.
type codec struct {
	name string       // FFmpeg's
	caps buffers.Caps // GStreamer's
	// lengthPrefixed is the stream-format of H.264 or H.265 that has lengths in place of start codes.
	lengthPrefixed string
}

var videoCodecs = []codec{
	{"h264", buffers.MustParseCaps("video/x-h264,alignment=au"), "avc"},
	{"hevc", buffers.MustParseCaps("video/x-h265,alignment=au"), "hvc1"},
	{name: "vp8", caps: buffers.MustParseCaps("video/x-vp8")},
	{name: "vp9", caps: buffers.MustParseCaps("video/x-vp9")},
	{name: "av1", caps: buffers.MustParseCaps("video/x-av1,stream-format=obu-stream,alignment=tu")},
	{name: "mjpeg", caps: buffers.MustParseCaps("image/jpeg")},
	{name: "png", caps: buffers.MustParseCaps("image/png")},
	{name: "h263", caps: buffers.MustParseCaps("video/x-h263")},
	{name: "flv1", caps: buffers.MustParseCaps("video/x-flash-video,flvversion=1")},
	{name: "mpeg4", caps: buffers.MustParseCaps("video/mpeg,mpegversion=4,systemstream=false")},
	{name: "mpeg2video", caps: buffers.MustParseCaps("video/mpeg,mpegversion=2,systemstream=false")},
	{name: "mpeg1video", caps: buffers.MustParseCaps("video/mpeg,mpegversion=1,systemstream=false")},
}

var soundCodecs = []codec{
	{name: "aac", caps: buffers.MustParseCaps("audio/mpeg,mpegversion={4,2},stream-format={raw,adts},framed=true")},
	{name: "aac_latm", caps: buffers.MustParseCaps("audio/mpeg,mpegversion=4,stream-format=loas,framed=true")},
	{name: "mp3", caps: buffers.MustParseCaps("audio/mpeg,mpegversion=1,layer=3,parsed=true")},
	{name: "mp2", caps: buffers.MustParseCaps("audio/mpeg,mpegversion=1,layer=2,parsed=true")},
	{name: "opus", caps: buffers.MustParseCaps("audio/x-opus")},
	{name: "vorbis", caps: buffers.MustParseCaps("audio/x-vorbis")},
	{name: "flac", caps: buffers.MustParseCaps("audio/x-flac,framed=true")},
	{name: "ac3", caps: buffers.MustParseCaps("audio/x-ac3,framed=true,alignment=frame")},
	{name: "eac3", caps: buffers.MustParseCaps("audio/x-eac3,framed=true,alignment=frame")},
	{name: "pcm_alaw", caps: buffers.MustParseCaps("audio/x-alaw")},
	{name: "pcm_mulaw", caps: buffers.MustParseCaps("audio/x-mulaw")},
}

var (
	codecs                 = slices.Concat(videoCodecs, soundCodecs)
	codedVideo, codedSound = allCaps(videoCodecs), allCaps(soundCodecs)
)

func allCaps(codecs []codec) buffers.Caps {
	all := codecs[0].caps
	for _, c := range codecs[1:] {
		all = all.Union(c.caps)
	}
	return all
}

func capsOf(name string) buffers.Caps {
	return codecs[slices.IndexFunc(codecs, func(c codec) bool { return c.name == name })].caps
}

// codedFormat returns the format of a track's packets, given the codec data that applies to them.
func codedFormat(t *track, codecData []byte) (buffers.Format, error) {
	i := slices.IndexFunc(codecs, func(c codec) bool { return c.name == t.codec() })
	if i < 0 {
		const problem = `it holds %s %s, which has no media type here; give the file straight to "decodebin"`
		return buffers.Format{}, fmt.Errorf(problem, t.codec(), t.kind)
	}
	f, err := t.format()
	if err != nil {
		return f, err
	}
	c := codecs[i]
	f.Media = c.caps.Fixate(buffers.Format{}).Media
	f = c.caps.Fixate(f).With("codec_data", hex.EncodeToString(codecData))
	switch {
	case c.lengthPrefixed == "":
		return completeSound(f, c.name, codecData), nil
	case len(codecData) > 0 && codecData[0] == 1: // the version of a configuration record; a start code begins with 0
		return f.With("stream-format", c.lengthPrefixed), nil
	default:
		return f.With("stream-format", "byte-stream").With("codec_data", ""), nil
	}
}

// completeSound adds the fields that GStreamer's muxers ask of a codec.
func completeSound(f buffers.Format, codec string, codecData []byte) buffers.Format {
	const familyAt = 18 // in the identification header: RFC 7845, 5.1
	switch {
	case codec == "aac" && len(codecData) == 0:
		return f.With("stream-format", "adts")
	case codec == "opus" && len(codecData) > familyAt:
		return f.With("channel-mapping-family", strconv.Itoa(int(codecData[familyAt])))
	case codec == "opus":
		return f.With("channel-mapping-family", "0")
	case codec != "mp2" && codec != "mp3":
		return f
	case f.Rate >= 32000:
		return f.With("mpegaudioversion", "1")
	case f.Rate >= 16000:
		return f.With("mpegaudioversion", "2")
	default:
		return f.With("mpegaudioversion", "3")
	}
}

// codecOf returns FFmpeg's name for the codec of a format, and its codec data.
func codecOf(f buffers.Format) (name string, codecData []byte, err error) {
	i := slices.IndexFunc(codecs, func(c codec) bool { return c.caps.Accepts(f) })
	if i < 0 {
		return "", nil, fmt.Errorf("it has frames of %v, which is not coded video or sound", f)
	}
	c := codecs[i]
	codecData, err = hex.DecodeString(f.Field("codec_data"))
	if err != nil {
		return "", nil, fmt.Errorf("it has codec_data that is not hexadecimal: %w", err)
	}
	if len(codecData) == 0 && c.lengthPrefixed != "" && f.Field("stream-format") == c.lengthPrefixed {
		return "", nil, fmt.Errorf("it has stream-format=%s, but not the codec_data that this needs", c.lengthPrefixed)
	}
	return c.name, codecData, nil
}

func isYUV(pixels buffers.PixelFormat) bool {
	return slices.Contains([]buffers.PixelFormat{buffers.I420, buffers.NV12, buffers.Y42B, buffers.Y444}, pixels)
}

func isSound(f buffers.Format) bool { return strings.HasPrefix(f.Media, "audio/") }
