//go:build linux && cgo

package pipefleet_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/weft/weft/internal/test/testenv"
)

func (s site) ffmpeg(args ...string) {
	s.Helper()
	command := exec.Command(testenv.Tool(s, "ffmpeg"), append([]string{"-v", "error", "-nostdin"}, args...)...)
	command.Dir = s.folder
	if out, err := command.CombinedOutput(); err != nil {
		s.Fatalf("ffmpeg: %v\n%s", err, out)
	}
}

// outputs lists the folder "out", at any depth, with hidden folders among the files.
func (s site) outputs() (names []string) {
	_ = fs.WalkDir(os.DirFS(s.path("out")), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (!entry.IsDir() || strings.HasPrefix(entry.Name(), ".partial")) { // files come and go
			names = append(names, name)
		}
		return nil
	})
	return names
}

func TestABatchOutlastsAWorkerAndABadFile(t *testing.T) {
	const line = "filesrc location={input} ! decodebin ! identity sync=true ! jsonsink location={output}.jsonl"
	const count, kinds, corrupt = 200, 3, "in/1/38.mp4"
	s := newSite(t)
	for k := range kinds {
		clip := fmt.Sprint(k, ".mp4")
		s.ffmpeg("-f", "lavfi", "-i", fmt.Sprintf("testsrc=size=%dx16:rate=10", 16*(k+1)),
			"-frames:v", "3", "-pix_fmt", "yuv420p", clip)
		s.command("pipe-launch", strings.NewReplacer("{input}", clip, "{output}", clip).Replace(line)).exits(0)
	}
	args, want := []string{"batch", "--out", "out", line}, map[string]string{}
	for i := range count {
		name := fmt.Sprintf("in/%d/%d.mp4", i%2, i/2) // so each base name comes twice
		s.write(name, s.read(fmt.Sprint(i%kinds, ".mp4")))
		args, want[name+".jsonl"] = append(args, name), s.read(fmt.Sprint(i%kinds, ".mp4.jsonl"))
	}
	whole := s.read(corrupt)
	s.write(corrupt, whole[:len(whole)/3])

	doomed, survivor := s.worker("doomed", 4), s.worker("survivor", 4)
	batch := s.fleet(args...).start()
	s.until("half are done", func() bool { return len(s.outputs()) > count/2 })
	doomed.signal(syscall.SIGKILL)
	batch.exits(1, s.path(corrupt)+": ", "199 done, 1 failed, 0 already there")
	if lines := strings.Count(batch.log(), "\n"); lines != 2 {
		t.Errorf("want the failure and the summary, but got:\n%s", batch.log())
	}
	outputs := s.outputs()
	for _, name := range outputs {
		if got := s.read("out/" + name); got == "" || got != want[name] {
			t.Errorf("%s has %q, want %q", name, got, want[name])
		}
	}
	if len(outputs) != count-1 {
		t.Errorf("there are %d outputs", len(outputs))
	}
	s.wantSmallHistories()

	s.write(corrupt, whole)
	s.write("out/in/0/0.mp4.jsonl", "kept")
	s.fleet(args...).exits(0, "1 done, 0 failed, 199 already there")
	if s.read("out/"+corrupt+".jsonl") != want[corrupt+".jsonl"] || s.read("out/in/0/0.mp4.jsonl") != "kept" {
		t.Error("the second run did not do just what was missing")
	}
	survivor.signal(syscall.SIGTERM).exits(0)
}

// wantSmallHistories holds a full part of a batch under the sizes at which Temporal warns, a fifth of its limits.
func (s site) wantSmallHistories() {
	s.Helper()
	c, err := s.server.client()
	s.must(err)
	defer c.Close()
	var parts *workflowservice.ListWorkflowExecutionsResponse
	s.until("both parts are listed", func() bool {
		parts, err = c.ListWorkflow(s.Context(), &workflowservice.ListWorkflowExecutionsRequest{
			Query: fmt.Sprintf("TaskQueue = '%s' AND ExecutionStatus = 'Completed'", s.queue),
		})
		return err == nil && len(parts.GetExecutions()) == 2
	})
	for _, part := range parts.GetExecutions() {
		events, size := part.GetHistoryLength(), part.GetHistorySizeBytes()
		if events == 0 || events > 10_240 || size > 10<<20 {
			s.Errorf("a part has %d events in %d bytes", events, size)
		}
	}
}

