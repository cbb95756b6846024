package rtp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/rtp/internal/rtspconn"
	"github.com/weft/weft/pipeline"
)

// Far more than any camera offers.
const (
	mostTracks     = 64
	mostParameters = 32
)

// An rtspTrack is one payload type of one of a camera's streams.
type rtspTrack struct {
	pad               string
	described         *rtspconn.Stream
	payloadType       uint8
	clockRate         int
	isTransportStream bool
	format            buffers.Format
	outputs           []pipeline.Output
}

var (
	parameterName     = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	parameterSetsName = regexp.MustCompile(`^sprop-([vsp]ps|parameter-sets)$`)

	// staticRTPMaps are those of the payload types that need none: RFC 3551, section 6.
	staticRTPMaps = map[uint8]string{
		0: "PCMU/8000", 8: "PCMA/8000", 9: "G722/8000", 10: "L16/44100/2", 11: "L16/44100", 14: "MPA/90000",
		26: "JPEG/90000", 32: "MPV/90000", 33: "MP2T/90000",
	}
	// otherSpellings are names that cameras have for an encoding.
	otherSpellings = map[string]string{"H.264": "H264", "H.265": "H265", "HEVC": "H265", "MJPEG": "JPEG"}
)

// rtspTracks lists what a camera offers.
func rtspTracks(description *rtspconn.Description) (tracks []*rtspTrack) {
	counts := map[string]int{}
	for _, stream := range description.Streams {
		if stream.IsLoudspeaker || len(stream.PayloadTypes) == 0 {
			continue
		}
		var media string
		for _, payloadType := range stream.PayloadTypes {
			t := newTrack(stream, payloadType)
			media = t.format.Field("media")
			t.pad = fmt.Sprintf("%s_%d", media, counts[media])
			tracks = append(tracks, t)
		}
		counts[media]++
	}
	return tracks[:min(len(tracks), mostTracks)]
}

// newTrack gives its format the fields that GStreamer's rtspsrc does.
func newTrack(stream *rtspconn.Stream, payloadType uint8) *rtspTrack {
	media, rtpMap := stream.Media, cmp.Or(stream.RTPMaps[payloadType], staticRTPMaps[payloadType])
	if rtpMap == "" && media == "video" { // the depayloader finds out if it is H.265
		rtpMap = "H264"
	}
	encoding, rest, _ := strings.Cut(strings.ToUpper(strings.ReplaceAll(rtpMap, " ", "")), "/")
	rate, channels, _ := strings.Cut(rest, "/")
	encoding = cmp.Or(otherSpellings[encoding], encoding, "UNKNOWN")

	t := &rtspTrack{described: stream, payloadType: payloadType, isTransportStream: encoding == mp2tPayload.encoding}
	if t.isTransportStream {
		media = "video"
	}
	t.format = withParameters(buffers.Format{Media: rtpMedia}, stream.Parameters[payloadType]).
		With("media", media).With("payload", strconv.Itoa(int(payloadType))).
		With("encoding-name", encoding).With("encoding-params", channels).With("clock-rate", rate)
	t.clockRate = numberField(t.format, "clock-rate", 0)
	if t.clockRate < 1 {
		t.clockRate = videoClockRate
		t.format = t.format.With("clock-rate", "") // the depayloader knows the usual one
	}
	return t
}

// withParameters adds those of an "a=fmtp" line that make sense.
func withParameters(f buffers.Format, line string) buffers.Format {
	parameters := strings.Split(line, ";")
	for _, parameter := range parameters[:min(len(parameters), mostParameters)] {
		name, value, _ := strings.Cut(parameter, "=")
		name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
		unreadableSets := parameterSetsName.MatchString(name) && !isBase64List(value) // they may yet come in the stream
		if parameterName.MatchString(name) && !unreadableSets {
			f = f.With(name, value)
		}
	}
	return f
}

func isBase64List(text string) bool {
	return !slices.ContainsFunc(strings.Split(text, ","), func(item string) bool {
		_, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(item, "="))
		return err != nil
	})
}

// preferredMedia is the kind of track for a link that names no pad. Caps do not show what is wanted beyond a decoder,
// so it is sound if something downstream listens, and no other link can be meant for that.
func preferredMedia(h *pipeline.Host) string {
	isVideo := func(out pipeline.Output) bool { return strings.HasPrefix(out.Pad(), "video") }
	others := slices.DeleteFunc(h.Outputs(), isVideo)
	if len(others) == 1 && h.Feeds(takesOnlySound) {
		return "audio"
	}
	return "video"
}

func takesOnlySound(rule pipeline.Rule) bool {
	sound, video := buffers.Format{Media: buffers.RawAudio}, buffers.Format{Media: buffers.RawVideo}
	return rule.Takes.Accepts(sound) && !rule.Takes.Accepts(video)
}

// linkTracks gives each output its track.
func linkTracks(tracks []*rtspTrack, h *pipeline.Host) error {
	preferred := buffers.MustParseCaps(rtpMedia + ",media=" + preferredMedia(h))
	for _, out := range h.Outputs() {
		wanted := out.Wanted()
		if both := wanted.Intersect(preferred); out.Pad() == "" && !both.IsEmpty() {
			wanted = both
		}
		suits := func(t *rtspTrack) bool { return (out.Pad() == "" || out.Pad() == t.pad) && wanted.Accepts(t.format) }
		i := slices.IndexFunc(tracks, func(t *rtspTrack) bool { return suits(t) && hasDepayloader(t.format) })
		if i < 0 {
			i = slices.IndexFunc(tracks, suits)
		}
		if i < 0 && h.Feeds(takesOnlySound) && (out.Pad() == "audio_0" || out.Pad() == "") { // MPEG-TS has both kinds
			i = slices.IndexFunc(tracks, func(t *rtspTrack) bool { return t.isTransportStream })
		}
		if i < 0 {
			return fmt.Errorf("has no %s of %v; it offers %s", cmp.Or(out.Pad(), "track"), wanted, listTracks(tracks))
		}
		tracks[i].outputs = append(tracks[i].outputs, out)
	}
	return nil
}

func listTracks(tracks []*rtspTrack) string {
	var names []string
	for _, t := range tracks {
		encoding := t.format.Field("encoding-name")
		names = append(names, fmt.Sprintf("%.40s (%.40s, payload %d)", t.pad, encoding, t.payloadType))
	}
	return cmp.Or(strings.Join(names, ", "), "nothing")
}
