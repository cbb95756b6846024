//go:build cgo

package gst

import (
	"path"
	"strings"
)

// packages lists the elements that people ask for most, by the Debian package that has them. The first match counts.
var packages = []struct{ name, elements string }{
	{"plugins-base", `appsrc appsink audioconvert audioresample audiotestsrc audiomixer audiorate compositor
		decodebin decodebin3 playbin playbin3 uridecodebin parsebin encodebin oggmux oggdemux opusenc opusdec
		vorbisenc vorbisdec theoraenc theoradec tcpclientsink tcpclientsrc tcpserversink tcpserversrc
		videoconvert videoscale videorate videotestsrc volume`},
	{"plugins-good", `v4l2src v4l2sink v4l2*dec v4l2*enc pulsesrc pulsesink
		autovideosink autovideosrc autoaudiosink autoaudiosrc
		mp4mux qtmux qtdemux matroskamux matroskademux webmmux avimux avidemux flvmux flvdemux splitmuxsink splitmuxsrc
		multifilesink jpegenc jpegdec pngenc pngdec vp8enc vp8dec vp9enc vp9dec
		lamemp3enc flacenc flacdec wavenc wavparse
		aacparse videoflip videocrop videobox videobalance deinterlace imagefreeze souphttpsrc ximagesrc rtpbin`},
	{"plugins-bad", `waylandsink kmssink fbdevsink fpsdisplaysink mpegtsmux tsdemux hlssink hlssink2 dashsink
		srtsink srtsrc rtmpsink rtmp2sink webrtcbin
		x265enc openh264enc openh264dec av1enc av1dec svtav1enc voaacenc faad h264parse h265parse
		vah26[45]dec vah26[45]enc vavp[89]dec vaav1dec vapostproc nvh26[45]dec nvh26[45]enc`},
	{"plugins-ugly", "x264enc mpeg2dec a52dec asfdemux"},
	{"libav", "avdec_* avenc_* avmux_* avdemux_*"},
	{"vaapi", "vaapi*"},
	{"rtsp", "rtspclientsink"},
	{"x", "ximagesink xvimagesink textoverlay timeoverlay clockoverlay"},
	{"gl", "glimagesink glupload gldownload glcolorconvert"},
	{"gtk3", "gtksink gtkglsink gtkwaylandsink"},
	{"qt5", "qmlglsink qmlglsrc"},
	{"alsa", "alsasrc alsasink"},
	{"pipewire", "pipewiresrc pipewiresink"},
	{"libcamera", "libcamerasrc"},
	{"nice", "nicesrc nicesink"},
}

func packageOf(element string) string {
	for _, p := range packages {
		for pattern := range strings.FieldsSeq(p.elements) {
			if matches, _ := path.Match(pattern, element); matches {
				return "gstreamer1.0-" + p.name
			}
		}
	}
	return ""
}
