// Command pipe-launch runs a pipeline that is written as a launch line.
package main

import (
	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/cmd/internal/cli/pipelaunch"
	_ "github.com/weft/weft/elements/all"
)

func main() { cli.Main(pipelaunch.Command()) }
