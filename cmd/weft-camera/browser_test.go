//go:build !race

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/weft/weft/internal/test/testenv"
)

type browser struct {
	*testing.T
	ctx context.Context
}

// openBrowser starts a Chromium that reaches only loopback. By the name camera.test, that is not a secure context.
func openBrowser(t *testing.T) browser {
	t.Helper()
	flags := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Tool(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP camera.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("accept-lang", "en-US"), chromedp.Env("LANGUAGE=en_US"), // for how dates are written
		chromedp.WSURLReadTimeout(time.Minute))
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, flags...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func evaluate[T any](b browser, script string) T {
	b.Helper()
	const prelude = "const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)]; "
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T]("{ "+prelude+script+" }"))
	if err != nil {
		b.Fatalf("%s: %v", script, err)
	}
	return value
}

func (b browser) sees(condition string) {
	b.Helper()
	end := time.Now().Add(time.Minute)
	for ; !evaluate[bool](b, "Boolean("+condition+")"); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			b.Fatalf("never saw %s in:\n%s", condition, evaluate[string](b, "document.body.innerText"))
		}
	}
}

// screenshot leaves a picture for "go test -artifacts".
func (b browser) screenshot(name string) {
	b.Helper()
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if err != nil || os.WriteFile(filepath.Join(b.ArtifactDir(), name+".png"), picture, 0o600) != nil {
		b.Errorf("no screenshot: %v", err)
	}
}

// sendRTP makes a camera of a clip that has its parameter sets in band, since FFmpeg 5.1 cannot loop through a filter
// that adds them.
func sendRTP(t *testing.T, clip string, port int) (kill func()) {
	t.Helper()
	ctx, kill := context.WithCancel(t.Context())
	ffmpeg := exec.CommandContext(ctx, testenv.Tool(t, "ffmpeg"),
		"-re", "-stream_loop", "90", "-i", clip, "-c", "copy",
		"-rtpflags", "skip_rtcp", "-f", "rtp", fmt.Sprintf("rtp://127.0.0.1:%d?rtcpport=%[1]d", port))
	if err := ffmpeg.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ffmpeg.Wait() }) // it is killed
	return kill
}
