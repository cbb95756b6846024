//go:build linux || darwin

package cuda

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/engine/gpu/driver"
)

func init() {
	device.Register("cuda", driver.NewKind("cuda", func() ([]*driver.Device, error) {
		cu, err := load(driverName)
		if err != nil {
			return nil, err
		}
		return find(cu)
	}))
}

var errNoCard = errors.New("NVIDIA's driver is there, but finds no GPU; see nvidia-smi and CUDA_VISIBLE_DEVICES")

// find lists the cards, in the driver's order.
func find(cu *library) (found []*driver.Device, err error) {
	s := cu.Init(0)
	if s == errorNoDevice {
		return nil, errNoCard
	}
	var count, version int32
	if s == 0 {
		s = cu.DeviceGetCount(&count)
	}
	if s == 0 {
		s = cu.DriverGetVersion(&version)
	}
	if err := cu.err(s, "start"); err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, errNoCard
	}
	major, minor := int(version/1000), int(version%1000/10)
	for ordinal := range count {
		c := &card{cu: cu}
		d, err := describe(c, ordinal)
		if err != nil {
			return nil, err
		}
		c.compiler, err = loadCompiler(compilerNames(major, c.capability))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		d.Description += fmt.Sprintf(", CUDA %d.%d, NVRTC %s", major, minor, c.compiler.version)
		found = append(found, d)
	}
	return found, nil
}

// describe fills in a card, and returns its device.
func describe(c *card, ordinal int32) (*driver.Device, error) {
	var name [256]byte
	var memory int
	s := c.cu.DeviceGet(&c.id, ordinal)
	if s == 0 {
		s = c.cu.DeviceGetName(&name[0], int32(len(name)), c.id)
	}
	if s == 0 {
		s = c.cu.DeviceTotalMem(&memory, c.id)
	}
	attribute := func(which int32) int {
		var value int32
		if s == 0 {
			s = c.cu.DeviceGetAttribute(&value, which, c.id)
		}
		return int(value)
	}
	c.name = unix.ByteSliceToString(name[:])
	c.capability = 10*attribute(attributeMajor) + attribute(attributeMinor)
	target := gpu.Target{
		Name:           c.name,
		Language:       gpu.CUDA,
		ComputeUnits:   attribute(attributeMultiprocessors),
		LargestGroup:   attribute(attributeLargestBlock),
		DividesExactly: true,
		HasDoubles:     true,
	}
	description := fmt.Sprintf("%s, %d multiprocessors, %d MiB, sm_%d",
		c.name, target.ComputeUnits, memory>>20, c.capability)
	return &driver.Device{Driver: c, Target: target, Description: description}, c.cu.err(s, "describe a GPU")
}
