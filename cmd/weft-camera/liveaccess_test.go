//go:build !race

package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

// These tests reach websink's own page as people do from afar: by signing in, through a proxy, and over a bad network.

// awkwardToken has all that an address treats specially.
const awkwardToken = "ab+cd/ef9Q== &x=%41é#end"

// playsH264WithBoxes is true once the video itself has played for a second, with boxes drawn in step with it.
const playsH264WithBoxes = `[$("weft-live")].some((live) => {
	const video = live?.shadowRoot?.firstChild, canvas = live?.shadowRoot?.lastChild;
	return live?.dataset.online === "true" && live.dataset.boxes === "1" && video.videoWidth === 768 &&
		video.getVideoPlaybackQuality().totalVideoFrames > 12 && video.played.length > 0 &&
		video.played.end(video.played.length - 1) - video.played.start(video.played.length - 1) > 1 &&
		Math.abs(live.dataset.at - video.currentTime) < 0.5 &&
		canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some((byte) => byte > 0);
})`

// A fixedBox finds the same car in every frame.
type fixedBox struct{}

func (fixedBox) Process(b *buffers.Buffer, out pipeline.Output) error {
	b.Detections = []buffers.Detection{found("car", 200, 100, 300, 200)}
	return out.Push(b)
}

// viewOfCars plays three minutes of H.264.
func viewOfCars(t *testing.T) *output.View {
	t.Helper()
	clip := filepath.Join(t.TempDir(), "cars.mp4")
	cars := testenv.Shared(t, "media/video/car-detection.mp4")
	ffmpeg(t, "-stream_loop", "5", "-i", cars, "-an", "-c", "copy", clip)
	view := &output.View{}
	p, err := pipeline.New([]pipeline.Element{
		&core.FileSrc{Location: clip}, &libav.DecodeBin{}, &fixedBox{}, &output.WebSink{View: view},
	})
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = p.Run(t.Context()) }) // until the test ends
	return view
}

func serveView(t *testing.T, view *output.View, address, token string) *http.Server {
	t.Helper()
	server, err := output.Site{Address: address, Token: token}.Serve(view)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func sendCommand[P any](b browser, command cdp.Command[P, cdp.Empty], params P) {
	b.Helper()
	if _, err := chromedp.Call(b.ctx, command, params); err != nil {
		b.Fatal(err)
	}
}

// seesOnceLoaded is like sees, but for a page that is about to be replaced, in which a script may fail.
func seesOnceLoaded(b browser, condition string) {
	b.Helper()
	script := "{ const $ = (s) => document.querySelector(s); Boolean(" + condition + ") }"
	for end := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](script))
		if holds {
			return
		}
		if time.Now().After(end) {
			b.Fatalf("never saw %s (error: %v)", condition, err)
		}
	}
}

func TestAPhoneSignsInToTheLiveView(t *testing.T) {
	b, view := openBrowser(t), &output.View{}
	server := serveView(t, view, "127.0.0.1:0", awkwardToken)
	address := "http://" + server.Addr + "/?camera=2#events"
	arrived := fmt.Sprintf(`customElements.get("weft-live") && location.href === %q`, address)
	useScheme := func(scheme string) {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		sendCommand(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	}
	useFontSize := func(pixels int64) {
		sizes := &cdppage.FontSizes{Standard: pixels}
		sendCommand(b, cdppage.SetFontSizes, cdppage.SetFontSizesParams{FontSizes: sizes})
	}

	b.do(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile), chromedp.Navigate(address))
	b.sees(`[$("#token"), $("button")].every((target) => target.offsetHeight >= 44)`) // so the style is allowed
	useScheme("light")
	b.screenshot("sign-in-light")

	useFontSize(32)
	b.do(chromedp.SendKeys("#token", "a guess\r"))
	seesOnceLoaded(b, `$("[role=alert]")?.textContent.includes("token is wrong")`)
	b.sees(`getComputedStyle($("#token")).fontSize === "32px" && document.documentElement.scrollWidth <= 360`)
	b.screenshot("sign-in-large-text")
	useFontSize(16)
	b.do(chromedp.SendKeys("#token", awkwardToken+"\r"))
	seesOnceLoaded(b, arrived)

	const newToken = "new+ &x=%41é=="
	_ = server.Close()
	serveView(t, view, server.Addr, newToken)
	seesOnceLoaded(b, `$("[role=alert]")?.textContent.includes("has changed")`)
	useScheme("dark")
	b.screenshot("sign-in-dark")
	b.do(chromedp.Navigate("http://" + server.Addr + "/?token=" + newToken + "&camera=2#events"))
	seesOnceLoaded(b, arrived)
}

func TestTheLiveViewNoticesASilentCutAndRecovers(t *testing.T) {
	b := openBrowser(t)
	cable := testenv.StartCable(t, serveView(t, viewOfCars(t), "127.0.0.1:0", "").Addr)
	b.do(chromedp.EmulateViewport(700, 460), chromedp.Navigate("http://"+cable.Address))
	b.sees(playsH264WithBoxes)

	cable.Cut()
	b.sees(`$("weft-live").dataset.online === "false" && $("weft-live").dataset.boxes === "0"`)
	b.sees(`$("weft-live").shadowRoot.querySelector("p").innerText === "No connection"`)
	b.screenshot("cut")
	for end := time.Now().Add(time.Minute); cable.LostHandshakes() == 0; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("the page does not connect again")
		}
	}

	cable.Mend() // that attempt hangs for good, so the page must give it up too
	b.sees(playsH264WithBoxes)
}

func TestChromiumPlaysTheLiveViewThroughATLSProxy(t *testing.T) {
	b, server := openBrowser(t), serveView(t, viewOfCars(t), "127.0.0.1:0", awkwardToken)
	sendCommand(b, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	b.do(chromedp.Navigate(testenv.StartTLSProxy(t, server.Addr)), chromedp.SendKeys("#token", awkwardToken+"\r"))
	seesOnceLoaded(b, playsH264WithBoxes)
	b.screenshot("chromium")
}

func TestFirefoxPlaysTheLiveViewThroughATLSProxy(t *testing.T) {
	firefox, server := testenv.StartFirefox(t), serveView(t, viewOfCars(t), "127.0.0.1:0", awkwardToken)
	firefox.Navigate(testenv.StartTLSProxy(t, server.Addr) + "/?camera=2#events")
	firefox.Type("#token", awkwardToken+"\r")
	firefox.Await(playsH264WithBoxes)
	firefox.Await(`location.href.endsWith("/?camera=2#events")`)
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), "firefox.png"), firefox.Screenshot(), 0o600); err != nil {
		t.Error(err)
	}
}

func TestTheLiveViewShowsACameraLeaveAndReturn(t *testing.T) {
	b, clip, port := openBrowser(t), street(t, "2"), testenv.FreePort(t)
	r := launch(t, optionsFor(t, fmt.Sprint("udp://127.0.0.1:", port)))
	const live = `$("weft-live")?.dataset`
	b.do(chromedp.Navigate(r.url + "/live/"))
	kill := sendRTP(t, clip, port)
	b.sees(live + ".boxes > 0")
	kill()
	b.sees(live + `.online === "false" && ` + live + `.boxes === "0"`)
	b.sees(`$("weft-live").shadowRoot.querySelector("p").innerText === "Offline"`)
	sendRTP(t, clip, port)
	b.sees(live + `.online === "true" && ` + live + ".boxes > 0")
}
