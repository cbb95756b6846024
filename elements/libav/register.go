//go:build cgo

package libav

import (
	"fmt"

	"github.com/weft/weft/pipeline"
)

// decodebin comes first, since the error for a bad link suggests the first kind that fixes it.
func init() {
	pipeline.Register[DecodeBin]("decodebin", `Decodes a file, a photo, RTP or coded frames to raw video or sound.

It reads whatever FFmpeg can read, except playlists. A link that names no pad gets the first video stream, or the first
of sound if only that suits it or there is no video. Pixel formats that Weft lacks, such as 10-bit ones, are converted,
which counts as a copy. A corrupt packet is counted as "corrupt" and skipped. A file that is cut short or damaged
gives all that can be read, and then fails the pipeline with what was lost.
Frames that nothing downstream needs are not decoded, and are counted as "undecoded".
With device=auto, it decodes in hardware where it can, and otherwise in software.

	filesrc location=clip.mp4 ! decodebin ! fakesink`)

	pipeline.Register[URIDecodeBin]("uridecodebin", `Decodes a file or a camera's stream, whatever its address.

It is the source for that address, under its own name, and a decodebin. A camera is connected to again whenever its
frames stop.

	uridecodebin uri=rtsp://camera/stream ! preprocess ! infer ! nms ! jsonsink`)

	registerDecoder[AVDecH264]("avdec_h264", "H.264", "mp4 ! qtdemux")
	registerDecoder[AVDecH265]("avdec_h265", "H.265", "mp4 ! qtdemux")
	registerDecoder[AVDecVP8]("avdec_vp8", "VP8", "webm ! matroskademux")
	registerDecoder[AVDecVP9]("avdec_vp9", "VP9", "webm ! matroskademux")
	registerDecoder[AVDecAV1]("avdec_av1", "AV1", "mp4 ! qtdemux")
	registerDecoder[AVDecMJPEG]("avdec_mjpeg", "JPEG frames", "mov ! qtdemux")
	registerDecoder[AVDecMPEG4]("avdec_mpeg4", "MPEG-4 part 2", "mp4 ! qtdemux")
	registerDecoder[AVDecMPEG2Video]("avdec_mpeg2video", "MPEG-1 and MPEG-2", "ts ! tsdemux")
	pipeline.Register[AVDecH264]("ffdec_h264", `Decodes H.264 to raw video; the old name of avdec_h264.

	filesrc location=clip.mp4 ! qtdemux ! ffdec_h264 ! fakesink`)

	pipeline.Register[Upload]("upload", `Puts frames on an OpenCL device, where each model on it reads them.

Before a tee of two models, that makes one upload a frame instead of two. Any other element that reads pixels gets them
by one download. Frames that are on the device already, or that no model will run on, pass as they are. So do
interlaced ones, and those that the device cannot hold, such as RGB, or I420 of an odd size.

	filesrc location=clip.mp4 ! decodebin ! upload ! preprocess ! infer device=opencl ! nms ! jsonsink`)

	registerDemuxer[QTDemux]("qtdemux", "an MP4 or QuickTime file", "mp4")
	registerDemuxer[MatroskaDemux]("matroskademux", "a Matroska or WebM file", "mkv")
	registerDemuxer[TSDemux]("tsdemux", "an MPEG transport stream", "ts")
	pipeline.Register[LiveDemux]("livedemux",
		`Takes the coded video and sound out of a camera's MPEG-TS, FLV or Motion JPEG.

Frame numbers and times carry on when the camera's start again. The planner puts one before a decodebin that needs it.

	souphttpsrc location=http://camera/live.flv ! livedemux ! clipsink`)
}

func registerDecoder[E any](name, codec, input string) {
	pipeline.Register[E](name, fmt.Sprintf(`Decodes %s to raw video, as decodebin does.

	filesrc location=clip.%s ! %s ! fakesink`, codec, input, name))
}

func registerDemuxer[E any](name, title, extension string) {
	pipeline.Register[E](name, fmt.Sprintf(`Takes the coded video and sound out of %s.

A link that names no pad gets the first video stream, or the first of sound if only that suits it or there is no video.

	filesrc location=clip.%s ! %s name=demux demux.video_0 ! decodebin ! fakesink`, title, extension, name))
}
