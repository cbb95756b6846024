//go:build !race

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/weft/weft/internal/test/testenv"
)

func TestLoweringALimitAsksFirst(t *testing.T) {
	o := optionsFor(t)
	c, _ := rtpCamera(t, "Street", lineAcross("Door"))
	fillFolder(t, o.data, c, pastEvents(c, time.Now().Add(-72*time.Hour), 2), pastEvents(c, time.Now(), 1))
	r := launch(t, o)
	countEvents := func() int { return len(get[struct{}](r, "events?limit=10")) }
	v := onDesktop(t, r.url+"/?view=settings")

	v.fill(fieldNamed("keep_days"), "2")
	v.click(".storage [type=submit]")
	v.reads(".confirm", "Delete events older than 2 days?")
	v.screenshot("confirm")
	v.click(".confirm .cancel")
	v.fill(fieldNamed("clip_budget"), "500MB")
	v.click(".storage [type=submit]")
	v.click(".agree")
	v.reads(".confirm", "Keep only 500MB of clips?")
	if left := countEvents(); left != 3 {
		t.Errorf("%d events are left before all is agreed", left)
	}
	v.click(".agree")
	v.reads(".storage .outcome", "Saved")
	r.await("old events to go", func() bool { return countEvents() == 1 })

	v.fill(fieldNamed("clip_budget"), "2 GB")
	v.click(".storage [type=submit]")
	v.reads(".storage .outcome", "Saved")
	for _, size := range []string{"plenty", "10", "1,5 GB"} {
		v.fill(fieldNamed("clip_budget"), size)
		v.click(".storage [type=submit]")
		v.reads(".storage .outcome.trouble", "with its unit")
	}

	v.click("nav a")
	v.click(".setup")
	v.fill(fieldNamed("keep_days"), "5") // which is more than when the form opened
	r.change("PATCH", "cameras/"+c.ID, object{"keep_days": 90})
	v.click(".camera-settings [type=submit]")
	v.reads(".confirm", "Delete events older than 5 days?")
}

func TestWhatIsTypedDuringASlowSaveStays(t *testing.T) {
	r, _ := launchOffline(t)
	link := startSlowLink(r)
	v := onDesktop(t, link.url+"/?view=settings")
	for form, name := range map[string]string{".storage ": "keep_days", ".webhook ": "cooldown"} {
		field := form + fieldNamed(name)
		v.fill(field, "40")
		held := link.hold("PATCH")
		v.click(form + "[type=submit]")
		r.await("a save", held.isCaught)
		v.fill(field, "50")
		held.release()
		v.reads(form+".outcome", "not saved yet")
		v.click(form + "[type=submit]")
		v.reads(form+".outcome", "Saved.")
		v.sees(fmt.Sprintf(`$(%q).value === "50"`, field))
	}
}

func TestAlertsAreTestedAndSaved(t *testing.T) {
	var admitted atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer hunter2" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		admitted.Add(1)
	}))
	defer receiver.Close()
	broker := testenv.StartMosquitto(t, "home", "hunter2")
	r, _ := launchOffline(t)
	v := onDesktop(t, r.url+"/?view=settings")

	v.fill(".webhook "+fieldNamed("url"), receiver.URL+"/hook")
	v.click(".webhook .test")
	v.reads(".webhook .outcome.trouble", "403")
	v.fill(".webhook "+fieldNamed("header"), "Authorization: Bearer hunter2")
	v.click(".webhook " + fieldNamed("enabled"))
	v.click(".webhook [type=submit]")
	v.reads(".webhook .outcome", "Saved.")

	v.fill(".mqtt "+fieldNamed("url"), "mqtt://"+broker.Address)
	v.fill(".mqtt "+fieldNamed("user"), "home")
	v.fill(".mqtt "+fieldNamed("password"), "a guess")
	v.click(".mqtt .test")
	v.finds(".mqtt .outcome.trouble", 1)
	v.fill(".mqtt "+fieldNamed("password"), "hunter2")
	v.click(".mqtt " + fieldNamed("enabled"))
	v.click(".mqtt [type=submit]")
	v.reads(".mqtt .outcome", "Saved.")

	v.do(chromedp.Reload())
	for _, form := range []string{".webhook", ".mqtt"} {
		v.click(form + " .test") // with the saved secrets
		v.reads(form+" .outcome", "The test was delivered.")
	}
	v.sees(`$$("input").every(({value}) => !value.includes("hunter2"))`)
	if admitted.Load() != 1 {
		t.Errorf("the webhook has got %d messages", admitted.Load())
	}

	v.click(".mqtt [data-field=password] .check") // which forgets it
	v.click(".mqtt [type=submit]")
	v.reads(".mqtt .outcome", "Saved.")
	v.click("nav [data-views=history]")
	v.reads("#problems", "MQTT")
	v.screenshot("problem")
}