func TestAnyNameIsOneValue(t *testing.T) {
	s := newSite(t)
	s.worker("w", 2, "WEFT_VAR_X=expanded")
	names := []string{
		"-", `a ! fakesink`, `"q' \`, "${WEFT_VAR_X}", "{output}", "# two\nlines", "caf\xe9", "é%d*",
		strings.Repeat("n", 250),
	}
	var want []string
	for _, name := range names {
		s.write("in/"+name, name)
		want = append(want, name+".copy", name+"/inside")
	}
	batch := s.fleet("batch", "--out", "out", "--base", "in", "--files-from", "-",
		"filesrc location={input} ! tee name=t ! filesink location={output}.copy"+
			" t. ! filesink location='{output}/inside'")
	batch.Stdin = strings.NewReader("in/" + strings.Join(names, "\x00in/"))
	batch.exits(0, "9 done")
	for i, name := range want {
		if got := s.read("out/" + name); got != names[i/2] {
			t.Errorf("%q has %q", name, got)
		}
	}
	if entries, _ := os.ReadDir(s.path("out")); len(entries) != len(want) {
		t.Errorf("the outputs are %q", entries)
	}
}

// slowBatch starts a batch of one file, which takes an hour, and waits until it is half written.
func (s site) slowBatch() *process {
	s.Helper()
	var results strings.Builder
	for second := range 3600 {
		fmt.Fprintf(&results, `{"pts":%d,"width":1,"height":1}`+"\n", second)
	}
	s.write("slow", results.String())
	const line = "jsonsrc location={input} ! identity sync=true ! jsonsink location={output}"
	batch := s.fleet("batch", "--out", "out", line, "slow").start()
	s.until("there is a draft", func() bool { return len(s.outputs()) == 2 })
	return batch
}

func TestAnInterruptedBatchLeavesNothing(t *testing.T) {
	s := newSite(t)
	s.worker("w", 1)
	s.slowBatch().signal(syscall.SIGINT).exits(1, "run it again")
	s.until("the draft is gone", func() bool { return s.outputs() == nil })
}

func TestAStoppingWorkerHandsItsFileOver(t *testing.T) {
	s := newSite(t)
	w := s.worker("first", 1)
	batch := s.slowBatch()
	w.signal(syscall.SIGTERM).exits(0)
	if s.outputs() != nil {
		t.Errorf("it left %q", s.outputs())
	}
	s.write("slow", `{"frame":0,"pts":0}`)
	s.worker("second", 1)
	batch.exits(0, "1 done")
	if !slices.Equal(s.outputs(), []string{"slow"}) {
		t.Errorf("the outputs are %q", s.outputs())
	}
}

func TestALineThatNoWorkerCanBuildExitsWith2(t *testing.T) {
	s := newSite(t)
	s.worker("w", 1)
	s.write("list", "\ufeffa\r\n\r\nb\r\n")
	s.fleet("batch", "--out", "out", "--files-from", "list",
		"filesrc name=${WEFT_VAR_UNSET} location={input} ! filesink location={output}").
		exits(2, s.path("a")+": ", s.path("b")+": ", "WEFT_VAR_UNSET is not set", "0 done, 2 failed")
}

func (p *process) cpu() time.Duration { return p.ProcessState.UserTime() + p.ProcessState.SystemTime() }

// BenchmarkBatchCPU compares a worker and its submitter, from start to exit, with pipe-launch on each of 20 clips.
func BenchmarkBatchCPU(b *testing.B) {
	model := testenv.Shared(b, "models/fastestdet.onnx")
	line := "filesrc location={input} ! decodebin ! preprocess ! infer model=" + model +
		" ! nms ! jsonsink location={output}.jsonl"
	for b.Loop() {
		s := siteAt(b, common.get(b))
		s.ffmpeg("-f", "lavfi", "-i", "testsrc=size=640x360:rate=10", "-t", "10", "-pix_fmt", "yuv420p", "clip.mp4")
		args := []string{"batch", "--out", "out", line}
		for i := range 20 {
			args = append(args, filepath.Join("in", fmt.Sprint(i, ".mp4")))
			s.write(args[len(args)-1], s.read("clip.mp4"))
		}
		w := s.worker("w", 1)
		batch := s.fleet(args...).start()
		var byHand time.Duration
		for _, name := range args[4:] { // meanwhile, so that both meet the same load
			filled := strings.NewReplacer("{input}", name, "{output}", name).Replace(line)
			byHand += s.command("pipe-launch", filled).exits(0).cpu()
		}
		inFleet := batch.exits(0).cpu() + w.signal(syscall.SIGTERM).exits(0).cpu()
		b.ReportMetric(byHand.Seconds(), "s-by-hand")
		b.ReportMetric(inFleet.Seconds()/byHand.Seconds(), "fleet/by-hand")
	}
}
