//go:build linux && cgo

package e2e

import (
	"os"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestFirstSignalDrains(t *testing.T) {
	signals := map[string]os.Signal{"SIGINT": os.Interrupt, "SIGTERM": syscall.SIGTERM}
	each(newDesk(t), signals, func(d desk, s os.Signal) {
		// The clock holds the queue full, so that there is always something in flight.
		p := d.command("pipe-launch --stats stats.json -v videotestsrc" +
			" ! queue max-size-buffers=10 ! identity sync=true ! jsonsink").start()
		p.untilWritten(&p.stderr, "to=jsonsink0").signal(s).exits(0, "finishing what is in flight")
		stats := d.stats()
		made, got := stats.Elements["queue0"].Buffers, len(d.results(p.stdout.String()))
		if made == 0 || int64(got) != made || stats.Frames != made {
			d.Errorf("%d frames were made, %d counted and %d written", made, stats.Frames, got)
		}
	})
}

func TestSecondSignalAborts(t *testing.T) {
	d := newDesk(t)
	unread, stdout, err := os.Pipe()
	d.must(err)
	defer unread.Close()
	defer stdout.Close()
	p := d.command("pipe-launch --stats stats.json videotestsrc" +
		" ! video/x-raw,width=1280,height=720 ! filesink location=-")
	p.Stdout = stdout
	p.start().until("began a frame that the pipe cannot hold", func() bool {
		waiting, _ := unix.IoctlGetInt(int(unread.Fd()), unix.TIOCINQ)
		return waiting > 0
	})
	p.signal(os.Interrupt).untilWritten(&p.stderr, "interrupt again to abort")
	time.Sleep(200 * time.Millisecond) // or it would be taken for an echo of the first
	p.signal(os.Interrupt).exits(1, "pipe-launch: aborted")
	if s := d.stats(); s.Elements["filesink0"].Buffers != 1 {
		t.Errorf("got %+v", s)
	}
}
