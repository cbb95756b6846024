//go:build !race

package main

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestEventsAreFilteredByTheAddress(t *testing.T) {
	o := optionsFor(t)
	door, _ := rtpCamera(t, "Door", lineAcross("Step"))
	yard, _ := rtpCamera(t, "Yard", lineAcross("Gate"))
	lastWeek := time.Now().Add(-10 * 24 * time.Hour)
	fillFolder(t, o.data, door, pastEvents(door, time.Now().Add(-time.Hour), 60))
	fillFolder(t, o.data, yard, pastEvents(yard, lastWeek, 6))
	r := launch(t, o)
	v := onDesktop(t, r.url+"/?view=events")
	v.finds(".event", 50)
	v.click(".older")
	v.finds(".event", 66)
	v.finds(".older", 0)

	v.choose(fieldNamed("label"), "car")
	v.finds(".event", 22)
	v.choose(fieldNamed("range"), "Last 7 days")
	v.finds(".event", 20)
	v.choose(fieldNamed("camera"), "Yard")
	v.reads(".results", "No events match")
	v.do(chromedp.Reload())
	v.reads(".results", "No events match")
	v.sees(`$$(".filters select").map((s) => s.selectedOptions[0].text).join() ===
		"Yard,Last 7 days,Any kind,car,Anywhere"`)
	v.goBack()
	v.finds(".event", 20)

	v.click(".clear")
	v.choose(fieldNamed("shape"), "Yard: Gate")
	v.finds(".event", 6)
	v.reads(".event", "Car crossed Gate (in)")
	v.reads(".event .clip", "deleted to make room")
	v.click(".event a")
	v.reads(".player", "This clip was deleted to make room")
	v.screenshot("deleted-clip")
	v.press(kb.Escape)
	v.sees(`!$(".player") && !location.search.includes("event=")`)
	v.choose(fieldNamed("type"), "Appears")
	v.finds(".event", 0)

	until := url.QueryEscape(lastWeek.Add(-90 * time.Second).Format(time.RFC3339))
	v.do(chromedp.Navigate(r.url + "/?view=events&to=" + until))
	v.finds(".event", 4)
	v.finds("[type=datetime-local]", 2)
	v.do(chromedp.Navigate(r.url + "/?event=unknown"))
	v.reads(".player", "no longer kept")
}

func TestNewEventsWaitAndTheirClipsOpenAtTheMoment(t *testing.T) {
	t.Parallel() // since it mostly waits
	o := optionsFor(t)
	c, port := rtpCamera(t, "Street", lineAcross("Door"))
	fillFolder(t, o.data, c, pastEvents(c, time.Now().Add(-time.Hour), 3))
	r := launch(t, o)
	v := onDesktop(t, r.url+"/?view=events&type=cross")
	live := v.inAnotherWindow(r.url)
	v.finds(".event", 3)
	live.hover(".recent .event", middle)

	stopCamera := sendRTP(t, street(t, "6"), port)
	for _, reader := range []visitor{live, v} {
		reader.reads(".reveal", "new")
		reader.finds(".event", 3)
	}
	live.screenshot("held")
	live.hover("h1", middle)
	live.sees(`$$(".event").length > 3 && $(".reveal").hidden`)
	live.sees(`/[1-9]/.test($(".counts .values").innerText)`)
	live.reads(".counts small", "Since midnight · now counts")
	live.do(chromedp.Navigate("about:blank"))

	v.screenshot("new-events")
	v.click(".reveal")
	v.reads(".event .clip", "Still recording")
	v.sees(`$(".event img").naturalWidth > 0`)
	v.click(".event a")
	type moment struct {
		Time   time.Time
		ClipAt float64 `json:"clip_at"`
	}
	event := getOne[moment](r, "events/"+evaluate[string](v.browser, `$(".event").dataset.id`))
	clockShows := func(seconds string) string {
		const condition = `$(".clock").textContent ===
			new Date(%d + %s * 1000).toLocaleTimeString([], {timeStyle: "medium"})`
		return fmt.Sprintf(condition, event.Time.UnixMilli(), seconds)
	}
	intoEvent := fmt.Sprintf(`($(".player video").currentTime - %v)`, event.ClipAt)
	isAtMoment := `$(".player video")?.readyState > 1 && Math.abs` + intoEvent + ` < 0.05 && $(".player .box")`
	v.sees(isAtMoment + ` && $(".player .line text").textContent === "Door" && ` + clockShows("0"))
	v.screenshot("player")

	fetched := evaluate[float64](v.browser, `$(".player video").duration || 0`)
	v.click("button.play")
	v.sees(fmt.Sprintf(`$(".player video").currentTime > %v + 1 && !$(".player .box")`, fetched))
	v.sees(clockShows(intoEvent))
	stopCamera()
	v.sees(`!$(".player .note").innerText`) // so the clip is whole
	v.click(".moment")
	v.sees(isAtMoment)

	v.do(chromedp.Reload())
	v.sees(isAtMoment)
	evaluate[bool](v.browser, `fetch($("a.download").href).then(({headers}) => {
		window.disposition = headers.get("Content-Disposition");
	}); true`)
	v.sees(`/Street.*\d{4}-\d\d-\d\d.*\.mp4/.test(window.disposition)`)
	v.click("button.close")
	v.sees(`!$(".player") && location.search === "?view=events&type=cross"`)
}
