package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// preloadForONNXRuntime starts the command afresh with the C++ library that lies beside $ONNXRUNTIME_LIB, if that is newer
// than the one in use. A process has only one, FFmpeg brings in the system's before main, and conda's build needs its own.
func preloadForONNXRuntime() {
	named := os.Getenv("ONNXRUNTIME_LIB")
	if !strings.Contains(named, "/") {
		return
	}
	beside, _ := filepath.Abs(filepath.Join(filepath.Dir(named), "libstdc++.so.6"))
	target, _ := filepath.EvalSymlinks(beside)
	maps, _ := os.ReadFile("/proc/self/maps")
	inUse, preloaded := cxxRelease(string(maps)), os.Getenv("LD_PRELOAD")
	if inUse == 0 || inUse >= cxxRelease(target) || strings.Contains(preloaded, "libstdc++") || strings.ContainsAny(beside, " :") {
		return
	}
	if self, err := os.Executable(); err == nil && os.Setenv("LD_PRELOAD", strings.TrimSpace(preloaded+" "+beside)) == nil {
		_ = syscall.Exec(self, os.Args, os.Environ()) // if it fails, the device says what it needs
	}
}

// cxxRelease returns the release of the first C++ library that a text names, or 0.
func cxxRelease(text string) (release int) {
	if found := regexp.MustCompile(`libstdc\+\+\.so\.6\.0\.(\d+)`).FindStringSubmatch(text); found != nil {
		release, _ = strconv.Atoi(found[1])
	}
	return release
}
