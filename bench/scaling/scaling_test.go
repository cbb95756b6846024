//go:build unix

// Package scaling measures what ten times as much of each thing costs.
//
//	go test ./bench/scaling -bench . -benchtime 3x
package scaling

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/pipeline"

	_ "github.com/weft/weft/elements/core"
	_ "github.com/weft/weft/elements/output"
	_ "github.com/weft/weft/elements/vision"
)

// scale times the job that prepare returns for the usual size, and for ten and a hundred times that.
// It reports the CPU time of a run, and how many times that of the size before.
func scale(b *testing.B, name string, usual int, prepare func(b *testing.B, size int) func()) {
	var before time.Duration
	for size := usual; size <= 100*usual; size *= 10 {
		b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
			job, spent := prepare(b, size), time.Duration(0)
			for b.Loop() {
				runtime.GC() // which also drops the programs that the last run compiled
				start := cpuTime()
				job()
				spent += cpuTime() - start
			}
			spent /= time.Duration(b.N)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*spent.Seconds(), "cpu-ms")
			if before > 0 {
				b.ReportMetric(spent.Seconds()/before.Seconds(), "times")
			}
			before = spent
		})
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for another first argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// write returns the path of a new file, as a value for a launch line.
func write(b *testing.B, name string, contents []byte) string {
	path := filepath.Join(b.TempDir(), name)
	must(b, os.WriteFile(path, contents, 0o666))
	return pipeline.Quote(path)
}

// launching returns the job of parsing, planning and running a line.
func launching(b *testing.B, line string) func() {
	return func() {
		p, err := pipeline.Parse(line)
		must(b, err)
		p.Log = slog.New(slog.DiscardHandler)
		must(b, p.Run(b.Context()))
		if p.Stats().Frames == 0 || p.Plan().String() == "" {
			b.Fatal("nothing happened")
		}
	}
}
