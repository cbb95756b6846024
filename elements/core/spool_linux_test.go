package core_test

import (
	"io"
	"os"
	"syscall"
	"testing"
	"time"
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
