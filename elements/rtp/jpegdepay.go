package rtp

import (
	"errors"
	"slices"

	"github.com/bluenviron/gortsplib/v5/pkg/format/rtpmjpeg"
	pion "github.com/pion/rtp"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[JPEGDepay]("rtpjpegdepay", `Turns RTP packets into JPEG frames.

A frame that lacks a packet is skipped.

	udpsrc port=5000 ! application/x-rtp,payload=26 ! rtpjpegdepay ! decodebin ! ...`)
}

var (
	jpegFrames  = buffers.MustParseCaps("image/jpeg")
	jpegFormat  = jpegFrames.Fixate(buffers.Format{})
	jpegPayload = &payloadFormat{"video", "JPEG", jpegFrames, videoClockRate, newJPEGAssembler}
)

// JPEGDepay turns RTP packets (RFC 2435) into JPEG images.
type JPEGDepay struct{ depayloader }

// Rule implements [pipeline.Ruled].
func (*JPEGDepay) Rule() pipeline.Rule { return jpegPayload.rule() }

// Start implements [pipeline.Starter].
func (e *JPEGDepay) Start(h *pipeline.Host) error { return e.start(h, jpegPayload) }

// The main header of a payload, and the one that follows where the type has restartBit: section 3.1.
const (
	jpegHeader, jpegType, jpegWidth, jpegHeight = 8, 4, 6, 7
	restartHeader, restartBit                   = 4, 0x40
)

// A jpegAssembler joins a frame into one payload, from which gortsplib restores the headers.
// That knows nothing of restart markers, which many cameras use.
type jpegAssembler struct {
	wholeFrame
	host     *pipeline.Host
	interval []byte // between restart markers; nil if there are none
	warned   bool
}

func newJPEGAssembler(h *pipeline.Host) assembler { return &jpegAssembler{host: h} }

func (a *jpegAssembler) add(payload []byte) bool {
	if len(payload) < jpegHeader || a.resumes(payload) != a.begun() {
		return false
	}
	header, scan := payload[:jpegHeader], payload[jpegHeader:]
	a.interval = nil
	if header[jpegType]&restartBit != 0 {
		if len(scan) < restartHeader {
			return false
		}
		a.interval, scan = scan[:2], scan[restartHeader:]
	}
	if !a.begun() {
		a.data = append(a.data, header...)
		a.data[jpegType] &^= restartBit
	}
	a.data = append(a.data, scan...)
	return true
}

func (*jpegAssembler) resumes(payload []byte) bool {
	return len(payload) >= jpegHeader && payload[1]|payload[2]|payload[3] != 0 // the fragment's offset
}

func (a *jpegAssembler) take() (*buffers.Buffer, error) {
	if a.begun() && !a.lost {
		image, err := a.image()
		if err != nil && !a.warned {
			a.warned = true
			a.host.Log().Warn("skipping a JPEG frame: " + err.Error())
		}
		a.data, a.lost = image, err != nil
	}
	return a.end(jpegFormat, true), nil
}

func (a *jpegAssembler) image() ([]byte, error) {
	if a.data[jpegWidth] == 0 || a.data[jpegHeight] == 0 {
		return nil, errors.New("its packets state no size, as with one of over 2040 pixels a side")
	}
	image, err := new(rtpmjpeg.Decoder).Decode(&pion.Packet{Header: pion.Header{Marker: true}, Payload: a.data})
	if err != nil || a.interval == nil {
		return image, err
	}
	const startOfImage = 2
	return slices.Insert(image, startOfImage, 0xff, 0xdd, 0, 4, a.interval[0], a.interval[1]), nil // a DRI segment
}
