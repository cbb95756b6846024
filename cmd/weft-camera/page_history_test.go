//go:build !race

package main

import (
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

func TestTheHistoryShowsCountsAndGapsOnADayOf25Hours(t *testing.T) {
	o := optionsFor(t)
	c, _ := rtpCamera(t, "Shop", lineAcross("Door"), zoneOverPath("Till"))
	berlinMidnight := time.Date(2025, time.October, 25, 22, 0, 0, 0, time.UTC) // before the clocks went back
	fillFolder(t, o.data, c, func(s *store.Store) {
		for hour, quarters := range []int{4, 0, 2, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4} {
			pastHour(s, c, berlinMidnight.Add(time.Duration(hour)*time.Hour), quarters, 3)
		}
	})
	other, _ := rtpCamera(t, "Yard", lineAcross("Hatch"), lineAcross("Gate"))
	other.Classes = []string{"dog"}
	other.Shapes[0].Deleted = berlinMidnight.Add(time.Hour)
	fillFolder(t, o.data, other, func(s *store.Store) { pastHour(s, other, berlinMidnight, 4, 1) })
	r := launch(t, o)
	v := onDesktop(t, "about:blank")
	berlin := emulation.SetTimezoneOverrideParams{TimezoneID: "Europe/Berlin"}
	sendCommand(v.browser, emulation.SetTimezoneOverride, berlin)
	v.do(chromedp.Navigate(r.url + "/?view=history&to=2025-10-26"))

	v.finds(".series", 2)
	v.reads(".line .totals", "in 282 out 94")
	v.reads(".line .meaning", "Counts all objects since Oct 1, 2025, 2:00 PM. Not watched for 1 h 30 min")
	v.reads(".line .legend", "not watched partly watched")
	v.reads(".zone .totals", "entries 282 most inside 5 average inside 2 longest stay 1 min 35 s mean stay 40 s")
	v.sees(`["gap", "partial", "bar.left"].map((name) => $(".chart ." + name).getAttribute("d").split("M").length - 1)
		.join() === "1,1,24"`)
	v.screenshot("day")

	v.tabTo(".line .chart")
	v.press(kb.Home)
	v.reads(".line .readout", "12:00 AM – 1:00 AM in: 12 · out: 4")
	v.press(kb.ArrowRight)
	v.reads(".line .readout", "1:00 AM – 2:00 AM not watched")
	v.press(kb.ArrowRight)
	v.reads(".line .readout", "in: 6 · out: 2 · not watched for 30 min")
	v.click(".zone .segments :nth-child(2)")
	v.hover(".zone .chart", middle)
	v.reads(".zone .readout", "most inside: 5 · average inside: 2")
	v.click(".line summary")
	v.finds(".line tbody tr", 25)
	v.reads(".line tbody tr:nth-child(2)", "Not watched – –")

	evaluate[bool](v.browser, `fetch($(".csv").href).then(async (file) => { window.csv = await file.text() }); true`)
	v.sees(`window.csv?.split("\n").filter((row) => row.includes("Door")).length >= 25 && !csv.includes("Gate")`)

	v.click("button.previous")
	v.reads(".line .totals", "in – out –")
	v.click("button.next")
	v.reads(".line .totals", "in 282")
	v.click(".day")
	v.reads(".line .readout", "Sun, Oct 26 in: 282")
	v.click(".week")
	v.reads(".line .readout", "Oct 20 – Oct 26 in: 282")
	v.choose(fieldNamed("label"), "person")
	v.sees(`$(".csv").href.includes("label=person") && !$("[aria-busy]")`)
	v.reads(".line .totals", "in 282 out 94")
	v.choose(fieldNamed("camera"), "All cameras")
	v.finds(".series", 4)
	v.reads(".series:last-child h2", "Hatch (deleted Oct 26, 2025)")
	v.click(".line .readout a")
	v.sees(`$(".filters [data-field=from] input")?.value === "2025-10-20T00:00"`)

	showsDates := func(dates string) {
		v.sees(`$$(".dates input").map(({value}) => value).join(" ") === "` + dates + `" && !$("[aria-busy]")`)
	}
	v.do(chromedp.Navigate(r.url + "/?view=history&by=day&from=2025-10-24&to=2025-10-28&camera=" + other.ID))
	v.reads(".series:last-child .meaning", "Counted dog (earlier also person) since")
	v.click(".hour")
	showsDates("2025-10-24 2025-10-28")
	v.click(".day")
	v.reads(".line .readout", "Sun, Oct 26")
	v.clickOn(".line .chart", spot{0.3, 0.5})
	v.hover(".line .chart", spot{0.9, 0.1}) // on the way to the button
	v.click(".hour")
	showsDates("2025-10-25 2025-10-25")

	r.change("DELETE", "cameras/"+other.ID, nil)
	v.reads(".history", "This camera is gone")
	v.finds(".series, .csv", 0)
	v.screenshot("gone")
	r.change("DELETE", "cameras/"+c.ID, nil)
	v.click(".history .add-camera")
	v.finds(".adding", 1)
}
