// Package testenv finds what tests need from outside the repository.
package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Shared returns the path of a model, clip or expected result in the folder "shared" beside the checkout.
// It skips the test if there is no such folder.
func Shared(t testing.TB, name string) string {
	t.Helper()
	folder := filepath.Join(Root(), "..", "shared")
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the test data in ../shared is absent")
	}
	return filepath.Join(folder, name)
}

// DemoClip returns the path of the demo's clip of pedestrians, which "make test-tools" fetches.
func DemoClip(t testing.TB) string {
	t.Helper()
	path := filepath.Join(cache, "clips", "vtest.avi")
	if _, err := os.Stat(path); err != nil {
		Missing(t, "the demo's clip")
	}
	return path
}

// Tool returns the path of a program, which may be one that scripts/need-conda has installed.
// Without it the test is skipped, or in CI fails.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		// Some of those are scripts that look for their program beside themselves, and not beside the link.
		path, err = filepath.EvalSymlinks(filepath.Join(cache, "tools", "bin", name))
	}
	if err != nil {
		Missing(t, name)
	}
	return path
}

// cache is the Makefile's CACHE. It is read before any test can move it.
var cache = cmp.Or(os.Getenv("WEFT_CACHE"),
	filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache")), "weft"))

// Missing skips a test that needs something which is not installed. In CI, which installs everything, it fails.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", what)
	}
	t.Skipf("%s is not installed", what)
}
