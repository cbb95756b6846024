package pipeline_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

// A hostKeeper lets a test ask its host.
type hostKeeper struct {
	passes
	host *pipeline.Host
}

func (k *hostKeeper) Start(h *pipeline.Host) error {
	k.host = h
	return nil
}

func TestAHostListsTheStreamsThatFeedItNow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keeper, camera := &hostKeeper{}, &core.AppSrc{IsLive: true}
		p := build(t,
			chain{pipeline.Named("all", &core.Funnel{Open: true}), keeper, &sink{}},
			chain{pipeline.Named("camera", camera), pipeline.Ref("all")},
			chain{pipeline.Named("elsewhere", &core.AppSrc{IsLive: true}), &sink{}})
		expect := func(want string) {
			t.Helper()
			time.Sleep(time.Second)
			synctest.Wait()
			var names []string
			for _, s := range keeper.host.Streams() {
				names = append(names, s.Name())
			}
			if got := fmt.Sprint(names); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		done := start(t.Context(), p)
		expect("[camera]")
		guest := branch(t, p, fmt.Sprintf(liveCamera, "guest"))
		left := start(t.Context(), guest)
		expect("[camera guest]")
		camera.End()
		expect("[guest]")
		guest.Stop()
		<-left
		expect("[]")
		p.Stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}
