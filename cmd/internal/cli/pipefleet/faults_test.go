//go:build linux && cgo

package pipefleet_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/weft/weft/internal/test/testenv"
)

// inputs writes so many files with the same contents, and returns their names.
func (s site) inputs(count int, contents string) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("in/", i))
		s.write(names[i], contents)
	}
	return names
}

func (s site) batch(line string, inputs ...string) *process {
	return s.fleet(append([]string{"batch", "--out", "out", line}, inputs...)...)
}

// histories returns all that Temporal has stored of the fleet's workflows, once there are so many.
func (s site) histories(count int) string {
	s.Helper()
	c, err := s.server.client()
	s.must(err)
	defer c.Close()
	var listed *workflowservice.ListWorkflowExecutionsResponse
	s.until("the workflows are listed", func() bool {
		query := fmt.Sprintf("TaskQueue = '%s'", s.queue)
		listed, err = c.ListWorkflow(s.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: query})
		return err == nil && len(listed.GetExecutions()) == count
	})
	var all strings.Builder
	for _, e := range listed.GetExecutions() {
		id := e.GetExecution().GetWorkflowId()
		described, err := c.DescribeWorkflow(s.Context(), id, "")
		s.must(err)
		all.WriteString(described.RawResponse.String())
		for events := c.GetWorkflowHistory(s.Context(), id, "", false, 0); events.HasNext(); {
			event, err := events.Next()
			s.must(err)
			all.WriteString(event.String())
		}
	}
	return all.String()
}

func TestAWorkerWithoutTheModelLeavesABatchToTheOthers(t *testing.T) {
	s := newSite(t)
	s.ffmpeg("-f", "lavfi", "-i", "testsrc=size=64x64", "-frames:v", "1", "-pix_fmt", "yuv420p", "clip.mp4")
	inputs := append(s.inputs(30, s.read("clip.mp4")), "corrupt", "empty", "absent")
	s.write("corrupt", s.read("clip.mp4")[:200])
	s.write("empty", "")
	lacking := s.worker("lacking", 1, "WEFT_VAR_MODEL=nowhere.onnx")
	const job = " ! decodebin ! preprocess ! infer model=${WEFT_VAR_MODEL} ! nms ! jsonsink location={output}.jsonl"
	s.worker("able", 1, "WEFT_VAR_MODEL="+testenv.Shared(t, "models/fastestdet.onnx"))

	batch := s.batch("filesrc location={input}"+job, inputs...)
	batch.exits(1, "30 done, 3 failed", s.path("corrupt")+": ", s.path("empty")+": ", s.path("absent")+": ")
	if strings.Contains(batch.log(), "no worker can") {
		t.Errorf("a file's own fault was tried again:\n%s", batch.log())
	}
	// It may try again every half a minute, until the batch would have counted as hung.
	if tries := strings.Count(lacking.log(), "cannot run a file"); tries < 1 || tries > 5 {
		t.Errorf("the worker without the model tried %d files", tries)
	}
}

func TestABatchThatNoWorkerCanRunEnds(t *testing.T) {
	s := newSite(t)
	s.worker("a", 2)
	s.worker("b", 2, "WEFT_VAR_MORE=/dev/full")
	const line = "filesrc location={input} ! tee name=t ! filesink location={output} " +
		"t. ! filesink location=${WEFT_VAR_MORE}"
	s.batch(line, s.inputs(250, "x")...).exits(1, "0 done, 250 failed", "warning: the worker a leaves files",
		"no worker can run it: on a: ", "WEFT_VAR_MORE is not set; on b: ", "no space left on device")
	s.until("no draft is left", func() bool { return s.outputs() == nil })
	if stored := s.histories(3); strings.Contains(stored, "/dev/full") {
		t.Error("Temporal has the value of a variable")
	}
}

func TestABatchWaitsForABusyWorkerThatCanRunIt(t *testing.T) {
	s := newSite(t)
	s.worker("able", 1, "WEFT_VAR_NAME=x")
	s.apply(cameras(1))
	s.untilFlowing(1)
	s.worker("lacking", 2)
	batch := s.batch("filesrc name=${WEFT_VAR_NAME} location={input} ! filesink location={output}", s.inputs(3, "x")...)
	batch.start()
	s.until("the batch says why it waits", func() bool {
		return strings.Contains(batch.log(), "worker lacking leaves")
	})
	s.untilMore(s.status(), 60) // twelve seconds, which is longer than a file waits for a worker to start

	s.apply(cameras(2)) // a worker that refuses one line still takes others
	s.untilFlowing(2)
	s.apply(cameras(0))
	batch.exits(0, "3 done")
}

