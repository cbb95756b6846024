package gpu

// Kernels are written in the part of OpenCL C that is also C++, and a few macros stand for the rest.
// A preamble defines those for each language, and for CUDA also the few built-ins of OpenCL that are used.
//
//	KERNEL(size)  starts a kernel whose work-groups have that size
//	ENTER         is a kernel's first statement
//	GLOBAL        marks a pointer to the device's memory
//	LOCAL         marks an array that a work-group shares
//	BARRIER       waits until the whole work-group has written such arrays
//	MAKE(type)    is followed by a vector's lanes, in brackets

// A Language is what a driver compiles.
type Language string

// The languages.
const (
	OpenCL Language = "opencl"
	CUDA   Language = "cuda"
)

// Only addProduct turns contraction on again: see exact.go.
//
// image_byte reads an image as if it were bytes, in rows that are picture.ImageStride apart.
const openCLPreamble = `#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define KERNEL(size) kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define ENTER
#define GLOBAL global
#define LOCAL local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define MAKE(type) (type)
#ifdef __IMAGE_SUPPORT__
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
int image_byte(read_only image2d_t image, int offset) {
	int order = get_image_channel_order(image);
	int shift = order == CLK_R ? 0 : order == CLK_RG ? 1 : 2;
	int x = offset & 0xffff;
	int lane = x & ((1 << shift) - 1);
	float4 pixel = read_imagef(image, nearest, (int2)(x >> shift, offset >> 16));
	return convert_int_rte(255.0f * (lane == 0 ? pixel.x : lane == 1 ? pixel.y : pixel.z));
}
#endif
`

// CUDA has no pragma against contraction, so its driver must pass --fmad=false.
//
// The 1 in its launch bounds lets the compiler spend registers on starting a loop's loads together. Without that,
// it saves registers, and waits for one load after another.
//
// From compute capability 9.0 on, a kernel may be started while the one before it still runs, which hides the time that
// a launch takes. ENTER waits until that one has ended and its results can be read, and then lets the next one start.
const cudaPreamble = `#define KERNEL(size) extern "C" __global__ void __launch_bounds__(size, 1)
#if __CUDA_ARCH__ >= 900
#define ENTER asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory")
#else
#define ENTER
#endif
#define GLOBAL
#define LOCAL __shared__
#define BARRIER __syncthreads()
#define MAKE(type) make_##type
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#define get_local_id(axis) threadIdx.x
#define get_group_id(axis) blockIdx.x
#define get_global_id(axis) (blockIdx.x * blockDim.x + threadIdx.x)
#define clamp(x, low, high) min(max(x, low), high)
#define mad fmaf
#define as_float __uint_as_float
#define as_int __float_as_int
#define convert_int(x) ((int)(x))
#define convert_float(x) ((float)(x))
#define convert_double(x) ((double)(x))
#define INFINITY as_float(0x7f800000U)
`

func (l Language) preamble() string {
	if l == CUDA {
		return cudaPreamble
	}
	return openCLPreamble
}
