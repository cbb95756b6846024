package testenv

import "path/filepath"

// NVRTC returns the paths of CUDA's compiler that "make test" has installed, if it has.
func NVRTC() []string {
	found, _ := filepath.Glob(filepath.Join(cache, "tools", "cuda-nvrtc", "lib", "libnvrtc.so.*"))
	return found
}
