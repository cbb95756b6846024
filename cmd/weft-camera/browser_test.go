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

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/weft/weft/internal/test/testenv"
)

type browser struct {
	*testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	t.Helper()
	flags := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Tool(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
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
	const prelude = "const $ = (s) => document.querySelector(s); "
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T]("{ "+prelude+script+" }"))
	if err != nil {
		b.Fatalf("%s: %v", script, err)
	}
	return value
}

func (b browser) sees(condition string) {
	b.Helper()
	end := time.Now().Add(time.Minute)
	for ; !evaluate[bool](b, "Boolean("+condition+")"); time.Sleep(100 * time.Millisecond) {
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
		"-re", "-stream_loop", "30", "-i", clip, "-c", "copy",
		"-rtpflags", "skip_rtcp", "-f", "rtp", fmt.Sprintf("rtp://127.0.0.1:%d?rtcpport=%[1]d", port))
	if err := ffmpeg.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ffmpeg.Wait() }) // it is killed
	return kill
}

func TestABrowserAddsACameraCountsAndPlaysAClip(t *testing.T) {
	b, clip, port := openBrowser(t), street(t, "6"), testenv.FreePort(t)
	r := launch(t, optionsFor(t))
	b.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(r.url), chromedp.Click("#add"),
		chromedp.SendKeys("#adding [name=source]", "clip.mp4\r"))
	b.sees(`$("#adding .trouble").textContent.includes("a source must be")`)
	b.screenshot("adding")
	evaluate[string](b, `$("#adding [name=source]").value = ""`)
	b.do(chromedp.SendKeys("#adding [name=source]", fmt.Sprint("udp://127.0.0.1:", port)),
		chromedp.SendKeys("#adding [name=name]", "<i>Street</i>\r"))
	b.sees(`$("h3")?.textContent === "<i>Street</i>"`)
	sendRTP(t, clip, port)

	const video, canvas = `$("weft-live").shadowRoot.firstChild`, `$("weft-live").shadowRoot.lastChild`
	b.sees(`$("weft-live").dataset.boxes > 0 && ` + video + `.videoWidth === 640`)
	b.sees(fmt.Sprint(`$("weft-live").dataset.at > `, evaluate[float64](b, video+".currentTime")+0.5))
	b.sees(canvas + `.getContext("2d").getImageData(0, 0, 1000, 1000).data.some((byte) => byte > 0)`)

	b.do(chromedp.Click(".draw-line"))
	box := evaluate[struct{ X, Y, Width, Height float64 }](b, `$(".sketch").getBoundingClientRect().toJSON()`)
	x, top, bottom := box.X+0.6*box.Width, box.Y+0.1*box.Height, box.Y+0.95*box.Height
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, x, top, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, bottom, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, x, bottom, chromedp.ButtonLeft))
	b.screenshot("drawing")
	b.do(chromedp.Click(".camera .primary"))
	b.sees(`/[1-9]/.test($(".counts span")?.textContent)`)

	const crossing = `[...document.querySelectorAll("#events button:enabled")]` +
		`.find((row) => row.textContent.includes("crossed Line 1"))`
	b.sees(crossing + `?.firstChild.naturalWidth > 0`)
	b.screenshot("desktop")
	evaluate[bool](b, crossing+".click(); true")
	b.sees(`$("#playing video").currentTime > 0.5`)
	b.screenshot("clip")

	b.do(chromedp.Click("#playing .close"), chromedp.EmulateViewport(390, 844, chromedp.EmulateTouch),
		chromedp.Click(".draw-zone"))
	b.do(chromedp.TapXY(60, 120), chromedp.TapXY(300, 120), chromedp.TapXY(200, 250),
		chromedp.Click(".camera .primary"))
	b.sees(`$(".counts .zones") && document.documentElement.scrollWidth <= 390`)
	b.sees(canvas + ".width <= 390") // so it has been drawn again
	b.screenshot("phone")
}

func TestBothPagesShowACameraLeaveAndReturn(t *testing.T) {
	b, clip, port := openBrowser(t), street(t, "2"), testenv.FreePort(t)
	r := launch(t, optionsFor(t, fmt.Sprint("udp://127.0.0.1:", port)))
	everywhere := shape{"everywhere", [][2]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}}}
	r.call("PUT", "cameras/"+get[status](r, "cameras")[0].ID+"/shapes", shapes{Zones: []shape{everywhere}})
	const live = `$("weft-live")?.dataset`
	b.do(chromedp.EmulateViewport(900, 600), chromedp.Navigate(r.url+"/live/")) // which is websink's own page
	kill := sendRTP(t, clip, port)
	b.sees(live + ".boxes > 0")
	r.await("someone inside", func() bool { return get[status](r, "cameras")[0].Counts["everywhere"]["inside"] > 0 })

	kill()
	b.sees(live + `.online === "false" && ` + live + `.boxes === "0"`)
	b.screenshot("websink-offline")
	b.do(chromedp.Navigate(r.url))
	b.sees(`$(".cover")?.textContent === "No signal" && $(".counts span").textContent === "0 inside"`)
	b.screenshot("app-offline")

	sendRTP(t, clip, port)
	b.sees(live + `.online === "true" && ` + live + ".boxes > 0")
	b.sees(`$(".cover").textContent === "" && /[1-9]/.test($(".counts span").textContent)`)
	b.screenshot("app-back")
}
