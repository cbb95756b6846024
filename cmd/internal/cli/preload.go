package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// preloadForONNXRuntime restarts the command with the C++ library that lies beside $ONNXRUNTIME_LIB, if that is newer
// than the one in use.
//
// A process has only one libstdc++. FFmpeg loads the system's before main runs, but conda's build of ONNX Runtime
// needs the newer one that it ships with. LD_PRELOAD is the only way to load that one first.
func preloadForONNXRuntime() {
	named := os.Getenv("ONNXRUNTIME_LIB")
	if !strings.Contains(named, "/") {
		return
	}
	beside, _ := filepath.Abs(filepath.Join(filepath.Dir(named), "libstdc++.so.6"))
	target, _ := filepath.EvalSymlinks(beside)
	maps, _ := os.ReadFile("/proc/self/maps")
	inUse := cxxRelease(string(maps))
	if inUse == 0 || inUse >= cxxRelease(target) {
		return
	}
	preloaded := os.Getenv("LD_PRELOAD")
	if strings.Contains(preloaded, "libstdc++") { // by the user, or by an earlier restart
		return
	}
	if strings.ContainsAny(beside, " :") { // LD_PRELOAD would split the path there
		return
	}
	self, err := os.Executable()
	if err != nil {
		return
	}
	if err := os.Setenv("LD_PRELOAD", strings.TrimSpace(preloaded+" "+beside)); err != nil {
		return
	}
	_ = syscall.Exec(self, os.Args, os.Environ()) // if it fails, the device says what it needs
}

// cxxRelease returns the release of the first C++ library that a text names, or 0.
func cxxRelease(text string) (release int) {
	if found := regexp.MustCompile(`libstdc\+\+\.so\.6\.0\.(\d+)`).FindStringSubmatch(text); found != nil {
		release, _ = strconv.Atoi(found[1])
	}
	return release
}
