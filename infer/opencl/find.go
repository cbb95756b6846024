//go:build linux || darwin

package opencl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/engine/gpu/driver"
)

func init() {
	kind := driver.NewKind("opencl", find)
	// Intel's drivers use the host's memory in place only if it starts a page.
	kind.Memory = []allocator.Requirement{{Align: 4096}, {}, {Domain: allocator.Device, Device: "opencl"}}
	device.Register("opencl", kind)
}

// find lists what there is, GPUs first.
func find() ([]*driver.Device, error) {
	cl, err := load(libraryName())
	if err != nil {
		return nil, err
	}
	var gpus, others []*driver.Device
	for _, platform := range list(cl.GetPlatformIDs) {
		ids := list(func(room uint32, ids *handle, count *uint32) status {
			return cl.GetDeviceIDs(platform, typeAll, room, ids, count)
		})
		for _, id := range ids {
			if cl.GetDeviceInfo.number(id, deviceType)&typeGPU != 0 {
				gpus = append(gpus, describe(cl, platform, id))
			} else {
				others = append(others, describe(cl, platform, id))
			}
		}
	}
	if gpus == nil && others == nil {
		return nil, errors.New("the OpenCL library is there, but finds no device; " + advice)
	}
	return slices.Concat(gpus, others), nil
}

func list(call func(room uint32, ids *handle, count *uint32) status) []handle {
	var count uint32
	if call(0, nil, &count) != 0 || count == 0 {
		return nil
	}
	ids := make([]handle, count)
	call(count, &ids[0], nil)
	return ids
}

func describe(cl *library, platform, id handle) *driver.Device {
	info := cl.GetDeviceInfo
	target := gpu.Target{
		Name:           info.text(id, deviceName),
		Language:       gpu.OpenCL,
		IsCPU:          info.number(id, deviceType)&typeCPU != 0,
		ComputeUnits:   info.number(id, deviceComputeUnits),
		LargestGroup:   info.number(id, deviceLargestGroup),
		DividesExactly: info.number(id, deviceSingleConfig)&correctlyRoundedDivideSqrt != 0,
		HasDoubles:     info.number(id, deviceDoubleConfig) != 0,
		ReadsImages:    info.number(id, deviceImageSupport) != 0,
	}
	maker := cl.GetPlatformInfo.text(platform, platformName)
	description := fmt.Sprintf("%s, %d compute units, %d MiB, driver %s %s",
		target.Name, target.ComputeUnits, info.number(id, deviceMemory)>>20, maker, info.text(id, driverVersion))
	p := &processor{
		cl:            cl,
		id:            id,
		name:          target.Name,
		version:       info.text(id, deviceVersion),
		description:   description,
		buildOptions:  buildOptions(target),
		cachesItself:  maker == "Portable Computing Language",
		largestBuffer: info.number(id, deviceLargestBuffer),
		readsVAAPI:    strings.Contains(info.text(id, deviceExtensions), "cl_intel_va_api_media_sharing"),
	}
	unified := info.number(id, deviceUnified) != 0
	return &driver.Device{Driver: p, Target: target, Description: description, Unified: unified}
}
