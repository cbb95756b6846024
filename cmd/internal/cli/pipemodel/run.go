package pipemodel

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

func runCommand() *cobra.Command {
	var where runFlags
	command := &cobra.Command{
		Use:   "run MODEL IN OUT",
		Short: "Read input_N.npy (or .pb) from the folder IN, and write output_N.npy to OUT",
		Args:  cobra.ExactArgs(3),
		RunE: func(command *cobra.Command, args []string) error {
			model, err := where.load(args[0])
			if err != nil {
				return err
			}
			outputs, err := where.runOn(model, args[1])
			if err != nil {
				return err
			}
			out := cli.Columns(command.OutOrStdout())
			for i, output := range outputs {
				path, err := writeOutput(args[2], i, output)
				if err != nil {
					return err
				}
				fmt.Fprintf(out, "%s\t%s\t%v\n", path, model.Outputs[i].Name, output.Type)
			}
			return out.Flush()
		},
	}
	where.addFlags(command)
	return command
}

// runOn returns a model's outputs for the inputs in a folder.
func (p *placement) runOn(model *graph.Model, folder string) ([]array.Array, error) {
	inputs, err := readTensors(folder, "input", model.Inputs)
	if err != nil {
		return nil, err
	}
	routine, err := p.routine(model)
	if err != nil {
		return nil, err
	}
	return routine.Run(&engine.Call{}, inputs)
}
