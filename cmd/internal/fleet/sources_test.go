package fleet

import (
	"testing"
	"time"

	_ "github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

func TestAPasswordThatHasWorkedGetsAFewSlowRetries(t *testing.T) {
	var last beat
	attempt := func(isRefused bool) time.Duration {
		p, err := pipeline.Parse("videotestsrc name=door is-live=true num-buffers=1 ! fakesink")
		if err == nil && isRefused {
			err = p.DisableSource("door", pipeline.ErrLoginRefused)
		}
		if err != nil {
			t.Fatal(err)
		}
		_ = p.Run(t.Context()) // its statistics have the error
		task := &pipelineTask{refused: last.refusedLogins(), retries: last.Retries}
		task.pipeline.Store(p)
		task.noteSources(&last)
		return task.retryDelay(last)
	}
	attempt(false)
	for i, want := range []time.Duration{longestWait, longestWait, untilApplied} {
		if got := attempt(true); got != want {
			t.Errorf("refusal %d is followed by a wait of %v, want %v", i+1, got, want)
		}
	}
}
