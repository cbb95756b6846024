//go:build linux && cgo

package pipefleet_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/cmd/internal/fleet"
)

// camera returns a line whose results go to NAME.jsonl, from whichever worker runs it.
func camera(name string) string {
	return fmt.Sprintf("videotestsrc name=%s is-live=true pattern=black"+
		" ! video/x-raw,width=16,height=16,framerate=5/1 ! jsonsink location=%[1]s.jsonl", name)
}

func cameras(count int) map[string]string {
	all := map[string]string{}
	for i := range count {
		name := fmt.Sprint("camera", i)
		all[name] = camera(name)
	}
	return all
}

type result struct {
	Attempt, Frame int64
	Width          int
	Counts         map[string]map[string]int
}

func (s site) results(name string) (all []result) {
	s.Helper()
	for line := range strings.Lines(s.read(name + ".jsonl")) {
		if strings.HasSuffix(line, "\n") {
			all = append(all, result{})
			s.must(json.Unmarshal([]byte(line), &all[len(all)-1]))
		}
	}
	return all
}

func (s site) latest(name string) result {
	all := append([]result{{}}, s.results(name)...)
	return all[len(all)-1]
}

// untilFlowing waits until each camera runs and gives results, and returns their status.
func (s site) untilFlowing(count int) (all map[string]fleet.Status) {
	s.Helper()
	s.until("each camera's results are its owner's", func() bool {
		all = s.untilStates(map[string]int{"running": count})
		isStale := func(name string) bool { return s.latest(name).Attempt != all[name].Attempt }
		return !slices.ContainsFunc(slices.Collect(maps.Keys(all)), isStale)
	})
	return all
}

// untilMoved waits until all of a worker's cameras give results elsewhere.
func (s site) untilMoved(before map[string]fleet.Status, worker string) time.Duration {
	s.Helper()
	return s.until("the cameras of "+worker+" have moved", func() bool {
		for name, status := range before {
			if status.Worker == worker && s.latest(name).Attempt <= status.Attempt {
				return false
			}
		}
		return true
	})
}

// untilMore waits for so many more results of each camera, and returns them.
func (s site) untilMore(all map[string]fleet.Status, count int) map[string][]result {
	s.Helper()
	had, more := map[string]int{}, map[string][]result{}
	for name := range all {
		had[name] = len(s.results(name))
	}
	for name := range all {
		s.until(name+" gives more results", func() bool {
			more[name] = s.results(name)[had[name]:]
			return len(more[name]) >= count
		})
	}
	return more
}

// wantUnbroken checks that results come from one run of a pipeline, and lack no frame.
func (s site) wantUnbroken(name string, results []result) {
	s.Helper()
	for i, r := range results {
		if r.Frame != results[0].Frame+int64(i) {
			s.Fatalf("%s has %+v after %+v", name, r, results[i-1])
		}
	}
}

func TestCamerasMoveWhenAWorkerGoes(t *testing.T) {
	s := newSite(t)
	workers := map[string]*process{"a": s.worker("a", 6), "b": s.worker("b", 6), "c": s.worker("c", 6)}
	s.apply(cameras(12))
	before := s.untilFlowing(12)

	killed := before["camera0"].Worker
	workers[killed].signal(syscall.SIGKILL)
	t.Log("after SIGKILL they moved in", s.untilMoved(before, killed))
	after := s.untilFlowing(12)
	owned := map[string]int{}
	for name, status := range after {
		owned[status.Worker]++
		if before[name].Worker != killed {
			s.wantUnbroken(name, s.results(name))
		}
	}
	if owned[killed] != 0 || slices.Max(slices.Collect(maps.Values(owned))) != 6 {
		t.Errorf("after %s was killed, the workers have %v cameras", killed, owned)
	}

	s.worker("d", 6)
	stopped := after["camera0"].Worker
	workers[stopped].signal(syscall.SIGTERM)
	t.Log("after SIGTERM they moved in", s.untilMoved(after, stopped))
	workers[stopped].exits(0, "draining")
	for name, status := range s.untilFlowing(12) {
		if after[name].Worker != stopped {
			continue
		}
		history := s.describe(name)
		failure := history.GetPendingActivities()[0].GetLastFailure()
		if status.Worker != "d" || failure.GetApplicationFailureInfo().GetType() != "Moved" {
			t.Errorf("%s was not handed over: it is %+v, after %v", name, status, failure)
		}
		if events := history.GetWorkflowExecutionInfo().GetHistoryLength(); events > 10 {
			t.Errorf("the history of %s has grown to %d events", name, events)
		}
	}
}

