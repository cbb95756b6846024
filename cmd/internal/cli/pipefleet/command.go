// Package pipefleet is the command pipe-fleet.
package pipefleet

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/cmd/internal/console"
	"github.com/weft/weft/cmd/internal/fleet"
	"github.com/weft/weft/pipeline"
)

// Command returns the command, whose workers run lines of whatever elements are registered.
func Command() *cobra.Command {
	root := &cobra.Command{
		Use: "pipe-fleet",
		Long: `Runs pipelines on many machines, which a Temporal server makes act as one.

In a line, ${` + fleet.VariablePrefix + `NAME} is filled in on the worker, from its environment.
Whoever can submit a line can do all that the workers' user can.

The exit code is 1 for a failure while running, and 2 for a line, file or flag that is wrong.`,
	}
	c := newConnection(root)
	root.AddCommand(workerCommand(c), applyCommand(c), batchCommand(c), statusCommand(c))
	return root
}

// markMisuse marks an invalid line or file as a misuse of the command, so that the exit code is 2.
func markMisuse(err error) error {
	if errors.Is(err, pipeline.ErrInvalid) {
		return cli.Misuse(err)
	}
	return err
}

// duplicateSignalTime is how long after a signal a second one is ignored. timeout(1) sends two: one to its child, and
// one to the process group.
const duplicateSignalTime = 50 * time.Millisecond

// untilInterrupted does work, whose context the first signal ends. The second gives up waiting for it.
func untilInterrupted(work func(context.Context) error) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	var stopped time.Time
	for {
		select {
		case err := <-done:
			return err
		case <-signals:
		}
		if stopped.IsZero() {
			stopped = time.Now()
			stop()
		} else if time.Since(stopped) > duplicateSignalTime {
			return errors.New("aborted; what was in flight is lost")
		}
	}
}

func warnIfUnattended(ctx context.Context, f *fleet.Fleet) {
	if f.IsUnattended(ctx) {
		console.Stderr.Printf(`warning: there is no worker yet; nothing will run until "pipe-fleet worker" does`)
	}
}
