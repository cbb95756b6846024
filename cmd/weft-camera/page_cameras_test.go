//go:build !race

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/test/onviftest"
	"github.com/weft/weft/internal/test/testenv"
)

func TestACameraIsTestedTrustedAddedAndChanged(t *testing.T) {
	camera, r := testenv.StartMediaMTX(t, street(t, "2")), launch(t, optionsFor(t))
	v := onDesktop(t, r.url)
	v.reads(".empty", "No cameras yet")
	v.screenshot("welcome")
	v.click(".empty .add-camera")
	v.fill(fieldNamed("source"), "rtsp://127.0.0.1:99999/camera")
	v.click(".adding [type=submit]")
	v.reads(".adding > .outcome.trouble", "port")

	v.fill(fieldNamed("name"), "<i>Street</i>")
	v.fill(fieldNamed("source"), camera.SecureURL)
	v.click(".test")
	v.click(".trust")
	v.reads(".confirm code", strings.ToUpper(camera.Fingerprint[:2]+" "+camera.Fingerprint[2:4]))
	v.screenshot("trust")
	v.click(".agree")
	v.reads(".adding", "It works. The picture is 640 × 360.")
	v.sees(`$(".snapshot").getContext("2d").getImageData(100, 100, 1, 1).data[1] > 0`)
	v.screenshot("tested")
	if cameras := get[savedCamera](r, "cameras"); len(cameras) > 0 {
		t.Fatalf("a test has saved %v", cameras)
	}
	v.click(".adding [type=submit]")
	v.reads(".camera .title", "<i>Street</i> Live")
	v.sees(`$("weft-live")?.dataset.boxes > 0`)

	v.click(".setup")
	v.click(fieldNamed("fingerprint")) // which takes the trust back
	v.click(".classes summary")
	v.click(".classes [value=dog]")
	v.fill(fieldNamed("max_rate"), "4")
	v.choose(fieldNamed("sleep"), "Never")
	v.click(".camera-settings [type=submit]")
	v.reads(".camera .trouble", "certificate")
	v.screenshot("untrusted")
	v.click(".camera .trust")
	v.click(".agree")
	v.reads(".badge", "Live")
	c := firstSaved(r)
	if c.Fingerprint != camera.Fingerprint || !slices.Equal(c.Classes, []string{"dog"}) || c.MaxRate != 4 {
		t.Errorf("the camera is %+v", c)
	}

	v.click("button.pause")
	v.reads(".cover", "Paused")
	v.click(".setup")
	v.fill(fieldNamed("source"), camera.URL)
	v.click(".camera-settings [type=submit]")
	v.reads(".camera .address", "rtsp://127.0.0.1")
	v.click("button.pause")
	v.sees(`$(".badge").innerText === "Live" && $("weft-live")?.dataset.at > 0`)
}

func TestARefusedLoginIsTriedAgainOnRequest(t *testing.T) {
	camera, r := testenv.StartLockedCamera(t), launch(t, optionsFor(t))
	v := onDesktop(t, r.url+"/?view=add")
	v.fill(fieldNamed("source"), fmt.Sprintf("rtsp://%s/stream", camera.Address))
	v.fill(fieldNamed("user"), "admin")
	v.fill(fieldNamed("password"), "hunter2")
	v.click(".adding [type=submit]") // with no test
	v.reads(".camera .trouble", "password")
	v.sees(`!document.documentElement.outerHTML.includes("hunter2")`)

	logins := camera.Logins()
	v.click(".retry")
	r.await("another login", func() bool { return camera.Logins() > logins })

	v.click(".setup")
	v.click("[data-field=password] .check") // which forgets it
	v.click(".camera-settings [type=submit]")
	v.finds(".camera", 1)
	if c := firstSaved(r); c.User != "admin" || c.HasPassword {
		t.Errorf("the camera is %+v", c)
	}
}

func TestACameraIsFoundByONVIF(t *testing.T) {
	const uri = "<GetStreamUriResponse><MediaUri><Uri>rtsp://%s/main</Uri></MediaUri></GetStreamUriResponse>"
	address := testenv.StartLockedCamera(t).Address
	replies := map[string]string{"GetStreamUri": fmt.Sprintf(uri, address)}
	camera, r := (&onviftest.Camera{Auth: "digest", Replies: replies}).Start(t), launch(t, optionsFor(t))
	link := startSlowLink(r)
	v := onDesktop(t, link.url+"/?view=add")
	v.fill(fieldNamed("address"), camera.URL) // or else it would probe the real network
	v.sees(fmt.Sprintf(`$(%q).value === %q`, fieldNamed("address"), camera.URL))
	if sent := link.changes(); sent != "" {
		t.Fatalf("unasked, the page has sent %s", sent)
	}
	v.click(".discovery [type=submit]")

	v.fill(".devices "+fieldNamed("user"), onviftest.User)
	v.fill(".devices "+fieldNamed("password"), "a guess")
	v.click(".devices [type=submit]")
	v.finds(".devices .outcome.trouble", 1)
	v.fill(".devices "+fieldNamed("password"), onviftest.Password)
	v.click(".devices [type=submit]")
	v.reads(".devices", "main H264 · 1920 × 1080 Use sub H264 · 640 × 360")
	v.click(".use")
	v.screenshot("found")
	v.click(".adding [type=submit]")
	v.reads(".camera .address", address)
	if c := firstSaved(r); c.User != onviftest.User || !c.HasPassword {
		t.Errorf("the camera is %+v", c)
	}
}
