// Package pipemodel is the command pipe-model.
package pipemodel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/graph"
)

// Command returns the command.
func Command() *cobra.Command {
	root := &cobra.Command{
		Use: "pipe-model",
		Long: "Works with ONNX and TFLite models and frozen TensorFlow graphs, outside any pipeline. " +
			`MODEL is a path, or a name from "pipe-model list".`,
	}
	root.AddCommand(infoCommand(), runCommand(), checkCommand(), benchCommand(), tuneCommand(), evalCommand())
	root.AddCommand(listCommand(), pullCommand())
	return root
}

// interruptibly lets some work clean up when a signal comes, as a fetch does its partial files.
func interruptibly[Result any](work func(context.Context) (Result, error)) (Result, error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	result, err := work(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return result, err
}

// A placement is the flags that say where a model runs.
type placement struct{ engine.Options }

func (p *placement) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&p.Device, "device", "cpu", `where to run; see "pipe-inspect --devices"`)
	command.Flags().IntVar(&p.Threads, "threads", 1, "how many threads share each inference")
}

func (p *placement) routine(model *graph.Model) (*engine.Routine, error) {
	if err := p.checkThreads(); err != nil {
		return nil, err
	}
	return engine.ModelRoutine(model, p.Options), nil
}

func (p *placement) checkThreads() error {
	if p.Threads < 1 {
		return cli.Misuse(fmt.Errorf("--threads is %d, but must be at least 1", p.Threads))
	}
	return nil
}
