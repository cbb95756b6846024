package rtp

import (
	"bytes"
	"encoding/hex"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[MP4VDepay]("rtpmp4vdepay", `Turns RTP packets into MPEG-4 part 2 frames, which old cameras send.

The stream's headers may come in the caps, as config.

	udpsrc port=5000 ! application/x-rtp,payload=96 ! rtpmp4vdepay ! decodebin ! ...`)
}

var (
	mpeg4Video  = buffers.MustParseCaps("video/mpeg,mpegversion=4,systemstream=false")
	mp4vPayload = &payloadFormat{"video", "MP4V-ES", mpeg4Video, videoClockRate, newMP4VAssembler}
)

// MP4VDepay turns RTP packets (RFC 6416) into MPEG-4 part 2 frames.
type MP4VDepay struct{ depayloader }

// Rule implements [pipeline.Ruled].
func (*MP4VDepay) Rule() pipeline.Rule { return mp4vPayload.rule() }

// Start implements [pipeline.Starter].
func (e *MP4VDepay) Start(h *pipeline.Host) error { return e.start(h, mp4vPayload) }

// pictureStart is the start code of a video object plane. The next two bits are 0 for a key frame.
var pictureStart = []byte{0, 0, 1, 0xb6}

// An mp4vAssembler joins payloads, which are the stream's own bytes.
type mp4vAssembler struct {
	wholeFrame
	format buffers.Format
	config []byte
}

func newMP4VAssembler(*pipeline.Host) assembler {
	return &mp4vAssembler{format: mpeg4Video.Fixate(buffers.Format{})}
}

func (a *mp4vAssembler) configure(packets buffers.Format) error {
	a.config, _ = hex.DecodeString(packets.Field("config")) // the headers may yet come in the stream
	return nil
}

func (a *mp4vAssembler) add(payload []byte) bool {
	if !a.begun() && a.resumes(payload) {
		return false
	}
	a.data = append(a.data, payload...)
	return true
}

func (*mp4vAssembler) resumes(payload []byte) bool { return !bytes.HasPrefix(payload, shortStartCode) }

func (a *mp4vAssembler) mayEnd() bool { return bytes.Contains(a.data, pictureStart) }

func (a *mp4vAssembler) take() (*buffers.Buffer, error) {
	_, picture, _ := bytes.Cut(a.data, pictureStart)
	isKey := len(picture) > 0 && picture[0]>>6 == 0
	if isKey {
		a.data = slices.Concat(a.config, a.data) // headers in the stream come later, and so win
	}
	return a.end(a.format, isKey), nil
}
