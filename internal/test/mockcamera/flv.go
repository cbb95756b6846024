package mockcamera

import (
	"context"
	"encoding/binary"
	"slices"
)

// The types of FLV tags, and the flags of the file's header.
const (
	flvAudio  = 8
	flvVideo  = 9
	flvScript = 18

	flvHasVideo = 1
	flvHasAudio = 4
)

// An flvTag is a tag, parsed.
type flvTag struct {
	kind byte
	time uint32 // in milliseconds
	data []byte
}

// isMedia tells frames of H.264 and AAC from their configuration, and from metadata.
func (t flvTag) isMedia() bool {
	return t.kind != flvScript && t.data[1] == 1
}

var flvQuirks = quirksFor(FLV, []Quirk{
	// The header announces sound that never comes.
	{Name: "flv-false-sound", aspects: "sound", set: claimsTracks(flvHasVideo | flvHasAudio)},
	// The header announces sound alone.
	{Name: "flv-unannounced-video", aspects: "sound", set: claimsTracks(flvHasAudio)},
	// There is no onMetaData.
	{Name: "flv-no-metadata", tag: func(t flvTag) []flvTag {
		if t.kind == flvScript {
			return nil
		}
		return []flvTag{t}
	}},
	// Times count from the camera's boot, and soon need the extended byte.
	{Name: "flv-late-start", tag: func(t flvTag) []flvTag {
		if t.isMedia() {
			t.time += 1<<24 - 300
		}
		return []flvTag{t}
	}},
	// Tags of a vendor's own type come between the others.
	{Name: "flv-unknown-tags", tag: func(t flvTag) []flvTag {
		return []flvTag{t, {kind: 10, time: t.time, data: []byte("clock sync")}}
	}},
})

func claimsTracks(flags byte) func(*settings) {
	return func(s *settings) { s.http.flvFlags = flags }
}

func (conn *connection) sendFLV(ctx context.Context) {
	c := conn.camera
	conn.pace(ctx, func(frame int) {
		var data []byte
		if frame == 0 {
			data = c.flvHeader()
		}
		for _, tag := range conn.flvTags(frame) {
			data = tag.append(data)
		}
		conn.writeBody(data)
	})
}

func (c *Camera) flvHeader() []byte {
	flags := byte(flvHasVideo)
	if c.stream.sound {
		flags |= flvHasAudio
	}
	if c.http.flvFlags != 0 {
		flags = c.http.flvFlags
	}
	return []byte{'F', 'L', 'V', 1, flags, 0, 0, 0, 9, 0, 0, 0, 0}
}

func (conn *connection) flvTags(frame int) (tags []flvTag) {
	c := conn.camera
	for _, raw := range c.clip.frames[frame%ClipFrames] {
		tag := parseFLVTag(raw)
		tag.time += uint32(loopStart(frame).Milliseconds())
		switch {
		case !tag.isMedia() && frame > 0:
		case tag.kind == flvAudio && !c.stream.sound:
		case tag.kind == flvVideo && conn.blind.Load():
		default:
			tags = append(tags, tag)
		}
	}
	for _, q := range c.quirks {
		if q.tag == nil {
			continue
		}
		var edited []flvTag
		for _, tag := range tags {
			edited = append(edited, q.tag(tag)...)
		}
		tags = edited
	}
	return tags
}

// A tag's header is its type, 3 bytes of size, 3 bytes of time and then the time's top byte, and 3 zeros.
// After the data come 4 bytes that give the size of the whole.
const flvTagHeader = 11

func parseFLVTag(raw []byte) flvTag {
	size := binary.BigEndian.Uint32(raw) & 0xffffff
	time := binary.BigEndian.Uint32(raw[4:]) >> 8 // the clip is too short to need the top byte
	return flvTag{kind: raw[0], time: time, data: raw[flvTagHeader:][:size]}
}

func (t flvTag) append(to []byte) []byte {
	to = binary.BigEndian.AppendUint32(to, uint32(t.kind)<<24|uint32(len(t.data)))
	to = binary.BigEndian.AppendUint32(to, t.time<<8|t.time>>24)
	to = slices.Concat(to, []byte{0, 0, 0}, t.data)
	return binary.BigEndian.AppendUint32(to, uint32(flvTagHeader+len(t.data)))
}

// splitFLV ends a frame at each tag of video. What follows the last belongs to it.
func splitFLV(file []byte) (frames [][][]byte) {
	var frame [][]byte
	for rest := file[13:]; len(rest) > 0; {
		tag := parseFLVTag(rest)
		size := flvTagHeader + len(tag.data) + 4
		frame = append(frame, rest[:size])
		rest = rest[size:]
		if tag.kind == flvVideo && tag.isMedia() {
			frames = append(frames, frame)
			frame = nil
		}
	}
	if len(frames) > 0 {
		frames[len(frames)-1] = append(frames[len(frames)-1], frame...)
	}
	return frames
}
