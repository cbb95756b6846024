//go:build !race

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/weft/weft/internal/test/testenv"
)

const (
	showsLiveVideo = `$(".badge")?.innerText === "Live" && $("weft-live")?.dataset.boxes > 0 &&
		!$(".cover").innerText && /[1-9]\d* inside/.test($(".counts .zone").innerText) &&
		!$(".camera .trouble").innerText && !$("#connection").innerText`
	claimsNothingLive = `!/\blive\b|inside|fps/i.test($(".with-side > div").innerText)`
)

func TestThePageNeverCallsAStoppedPictureLive(t *testing.T) {
	t.Parallel() // since it mostly waits
	o, clip := optionsFor(t), street(t, "2")
	c, port := rtpCamera(t, "Street", zoneOverPath("Path"))
	fillFolder(t, o.data, c)
	cable := testenv.StartCable(t, strings.TrimPrefix(launch(t, o).url, "http://"))
	v := onDesktop(t, "http://"+cable.Address)
	stopCamera := sendRTP(t, clip, port)
	v.sees(showsLiveVideo)

	stopCamera()
	v.reads(".cover", "No signal")
	v.reads(".summary", "0 of 1 live")
	v.reads(".counts", "Not watching")
	v.screenshot("offline")
	sendRTP(t, clip, port)
	v.sees(showsLiveVideo)

	cable.Cut()
	v.reads("#connection", "No connection")
	v.sees(claimsNothingLive)
	v.screenshot("cut")
	cable.Mend()
	v.sees(showsLiveVideo)
}

func TestAnOpenPageOutlastsAKillAndARestart(t *testing.T) {
	t.Parallel() // since it mostly waits
	o := optionsFor(t)
	o.web.Address = fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	c, port := rtpCamera(t, "Street", lineAcross("Door"), zoneOverPath("Path"))
	fillFolder(t, o.data, c)
	r := spawn(t, o)
	v := onPhone(t, r.url)
	sendRTP(t, street(t, "2"), port)
	v.sees(showsLiveVideo)
	crossing := r.awaitClip("type=cross")

	for range 2 { // the first is a kill
		r.stop()
		v.reads("#connection", "No connection")
		v.sees(claimsNothingLive)
		r = launch(t, o)
		v.sees(showsLiveVideo)
	}
	v.click(".counts .line a")
	v.click("button.day")
	v.sees(`/[1-9]/.test($(".line .totals")?.innerText)`)
	v.do(chromedp.Navigate(r.url + "/?event=" + crossing.ID))
	v.reads(".player h2", "Person crossed Door")
	v.sees(`$(".player video")?.readyState > 1`)
}

func TestOnlyCamerasNearSightAreStreamed(t *testing.T) {
	o := optionsFor(t)
	for i := range 8 {
		c, _ := rtpCamera(t, fmt.Sprint("Camera ", i))
		fillFolder(t, o.data, c)
	}
	v := onPhone(t, launch(t, o).url)
	const first, last = `$(".camera:first-child weft-live")`, `$(".camera:last-child weft-live")`
	v.sees(first + " && !" + last)
	v.locate(".camera:last-child", middle)
	v.sees(last + " && !" + first)
}

func TestAChangedTokenLeadsToSigningInAndBack(t *testing.T) {
	o, port := optionsFor(t), testenv.FreePort(t)
	o.web.Address, o.web.Token = fmt.Sprint("127.0.0.1:", port), "ab+cd/ef9Q=="
	o.web.Hosts = []string{"camera.test"}
	c, _ := rtpCamera(t, "Street")
	fillFolder(t, o.data, c)
	r := launch(t, o)
	screen := fmt.Sprintf("http://camera.test:%d/?view=shapes&camera=%s", port, c.ID)
	v := onDesktop(t, screen+"&token="+o.web.Token)
	v.sees(`$(".adder") && !isSecureContext`)

	r.stop()
	v.reads("#connection", "No connection")
	o.web.Token = "another"
	launch(t, o)
	seesOnceLoaded(v.browser, `$("#token")`)
	v.do(chromedp.SendKeys("#token", "another\r"))
	seesOnceLoaded(v.browser, fmt.Sprintf(`$(".adder") && location.href === %q`, screen))

	v.click(".adder.line")
	v.click(".place")
	v.saveShape()
	v.reads(".shape-list", "Line 1")
}

func TestFirefoxShowsTheAppThroughATLSProxy(t *testing.T) {
	o := optionsFor(t)
	o.web.Token = awkwardToken
	c, port := rtpCamera(t, "Street", lineAcross("Door"), zoneOverPath("Path"))
	fillFolder(t, o.data, c)
	r, firefox := launch(t, o), testenv.StartFirefox(t)
	address := testenv.StartTLSProxy(t, strings.TrimPrefix(r.url, "http://"))
	screenshot := func(name string) {
		must(t, os.WriteFile(filepath.Join(t.ArtifactDir(), name+".png"), firefox.Screenshot(), 0o600))
	}
	sendRTP(t, street(t, "6"), port)
	firefox.Navigate(address)
	firefox.Type("#token", awkwardToken+"\r")
	firefox.Await(showsLiveVideo + ` && $("weft-live").shadowRoot.firstChild.videoWidth === 640 && $(".overlay .line")`)
	screenshot("firefox-live")

	firefox.Navigate(address + "/?view=history&by=day")
	firefox.Await(`$(".chart .bar")`)
	screenshot("firefox-history")
	firefox.Navigate(address + "/?event=" + r.awaitClip("type=cross").ID)
	firefox.Await(`$(".player video")?.readyState > 1 && $(".player video").currentTime > 0 && $(".player .box")`)
	screenshot("firefox-player")
}
