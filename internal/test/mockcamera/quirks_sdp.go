package mockcamera

import (
	"slices"
	"strings"
)

// foreignSets are parameter sets of a larger picture than the clip's, and in another profile.
const foreignSets = "Z0IAHpWoKA9k,aM48gA=="

var sdpQuirks = quirksFor(RTSP, []Quirk{
	// H.265 is announced, and H.264 is sent.
	{Name: "says-h265-sends-h264", FFmpegFails: RTSP, aspects: "codec sprop",
		set: func(s *settings) { s.rtsp.wrongCodec = true }},
	// H.264 is announced, and H.265 is sent.
	{Name: "says-h264-sends-h265", FFmpegFails: RTSP, aspects: "codec sprop", set: func(s *settings) {
		s.rtsp.wrongCodec = true
		s.stream.h265 = true
	}},
	// The parameter sets come only in the stream.
	{Name: "no-fmtp", aspects: "sprop", sdp: dropLine("a=fmtp")},
	// The parameter sets come only in the description.
	{Name: "sets-only-in-sdp", aspects: "sprop packetization", set: func(s *settings) { s.rtsp.units = withoutSets }},
	// The description has the parameter sets of another stream.
	{Name: "sprop-wrong", aspects: "sprop codec", sdp: rewrite("sets=.*", "sets="+foreignSets)},
	// The parameter sets are empty.
	{Name: "sprop-empty", aspects: "sprop", sdp: rewrite("(sprop-[a-z-]+)=[^;\n]*", "$1=")},
	// The parameter sets are not Base64.
	{Name: "sprop-not-base64", aspects: "sprop", sdp: rewrite("(sprop-[a-z-]+)=[^;\n]*", "$1=(null)")},
	// The parameter sets are cut short.
	{Name: "sprop-truncated", aspects: "sprop", sdp: rewrite("(sprop-[a-z-]+=.{8})[^;\n]*", "$1")},
	// Each parameter set begins with a start code.
	{Name: "sprop-start-codes", aspects: "sprop codec", sdp: rewrite("sets=(.*),", "sets=AAAAAAAB$1,AAAAAAAB")},
	// Packetization mode 0 is announced, and units are fragmented all the same.
	{Name: "wrong-packetization-mode", aspects: "sprop codec", sdp: rewrite("mode=1", "mode=0")},
	// The format's parameters have spaces, an item without a value, a bad profile and a semicolon at the end.
	{Name: "fmtp-odd", aspects: "sprop", sdp: rewrite("^(a=fmtp:96) (.*)", "$1  profile-level-id=TeAo; cbr; $2; ")},
	// The codec's name is in lower case, and a space trails.
	{Name: "rtpmap-odd", aspects: "rtpmap", sdp: rewrite(`H(26\d/90000)`, "h$1 ")},
	// The codec has no clock rate.
	{Name: "rtpmap-no-rate", aspects: "rtpmap", sdp: rewrite(`(H26\d)/90000`, "$1")},
	// The format's parameters come before its name.
	{Name: "fmtp-before-rtpmap", aspects: "rtpmap", sdp: rewrite("(a=rtpmap:96.*\n)(a=fmtp.*\n)", "$2$1")},
	// The track lists a second format, which is never sent.
	{Name: "two-formats", aspects: "payload-type", sdp: rewrite("^(m=video .* 96)$", "$1 98")},
	// The video's payload type is one that RFC 3551 leaves unassigned, and not a dynamic one.
	{Name: "payload-type-35", aspects: "payload-type", packet: withPayloadType(35),
		sdp: rewrite("(AVP |rtpmap:|fmtp:)96", "${1}35")},
	// The packets have another payload type than was announced.
	{Name: "wrong-payload-type", FFmpegFails: RTSP, aspects: "payload-type", packet: withPayloadType(97)},

	// There is no origin line.
	{Name: "sdp-no-origin", sdp: dropLine("o=")},
	// There is nothing before the first track, not even the version.
	{Name: "sdp-media-only", aspects: "sdp-session", sdp: dropLine(`[vosct]=|a=control:\*`)},
	// The session's lines are in another order than RFC 8866's.
	{Name: "sdp-misordered", aspects: "sdp-session", sdp: rewrite("^(v=0\n)((?:[osc]=.*\n)*)(t=.*\n)", "$3$1$2$2")},
	// The origin, the time and the bandwidth cannot be parsed.
	{Name: "sdp-bad-values", aspects: "sdp-session",
		sdp: rewrite("^o=.*\ns=.*\n(c=.*\n)t=.*", "o=RTSP Session -1 0x1F IN\ns=\n${1}b=AS\nt=now")},
	// Some lines are empty, unknown or not SDP at all.
	{Name: "sdp-junk-lines", sdp: rewrite("^(m=.*\n)", "\nStreaming Server\n${1}x=1\n=\na=\na=framerate:0S\n\n")},
	// One line is 6,000 bytes long.
	{Name: "sdp-long-line", sdp: beforeVideo("a=x-vendor:" + strings.Repeat("4D", 3000) + "\n")},
	// The video's port is an uninitialised number.
	{Name: "sdp-bad-port", sdp: rewrite("^m=video 0", "m=video -1353744643")},
	// The lines end in LF alone.
	{Name: "sdp-bare-lf", set: func(s *settings) { s.rtsp.bareLFInSDP = true }},
	// The video is marked as the camera sees it: as sent only.
	{Name: "sdp-sendonly", sdp: rewrite("^(m=video.*\n)", "${1}a=sendonly\n")},

	// A track of ONVIF metadata comes first, and never sends.
	{Name: "metadata-track-first", aspects: "other-track",
		sdp: beforeVideo("m=application 0 RTP/AVP 107\na=rtpmap:107 vnd.onvif.metadata/90000\na=control:other\n")},
	// A vendor's track has a media line that is not SDP, as TP-Link's does.
	{Name: "vendor-track", aspects: "other-track",
		sdp: atEnd("m=application/VENDOR 0 RTP/AVP smart/1/90000\na=rtpmap:95 VENDOR/90000\na=control:other\n")},
	// An AAC track comes first, with the video's payload type and no usable configuration.
	{Name: "broken-aac-track", aspects: "other-track payload-type", sdp: beforeVideo(
		"m=audio 0 RTP/AVP 96\na=rtpmap:96 MPEG4-GENERIC/0/x\na=fmtp:96 mode=AAC-hbr;config=zz\na=control:other\n")},
	// An audio track has a dynamic payload type that nothing explains.
	{Name: "track-without-rtpmap", aspects: "other-track", sdp: atEnd("m=audio 0 RTP/AVP 104\na=control:other\n")},
	// An audio track is announced, and its SETUP is refused.
	{Name: "track-refused", FFmpegFails: RTSP, aspects: "other-track",
		sdp: atEnd("m=audio 0 RTP/AVP 0\na=control:other\n"),
		set: func(s *settings) { s.rtsp.refusesOtherTracks = true }},
	// The last line has no line end, and a C string's NUL instead.
	{Name: "sdp-ends-in-nul", sdp: rewrite(`\n\z`, "\x00")},
})

func withoutSets(units [][]byte, h265 bool) [][]byte {
	return slices.DeleteFunc(units, func(unit []byte) bool { return isParameterSet(unit, h265) })
}
