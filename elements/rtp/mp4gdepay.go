package rtp

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/mpeg4audio"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[MP4GDepay]("rtpmp4gdepay", `Turns RTP packets into AAC frames.

The caps need config from the sender's SDP, and its sizelength, indexlength and indexdeltalength
unless they are 13, 3 and 3.

	udpsrc port=5000 ! application/x-rtp,clock-rate=48000,config=1190 ! rtpmp4gdepay ! ...`)
}

var (
	aacFrames  = buffers.MustParseCaps("audio/mpeg,mpegversion=4,stream-format=raw")
	aacPayload = &payloadFormat{"audio", "MPEG4-GENERIC", aacFrames, 48000, newAACAssembler}
)

// MP4GDepay turns RTP packets (RFC 3640) into AAC frames.
type MP4GDepay struct{ depayloader }

// Rule implements [pipeline.Ruled].
func (*MP4GDepay) Rule() pipeline.Rule { return aacPayload.rule() }

// Start implements [pipeline.Starter].
func (e *MP4GDepay) Start(h *pipeline.Host) error { return e.start(h, aacPayload) }

type aacAssembler struct {
	wholeFrame
	sizes []int // of the frames in data, which may lack the end of a lone one

	format                         buffers.Format
	duration                       time.Duration
	sizeBits, indexBits, deltaBits int
}

func newAACAssembler(*pipeline.Host) assembler { return &aacAssembler{} }

func (a *aacAssembler) configure(packets buffers.Format) error {
	var config mpeg4audio.AudioSpecificConfig
	record, err := hex.DecodeString(packets.Field("config"))
	if err == nil {
		err = config.Unmarshal(record)
	}
	if err != nil {
		const want = "AAC's configuration in hexadecimal, as in the sender's SDP"
		return fmt.Errorf("config in the caps must be %s: %w", want, err)
	}
	a.sizeBits = numberField(packets, "sizelength", 13)
	a.indexBits = numberField(packets, "indexlength", 3)
	a.deltaBits = numberField(packets, "indexdeltalength", 3)
	if min(a.sizeBits-1, a.indexBits, a.deltaBits) < 0 || max(a.sizeBits, a.indexBits, a.deltaBits) > 24 {
		return errors.New("sizelength, indexlength and indexdeltalength in the caps must be at most 24 bits, " +
			"and the first at least 1")
	}
	samples := int64(mpeg4audio.SamplesPerAccessUnit)
	if config.FrameLengthFlag {
		samples = 960
	}
	channels := config.ChannelCount //nolint:staticcheck // nothing else maps the configuration to a count
	if channels == 0 {
		channels = numberField(packets, "encoding-params", 1)
	}
	format := withSound(aacFrames.Fixate(buffers.Format{}), config.SampleRate, channels)
	a.format = format.With("codec_data", hex.EncodeToString(record))
	a.duration = buffers.Fraction{Num: config.SampleRate, Den: 1}.Period(samples)
	return nil
}

// readSizes reads the headers before a payload's frames: RFC 3640, section 3.2.1.
func (a *aacAssembler) readSizes(payload []byte) (sizes []int, total int, data []byte) {
	if len(payload) < 2 {
		return nil, 0, nil
	}
	length, headers := int(binary.BigEndian.Uint16(payload)), fieldReader{data: payload[2:]}
	if length > 8*len(headers.data) {
		return nil, 0, nil
	}
	for indexBits := a.indexBits; headers.position+a.sizeBits+indexBits <= length; indexBits = a.deltaBits {
		if size := headers.fixed(a.sizeBits); size > 0 {
			sizes, total = append(sizes, size), total+size
		}
		headers.fixed(indexBits)
	}
	return sizes, total, headers.data[(length+7)/8:]
}

func (a *aacAssembler) add(payload []byte) bool {
	sizes, total, data := a.readSizes(payload)
	if sizes == nil || len(sizes) > 1 && len(data) < total || a.begun() && total != a.sizes[0] {
		return false
	}
	a.sizes = sizes
	missing := total - len(a.data)
	a.data = append(a.data, data[:min(len(data), missing)]...)
	return true
}

func (*aacAssembler) resumes([]byte) bool { return false }

func (a *aacAssembler) mayEnd() bool { return a.begun() && len(a.data) >= a.sizes[0] }

func (a *aacAssembler) take() (*buffers.Buffer, error) {
	if !a.mayEnd() {
		a.interrupt()
		return a.end(a.format, true), nil
	}
	size := a.sizes[0]
	b := buffers.FromBytes(a.format, a.data[:size:size])
	b.Flags, b.Duration = buffers.KeyFrame, a.duration
	a.wholeFrame, a.sizes = wholeFrame{data: a.data[size:]}, a.sizes[1:]
	return b, nil
}
