// Command pipe-model describes, runs, checks, times and fetches models.
package main

import (
	_ "github.com/weft/weft/infer/cuda"   // registers the device
	_ "github.com/weft/weft/infer/opencl" // registers the device
	_ "github.com/weft/weft/infer/ort"    // likewise, where there is cgo
	"github.com/weft/weft/internal/cli"
	"github.com/weft/weft/internal/cli/pipemodel"
)

func main() { cli.Main(pipemodel.Command()) }
