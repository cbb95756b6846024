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
	var where placement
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
			_, err = fmt.Fprintf(command.OutOrStdout(), "%d shapes of layer: %.3f ms by the rules of thumb, %.3f ms tuned\nSaved in %s\n",
				len(found.Table.Layers), milliseconds(found.Before), milliseconds(found.After), path)
			return err
		},
	}
	where.addFlags(command)
	command.Flags().IntVar(&rounds, "rounds", 20, "how often to time each variant; its best time counts")
	command.Flags().Var(&sizes, "shape", shapesUsage)
	return command
}

func (p placement) profiler(model *graph.Model, inputs []array.Array) tuning.Profiler {
	routines, call := map[*tuning.Table]*engine.Routine{}, engine.Call{}
	return func(table *tuning.Table) (_ []engine.KernelTime, err error) {
		if p.Tuning = table; routines[table] == nil {
			if routines[table], err = p.routine(model); err != nil {
				return nil, err
			}
		}
		var times profile
		call.Runner = times.run
		_, err = routines[table].Run(&call, inputs)
		return times.kernels, err
	}
}
