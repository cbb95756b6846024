package libav

// #include "ffmpeg.h"
import "C"

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/interop"
)

// A deviceError says that a device cannot decode a stream, or can no longer. The stream may be sound.
type deviceError struct {
	text      string
	isRefusal bool
}

func (e *deviceError) Error() string { return e.text }

// Is lets a check of the device tell what it does not decode from what it decodes wrongly.
func (e *deviceError) Is(target error) bool { return e.isRefusal && target == interop.ErrRefused }

func refusalf(format string, args ...any) error {
	return &deviceError{text: fmt.Sprintf(format, args...), isRefusal: true}
}

func (d *device) failure(cause any) *deviceError {
	return &deviceError{text: fmt.Sprintf("%v has failed: %v", d, cause)}
}

// deviceFailures are the codes with which FFmpeg passes on an error of a driver. Bad data gives others.
var deviceFailures = []C.int{-C.EIO, -C.ENOMEM, -C.ENODEV, -C.ENOSYS, C.AVERROR_EXTERNAL, C.AVERROR_UNKNOWN}

// mostExcused is how many packets in a row may fail for being damaged, lest a lossy link hide a dead device.
const mostExcused = 32

// noteSent takes what came of sending a packet.
func (a *acceleration) noteSent(step outcome) {
	if !step.failed() {
		a.excused = 0
	}
}

// check returns the error for a step of decoding that the device has refused or failed in, and otherwise nil.
// Hardware may also fail on a packet that is damaged, or predicted from one that was. That is not held against it.
func (a *acceleration) check(step outcome, isKey, isDamaged bool) error {
	if a == nil {
		return nil
	}
	wasAsked := a.wasAsked
	a.wasAsked = false
	switch {
	case a.refused != "" && wasAsked:
		return refusalf("%v refuses %s: %v", a.device, a.refused, step)
	case a.refused != "":
		return refusalf("FFmpeg cannot decode %s on %v", a.refused, a.device)
	case a.quota.failure.Load() != nil:
		return a.quota.failure.Load()
	case !a.isToBlame(step, isKey):
		return nil
	case isDamaged && a.excused < mostExcused:
		a.excused++
		return nil
	default:
		return a.device.failure(step)
	}
}

// isToBlame tells the failure of a device from bad data.
func (a *acceleration) isToBlame(step outcome, isKey bool) bool {
	switch {
	case !slices.Contains(deviceFailures, step.code), strings.Contains(step.logged, "DPB full"):
		return false
	case a.device.kind == "videotoolbox": // it has one code for both, and tells again as the missing picture falls due
		return isKey && !strings.Contains(step.logged, "No frame decoded")
	default:
		return true
	}
}

// describeStream gives a text such as "h264 (High, yuv420p) at 1920x1080".
func describeStream(c *C.AVCodecContext) string {
	details := C.GoString(C.av_get_pix_fmt_name(c.sw_pix_fmt))
	if profile := C.avcodec_profile_name(c.codec_id, c.profile); profile != nil {
		details = C.GoString(profile) + ", " + details
	}
	return fmt.Sprintf("%s (%s) at %dx%d", C.GoString(C.avcodec_get_name(c.codec_id)), details, c.width, c.height)
}
