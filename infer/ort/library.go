//go:build cgo && unix

package ort

/*
#cgo linux LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// onnxruntime_go cannot list providers, nor ask for the version of a library that it refuses. These are the parts of
// the C interface that do, whose places never change.
typedef struct {
	void *earlier[125];
	void *(*GetAvailableProviders)(char ***names, int *count);
} Api;

typedef struct {
	const Api *(*GetApi)(uint32_t version);
	const char *(*GetVersionString)(void);
} Base;

static void *weft_open(const char *path, char **failure) {
	void *library = dlopen(path, RTLD_LAZY);
	if (!library)
		*failure = strdup(dlerror());
	return library;
}

static const Base *weft_base(void *library) {
	const Base *(*get)(void) = dlsym(library, "OrtGetApiBase");
	return get ? get() : NULL;
}

static const char *weft_version(const Base *base) { return base->GetVersionString(); }

static char **weft_providers(const Base *base, uint32_t version, int *count) {
	char **names = NULL;
	const Api *api = base->GetApi(version);
	return api && !api->GetAvailableProviders(&names, count) ? names : NULL;
}
*/
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	binding "github.com/yalue/onnxruntime_go"
)

// apiVersion is the one that the binding asks for. Release 1.N is the first to have version N.
const apiVersion = 24

// A library is an ONNX Runtime that is new enough.
type library struct {
	path, version string
	providers     []string // as it spells them, such as "CUDAExecutionProvider"
}

// loadLibrary starts the one library that a process can have.
var loadLibrary = sync.OnceValues(func() (*library, error) {
	l, err := findLibrary(os.Getenv("ONNXRUNTIME_LIB"))
	if err != nil || binding.IsInitialized() {
		return l, err
	}
	binding.SetSharedLibraryPath(l.path)
	quiet := binding.WithLogLevelFatal() // or it logs each error that it returns
	if err := binding.InitializeEnvironment(quiet); err != nil {
		return nil, fmt.Errorf("cannot start %v: %w", l, err)
	}
	return l, binding.DisableTelemetry()
})

// findLibrary opens the file that is named, or with none, looks on the system's path.
func findLibrary(named string) (*library, error) {
	paths := []string{"libonnxruntime.so", "libonnxruntime.so.1"}
	if named != "" {
		paths = []string{named}
	} else if runtime.GOOS == "darwin" {
		paths = []string{"libonnxruntime.dylib"}
	}
	var failures []string
	for _, path := range paths {
		var failure *C.char
		text := C.CString(path)
		handle := C.weft_open(text, &failure)
		C.free(unsafe.Pointer(text))
		if handle != nil {
			return inspect(path, handle)
		}
		failures = append(failures, C.GoString(failure))
		C.free(unsafe.Pointer(failure))
	}
	cause := strings.Join(failures, "; ")
	from := cmp.Or(named, "the system's library path")
	return nil, fmt.Errorf("cannot load ONNX Runtime from %s (%s); %s", from, cause, loadAdvice(named, cause))
}

// loadAdvice suggests a fix for a library that does not load. FFmpeg brings in the system's C++ library first, and a
// process has only one, though conda's ONNX Runtime needs the newer one beside it.
func loadAdvice(path, cause string) string {
	beside := filepath.Join(filepath.Dir(path), "libstdc++.so.6")
	needsNewer := strings.Contains(cause, "libstdc++.so.6: version")
	if _, err := os.Stat(beside); err == nil && filepath.IsAbs(path) && needsNewer {
		return "it needs its own C++ library, so start the program with LD_PRELOAD=" + beside
	}
	return fmt.Sprintf("set ONNXRUNTIME_LIB to the shared library of release 1.%d or later", apiVersion)
}

func inspect(path string, handle unsafe.Pointer) (*library, error) {
	base := C.weft_base(handle)
	if base == nil {
		return nil, fmt.Errorf("%s is a library, but not ONNX Runtime: it has no OrtGetApiBase", path)
	}
	l := &library{path: path, version: C.GoString(C.weft_version(base))}
	var major, minor int
	if _, err := fmt.Sscanf(l.version, "%d.%d", &major, &minor); err != nil || major == 1 && minor < apiVersion {
		return nil, fmt.Errorf("found %v, but 1.%d or later is needed", l, apiVersion)
	}
	var count C.int
	names := C.weft_providers(base, apiVersion, &count)
	if names == nil {
		return nil, fmt.Errorf("found %v, but it lacks version %d of the C interface", l, apiVersion)
	}
	for _, name := range unsafe.Slice(names, count) {
		l.providers = append(l.providers, C.GoString(name))
	}
	return l, nil
}

func (l *library) String() string { return fmt.Sprintf("ONNX Runtime %s at %s", l.version, l.path) }
