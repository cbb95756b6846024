package pipefleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/cmd/internal/console"
	"github.com/weft/weft/cmd/internal/fleet"
	"github.com/weft/weft/pipeline"
)

func batchCommand(c *connection) *cobra.Command {
	var out, base, list string
	heartbeat := period(fleet.DefaultHeartbeat)
	command := &cobra.Command{
		Use:   "batch --out DIR LINE FILE...",
		Short: "Runs a line once for each file, and waits",
		Long: `Runs LINE once for each FILE whose output is missing, on workers that see the same file system.

{input} is the file. {output} is the file's path from the current folder, put under DIR; give it an ending.
An output appears whole or not at all. A bad file fails alone, and the exit code is then 1.`,
		Example: `  pipe-fleet batch --out results \
    'filesrc location={input} ! decodebin ! preprocess ! infer ! nms ! jsonsink location={output}.jsonl' clips/*.mp4`,
		Args: func(_ *cobra.Command, args []string) error {
			if out == "" || len(args) == 0 || len(args) == 1 && list == "" {
				return errors.New("give --out, a line in quotes, and either files or --files-from")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			listed, err := readList(list)
			if err != nil {
				return fmt.Errorf("--files-from: %w", err)
			}
			b, err := fleet.NewBatch(args[0], base, out, append(args[1:], listed...))
			if err != nil {
				return markMisuse(err)
			}
			return untilInterrupted(func(ctx context.Context) error {
				return c.with(ctx, func(f *fleet.Fleet) error {
					if err := makeOutputFolder(out); err != nil {
						return fmt.Errorf("--out: %w", err)
					}
					return runBatch(ctx, f, b, time.Duration(heartbeat))
				})
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&out, "out", "", "put the outputs in `DIR`")
	flags.StringVar(&base, "base", ".", "name the outputs by their inputs' paths from `DIR`")
	flags.StringVar(&list, "files-from", "",
		"also take the files in `LIST`, or - for standard input: one a line, or ended by NULs")
	flags.Var(&heartbeat, "heartbeat", heartbeatUsage)
	return command
}

// makeOutputFolder makes a folder in which the workers can write. They are another user, so inside a folder that
// a group shares, it is open to that group whatever the umask.
func makeOutputFolder(name string) error {
	name = filepath.Clean(name)
	parent := filepath.Dir(name)
	if _, err := os.Stat(name); err == nil || parent == name {
		return os.MkdirAll(name, 0o777) // which fails if it is no folder
	}
	if err := makeOutputFolder(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(name, 0o777); err != nil {
		return err
	}
	const shared = fs.ModeSetgid | 0o070
	info, err := os.Stat(parent)
	if err != nil || info.Mode()&shared != shared {
		return err
	}
	return os.Chmod(name, info.Mode()&^0o002)
}

func runBatch(ctx context.Context, f *fleet.Fleet, b *fleet.Batch, heartbeat time.Duration) error {
	if b.Missing > 0 {
		warnIfUnattended(ctx, f)
	}
	failed, invalid := 0, 0
	var ended atomic.Int64
	observer := fleet.Observer{
		Failed: func(input string, err error) {
			console.Stderr.Errorf("%s: %v", input, err)
			failed++
			if errors.Is(err, pipeline.ErrInvalid) {
				invalid++
			}
		},
		Progress: func(n int) { ended.Store(int64(n)) },
		Refused: func(worker, reason string) {
			console.Stderr.Printf("warning: the worker %s leaves files to the others: %s", worker, reason)
		},
	}
	began := time.Now()
	hide := console.Stderr.Watch(func() string { return progress(int(ended.Load()), b.Missing, time.Since(began)) })
	err := f.Submit(ctx, b, heartbeat, observer)
	hide()

	done := b.Missing - failed
	seconds := time.Since(began).Seconds()
	summary := fmt.Sprintf("%d done, %d failed, %d already there, in %.1fs", done, failed, b.Present, seconds)
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted; run it again to do the rest")
	case err != nil:
		return fmt.Errorf("%w\n  Run it again to do the rest", err)
	case failed == 0:
		console.Stderr.Printf("%s", summary)
		return nil
	case invalid == b.Missing:
		return cli.Misuse(errors.New(summary))
	}
	return errors.New(summary)
}

func progress(ended, all int, elapsed time.Duration) string {
	line := fmt.Sprintf("%s  %d of %d files", console.Bar(float64(ended)/float64(max(all, 1))), ended, all)
	if ended == 0 {
		return line
	}
	left := elapsed / time.Duration(ended) * time.Duration(all-ended)
	return fmt.Sprintf("%s, %v left", line, left.Round(time.Second))
}
