//go:build cgo

package libav

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/sequence"
	"github.com/weft/weft/pipeline"
)

// DecodeBin decodes files, photos, RTP and coded frames to raw video or sound.
//
//	filesrc location=clip.mp4 ! decodebin ! fakesink
type DecodeBin struct {
	MaxThreads int    `doc:"threads to decode on; 0 is one for each core" default:"1" min:"0" max:"64"`
	Quality    string `doc:"fast leaves out the deblocking filter, which changes the pixels a little" default:"exact" choices:"exact,fast"`
	Device     string `doc:"where to decode video: cpu, auto, or one of vaapi, cuda, qsv, videotoolbox, drm and vulkan, with an optional :N or :PATH" default:"cpu"`

	host     *pipeline.Host
	settings decoderSettings
	outlets  []outlet
	files    fileReading
	// For coded frames, by outlet. A file has its own.
	videos []decoding
	sounds []soundDecoding
}

// decodable ends with RTP and containers, so that the planner adds a depayloader or a demuxer only after a source that
// gives nothing else.
var decodable = files.Union(codedVideo).Union(codedSound).Union(sequence.Photos).
	Union(buffers.MustParseCaps(buffers.RTP)).Union(containers)

// Rule implements [pipeline.Ruled].
func (e *DecodeBin) Rule() pipeline.Rule {
	rule := decoderRule(decodable, e.MaxThreads)
	rule.Gives = rule.Gives.Union(rawSound)
	rule.Pads = padNames
	return rule
}

// Start implements [pipeline.Starter].
func (e *DecodeBin) Start(h *pipeline.Host) (err error) {
	e.settings, err = newSettings(h, e.MaxThreads, e.Quality, e.Device)
	if err != nil {
		return err
	}
	e.host, e.outlets = h, outletsOf(h, buffers.KnownVideo, rawSound)
	for range e.outlets {
		e.videos = append(e.videos, decoding{decoderSettings: e.settings})
		e.sounds = append(e.sounds, soundDecoding{host: h})
	}
	return nil
}

// Process implements [pipeline.Filter].
func (e *DecodeBin) Process(b *buffers.Buffer, _ pipeline.Output) error {
	if b.Format.Media == buffers.WholeFile {
		return e.files.read(e.host, b, func(file *demuxer) error { return e.decodeFile(file, b) })
	}
	if holdsPhoto(b) {
		return e.decodePhoto(b)
	}
	return e.decodeFrame(b)
}

// decodeFrame gives a coded frame to every outlet of its kind, even after one has failed. It returns the first error.
func (e *DecodeBin) decodeFrame(b *buffers.Buffer) (firstErr error) {
	taken := false
	for i, o := range e.outlets {
		var err error
		switch {
		case isSound(b.Format) && o.carries(audio):
			err = e.sounds[i].process(b, o.Output)
		case !isSound(b.Format) && o.carries(video):
			err = e.videos[i].process(b, o.Output)
		default:
			continue
		}
		taken = true
		firstErr = cmp.Or(firstErr, err)
	}
	if !taken {
		o := e.outlets[0]
		return fmt.Errorf("it is given %s, but what follows it wants %s_%d", b.Format.Media, o.kinds[0], o.index)
	}
	return firstErr
}

// StreamOffline implements [pipeline.StreamWatcher].
func (e *DecodeBin) StreamOffline(buffers.Stream, pipeline.Output) (firstErr error) {
	for i := range e.videos {
		err := e.videos[i].goOffline()
		firstErr = cmp.Or(firstErr, err)
	}
	return firstErr
}

// Flush implements [pipeline.Flusher]. Every decoder is drained, even after one has failed.
func (e *DecodeBin) Flush(pipeline.Output) (firstErr error) {
	for i, o := range e.outlets {
		videoErr := e.videos[i].flush(o.Output)
		soundErr := e.sounds[i].drain(o.Output)
		firstErr = cmp.Or(firstErr, videoErr, soundErr)
	}
	return firstErr
}

// Close implements [io.Closer].
func (e *DecodeBin) Close() error {
	for i := range e.outlets {
		e.videos[i].close()
		e.sounds[i].close()
	}
	return e.files.loss
}

// A trackDecoding takes one track of a file through a decoder.
type trackDecoding interface {
	open(file *demuxer, t *track, out pipeline.Output) error
	decode(p packet, meta buffers.Meta, out pipeline.Output) error
	drain(out pipeline.Output) error
	// fileError says, once the decoder is drained, what it found wrong with the file. That matters where the demuxer
	// found nothing, as with a bare stream, which has no container to check.
	fileError() error
	close()
}

func (e *DecodeBin) decodeFile(file *demuxer, b *buffers.Buffer) error {
	tracks, err := file.choose(e.outlets, false)
	if err != nil {
		return err
	}
	file.isStill = file.hasOnePicture()
	decodings := make([]trackDecoding, len(tracks))
	for i, t := range tracks {
		if t.kind == audio {
			decodings[i] = &soundDecoding{host: e.host}
		} else {
			decodings[i] = &decoding{decoderSettings: e.settings}
		}
		defer decodings[i].close()
		if err := decodings[i].open(file, t, e.outlets[i].Output); err != nil {
			return err
		}
	}
	shared := slices.IndexFunc(tracks, func(t *track) bool { return t.kind == video })
	sharer := sharer{host: e.host}
	err = eachPacket(e.host.Context(), file, b.Meta, func(i int, p packet, meta buffers.Meta) error {
		if file.isStill && b.File != "" { // one of several
			meta = decodings[i].(*decoding).placePhoto(b, meta, e.outlets[i].Output)
		}
		if i == shared && e.host.IsTapped() {
			sharer.share(tracks[i], p, meta, &decodings[i].(*decoding).frames)
		}
		return decodings[i].decode(p, meta, e.outlets[i].Output)
	})
	if err != nil && !isInputFault(err) {
		return err
	}
	// A damaged file still gives the frames that are in its decoders. A failure to push those outranks the damage.
	for i, d := range decodings {
		drainErr := d.drain(e.outlets[i].Output)
		err = cmp.Or(drainErr, err, d.fileError())
	}
	return err
}

func (d *decoding) open(file *demuxer, t *track, out pipeline.Output) (err error) {
	d.frames.fromZero = !t.sharesStart
	d.checksEnd = file.reader.scanner == nil
	options := d.options(out)
	options.live = false
	options.photo = file.photo
	options.isStill = file.isStill
	options.fast = options.fast && !file.photo
	d.format, err = t.format()
	if err != nil {
		return err
	}
	d.decoder, err = t.newDecoder(options)
	if err != nil {
		return err
	}
	d.applyPhoto(file.picture)
	if file.isStill {
		d.format.PixelAspect = squarePixels
	}
	if file.photo {
		d.photoCodec = t.codec()
	} else {
		d.plan(out)
	}
	return nil
}

func (d *decoding) fileError() error {
	if d.frames.shown == 0 && d.photoCodec != "" {
		return undecodablePhoto(d.photoCodec, d.failure)
	}
	if d.frames.shown == 0 {
		return undecodable(d.failure)
	}
	if d.checksEnd && d.flawed == d.frames.latest.serial {
		return fmt.Errorf("%w, or its last frame is damaged", errTruncated)
	}
	return nil
}

// undecodable is the error for a file that gave nothing, given that of its latest bad packet.
func undecodable(failure error) error {
	if failure != nil {
		return fmt.Errorf("%w or damaged, so that no frame can be decoded: %w", errTruncated, failure)
	}
	return errors.New("it has no frame that can be decoded")
}
