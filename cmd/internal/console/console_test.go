package console_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/cmd/internal/console"
)

func TestMessagesAndStatus(t *testing.T) {
	const erase = "\r\x1b[K"
	for _, c := range []struct {
		name    string
		columns int
		quiet   bool
		want    string
	}{
		{"file", 0, false, "x: note\nx: fault\n"},
		{"quiet terminal", 80, true, "x: fault\n"},
		{"narrow terminal", 5, false, "work\r" + erase + "x: note\nwork\r" + erase + "x: fault\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			screen := &console.Console{Name: "x", Quiet: c.quiet, Out: &out, Columns: func() int { return c.columns }}
			stop := screen.Watch(func() string { return "working" })
			synctest.Wait()
			screen.Printf("note")
			stop()
			screen.Errorf("fault")
			if out.String() != c.want {
				t.Errorf("%s: got %q, want %q", c.name, out.String(), c.want)
			}
		})
	}
}

func TestLaterWatcherCoversEarlier(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		screen := &console.Console{Out: &out, Columns: func() int { return 80 }}
		stopOuter := screen.Watch(func() string { return "o" })
		synctest.Wait()
		stopInner := screen.Watch(func() string { return "i" })
		time.Sleep(300 * time.Millisecond)
		stopInner()
		time.Sleep(150 * time.Millisecond)
		stopOuter()
		if got := strings.NewReplacer("\r", "", "\x1b[K", "").Replace(out.String()); got != "oiio" {
			t.Errorf("drew %q", got)
		}
	})
}

func TestBar(t *testing.T) {
	for share, want := range map[float64]string{
		-1:  "[                    ]   0%",
		0.5: "[==========          ]  50%",
		7:   "[====================] 100%",
	} {
		if got := console.Bar(share); got != want {
			t.Errorf("Bar(%v) = %q, want %q", share, got, want)
		}
	}
}
