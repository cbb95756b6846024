//go:build cgo

package libav

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/sequence"
	"github.com/weft/weft/pipeline"
)

const (
	skipWarning   = "skipping a packet that cannot be decoded; any more are only counted"
	damageWarning = "a frame is damaged, and others may be lost"
)

// framesHeld is what H.264, which keeps the most, may need: 16 references, 16 awaiting their turn, and a few in hand.
const framesHeld = 36

func decoderRule(takes buffers.Caps, threads int) pipeline.Rule {
	return pipeline.Rule{
		Takes:  takes,
		Gives:  buffers.KnownVideo,
		Memory: []allocator.Requirement{decoderMemory},
		Holds:  framesHeld + cmp.Or(threads, runtime.NumCPU()),
		Traits: pipeline.Decodes | pipeline.PerSource,
	}
}

// decoderSettings is the properties of a decoding element, once it has started.
type decoderSettings struct {
	host    *pipeline.Host
	threads int
	fast    bool
	devices deviceChoice
}

// newSettings opens any device that the properties name.
func newSettings(h *pipeline.Host, threads int, quality, device string) (decoderSettings, error) {
	devices, err := chooseDevice(device)
	return decoderSettings{host: h, threads: threads, fast: quality == "fast", devices: devices}, err
}

// decoding is what the decoding elements share: one source's stream, on its way through a decoder.
type decoding struct {
	decoderSettings
	// checksEnd is set where only decoding the last packet can tell whether a file is whole.
	checksEnd bool
	// photoCodec is FFmpeg's name for the codec, if the file is a photo.
	photoCodec string

	decoder      *decoder                // nil between streams
	parseHeaders func([]byte) headerInfo // nil if the codec has no parser here
	lazy         *lazy                   // nil if every packet goes straight to the decoder
	frames       frameTracker
	format       buffers.Format // of the coded frames
	failure      error          // of the latest packet that had one
	flawed       int64          // the serial number of the latest packet that was corrupt or gave a damaged picture
	warned       bool           // of this file
	last         *lastFrame     // nil unless the decoder cannot tell that a frame is cut short
}

func (d *decoding) options(out pipeline.Output) decoderOptions {
	return decoderOptions{
		host: d.host, newFrame: out.NewFrame, threads: d.threads, live: d.host.Live(), fast: d.fast,
		devices: d.devices, surfacesHeld: out.SurfacesHeld,
	}
}

// plan decides what work can be left out, for a decoder that was just opened.
func (d *decoding) plan(out pipeline.Output) {
	codec := d.decoder.codec()
	d.last = nil
	if d.checksEnd && d.decoder.missesCutFrames() {
		d.last = d.decoder.newLastFrame()
	}
	d.parseHeaders = headerParser(codec, d.decoder.codecData())
	var watch *pipeline.Watch
	if codec == "h264" || codec == "hevc" {
		watch = out.NewWatch()
	}
	if least, _ := out.Uses(); d.parseHeaders == nil || least >= pipeline.Sampled && watch == nil {
		return
	}
	d.lazy = &lazy{decoding: d, out: out}
	d.host.Remark("decodes only the frames that are wanted downstream, and those that they are predicted from")
	if watch != nil {
		d.lazy.sleep = &sleep{host: d.host, watch: watch}
	}
}

// process decodes a coded frame from another element.
func (d *decoding) process(b *buffers.Buffer, out pipeline.Output) error {
	if len(b.Bytes()) == 0 { // FFmpeg would take it for the end
		return nil
	}
	err := d.decodeBuffer(b, out)
	if err == nil || !isInputFault(err) || errors.Is(err, context.Canceled) {
		return err
	}
	_, isOfDevice := errors.AsType[*deviceError](err)
	if d.host.Live() && d.frames.shown > 0 && !isOfDevice { // one stray packet must not end a stream that works
		d.skip(err, d.frames.latest.serial)
		return nil
	}
	return inStream(b, err)
}

// inStream says where a coded frame came from, in an error that is its fault.
func inStream(b *buffers.Buffer, err error) error {
	if !isInputFault(err) {
		return err
	}
	return fmt.Errorf("%s: %w", cmp.Or(b.File, "the stream from "+b.Source), err)
}

func (d *decoding) decodeBuffer(b *buffers.Buffer, out pipeline.Output) error {
	if err := checkPacketSize(len(b.Bytes())); err != nil {
		return err
	}
	if d.frames.latest.serial == 0 || d.frames.restarts(b.Meta) {
		if err := d.drain(out); err != nil {
			return err
		}
		_, isInspected := buffers.Attached[inspected](b)
		d.frames, d.warned = frameTracker{live: d.host.Live()}, d.warned && d.host.Live()
		d.checksEnd = !d.host.Live() && !isInspected && b.Format.Field("stream-format") == "byte-stream"
	}
	format := b.Format
	if sequence.IsPhoto(format) {
		format.PixelAspect = squarePixels
	}
	if err := d.prepare(format, out); err != nil {
		return err
	}
	p, err := packetOf(b)
	if err != nil {
		return err
	}
	defer p.free()
	return d.decode(p, b.Meta, out)
}

// prepare opens a decoder for a format, unless the present one will do: it follows changes of size by itself.
func (d *decoding) prepare(f buffers.Format, out pipeline.Output) error {
	if d.decoder != nil && f == d.format {
		return nil
	}
	codec, codecData, err := codecOf(f)
	if err != nil {
		return err
	}
	oldCodec, oldData, _ := codecOf(d.format)
	if d.decoder == nil || codec != oldCodec || !bytes.Equal(codecData, oldData) {
		if err := d.drain(out); err != nil {
			return err
		}
		d.decoder, err = newDecoder(codec, f, codecData, d.options(out))
		if err == nil {
			d.plan(out)
		}
	}
	d.format = f
	return err
}

