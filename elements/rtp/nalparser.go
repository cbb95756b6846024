package rtp

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/pipeline"
)

// A nalParser cuts H.264 or H.265 into frames.
type nalParser struct {
	host     *pipeline.Host
	reader   nalReader
	missing  missingSets
	withheld bool // the last frame was skipped
	raw      *rawStream

	given       buffers.Format // zero until it is worked out
	givenBasis  *sequence
	comesFramed bool
}

// A rawStream is the state of input that comes cut anywhere, with no times.
type rawStream struct {
	splitter
	schedule
	meta   buffers.Meta // of the latest piece
	frames int64
}

func parserRule(s *syntax) pipeline.Rule {
	takes := buffers.MustParseCaps(s.media + "; " + buffers.Bytes)
	return pipeline.Rule{Takes: takes, Gives: s.frames(), Traits: pipeline.Quick | pipeline.PerSource}
}

func (e *nalParser) start(h *pipeline.Host, s *syntax) error {
	e.host, e.reader.syntax, e.missing = h, s, missingSets{host: h, syntax: s}
	return nil
}

// warnsOfMissingSets tells a depayloader upstream that it need not.
func (*nalParser) warnsOfMissingSets() {}

func (e *nalParser) notRaw() error {
	const message = `this is not a raw %s stream; for MP4 put "qtdemux" before %sparse, ` +
		`and for any other file use "decodebin"`
	return fmt.Errorf(message, e.reader.name, strings.TrimPrefix(e.reader.media, "video/x-"))
}

// Process implements [pipeline.Filter].
func (e *nalParser) Process(b *buffers.Buffer, out pipeline.Output) error {
	if err := e.follow(b, out); err != nil {
		return err
	}
	if !e.comesFramed {
		return e.split(b, out)
	}
	frame, _, err := e.parse(onHeap(b), b.Meta)
	if frame == nil {
		return err
	}
	return out.Push(frame)
}

// Wake implements [pipeline.Waker].
func (e *nalParser) Wake(pipeline.Output) error {
	e.missing.warnIfDue()
	return nil
}

// Flush implements [pipeline.Flusher].
func (e *nalParser) Flush(out pipeline.Output) error {
	defer e.missing.warn()
	return e.endRaw(out)
}

// NextFile implements [pipeline.FileFollower].
func (e *nalParser) NextFile(_ buffers.Stream, out pipeline.Output) error {
	if e.raw == nil {
		return nil
	}
	err := e.endRaw(out)
	e.reader.format = buffers.Format{} // so that the next buffer starts afresh
	return err
}

// follow adapts to a change of format.
func (e *nalParser) follow(b *buffers.Buffer, out pipeline.Output) error {
	if b.Format == e.reader.format {
		return nil
	}
	if err := e.endRaw(out); err != nil {
		return err
	}
	if err := e.reader.setFormat(b.Format); err != nil {
		return err
	}
	e.given = buffers.Format{}
	e.comesFramed = e.reader.lengthSize > 0 || b.Format.Field("alignment") == "au"
	return nil
}

// parse returns an access unit as it is to be given, and its first slice; or nil if it cannot be decoded.
func (e *nalParser) parse(data []byte, meta buffers.Meta) (frame *buffers.Buffer, slice []byte, err error) {
	au, err := e.reader.readFrame(data)
	if err != nil || au.slice == nil {
		return nil, nil, err
	}
	known := e.reader.known()
	e.missing.note(known)
	if !known {
		e.withheld = true
		e.host.Count(meta.Stream, withheldFrames, 1)
		e.host.WakeAt(e.missing.due)
		return nil, au.slice, nil
	}
	if au.key {
		meta.Flags |= buffers.KeyFrame
	}
	if e.withheld {
		meta.Flags |= buffers.Discontinuous
		e.withheld = false
	}
	frame = buffers.FromBytes(e.format(), e.reader.inBand(au, meta.Flags.Has(buffers.KeyFrame)))
	frame.Meta = meta
	return frame, au.slice, nil
}

// format adds what the SPS says to what came with the input, such as a file's orientation and its own rate.
func (e *nalParser) format() buffers.Format {
	if sps := e.reader.sequence; e.given.Media == "" || sps != e.givenBasis {
		f := e.reader.format.With("codec_data", "").With("stream-format", "byte-stream").With("alignment", "au")
		f.Media = e.reader.media
		if sps != nil {
			f.Width, f.Height, f.FrameRate = sps.width, sps.height, cmp.Or(f.FrameRate, sps.rate)
		}
		e.given, e.givenBasis = f, sps
	}
	return e.given
}

func (e *nalParser) split(b *buffers.Buffer, out pipeline.Output) error {
	if e.raw == nil {
		if isContainer(b.Bytes()) {
			return e.notRaw()
		}
		e.raw = &rawStream{splitter: splitter{syntax: e.reader.syntax}}
	}
	e.raw.meta = b.Meta
	e.raw.write(b.Bytes())
	for data := e.raw.next(); data != nil; data = e.raw.next() {
		if err := e.parseRaw(data, out); err != nil {
			return err
		}
	}
	return limit.CodedFrame.Check(int64(len(e.raw.pending)))
}

func (e *nalParser) parseRaw(data []byte, out pipeline.Output) error {
	meta := e.raw.meta
	meta.Frame, meta.Flags = e.raw.frames, 0
	frame, slice, err := e.parse(data, meta)
	if slice != nil {
		e.raw.frames++
	}
	if frame == nil {
		return err
	}
	var order pictureOrder
	if sps := e.reader.sequence; sps != nil {
		order = sps.picture(slice, e.reader.sets[rolePPS])
	}
	return pushAll(e.raw.add(frame, order), out)
}

func (e *nalParser) endRaw(out pipeline.Output) error {
	if e.raw == nil {
		return nil
	}
	defer func() { e.raw = nil }()
	if err := e.parseRaw(e.raw.rest(), out); err != nil {
		return err
	}
	if e.raw.frames == 0 && e.host.Context().Err() == nil {
		return e.notRaw()
	}
	return pushAll(e.raw.release(0), out)
}

// isContainer knows the starts of MP4 and Matroska, in which bytes that look like start codes would pass for frames.
func isContainer(start []byte) bool {
	isMP4 := bytes.HasPrefix(start[min(4, len(start)):], []byte("ftyp"))
	isMatroska := bytes.HasPrefix(start, []byte("\x1a\x45\xdf\xa3"))
	return isMP4 || isMatroska
}

func pushAll(frames []*buffers.Buffer, out pipeline.Output) error {
	for _, frame := range frames {
		if err := out.Push(frame); err != nil {
			return err
		}
	}
	return nil
}
