package libav

// #include "ffmpeg.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A decoder tries the devices of its choice in turn, and with device=auto, software after them. It goes on to the next
// when one refuses its stream or fails to decode it. The next is sent the packets again from the last key frame, so no
// frame is lost, unless that is too far back. A camera then goes on at its next key frame, and a file fails.

// software is the statistics' name for decoding on the CPU.
const software = "software"

// openNext opens the first of the untried devices that FFmpeg can use for the codec, or else a software decoder.
func (d *decoder) openNext() error {
	choice := d.options.devices
	for len(d.untried) > 0 {
		name := d.untried[0]
		d.untried = d.untried[1:]
		err := d.openOn(name)
		if err == nil {
			return nil
		}
		if !choice.isAuto {
			return withAdvice(err)
		}
		d.passedOver = append(d.passedOver, err)
	}
	return d.open(nil)
}

func (d *decoder) openOn(name deviceName) error {
	device, err := d.options.devices.open(name)
	if err != nil {
		return err
	}
	a := device.accelerate(d.parameters.codec_id, d.options)
	if a == nil {
		return refusalf("FFmpeg cannot decode %s on %v", d.codec(), name)
	}
	return d.open(a)
}

func withAdvice(err error) error {
	return fmt.Errorf("%w; with device=auto, it would be decoded in software", err)
}

// sendOrFallBack is send, but goes on to the next decoder if the device fails and the choice allows it.
func (d *decoder) sendOrFallBack(p *C.AVPacket, emit func(picture) error) error {
	if d.deviceErr != nil { // what it still holds may never have been drawn
		return d.deviceErr
	}
	err := d.send(p, emit)
	for {
		failure, hasFailed := err.(*deviceError) //nolint:errorlint // a wrapped one is of a frame that has left
		if !hasFailed {
			return err
		}
		d.deviceErr = d.replace(failure, emit)
		if d.deviceErr != nil {
			return d.deviceErr
		}
		err = d.sendAgain(emit)
		if p == nil && (err == nil || errors.Is(err, errCorrupt)) {
			err = d.send(nil, emit)
		}
	}
}

// replace opens the next decoder in place of one that has failed, or returns why the stream cannot go on.
func (d *decoder) replace(failure *deviceError, emit func(picture) error) error {
	if !d.options.devices.isAuto {
		return withAdvice(failure)
	}
	if failure.isRefusal && d.replay.isPartial { // only this decoder can still give the last pictures of that group
		d.acceleration().refused = "" // or draining it would only repeat the refusal
		err := d.send(nil, emit)
		if err != nil && !isInputFault(err) {
			return err
		}
	}
	losesFrames := d.replay.skipToKey()
	if losesFrames && !d.options.live {
		return fmt.Errorf("%w, and the last key frame is too far back to decode from again", failure)
	}
	if !failure.isRefusal {
		d.options.host.Log().Warn("another decoder takes over", "cause", failure)
		d.options.devices.giveUp(d.acceleration().device.deviceName, failure)
	}
	d.passedOver = append(d.passedOver, failure)
	depth := d.context.has_b_frames
	if err := d.openNext(); err != nil {
		return err
	}
	d.context.has_b_frames = max(d.context.has_b_frames, depth)
	return nil
}

// sendAgain gives a new decoder the packets that were kept, and emits the pictures that the last one did not.
// Only the last packet can be reported as corrupt, as the others have been.
func (d *decoder) sendAgain(emit func(picture) error) (err error) {
	defer func() {
		if d.acceleration() == nil {
			d.replay.free()
		}
	}()
	for _, p := range d.replay.settings {
		err := d.send(p.av, func(picture) error { return nil })
		if err != nil && !errors.Is(err, errCorrupt) {
			return err
		}
		d.flush()
	}
	if len(d.replay.packets) == 0 {
		return fmt.Errorf("%w: its key frame is too far back", errCorrupt)
	}
	emitNew := func(p picture) error {
		if d.replay.isDone(p.serial) {
			return nil
		}
		return emit(p)
	}
	// noteShown drops packets during the loop, so it goes by their serial numbers.
	for p, found := d.replay.after(0); found; p, found = d.replay.after(p.serial) {
		err = d.send(p.av, emitNew)
		if err != nil && !errors.Is(err, errCorrupt) {
			break
		}
	}
	return err
}

// report tells the pipeline what decodes the stream, and why, once it is known where the first picture lies.
func (d *decoder) report(isOnDevice bool) {
	choice, a := d.options.devices, d.acceleration()
	name := software
	if isOnDevice {
		name = a.device.String()
	}
	var reason string
	switch {
	case !choice.isAuto && choice.named == nil:
		reason = "device is cpu"
	case d.options.isStill:
		reason = "it is a photo"
	case a != nil && !isOnDevice: // as for MPEG-4's Studio profile
		reason = "FFmpeg has not offered the stream to " + a.device.String()
	case choice.named != nil:
		reason = "device names it"
	case a != nil:
		reason = "device is auto, and it is the first that takes the stream"
	default:
		reason = "device is auto, and " + d.whyNoHardware()
	}
	d.options.host.ReportDecoder(name, reason)
	if d.options.fast && a == nil && slices.Contains([]string{"h264", "hevc", "vp8"}, d.codec()) {
		d.options.host.Remark("leaves out the deblocking filter (quality=fast), so pixels differ a little")
	}
}

// whyNoHardware tells of the devices that were there, and did not serve. Where auto was given a path, the user expects
// a device there, so the first that was tried is told of in any case.
func (d *decoder) whyNoHardware() string {
	var causes []string
	for i, err := range d.passedOver {
		_, wasOpened := errors.AsType[*deviceError](err)
		if wasOpened || i == 0 && isPath(d.options.devices.place) {
			causes = append(causes, err.Error())
		}
	}
	if causes == nil {
		return `no hardware decoder can be opened; "pipe-inspect --devices" says why`
	}
	return strings.Join(causes, "; ")
}

// acceleration returns nil for a decoder in software.
func (d *decoder) acceleration() *acceleration { return d.memory.acceleration }
