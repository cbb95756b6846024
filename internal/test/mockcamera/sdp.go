package mockcamera

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
)

const (
	sdpSession = "v=0\no=- 1 1 IN IP4 127.0.0.1\ns=Camera\nc=IN IP4 0.0.0.0\nt=0 0\na=control:*\n"
	sdpH264    = "m=video 0 RTP/AVP 96\na=rtpmap:96 H264/90000\n" +
		"a=fmtp:96 packetization-mode=1;sprop-parameter-sets=%s,%s\na=control:track1\n"
	sdpH265 = "m=video 0 RTP/AVP 96\na=rtpmap:96 H265/90000\n" +
		"a=fmtp:96 sprop-vps=%s;sprop-sps=%s;sprop-pps=%s\na=control:track1\n"
	sdpMPEGTS = "m=video 0 RTP/AVP 33\na=rtpmap:33 MP2T/90000\na=control:track1\n"
	sdpAudio  = "m=audio 0 RTP/AVP 8\na=rtpmap:8 PCMA/8000\na=control:track2\n"
)

func (c *Camera) description() (string, error) {
	media, err := c.describeMedia()
	if err != nil {
		return "", err
	}
	sdp := sdpSession + media
	for _, q := range c.quirks {
		if q.sdp != nil {
			sdp = q.sdp(sdp)
		}
	}
	if c.rtsp.bareLFInSDP {
		return sdp, nil
	}
	return strings.ReplaceAll(sdp, "\n", "\r\n"), nil
}

func (c *Camera) describeMedia() (string, error) {
	if c.stream.mpegTS {
		return sdpMPEGTS, nil
	}
	announcesH265 := c.stream.h265 != c.rtsp.wrongCodec
	clip, err := elementaryClip(announcesH265)
	if err != nil {
		return "", err
	}
	var sets []any
	for _, unit := range clip.frames[0] {
		if isParameterSet(unit, announcesH265) {
			sets = append(sets, base64.StdEncoding.EncodeToString(unit))
		}
	}
	format := sdpH264
	if announcesH265 {
		format = sdpH265
	}
	media := fmt.Sprintf(format, sets...)
	if c.stream.sound {
		media += sdpAudio
	}
	return media, nil
}

func isParameterSet(unit []byte, h265 bool) bool {
	if h265 {
		kind := unit[0] >> 1 & 0x3f
		return kind >= 32 && kind <= 34
	}
	kind := unit[0] & 0x1f
	return kind == 7 || kind == 8
}

// rewrite returns an edit that replaces each match of a regular expression, in which ^ and $ are the ends of lines.
func rewrite(pattern, replacement string) func(string) string {
	expression := regexp.MustCompile("(?m)" + pattern)
	return func(text string) string { return expression.ReplaceAllString(text, replacement) }
}

// dropLine returns an edit that removes the lines that start with a match of a regular expression.
func dropLine(start string) func(string) string {
	return rewrite("^(?:"+start+").*\n", "")
}

// beforeVideo returns an edit that adds lines ahead of the video track.
func beforeVideo(lines string) func(string) string {
	return func(sdp string) string { return strings.Replace(sdp, "m=video", lines+"m=video", 1) }
}

// atEnd returns an edit that adds lines after all others.
func atEnd(lines string) func(string) string {
	return func(sdp string) string { return sdp + lines }
}