func TestCamerasOutlastARestartOfTheServer(t *testing.T) {
	t.Parallel()
	server := newServer(t, "--db-filename", "temporal.db")
	t.Cleanup(server.remove)
	server.start(t)
	s := siteAt(t, server)
	a, b := s.worker("a", 2), s.worker("b", 2)
	s.apply(cameras(4))
	before := s.untilFlowing(4)

	server.kill()
	s.untilMore(before, 35) // seven seconds, which is more than a lease
	server.start(t)
	after, given := before, map[string]int64{}
	for name := range before {
		given[name] = s.latest(name).Frame + 1
	}
	t.Log("the leases were taken up again in", s.until("Temporal has heard from each camera", func() bool {
		after = s.untilFlowing(4)
		isStale := func(name string) bool { return after[name].Frames <= given[name] }
		return !slices.ContainsFunc(slices.Collect(maps.Keys(after)), isStale)
	}))
	for name, more := range s.untilMore(after, 5) {
		s.wantUnbroken(name, s.results(name))
		isOfOtherAttempt := func(r result) bool { return r.Attempt != after[name].Attempt }
		if after[name].Worker != before[name].Worker || slices.ContainsFunc(more, isOfOtherAttempt) {
			t.Errorf("%s was %+v, is %+v, and gives %v", name, before[name], after[name], more)
		}
	}

	server.kill()
	a.signal(syscall.SIGTERM)
	b.signal(syscall.SIGINT)
	a.exits(0, "Temporal does not answer", "Temporal answers again", "msg=stopped")
	b.exits(0)
}

func TestAStaleOwnerGivesUp(t *testing.T) {
	s := newSite(t)
	stale := s.worker("stale", 1)
	s.apply(cameras(1))
	before := s.untilFlowing(1)
	s.worker("fresh", 1)

	stale.signal(syscall.SIGSTOP)
	s.untilMoved(before, "stale")
	stale.signal(syscall.SIGCONT)
	s.until("the stale owner stops", func() bool { return strings.Contains(stale.log(), "msg=stopped") })
	after := s.untilFlowing(1)
	s.wantUnbroken("camera0", s.untilMore(after, 3)["camera0"])
	isStale := func(r result) bool { return r.Attempt < after["camera0"].Attempt }
	s.wantUnbroken("camera0", slices.DeleteFunc(s.results("camera0"), isStale))
}

func TestAMoveOverwritesNoRecording(t *testing.T) {
	s := newSite(t)
	first := s.worker("first", 1)
	s.apply(map[string]string{"door": "videotestsrc is-live=true ! video/x-raw,width=16,height=16,framerate=5/1 ! " +
		"tee name=t ! filesink location=door.yuv t. ! jsonsink location=door.jsonl"})
	s.untilMore(s.untilFlowing(1), 3)
	first.signal(syscall.SIGTERM).exits(0)
	recorded, results := s.read("door.yuv"), s.read("door.jsonl")

	s.worker("second", 1)
	next := fmt.Sprintf("door-%d.yuv", s.untilFlowing(1)["door"].Attempt)
	s.until(next+" is written", func() bool { return s.read(next) != "" })
	if recorded == "" || s.read("door.yuv") != recorded || !strings.HasPrefix(s.read("door.jsonl"), results) {
		t.Error("what the first worker wrote has changed")
	}
}
