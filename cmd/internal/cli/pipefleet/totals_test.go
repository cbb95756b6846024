//go:build linux && cgo

package pipefleet_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Each worker has a folder of its own, so the totals can come only by way of Temporal.
func TestTotalsFollowAPipelineThatMoves(t *testing.T) {
	const rate = 10 // frames, and so crossings, a second
	s := newSite(t)
	var recording strings.Builder
	for i := range 120 * rate {
		fmt.Fprintf(&recording, `{"source":"door","frame":%d,"pts":%v,"width":99,"height":99,"detections":[`+
			`{"track":%d,"box":{"y":70,"width":9,"height":9}},{"track":%d,"box":{"width":9,"height":9}}]}`+"\n",
			i, float64(i)/rate, i+1, i+2)
	}
	s.write("in.jsonl", recording.String())
	s.write("door.json", `{"lines": [{"name": "door", "points": [[0, 0.5], [1, 0.5]]}]}`)
	const counting = "jsonsrc location=%s ! identity sync=true ! zones config=%s state=totals ! jsonsink location=%s"
	line := fmt.Sprintf(counting, s.path("in.jsonl"), s.path("door.json"), s.path("door.jsonl"))
	workerIn := func(folder string) *process {
		s.write(folder+"/made", "")
		p := s.fleet("worker", "--identity", folder, "--slots", "1")
		p.Dir = s.path(folder)
		return p.start()
	}
	// fallAfter returns by how much the total fell when the pipeline next began again.
	fallAfter := func(event func()) time.Duration {
		s.untilMore(s.untilFlowing(1), 2*rate)
		attempt := s.latest("door").Attempt
		event()
		s.until("it begins again", func() bool { return s.latest("door").Attempt > attempt })
		results := s.results("door")
		first := slices.IndexFunc(results, func(r result) bool { return r.Attempt > attempt })
		fall := results[first-1].Counts["door"]["right"] - results[first].Counts["door"]["right"]
		return time.Duration(fall) * time.Second / rate
	}

	a := workerIn("a")
	s.apply(map[string]string{"door": line})
	s.untilFlowing(1)
	b := workerIn("b")
	if fall := fallAfter(func() { a.signal(syscall.SIGTERM).exits(0) }); fall != 0 {
		t.Errorf("a handover lost %v of crossings", fall)
	}
	c := workerIn("c")
	if fall := fallAfter(func() { b.signal(syscall.SIGKILL) }); fall >= 2*time.Second {
		t.Errorf("a worker's death lost %v of crossings", fall)
	}
	fall := fallAfter(func() {
		s.apply(map[string]string{"door": line + " name=changed"})
		c.signal(syscall.SIGKILL)
		s.apply(map[string]string{"door": line + " name=again"}) // before the first change has ever run
		workerIn("d")
	})
	if fall >= 4*time.Second {
		t.Errorf("a change of the line lost %v of crossings", fall)
	}
}
