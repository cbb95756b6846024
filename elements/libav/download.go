package libav

// #include "ffmpeg.h"
import "C"

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/buffers"
)

// Download implements buffers.Surface. It goes straight into a pool's frame, unless it needs converting.
func (s *surface) Download() (*buffers.Buffer, error) {
	memory := newFrameMemory(s.newFrame)
	defer memory.close()
	to := C.av_frame_alloc()
	if to == nil {
		return nil, errNoMemory
	}
	defer C.av_frame_free(&to)
	if err := s.transfer(to, memory); err != nil {
		return nil, err
	}
	to.crop_left, to.crop_top = s.frame.crop_left, s.frame.crop_top // FFmpeg has cut only the other two edges
	if C.av_frame_apply_cropping(to, C.AV_FRAME_CROP_UNALIGNED) < 0 {
		return nil, errors.New("its cropping leaves nothing")
	}
	if !needsConversion(to) {
		return memory.share(to, s.format)
	}
	var c converter
	defer c.close()
	return c.convert(to, s.format, s.newFrame)
}

// transfer fills an empty frame. FFmpeg asks that it have room for the whole surface, with the part that is not shown.
func (s *surface) transfer(to *C.AVFrame, memory *frameMemory) error {
	to.format = s.pixels
	if pixelFormats[s.pixels] != "" { // for any other, FFmpeg allocates
		whole := s.format
		whole.Width, whole.Height = int(poolOf(s.frame).width), int(poolOf(s.frame).height)
		if err := memory.allocate(to, whole); err != nil {
			return err
		}
		to.width, to.height = C.int(whole.Width), C.int(whole.Height)
	}
	if s.device.kind == "qsv" { // its downloads share one session
		s.device.downloading.Lock()
		defer s.device.downloading.Unlock()
	}
	transferred := call(func() C.int { return C.av_hwframe_transfer_data(to, s.frame, 0) })
	to.width, to.height = s.frame.width, s.frame.height
	return s.checkDownload(transferred)
}

// mostFailedSyncs is how many frames in a row a device may blame on the stream.
const mostFailedSyncs = 16

// checkDownload returns the error for a download, or nil, and notes it for the decoder.
func (s *surface) checkDownload(download outcome) error {
	hasFailed := download.failed() || s.device.kind == "cuda" && download.logged != "" // FFmpeg only logs that one's
	if !hasFailed {
		s.quota.failedSyncs.Store(0)
		return nil
	}
	// Intel's VA-API tells of bad data only when someone waits for the picture.
	if strings.HasPrefix(download.logged, "Failed to sync surface") && s.quota.failedSyncs.Add(1) <= mostFailedSyncs {
		return fmt.Errorf("%w: %v", buffers.ErrCorruptSurface, download)
	}
	failure := s.device.failure(download)
	if !s.quota.mayFallBack {
		return failure
	}
	s.quota.failure.CompareAndSwap(nil, failure)
	return fmt.Errorf("%w: %v", buffers.ErrCorruptSurface, download)
}
