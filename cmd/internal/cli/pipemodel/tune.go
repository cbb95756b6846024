package pipemodel

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/tuning"
)

func tuneCommand() *cobra.Command {
	var where runFlags
	var sizes shapes
	var rounds int
	command := &cobra.Command{
		Use:   "tune MODEL [DIR]",
		Short: "Search tile shapes and fusions on this machine, and keep the best",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			if rounds < 1 {
				return cli.Misuse(fmt.Errorf("--rounds is %d, but must be at least 1", rounds))
			}
			model, inputs, err := sizes.sample(&where, args[0], args[1:])
			if err != nil {
				return err
			}
			found, err := tuning.Search(where.profiler(model, inputs), rounds)
			if err != nil {
				return err
			}
			path, err := found.Table.Save(where.Threads)
			if err != nil {
				return fmt.Errorf("cannot save the result: %w", err)
			}
			const report = "%d shapes of layer: %.3f ms by the rules of thumb, %.3f ms tuned\nSaved in %s\n"
			before, after := milliseconds(found.Before), milliseconds(found.After)
			_, err = fmt.Fprintf(command.OutOrStdout(), report, len(found.Table.Layers), before, after, path)
			return err
		},
	}
	where.addFlags(command)
	command.Flags().IntVar(&rounds, "rounds", 20, "how often to time each variant; its best time counts")
	command.Flags().Var(&sizes, "shape", shapesUsage)
	return command
}

// profiler returns a function that times one inference with a tuning table. It compiles the model once for each table.
func (p placement) profiler(model *graph.Model, inputs []array.Array) tuning.Profiler {
	routines := map[*tuning.Table]*engine.Routine{}
	var call engine.Call
	return func(table *tuning.Table) ([]engine.KernelTime, error) {
		if routines[table] == nil {
			p.Tuning = table
			routine, err := p.routine(model)
			if err != nil {
				return nil, err
			}
			routines[table] = routine
		}
		var times profile
		call.Runner = times.run
		_, err := routines[table].Run(&call, inputs)
		return times.kernels, err
	}
}
