package pipelinetest

import (
	"context"
	"fmt"
	"runtime/pprof"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

var labels atomic.Int64

// goroutinesLeftBy calls f, and if asked to look, returns the stacks of the goroutines that it started and that do
// not end. They are known by the label that they inherit, so those of parallel tests do not count.
func goroutinesLeftBy(f func(), look bool) string {
	label := fmt.Sprint("pipelinetest-", labels.Add(1))
	pprof.Do(context.Background(), pprof.Labels(label, ""), func(context.Context) { f() })
	for pause := time.Millisecond; look; pause *= 2 {
		var profile strings.Builder
		_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a Builder cannot fail
		stacks := slices.DeleteFunc(strings.Split(profile.String(), "\n\n"), func(stack string) bool {
			return !strings.Contains(stack, `"`+label+`"`)
		})
		if len(stacks) == 0 || pause > hangTimeout/20 {
			return strings.Join(stacks, "\n\n")
		}
		time.Sleep(pause)
	}
	return ""
}
