// Command pipe-inspect describes the elements and devices.
package main

import (
	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/cmd/internal/cli/pipeinspect"
	_ "github.com/weft/weft/elements/all"
)

func main() { cli.Main(pipeinspect.Command()) }
