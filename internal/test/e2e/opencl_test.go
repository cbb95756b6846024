//go:build linux && cgo

package e2e

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

func TestFileOnOpenCL(t *testing.T) {
	testenv.OpenCL(t)
	d := newDesk(t)
	d.writeClip()
	d.writeDetector()
	line := " filesrc location=clip.mp4 ! decodebin" + strings.Replace(detect, "infer", "infer device=opencl", 1)
	d.wantColours(d.command("pipe-launch --stats stats.json"+line).exits(0).stdout.String(), clipFrames)
	if s := d.stats(); s.Uploads != clipFrames || s.Downloads != clipFrames {
		t.Errorf("%d frames took %d uploads and %d downloads", clipFrames, s.Uploads, s.Downloads)
	}
	d.command("pipe-launch --explain"+line).exits(0).prints("kernels on opencl:0", "only the candidates that pass")
	d.command("pipe-inspect --devices").exits(0).prints("opencl:0")
	without := d.command("pipe-launch" + strings.Replace(line, "opencl", "opencl,cpu", 1))
	without.Env = append(without.Env, "OCL_ICD_VENDORS="+t.TempDir())
	without.exits(1, "finds no device; install")
}

func TestARealDetectorOnOpenCL(t *testing.T) {
	testenv.OpenCL(t)
	model, expected := testenv.Shared(t, "models/fastestdet.onnx"), testenv.Shared(t, "expected/tensors/fastestdet")
	newDesk(t).command("pipe-model check --device opencl", model, expected).exits(0)
}
