package pipemodel

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
)

type bench struct {
	runFlags
	runs      int
	byKernels bool
	sizes     shapes
}

func benchCommand() *cobra.Command {
	var b bench
	command := &cobra.Command{
		Use:   "bench MODEL [DIR]",
		Short: "Time inferences, on DIR's input_N or on seeded values",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			if b.runs < 1 {
				return cli.Misuse(fmt.Errorf("--runs is %d, but must be at least 1", b.runs))
			}
			model, inputs, err := b.sizes.sample(&b.runFlags, args[0], args[1:])
			if err != nil {
				return err
			}
			routine, err := b.routine(model)
			if err != nil {
				return err
			}
			out := cli.Columns(command.OutOrStdout())
			if err := b.time(out, routine, inputs); err != nil {
				return err
			}
			return out.Flush()
		},
	}
	b.addFlags(command)
	command.Flags().IntVar(&b.runs, "runs", 100, "how many inferences to do; there is no warm-up")
	command.Flags().BoolVar(&b.byKernels, "profile", false, "show the time and GFLOP/s of each kernel")
	command.Flags().Var(&b.sizes, "shape", shapesUsage)
	return command
}

func (b *bench) time(out io.Writer, routine *engine.Routine, inputs []array.Array) error {
	set, err := engine.InstructionSet()
	if err != nil {
		return err
	}
	var call engine.Call
	if _, err := routine.Resolve(&call, inputs); err != nil {
		return err
	}
	var kernels profile
	var flops int64
	call.Runner = func(p *engine.Program, inputs, outputs []array.Array) error {
		flops += p.FLOPs()
		if b.byKernels {
			return kernels.run(p, inputs, outputs)
		}
		return p.Run(inputs, outputs)
	}
	var times []time.Duration
	var total time.Duration
	for i := range b.runs {
		began := time.Now()
		if _, err := routine.Run(&call, inputs); err != nil {
			return err
		}
		times = append(times, time.Since(began))
		total += times[i]
	}
	if b.byKernels {
		kernels.write(out, b.runs)
	}
	slices.Sort(times)
	mean := total / time.Duration(b.runs)
	fmt.Fprintf(out, "Instruction set: %s\n", set)
	fmt.Fprintln(out, "runs\tthreads\tmean ms\tmedian ms\tbest ms\tGFLOP/s")
	fmt.Fprintf(out, "%d\t%d\t%.3f\t%.3f\t%.3f\t%s\n", b.runs, b.Threads,
		milliseconds(mean), milliseconds(times[b.runs/2]), milliseconds(times[0]), rate(flops/int64(b.runs), mean))
	return nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// rate returns GFLOP/s, which is operations a nanosecond.
func rate(flops int64, d time.Duration) string {
	if flops == 0 || d == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f", float64(flops)/float64(d))
}
