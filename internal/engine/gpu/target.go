package gpu

import "github.com/weft/weft/internal/engine/device"

// A Target is what the generator must know of a device.
type Target struct {
	Name     string
	Language Language
	// IsCPU is true where a work-item has a core's vector registers to itself,
	// and false where thousands run side by side.
	IsCPU        bool
	ComputeUnits int
	LargestGroup int
	// DividesExactly is true where division and square roots are correctly rounded.
	DividesExactly bool
	HasDoubles     bool
	// ReadsImages is true where a kernel can sample a picture whose planes are OpenCL's images.
	ReadsImages bool
}

// A variant is the most lanes in a vector, vectors in a tile, and work-items in a group.
type variant struct {
	lanes, vectors, groupSize int
	// itemsPerUnit is how many work-items each of a GPU's compute units should get.
	itemsPerUnit int
}

// The first of each is the rule of thumb, and "pipe-model tune" tries the others.
// On a GPU, a group's sums must fit in the 32 KiB of local memory that OpenCL promises: see split.
var (
	cpuVariants = [device.Tilings]variant{
		{lanes: 8, vectors: 12, groupSize: 256},
		{lanes: 8, vectors: 8, groupSize: 256},
		{lanes: 8, vectors: 12, groupSize: 32},
		{lanes: 16, vectors: 6, groupSize: 256},
		{lanes: 16, vectors: 24, groupSize: 256},
		{lanes: 4, vectors: 24, groupSize: 256},
	}
	gpuVariants = [device.Tilings]variant{
		{lanes: 4, vectors: 8, groupSize: 128, itemsPerUnit: 256},
		{lanes: 4, vectors: 4, groupSize: 128, itemsPerUnit: 512},
		{lanes: 4, vectors: 16, groupSize: 128, itemsPerUnit: 256},
		{lanes: 4, vectors: 8, groupSize: 256, itemsPerUnit: 512},
		{lanes: 4, vectors: 2, groupSize: 256, itemsPerUnit: 512},
		{lanes: 4, vectors: 8, groupSize: 64, itemsPerUnit: 128},
	}
)

func (t Target) variant(tiling int) variant {
	v := gpuVariants[tiling]
	if t.IsCPU {
		v = cpuVariants[tiling]
	}
	v.groupSize = min(v.groupSize, t.LargestGroup)
	return v
}
