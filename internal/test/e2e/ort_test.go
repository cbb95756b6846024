//go:build linux && cgo

package e2e

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

// With conda's library, this also needs the command to start afresh with a newer C++ library than FFmpeg's.
func TestFileOnONNXRuntime(t *testing.T) {
	testenv.ONNXRuntime(t)
	d := desk{t, t.TempDir()} // not in parallel, as the environment has changed
	d.writeClip()
	d.writeDetector()
	on := func(device string) *process {
		onDevice := strings.Replace(detect, "infer", "infer device="+device, 1)
		return d.command("pipe-launch filesrc location=clip.mp4 ! decodebin" + onDevice)
	}
	d.wantColours(on("ort").exits(0, "0 copies").stdout.String(), clipFrames)
	on("ort:abacus,cpu").exits(1, `has no provider "abacus"; it has `)
	missing := on("ort,cpu")
	missing.Env = append(missing.Env, "ONNXRUNTIME_LIB="+d.path("absent.so"))
	missing.exits(1, "cannot load ONNX Runtime from "+d.path("absent.so"))
}
