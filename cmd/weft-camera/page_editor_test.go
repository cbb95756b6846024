//go:build !race

package main

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

func TestNoDrawingIsLostByAccident(t *testing.T) {
	r, screen := launchOffline(t, lineAcross("Door"))
	v := onDesktop(t, r.url+screen)
	v.click(".open")
	v.finds(".shape-form", 1)
	v.goBack()
	v.finds(".adder", 3)

	v.click(".adder.zone")
	v.click(".place")
	v.click(".classes summary")
	v.press(kb.Escape)
	v.sees(`!$(".classes details").open && !$(".confirm")`)
	for _, leave := range []func(){
		v.goBack,
		func() { v.press(kb.Escape) },
		func() { v.click(".back") },
		func() { v.click("nav [data-views=events]") },
	} {
		leave()
		v.click(".confirm .cancel")
		v.sees(`!$(".confirm") && $$(".corner").length === 4 && location.search.includes("shape=zone")`)
	}
	v.goBack()
	v.click(".confirm .agree")

	v.click(".delete")
	v.finds(".undo", 1)
	v.click(".back")
	v.click(".edit")
	v.click(".deleted-shapes summary")
	v.reads(".deleted-shapes li", "Door")
	v.screenshot("deleted")
	v.click(".restore")
	v.reads(".shape-list", "Door Line")
	v.finds(".deleted-shapes", 0)
}

func TestAPausedPortraitCameraIsEditedOnAPhone(t *testing.T) {
	o, line := optionsFor(t), lineAcross("Door")
	line.Points, line.OneWay = [][]float64{{0.8, 0.3}, {0.8, 0.9}}, "right"
	c, _ := rtpCamera(t, "Hall", line)
	c.Paused = true
	fillFolder(t, o.data, c, func(s *store.Store) {
		e := store.Event{ID: store.NewID(), Camera: c.ID, Time: time.Now(), Width: 360, Height: 640}
		e.Type = store.Appear
		s.AddEvents(e)
	})
	v := onPhone(t, launch(t, o).url+"/?view=shapes&camera="+c.ID)
	v.reads(".cover", "no live picture to draw on")
	v.sees(`Math.abs($(".picture").clientWidth / $(".picture").clientHeight - 360 / 640) < 0.01`)
	v.sees(`$$(".direction .outline").map((arrow) => arrow.getBoundingClientRect().top)
		.every((top) => $(".forbidden text").getBoundingClientRect().bottom < top)`)

	v.click(".adder.zone")
	v.clickOn(".surface", spot{0.2, 0.2})
	v.finds(".corner", 1)
	v.sees(`$(".shape-form [type=submit]").getBoundingClientRect().bottom <= innerHeight`)
	v.screenshot("portrait")
	evaluate[float64](v.browser, "window.scrolledBefore = scrollY")
	v.drag(spot{0.5, 0.8}, spot{0.5, 0.4})
	v.sees("scrollY > scrolledBefore + 50")
	v.finds(".corner", 1)
	v.screenshot("scrolled")
}
