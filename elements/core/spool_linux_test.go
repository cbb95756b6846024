package core_test

import (
	"errors"
	"io"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/pipeline"
)

func TestAnUnreadPipeHoldsNoLiveLineUp(t *testing.T) {
	inFolder(t)
	if err := syscall.Mkfifo("pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	// Thirty such frames are more than may wait.
	p := parse(
		t,
		"videotestsrc is-live=true num-buffers=30 ! video/x-raw,format=GRAY8,width=2048,height=2048,framerate=500/1"+
			" ! filesink location=pipe",
	)
	ended := make(chan error)
	go func() { ended <- p.Run(t.Context()) }()
	pipe, err := os.Open("pipe")
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	for p.Stats().Frames < 30 {
		time.Sleep(time.Millisecond)
	}
	size, _ := io.Copy(io.Discard, pipe)
	wantError(t, <-ended, "buffers are lost")
	if frames := size / (2048 * 2048); size%(2048*2048) != 0 || frames+p.Stats().Dropped != 30 {
		t.Errorf("%d bytes came, and %d frames were dropped", size, p.Stats().Dropped)
	}
}

func TestAFileInABranchWaitsForAPipe(t *testing.T) {
	inFolder(t)
	if err := syscall.Mkfifo("pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	p := parse(t, "funnel name=all open=true ! filesink location=pipe")
	file, err := p.Branch("videotestsrc num-buffers=24 ! video/x-raw,format=GRAY8,width=2048,height=2048 ! all.")
	if err != nil {
		t.Fatal(err)
	}
	wait := runUntilBranchEnds(t, p, file)
	pipe, err := os.Open("pipe")
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	for p.Stats().Elements["filesink0"].Buffers < 17 { // which is more than may wait
		time.Sleep(time.Millisecond)
	}
	size, _ := io.Copy(io.Discard, pipe)
	if err := wait(); err != nil || size != 24*2048*2048 {
		t.Errorf("%d bytes came: %v", size, err)
	}
}

// runUntilBranchEnds starts a pipeline and its branch. The function that it returns waits for both.
func runUntilBranchEnds(t *testing.T, p, branch *pipeline.Pipeline) (wait func() error) {
	ended := make(chan error, 2)
	go func() { ended <- p.Run(t.Context()) }()
	go func() {
		defer p.Stop()
		ended <- branch.Run(t.Context())
	}()
	return func() error { return errors.Join(<-ended, <-ended) }
}
