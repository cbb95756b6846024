// Package pipelaunch is the command pipe-launch.
package pipelaunch

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/cmd/internal/console"
	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/internal/text/textfile"
	"github.com/weft/weft/pipeline"
)

type options struct {
	quiet, verbose, explain, noFuse  bool
	file, dot, stats, trace, metrics string
}

// Command returns the command, which runs lines of whatever elements are registered.
func Command() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use: "pipe-launch [flags] LINE",
		Long: `Runs a pipeline, written in the grammar of gst-launch-1.0. pipe-inspect lists the elements.

Data goes to standard output, and all else to standard error. Ctrl-C finishes what is in flight;
a second one aborts. The exit code is 1 for a failure while running, and 2 for a line that is wrong.`,
		Example: `  pipe-launch filesrc location=street.mp4 ! decodebin ! preprocess ! infer ! nms ! jsonsink
  pipe-launch udpsrc port=5000 ! rtph264depay ! decodebin ! preprocess ! infer model=yolox.onnx ! nms ! jsonsink`,
		Args: func(_ *cobra.Command, args []string) error {
			if (o.file == "") == (len(args) == 0) {
				return errors.New("give either a launch line or -f FILE")
			}
			return nil
		},
		ValidArgsFunction: complete,
		RunE: func(_ *cobra.Command, args []string) error {
			err := o.launch(args)
			if errors.Is(err, pipeline.ErrInvalid) {
				return cli.Misuse(err)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "print only errors")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "print the negotiated formats too")
	flags.BoolP("eos-on-shutdown", "e", false, "accepted, as stopping always drains")
	flags.StringVarP(&o.file, "file", "f", "",
		"read the line from `FILE`, with # comments, and ${NAME} from the environment")
	flags.BoolVar(&o.explain, "explain", false, "print the plan once it is settled, and exit")
	flags.StringVar(&o.dot, "dot", "", "on exit, write the plan for Graphviz to `FILE`")
	flags.StringVar(&o.trace, "trace", "", "write a timeline for Perfetto to `FILE`")
	flags.StringVar(&o.stats, "stats", "", "on exit, write statistics as JSON to `FILE`")
	flags.StringVar(&o.metrics, "metrics", "", "serve Prometheus metrics at `ADDR`, such as 127.0.0.1:9090")
	flags.BoolVar(&o.noFuse, "no-fuse", false, "run every element by itself, and decode every frame")
	return command
}

func (o options) launch(args []string) error {
	console.Stderr.Quiet = o.quiet
	slog.SetDefault(slog.New(plainLog{to: console.Stderr, verbose: o.verbose}))
	line, err := o.line(args)
	if err != nil {
		return err
	}
	written, err := itemsOf(line)
	if err != nil {
		return cli.Misuse(err)
	}
	p, err := pipeline.Parse(line)
	if err != nil {
		return err
	}
	p.NoFuse = o.noFuse
	return o.run(p, written.printsResults())
}

func (o options) line(args []string) (string, error) {
	if o.file == "" {
		return launch.FromArgs(args), nil
	}
	text, err := textfile.Read(o.file, limit.LaunchLine)
	if err != nil {
		return "", err
	}
	line, err := launch.FromFile(text, os.LookupEnv)
	if err != nil {
		return "", cli.Misuse(fmt.Errorf("%s: %w", o.file, err))
	}
	return line, nil
}
