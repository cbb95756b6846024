package pipelaunch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/weft/weft/cmd/internal/console"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

func (o options) run(p *pipeline.Pipeline, printsResults bool) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error that names its sink

	if err := p.CheckFiles(o.files()...); err != nil {
		return err
	}
	stopServing, err := serveMetrics(o.metrics, p.Stats)
	if err != nil {
		return err
	}
	defer stopServing()
	writeStats, err := prepare("--stats", o.stats, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(p.Stats())
	})
	if err != nil {
		return err
	}
	writeDot, err := prepare("--dot", o.dot, func(w io.Writer) error {
		_, err := io.WriteString(w, p.Plan().Dot())
		return err
	})
	if err != nil {
		return err
	}
	closeTrace := func() error { return nil }
	if o.trace != "" {
		file, err := create("--trace", o.trace)
		if err != nil {
			return err
		}
		p.Timeline = file
		closeTrace = file.Close
	}

	if o.explain {
		err = supervise(signals, p.Stop, func(ctx context.Context) error { return explain(ctx, p) })
	} else {
		// Results that scroll by on the terminal show progress enough, and would tangle with a status line.
		resultsOnTerminal := printsResults && term.IsTerminal(int(os.Stdout.Fd()))
		err = runAndReport(p, signals, !resultsOnTerminal)
	}

	// The reports are written even after a failure, which they help to explain.
	statsErr := writeStats()
	dotErr := writeDot()
	traceErr := closeTrace()
	return cmp.Or(err, statsErr, dotErr, traceErr)
}

// files returns those that the flags name.
func (o options) files() []pipeline.File {
	files := []pipeline.File{
		{User: "-f", Path: o.file},
		{User: "--stats", Path: o.stats, Written: true},
		{User: "--dot", Path: o.dot, Written: true},
		{User: "--trace", Path: o.trace, Written: true},
	}
	return slices.DeleteFunc(files, func(f pipeline.File) bool { return f.Path == "" })
}

// create opens a flag's file. Standard output is not opened again, which would empty the file that it goes to.
func create(flag, path string) (io.WriteCloser, error) {
	if fileio.IsStandardOutput(path) {
		return fileio.Create(context.Background(), path, nil)
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return file, nil
}

// prepare creates the file that a flag names, so that a bad path fails before any work is done. finish fills it.
func prepare(flag, path string, fill func(io.Writer) error) (finish func() error, err error) {
	if path == "" {
		return func() error { return nil }, nil
	}
	file, err := create(flag, path)
	if err != nil {
		return nil, err
	}
	return func() error {
		fillErr := fill(file)
		closeErr := file.Close()
		if err := cmp.Or(fillErr, closeErr); err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		return nil
	}, nil
}

func explain(ctx context.Context, p *pipeline.Pipeline) error {
	plan, err := p.Explain(ctx)
	if err == nil {
		_, err = fmt.Print(plan)
	}
	return err
}

func runAndReport(p *pipeline.Pipeline, signals <-chan os.Signal, showStatus bool) error {
	began := time.Now()
	hideStatus := func() {}
	if showStatus {
		hideStatus = console.Stderr.Watch(func() string { return status(p.Stats(), time.Since(began)) })
	}
	err := supervise(signals, p.Stop, p.Run)
	hideStatus()
	if stats := p.Stats(); err == nil || stats.Frames > 0 {
		for _, line := range summary(stats, time.Since(began)) {
			console.Stderr.Printf("%s", line)
		}
	}
	return err
}

const (
	// duplicateSignalTime is how long after a signal a second one is ignored. timeout(1) sends two: one to its child,
	// and one to the process group.
	duplicateSignalTime = 50 * time.Millisecond
	// abortTime bounds the wait for an element that cannot be interrupted, such as one writing to a full pipe.
	abortTime = time.Second
)

// supervise does work. The first signal asks it to stop, and the second cancels it.
func supervise(signals <-chan os.Signal, stop func(), work func(context.Context) error) error {
	ctx, abort := context.WithCancel(context.Background())
	defer abort()
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()

	var stopped time.Time
	for ctx.Err() == nil {
		select {
		case err := <-done:
			return err
		case <-signals:
		}
		if stopped.IsZero() {
			stop()
			console.Stderr.Printf("finishing what is in flight; interrupt again to abort")
			stopped = time.Now()
		} else if time.Since(stopped) > duplicateSignalTime {
			abort()
		}
	}
	select {
	case err := <-done:
		if !errors.Is(err, context.Canceled) { // it ended by itself after all
			return err
		}
	case <-time.After(abortTime):
	}
	return errors.New("aborted; what was in flight is lost")
}