func (d *decoding) decode(p packet, meta buffers.Meta, out pipeline.Output) error {
	headers := d.headersOf(p)
	deps := d.frames.addPacket(meta, d.format, headers)
	if d.last != nil {
		d.last.add(p)
	}
	if d.lazy != nil {
		return d.lazy.take(p, headers, deps, meta)
	}
	err := d.decoder.decode(p, d.factsOf(headers, deps, meta.DTS), d.pusher(out))
	if errors.Is(err, errCorrupt) && p.isHeader() {
		return nil
	}
	return d.skipIfCorrupt(err, deps.serial)
}

func (d *decoding) factsOf(headers headerInfo, deps dependencies, dts time.Duration) packetFacts {
	withItself := dependencies{serial: deps.serial + 1, oldest: deps.oldest}
	return packetFacts{
		serial: deps.serial, dts: dts,
		settings: string(headers.settings), isDamaged: d.frames.damage.affects(withItself),
	}
}

// headersOf returns what is known of a packet before it is decoded. Without a parser, that is only its key flag.
func (d *decoding) headersOf(p packet) headerInfo {
	headers := headerInfo{hasPicture: true, intra: p.isKey() || d.frames.latest.serial == 0}
	if d.parseHeaders != nil {
		headers = d.parseHeaders(p.bytes())
	}
	if headers.recovery == noRecovery && d.decoder.recoversAt(headers.intra, p.isKey()) {
		headers.recovery = recoveryPoint
	}
	return headers
}

// drain pushes the frames that the decoder still holds, and closes it.
func (d *decoding) drain(out pipeline.Output) error {
	if d.decoder == nil {
		return nil
	}
	defer d.close()
	if d.last != nil && d.host.Context().Err() == nil && d.last.isCut() {
		d.flawed = d.frames.latest.serial
		d.warn("the last frame is cut short")
	}
	if d.lazy != nil {
		return d.lazy.finish()
	}
	err := d.decoder.drain(d.pusher(out))
	return d.skipIfCorrupt(err, d.frames.latest.serial)
}

func (d *decoding) close() {
	if d.lazy != nil {
		d.lazy.free()
		d.lazy = nil
	}
	if d.decoder != nil {
		d.decoder.close()
		d.decoder = nil
	}
}

func (d *decoding) pusher(out pipeline.Output) func(picture) error {
	return func(p picture) error {
		d.frames.label(p)
		return d.push(p, out)
	}
}

func (d *decoding) push(p picture, out pipeline.Output) error {
	d.noteDamage(p)
	if p.copied {
		d.host.Count(p.Stream, pipeline.Copies, 1)
	}
	err := spill(p.Buffer, d.host, out)
	if errors.Is(err, buffers.ErrCorruptSurface) {
		d.skip(err, p.serial)
		return nil
	}
	if err != nil {
		return fmt.Errorf("it has a frame that cannot be downloaded: %w", err)
	}
	return out.Push(p.Buffer)
}

func (d *decoding) noteDamage(p picture) {
	if p.damaged {
		d.flawed = max(d.flawed, p.serial)
	}
	if p.damaged && !d.host.Live() {
		d.warn(damageWarning)
	}
}

// warn tells of a stream's first trouble, and of how far the stream had come.
func (d *decoding) warn(message string, details ...any) {
	if !d.warned {
		d.warned = true
		warnAt(d.host, d.frames.latest.meta.File, d.frames.last.pts, message, details...)
	}
}

// warnAt logs a warning about a time in a stream. File is empty unless the stream is one of several files.
func warnAt(h *pipeline.Host, file string, near time.Duration, message string, details ...any) {
	log := h.Log()
	if file != "" {
		log = log.With("file", file)
	}
	log.With("near", rounded(near)).Warn(message, details...)
}

// skipIfCorrupt skips a corrupt packet, and returns any other error.
func (d *decoding) skipIfCorrupt(err error, serial int64) error {
	if errors.Is(err, errCorrupt) {
		d.skip(err, serial)
		return nil
	}
	if d.concealedALoss() {
		d.flawed = max(d.flawed, serial)
		d.warn(damageWarning, "cause", d.decoder.concealed)
	}
	return err
}

// concealedALoss reports whether the decoder lacked data for the latest packet of a file that has no other way to tell.
// It also lacks what came before the stream's start, and what was left out because nothing needs it.
func (d *decoding) concealedALoss() bool {
	leftOut := d.lazy != nil && d.lazy.hasDropped
	return d.decoder.concealed != "" && d.checksEnd && d.frames.shown > 0 && !leftOut
}

func (d *decoding) skip(err error, serial int64) {
	d.frames.fail(serial)
	d.failure = err
	d.flawed = max(d.flawed, serial)
	d.host.Count(nil, pipeline.Corrupt, 1)
	if d.frames.shown > 0 { // it is normal to join a stream where it cannot be decoded yet
		d.warn(skipWarning, "cause", err)
	}
}

// flush ends a stream of coded frames.
func (d *decoding) flush(out pipeline.Output) error {
	if d.decoder == nil {
		return nil
	}
	err := d.drain(out)
	if d.frames.shown == 0 && d.failure != nil {
		d.host.Log().Warn("no frame could be decoded", "cause", d.failure)
	}
	return err
}

// goOffline decodes the frames that a sleeping decoder has held back for a key frame, which will not come.
func (d *decoding) goOffline() error {
	if d.lazy == nil {
		return nil
	}
	return d.lazy.wake()
}
