// Package family knows which package under elements/ has each of Weft's kinds, whether or not that is linked in.
package family

import (
	"slices"
	"strings"
)

// families lists Weft's own elements by package, so that the error for one that is not linked in can name the import.
var families = map[string]string{
	"core": `filesrc fdsrc multifilesrc videotestsrc appsrc filesink fakesink queue tee funnel capsfilter identity
		souphttpsrc videorate shmsink shmsrc`,
	"rtp": `udpsrc udpsink rtspsrc pcapparse rtpjitterbuffer rtpdepay rtph264depay rtph265depay rtpvp8depay rtpvp9depay
		rtpav1depay rtpjpegdepay rtppcmadepay rtppcmudepay rtpmp4gdepay rtpmp4vdepay rtpmp2tdepay
		rtph264pay h264parse h265parse`,
	"libav": `decodebin uridecodebin qtdemux matroskademux tsdemux livedemux ffdec_h264 avdec_h264 avdec_h265 avdec_vp8
		avdec_vp9 avdec_av1 avdec_mjpeg avdec_mpeg4 avdec_mpeg2video upload`,
	"vision": `videoconvert videoscale motiongate preprocess infer nms classify segment readtext embed saliency
		track zones overlay redact`,
	"audio": `audioconvert audioresample audiowindow transcribe vad`,
	"output": `jsonsink jsonsrc websink clipsink mqttsink datasetsink cropsink photosink
		countsink webhooksink subtitlesink`,
	"opencv": `opencvsrc undistort`,
}

// Of returns the package under elements/ that has a kind, or "" if the kind is not Weft's.
func Of(kind string) string {
	for family, members := range families {
		if slices.Contains(strings.Fields(members), kind) {
			return family
		}
	}
	return ""
}
