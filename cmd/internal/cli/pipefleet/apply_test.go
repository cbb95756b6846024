//go:build linux && cgo

package pipefleet_test

import (
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/weft/weft/internal/test/testenv"
)

func (s site) describe(pipeline string) *workflowservice.DescribeWorkflowExecutionResponse {
	s.Helper()
	c, err := s.server.client()
	s.must(err)
	defer c.Close()
	described, err := c.DescribeWorkflow(s.Context(), s.workflowID(pipeline), "")
	s.must(err)
	return described.RawResponse
}

// reports checks the lines of standard output, in any order.
func (p *process) reports(want ...string) {
	p.site.Helper()
	var got []string
	for line := range strings.Lines(p.output()) {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		p.site.Errorf("got %q, want %q", got, want)
	}
}

func TestApplyChangesOnlyWhatDiffers(t *testing.T) {
	s := newSite(t)
	w := s.worker("w", 3)
	set := map[string]string{"same": camera("same"), "changed": camera("changed"), "removed": camera("removed")}
	s.apply(set).reports("started same", "started changed", "started removed")
	before := s.untilFlowing(3)

	delete(set, "removed")
	set["changed"], set["new"] = strings.Replace(set["changed"], "width=16", "width=32", 1), camera("new")
	s.apply(set).reports("unchanged same", "restarted changed", "stopped removed", "started new")
	after := s.untilFlowing(3)
	s.wantUnbroken("same", s.results("same"))
	r := s.latest("changed")
	if r.Width != 32 || r.Attempt <= before["changed"].Attempt || after["same"].Attempt != before["same"].Attempt {
		t.Errorf("from %v to %v, with the result %+v", before, after, r)
	}
	if !strings.Contains(w.log(), "msg=stopped pipeline=removed") {
		t.Error("the removed pipeline runs on")
	}

	s.apply(map[string]string{"removed": camera("removed")}).
		reports("stopped same", "stopped changed", "stopped new", "started removed")
	if again := s.untilFlowing(1)["removed"]; again.Attempt <= before["removed"].Attempt {
		t.Errorf("a consumer would drop the results of %+v", again)
	}
}

func TestPipelinesWaitForASlot(t *testing.T) {
	s := newSite(t)
	if log := s.apply(cameras(2)).log(); !strings.Contains(log, "there is no worker yet") {
		t.Errorf("there is no warning in %q", log)
	}
	s.fleet("status").exits(0).
		reports("PIPELINE STATE WORKER ATTEMPT FRAMES", "camera0 waiting - 0 0", "camera1 waiting - 0 0")

	s.worker("w", 1)
	s.until("frames are counted", func() bool {
		all := s.status()
		return all["camera0"].Frames+all["camera1"].Frames > 0
	})
	var printed struct{ Pipelines map[string]map[string]any }
	s.must(json.Unmarshal([]byte(s.fleet("status", "--json").exits(0).output()), &printed))
	var got []string
	for _, p := range printed.Pipelines {
		got = append(got, fmt.Sprintf("%v on %q, counting %v", p["state"], p["worker"], p["frames"] != 0.0))
	}
	slices.Sort(got)
	if !slices.Equal(got, []string{`running on "w", counting true`, `waiting on "", counting false`}) {
		t.Errorf("the status is %v", printed)
	}
}

func TestFailuresAreRetriedAndTellNoSecrets(t *testing.T) {
	s := newSite(t)
	const secret = `open sesame" ! #1`
	s.worker("w", 4, "WEFT_VAR_FOLDER="+secret)
	s.apply(map[string]string{
		"late": "videotestsrc is-live=true ! video/x-raw,width=16,height=16" +
			" ! jsonsink location=${WEFT_VAR_FOLDER}/late-{attempt}.jsonl",
		"unset": "videotestsrc is-live=true num-buffers=${WEFT_VAR_UNSET} ! fakesink",
		"brief": "videotestsrc is-live=true num-buffers=1 ! fakesink",
		"file":  "videotestsrc num-buffers=3 ! jsonsink location=file.jsonl",
	})
	all := s.untilStates(map[string]int{"failed": 3, "finished": 1})
	for name, want := range map[string]string{
		"late":  "cannot write ${WEFT_VAR_FOLDER}/late-",
		"unset": "WEFT_VAR_UNSET is not set",
		"brief": "source has ended",
	} {
		if !strings.Contains(all[name].Error, want) {
			t.Errorf("%s is %+v, want %q", name, all[name], want)
		}
	}
	stored := s.describe("late").String()
	stored += string(s.temporal("workflow", "show", "-o", "json", "-w", s.workflowID("late")))
	if strings.Contains(stored, "sesame") {
		t.Errorf("Temporal has the secret: %s", stored)
	}

	s.write(secret+"/made", "")
	s.until("it runs", func() bool {
		return s.results(fmt.Sprint(secret, "/late-", s.status()["late"].Attempt)) != nil
	})
	if status := s.status()["file"]; status.Frames != 3 || len(s.results("file")) != 3 {
		t.Errorf("a line that has ended is %+v, with the results %v", status, s.results("file"))
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	s := siteAt(t, &server{address: fmt.Sprint("127.0.0.1:", testenv.FreePort(t))})
	s.write("good.json", `{"pipelines":{}}`)
	s.write("bad.json", "{\"pipelines\":{\n\"a\":\"videotestsrc ! fakesnk\"}}")
	hanging := s.fleet("status", "--address", silent.Addr().String()).start()
	refused := []*process{
		s.fleet("worker", "--slots", "1").start(),
		s.fleet("apply", "good.json").start(),
		s.fleet("batch", "--out", "out", "filesrc location={input} ! filesink location={output}", "good.json").start(),
	}

	s.fleet("status", "--tls-ca-path", "absent.pem").exits(1, "absent.pem")
	s.fleet("apply", "absent.json").exits(1, "absent.json")
	s.fleet("apply", "bad.json").exits(2, `bad.json: line 2: pipelines.a: unknown element "fakesnk"`)
	s.fleet("batch", "--out", "out", "filesrc location={input} ! fakesink", "good.json").
		exits(2, "needs an {input} and an {output}")
	s.fleet("batch", "--out", "out", "filesrc location={input} ! filesink location={output}").exits(2, "--files-from")
	s.fleet("worker").exits(2, "--slots")
	hanging.exits(1, "cannot reach Temporal at "+silent.Addr().String())
	for _, p := range refused {
		p.exits(1, "cannot reach Temporal at "+s.server.address, "connection refused")
	}
}

func TestAnUnknownNamespaceIsNamed(t *testing.T) {
	s := newSite(t)
	s.fleet("status", "--namespace", "nowhere").exits(1, "nowhere is not found")
	s.fleet("worker", "--slots", "1", "--namespace", "nowhere").exits(1, "nowhere is not found")
}
