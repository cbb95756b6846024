package rtp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/gortsplib/v5/pkg/sdpunmarshaler"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// Far more than any camera offers.
const (
	mostTracks     = 64
	mostParameters = 32
)

// An rtspTrack is one payload type of one of a camera's streams.
type rtspTrack struct {
	pad     string
	media   *description.Media
	payload format.Format
	format  buffers.Format
	outputs []pipeline.Output
}

var (
	fmtpLines         = regexp.MustCompile(`(?m)^a=fmtp:.*\n?`)
	rtpmapStarts      = regexp.MustCompile(`(?m)^a=rtpmap:\d+ `)
	parameterName     = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	parameterSetsName = regexp.MustCompile(`^sprop-([vsp]ps|parameter-sets)$`)

	// staticEncodings need no rtpmap: RFC 3551, section 6.
	staticEncodings = map[uint8]string{
		0: "PCMU", 8: "PCMA", 9: "G722", 10: "L16", 11: "L16", 14: "MPA", 26: "JPEG", 32: "MPV", 33: "MP2T",
	}
)

// patchDescription returns a reply's SDP as it came, and edits the reply so that gortsplib knows none of its codecs:
// it removes each "a=fmtp" line, and turns "a=rtpmap:96 H264/90000" into "a=rtpmap:96 x-H264/90000". Otherwise
// gortsplib would refuse a camera for one bad parameter of a track that nobody wants, and would refuse H.264 over UDP
// unless packetization-mode is 1.
func patchDescription(r *base.Response, scheme string) (sdp []byte) {
	// Anjvision leaves the scheme out.
	if at := r.Header["Content-Base"]; len(at) == 1 {
		if !strings.HasPrefix(at[0], "/") && !strings.Contains(at[0], "://") {
			at[0] = scheme + "://" + at[0]
		}
	}
	sdp = r.Body
	withoutParameters := fmtpLines.ReplaceAll(sdp, nil)
	r.Body = rtpmapStarts.ReplaceAll(withoutParameters, []byte("${0}x-"))
	return sdp
}

// rtspTracks lists what a camera offers, from the client's description and the SDP as it came.
func rtspTracks(session *description.Session, sdp []byte) (tracks []*rtspTrack) {
	written, err := sdpunmarshaler.Unmarshal(sdp)
	if err != nil || len(written.MediaDescriptions) != len(session.Medias) {
		return nil
	}
	counts := map[description.MediaType]int{}
	for i, media := range session.Medias {
		if media.IsBackChannel { // a loudspeaker
			continue
		}
		attributes := map[string]string{} // such as "fmtp:96"
		for _, a := range written.MediaDescriptions[i].Attributes {
			payloadType, value, _ := strings.Cut(strings.TrimSpace(a.Value), " ")
			attributes[a.Key+":"+payloadType] = strings.TrimSpace(value)
		}
		for _, payload := range media.Formats[:min(len(media.Formats), mostTracks-len(tracks))] {
			pad := fmt.Sprintf("%s_%d", media.Type, counts[media.Type])
			f := trackFormat(media.Type, payload, attributes)
			tracks = append(tracks, &rtspTrack{pad: pad, media: media, payload: payload, format: f})
		}
		counts[media.Type]++
	}
	return tracks
}

// trackFormat has the fields that GStreamer's rtspsrc gives.
func trackFormat(media description.MediaType, payload format.Format, attributes map[string]string) buffers.Format {
	f, number := buffers.Format{Media: rtpMedia}, strconv.Itoa(int(payload.PayloadType()))
	parameters := strings.Split(attributes["fmtp:"+number], ";")
	for _, parameter := range parameters[:min(len(parameters), mostParameters)] {
		name, value, _ := strings.Cut(strings.TrimSpace(parameter), "=")
		name = strings.ToLower(name)
		unreadableSets := parameterSetsName.MatchString(name) && !isBase64List(value) // they may yet come in the stream
		if parameterName.MatchString(name) && !unreadableSets {
			f = f.With(name, value)
		}
	}
	encoding, rest, _ := strings.Cut(attributes["rtpmap:"+number], "/")
	_, channels, _ := strings.Cut(rest, "/")
	if rate := payload.ClockRate(); rate > 0 {
		f = f.With("clock-rate", strconv.Itoa(rate))
	}
	return f.With("media", string(media)).With("payload", number).With("encoding-params", channels).
		With("encoding-name", strings.ToUpper(cmp.Or(encoding, staticEncodings[payload.PayloadType()], "unknown")))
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
		i := slices.IndexFunc(tracks, func(t *rtspTrack) bool {
			padMatches := out.Pad() == "" || out.Pad() == t.pad
			return padMatches && wanted.Accepts(t.format)
		})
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
		names = append(names, fmt.Sprintf("%.40s (%.40s, payload %d)", t.pad, encoding, t.payload.PayloadType()))
	}
	return cmp.Or(strings.Join(names, ", "), "nothing")
}
