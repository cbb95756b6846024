package libav

// #include "ffmpeg.h"
import "C"

import (
	"errors"
	"fmt"
	"strings"
)

// A decoder tries the devices of its choice in turn, and with device=auto, software after them. It goes on to the next
// when one refuses its stream or fails, whenever that is. No frame is lost, as the next is sent the packets again.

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
	a := device.accelerate(d.parameters.codec_id, d.options.surfacesHeld)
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
	if d.lost != nil { // what it still holds may never have been drawn
		return d.lost
	}
	err := d.send(p, emit)
	for {
		failure, hasFailed := err.(*deviceError) // not one that another element's error wraps
		if !hasFailed {
			return err
		}
		d.lost = d.replace(failure)
		if d.lost != nil {
			return d.lost
		}
		err = d.sendAgain(emit)
		if p == nil && (err == nil || errors.Is(err, errCorrupt)) {
			err = d.send(nil, emit)
		}
	}
}

// replace opens the next decoder in place of one that has failed, or returns why the stream cannot go on.
func (d *decoder) replace(failure *deviceError) error {
	switch {
	case !d.options.devices.isAuto:
		return withAdvice(failure)
	case d.replay.isPartial:
		return fmt.Errorf("%w, and the last key frame is too far back to decode from again", failure)
	case !failure.isRefusal:
		d.options.host.Log().Warn("another decoder takes over", "cause", failure)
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
	if first := d.replay.first; first != nil && !d.replay.has(first.serial) {
		err := d.send(first.av, func(picture) error { return nil })
		if err != nil && !errors.Is(err, errCorrupt) {
			return err
		}
		d.flush()
	}
	emitNew := func(p picture) error {
		if d.replay.isDone(p.serial) {
			return nil
		}
		return emit(p)
	}
	for p := range d.replay.all() {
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
		reason = "device is auto, and " + whyNoHardware(d.passedOver)
	}
	d.options.host.ReportDecoder(name, reason)
}

// whyNoHardware tells of the devices that were there, and did not serve.
func whyNoHardware(passedOver []error) string {
	var causes []string
	for _, err := range passedOver {
		if _, wasOpened := err.(*deviceError); wasOpened {
			causes = append(causes, err.Error())
		}
	}
	if causes == nil {
		return `no hardware decoder can be opened; "pipe-inspect --devices" says why`
	}
	return strings.Join(causes, "; ")
}
