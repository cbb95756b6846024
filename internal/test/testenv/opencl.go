package testenv

import (
	"path/filepath"
	"testing"
)

// OpenCL skips a test, or in CI fails it, unless an OpenCL driver is installed.
func OpenCL(t testing.TB) {
	t.Helper()
	if drivers, _ := filepath.Glob("/etc/OpenCL/vendors/*.icd"); drivers == nil {
		Missing(t, "an OpenCL driver")
	}
}
