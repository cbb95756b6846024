package pipefleet

import (
	"context"
	"errors"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/cmd/internal/fleet"
)

func workerCommand(c *connection) *cobra.Command {
	var slots int
	command := &cobra.Command{
		Use:   "worker --slots N",
		Short: "Runs up to N pipelines",
		Long: `Runs up to N pipelines, or files of a batch, in one process, where they share their models.

Ctrl-C or SIGTERM drains them and hands them to other workers; a second one aborts.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if slots < 1 {
				return cli.Misuse(errors.New("give --slots, the most pipelines to run at once, as 1 or more"))
			}
			signal.Ignore(syscall.SIGPIPE) // so that a closed pipe fails only the pipelines that write to it
			return untilInterrupted(func(ctx context.Context) error {
				return c.with(ctx, func(f *fleet.Fleet) error { return f.Work(ctx, slots) })
			})
		},
	}
	command.Flags().IntVar(&slots, "slots", 0, "run at most `N` pipelines at once")
	return command
}
