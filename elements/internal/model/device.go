package model

import (
	"errors"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/gpu/driver"
	"github.com/weft/weft/internal/interop"
	"github.com/weft/weft/pipeline"
)

// CheckDevice reports whether every device in an element's list is there. An unknown name is a fault in the line.
func CheckDevice(list string) error {
	err := engine.CheckDevice(list)
	if errors.Is(err, device.ErrUnknown) {
		return pipeline.Invalidf("%w", err)
	}
	return err
}

// CountTransfers adds those of a model's run to a stream's statistics.
func CountTransfers(h *pipeline.Host, s buffers.Stream, count device.Transfers) {
	if count != (device.Transfers{}) {
		h.Count(s, pipeline.Uploads, count.Uploads)
		h.Count(s, pipeline.Downloads, count.Downloads)
	}
}

// OpenCLContext opens a device such as "opencl:1", and returns the context in which its models run.
func OpenCLContext(name string) (interop.OpenCL, error) {
	opened, err := device.Open(name)
	if err != nil {
		return interop.OpenCL{}, err
	}
	return opened[0].(*driver.Device).Driver.(interop.OpenCLUser).OpenCL(), nil
}
