package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/weft/weft/pipeline"
)

func TestUsersTextIsNoFaultOfAWorker(t *testing.T) {
	started, err := pipeline.Parse("videotestsrc num-buffers=1 ! fakesink")
	if err == nil {
		err = started.Run(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, phrase := range slices.Concat(exhausted, local) {
		input := filepath.Join(t.TempDir(), phrase+".ts")
		if err := errors.Join(os.MkdirAll(filepath.Dir(input), 0o700), os.WriteFile(input, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		t.Setenv("WEFT_VAR_A", phrase+" b")
		job := fileJob{Line: "a location={input} b='" + phrase + " a' c=${WEFT_VAR_A}", file: file{Input: path(input)}}
		for err, want := range map[error]bool{
			fmt.Errorf("%s: it is truncated", input):                false,
			fmt.Errorf("%s: no source is named %q", input, phrase):  false,
			fmt.Errorf("%s a: it is truncated", phrase):             false,
			fmt.Errorf("%s b: it is truncated", phrase):             false,
			fmt.Errorf("could not read %q: %s", input, phrase):      true,
			fmt.Errorf("cannot read %s: %w", input, syscall.EACCES): true,
		} {
			if _, got := errors.AsType[workerFault](job.classify(err, started, "draft")); got != want {
				t.Errorf("%v: the worker is blamed: %v", err, got)
			}
		}
	}
	camera := classify(errors.New("no space left: it timed out"), started, "a name='no space left'")
	if _, isWorkers := errors.AsType[workerFault](camera); isWorkers {
		t.Error("the worker is blamed for a camera's name")
	}
}