func TestAFolderThatCannotBeWrittenFailsOnlyItsFiles(t *testing.T) {
	s := newSite(t)
	s.worker("able", 1, "WEFT_VAR_NAME=x")
	s.worker("lacking", 1)
	s.write("out/blocked", "a file, where a folder is needed")
	s.write("blocked/a", "x")
	s.write("blocked/b", "x")
	inputs := append([]string{"blocked/a", "blocked/b"}, s.inputs(10, "x")...)
	s.batch("filesrc name=${WEFT_VAR_NAME} location={input} ! filesink location={output}", inputs...).
		exits(1, "10 done, 2 failed", "on able", "cannot write in "+s.path("out/blocked"))
}

func TestAWorkerMakesNoOutputFolderOfItsOwn(t *testing.T) {
	s := newSite(t)
	batch := s.batch("filesrc location={input} ! filesink location={output}", s.inputs(1, "x")...).start()
	s.until("it is submitted", func() bool { return strings.Contains(batch.log(), "no worker yet") })
	s.must(os.Remove(s.path("out"))) // as a worker sees it that lacks the mount
	s.worker("w", 1)
	batch.exits(1, "no worker can run it", s.path("out")+" is not there")
}

func TestCamerasGoToAWorkerThatCanRunThem(t *testing.T) {
	s := newSite(t)
	s.worker("a", 6)
	s.worker("b", 6, "WEFT_VAR_PATTERN=no such pattern")
	set := cameras(4)
	for name := range set {
		set[name] = strings.Replace(set[name], "black", "${WEFT_VAR_PATTERN}", 1)
	}
	s.apply(set)
	s.until("the status says that no worker can", func() bool {
		status := s.status()["camera0"]
		return status.State == "failed" && strings.HasPrefix(status.Error, "no worker can run it: on a: ") &&
			strings.Contains(status.Error, "; on b: ")
	})

	s.worker("able", 6, "WEFT_VAR_PATTERN=black")
	for name, status := range s.untilFlowing(4) {
		if status.Worker != "able" {
			t.Errorf("%s is %+v", name, status)
		}
	}
}

func TestApplyStoresNoPassword(t *testing.T) {
	s := newSite(t)
	set := cameras(1)
	set["door"] = "rtspsrc location=rtsp://admin:sesame@127.0.0.1/live ! fakesink"
	text, err := json.Marshal(map[string]any{"pipelines": set})
	s.must(err)
	s.write("fleet.json", string(text))
	refused := s.fleet("apply", "fleet.json").exits(2, "pipelines.door", "${WEFT_VAR_")
	if strings.Contains(refused.log(), "sesame") || len(s.status()) > 0 {
		t.Errorf("it said %q, and the fleet is %v", refused.log(), s.status())
	}
}

func TestTheHeartbeatIsASetting(t *testing.T) {
	s := newSite(t)
	timeout := func(name string) string {
		var options fmt.Stringer
		s.until(name+" is scheduled", func() bool {
			for _, activity := range s.describe(name).GetPendingActivities() {
				options = activity.GetActivityOptions().GetHeartbeatTimeout().AsDuration()
			}
			return options != nil
		})
		return options.String()
	}
	s.worker("w", 3)
	s.apply(cameras(1))
	if got := timeout("camera0"); got != "6s" {
		t.Errorf("by default, a pipeline moves after %s", got)
	}

	s.fleet("apply", "fleet.json", "--heartbeat", "10").exits(2, "such as 10s")
	s.fleet("apply", "fleet.json", "--heartbeat", "1m").exits(0).reports("restarted camera0")
	s.apply(cameras(2)).reports("unchanged camera0", "started camera1")
	if got := timeout("camera0") + " " + timeout("camera1"); got != "6m0s 6m0s" {
		t.Errorf("they move after %s", got)
	}
	before := s.untilFlowing(2)
	s.untilMore(before, 10)
	if after := s.status(); after["camera0"].Frames > 0 && after["camera0"].Frames < 250 {
		t.Errorf("there was a heartbeat within the minute: %v", after)
	}
}
