package model

import (
	"errors"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/device"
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
