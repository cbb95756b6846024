//go:build cgo

package gst_test

import (
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/internal/test/testenv"
)

// weston starts a compositor with no screen, for waylandsink to find.
func weston(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("XDG_RUNTIME_DIR", folder)
	t.Setenv("WAYLAND_DISPLAY", "weft")
	server := exec.Command(
		testenv.Tool(t, "weston"),
		"--backend=headless-backend.so",
		"--shell=kiosk-shell.so",
		"--socket=weft",
		"--no-config",
	)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		_ = server.Wait()
	})
	for range 1000 {
		if _, err := os.Stat(folder + "/weft"); err == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatal("weston did not start")
}

func TestDisplay(t *testing.T) {
	weston(t)
	file := clip(t, 1, 0.1)
	t.Run("a file", func(t *testing.T) {
		began := time.Now()
		s := run(t, "filesrc location=%s ! qtdemux name=mdemux mdemux.video_0 ! queue ! ffdec_h264 ! waylandsink", file)
		// Load can only make it later.
		if took := time.Since(began); s.Frames != 25 || took < 900*time.Millisecond {
			t.Errorf("it showed %d frames in %v, want 25 at the clip's pace", s.Frames, took)
		}
	})
	t.Run("RTP", func(t *testing.T) {
		probe, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		port := probe.LocalAddr().(*net.UDPAddr).Port
		probe.Close()
		p := parse(
			t,
			`udpsrc address=127.0.0.1 port=%d ! `+
				`application/x-rtp,payload=96,media="video",encoding-name="H264",clock-rate="90000" ! `+
				`rtph264depay ! h264parse ! ffdec_h264 ! waylandsink`,
			port,
		)
		sender := parse(
			t,
			"filesrc location=%s ! qtdemux ! h264parse ! rtph264pay ! udpsink host=127.0.0.1 port=%d",
			file,
			port,
		)
		sent := make(chan error, 1)
		go func() {
			_, _ = p.Element("udpsrc0").(*rtp.UDPSrc).Addr(t.Context()) // Run reports a failure
			sent <- sender.Run(t.Context())
		}()
		if err := interrupt(t.Context(), p, 5, p.Stop); err != nil {
			t.Error(err)
		}
		if err := <-sent; err != nil {
			t.Error(err)
		}
	})
}
