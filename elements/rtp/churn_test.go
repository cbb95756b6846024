package rtp_test

import (
	"context"
	"runtime"
	"testing"
)

// This weighs the whole heap, so its file sorts before peers_test.go, whose clips play on while later tests run.
func TestCamerasComeAndGoWithFlatMemory(t *testing.T) {
	steady, visitor := (&rtspMock{}).start(t), (&rtspMock{}).start(t)
	v := view(
		t,
		steady.source("name=steady timeout=1m ! rtph264depay ! funnel name=all open=true"),
	).untilMore(t, "steady", 1)
	visit := func(times int) (heap int64, goroutines int) {
		for i := range times {
			branch, err := v.Branch(visitor.source("name=visitor ! rtph264depay name=depay ! all."))
			if err != nil {
				t.Fatal(err)
			}
			ctx, abort := context.WithCancel(t.Context())
			ended := make(chan error, 1)
			go func() { ended <- branch.Run(ctx) }()
			v.until(t, "packets came", func() bool { return branch.Stats().Elements["depay"].Buffers > 3 })
			if i%4 == 1 {
				abort()
			}
			branch.Stop()
			if <-ended != nil && ctx.Err() == nil {
				t.Fatal("the branch failed")
			}
			abort()
		}
		v.untilMore(t, "steady", 5)
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC() // empties the sync.Pools
		runtime.ReadMemStats(&memory)
		return int64(memory.HeapAlloc), runtime.NumGoroutine()
	}
	heap, goroutines := visit(20)
	heapAfter, goroutinesAfter := visit(200)
	t.Logf(
		"the heap went from %d to %d bytes, and goroutines from %d to %d",
		heap,
		heapAfter,
		goroutines,
		goroutinesAfter,
	)
	if heapAfter > heap+200<<10 || goroutinesAfter > goroutines+5 {
		t.Error("they grew")
	}
	v.finish(t).wantWhole(t, "steady")
	if v.counts["visitor"] < 150 {
		t.Errorf("only %d frames came from the visitors", v.counts["visitor"])
	}
}
