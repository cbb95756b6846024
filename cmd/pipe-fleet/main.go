// Command pipe-fleet runs pipelines on many machines.
package main

import (
	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/cmd/internal/cli/pipefleet"
	_ "github.com/weft/weft/elements/all"
)

func main() { cli.Main(pipefleet.Command()) }
