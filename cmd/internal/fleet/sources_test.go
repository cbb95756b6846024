package fleet

import (
	"context"
	"testing"
	"time"

	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

// A doorbell is a camera that is refused its login, unless it is told that that has worked.
type doorbell struct{ isTrusted bool }

func (d *doorbell) Start(h *pipeline.Host) error {
	d.isTrusted = h.TrustsLogin()
	return nil
}

func (d *doorbell) Run(context.Context, pipeline.Output) error {
	if d.isTrusted {
		return nil
	}
	return pipeline.ErrLoginRefused
}

func TestOnlyAPasswordThatHasWorkedIsTriedAgain(t *testing.T) {
	attempt := func(source pipeline.Element, last *beat) time.Duration {
		p, err := pipeline.New(pipeline.Chain{pipeline.Named("door", source), &core.FakeSink{}})
		task := &pipelineTask{refused: last.refusedLogins(), played: last.Played}
		if err != nil || task.recallLogins(p) != nil {
			t.Fatal(err)
		}
		_ = p.Run(t.Context()) // its statistics have the error
		task.pipeline.Store(p)
		task.noteSources(last)
		return task.retryDelay(*last)
	}
	if wait := attempt(&doorbell{}, &beat{}); wait != untilApplied {
		t.Errorf("a password that has never worked is tried again after %v", wait)
	}
	var last beat
	attempt(&core.VideoTestSrc{IsLive: true, NumBuffers: 1}, &last)
	for range 3 {
		if wait := attempt(&doorbell{}, &last); wait == untilApplied {
			t.Fatal("a password that has worked is given up")
		}
	}
}
