//go:build !race

package main

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// The cameras in these tests are offline, which must not keep their shapes from being edited.

func (v visitor) saveShape() {
	v.Helper()
	v.click(".shape-form [type=submit]")
	v.finds(".shape-form", 0)
}

func checkCorners(t *testing.T, shape store.Shape, want ...spot) {
	t.Helper()
	isNear := func(got []float64, want spot) bool { return math.Hypot(got[0]-want.X, got[1]-want.Y) < 0.008 }
	if !slices.EqualFunc(shape.Points, want, isNear) {
		t.Errorf("%s has the corners %v, want %v", shape.Name, shape.Points, want)
	}
}

func TestShapesAreDrawnAndEditedByMouseAndByTouch(t *testing.T) {
	t.Parallel() // since it mostly waits
	for name, open := range map[string]func(*testing.T, string) visitor{"mouse": onDesktop, "touch": onPhone} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, screen := launchOffline(t)
			v := open(t, r.url+screen)
			editLine(v, r)
			editZone(v, r)
		})
	}
}

func editLine(v visitor, r running) {
	v.click(".adder.line")
	v.drag(spot{0.2, 0.5}, spot{0.8, 0.5})
	v.fill(fieldNamed("name"), "<b>Door</b>")
	v.choose(fieldNamed("one_way"), "Only in")
	v.saveShape()
	v.reads(".shape-list", "<b>Door</b> Line · only in")
	const isAbove = `$$(".overlay text").find((name) => name.textContent === %q).getBBox().y < $(".halo").getBBox().y`
	v.sees(fmt.Sprintf(isAbove, "in"))

	v.click(".shape-list .open")
	v.drag(spot{0.8, 0.5}, spot{0.9, 0.6})
	v.click("button.swap")
	v.saveShape()
	v.sees(fmt.Sprintf(isAbove, "out (wrong way)"))
	line := firstSaved(r).Lines[0]
	checkCorners(v.T, line, spot{0.2, 0.5}, spot{0.9, 0.6})
	if line.Directions.Left != "out" || line.Directions.Right != "in" || line.OneWay != "right" {
		v.Errorf("after a swap, the line is %+v", line)
	}

	v.click(".shape-list .open")
	v.fill(".directions input", "")
	v.sees(`$(".directions input").placeholder === "up"`)
	v.saveShape()
	v.sees(fmt.Sprintf(isAbove, "up (wrong way)"))
}

func editZone(v visitor, r running) {
	v.click(".adder.zone")
	for _, x := range []float64{0.1, 0.5, 0.9} {
		v.clickOn(".surface", spot{x, 0.2})
	}
	v.click(".shape-form [type=submit]")
	v.finds(".shape-form .outcome.trouble", 1) // since its corners are in a row
	v.drag(spot{0.5, 0.2}, spot{0.5, 0.9})
	v.fill(fieldNamed("max_dwell"), "90")
	v.fill(fieldNamed("max_inside"), "3")
	v.click(".classes summary")
	v.click(".classes [value=person]")
	v.saveShape()
	v.reads(".shape-list .zone", "Zone 1 Zone · person · stay up to 1 min 30 s · at most 3")

	v.clickOn(".picture", spot{0.5, 0.3}) // which is inside it
	v.clickOn(".surface", spot{0.85, 0.8})
	v.finds(".corner", 4)
	v.clickOn(".surface", spot{0.1, 0.2})
	v.click(".remove-corner")
	v.saveShape()
	checkCorners(v.T, firstSaved(r).Zones[0], spot{0.5, 0.9}, spot{0.85, 0.8}, spot{0.9, 0.2})
}

func TestAMaskIsDrawnDeletedAndRestoredByKeyboard(t *testing.T) {
	r, screen := launchOffline(t)
	v := onDesktop(t, r.url+screen)
	v.tabTo(".adder.mask")
	v.press(kb.Enter)
	v.tabTo(".place")
	v.press(kb.Enter + kb.ArrowLeft + kb.ArrowLeft)
	v.press(kb.ArrowUp, chromedp.KeyModifiers(chromedp.ModifierShift))
	v.press(kb.Tab + kb.Insert + kb.ArrowRight + kb.Tab + kb.Delete)
	v.tabTo(fieldNamed("name"))
	v.press("Window" + kb.Enter)
	v.reads(".shape-list", "Window Mask")
	checkCorners(t, firstSaved(r).Masks[0], spot{0.28, 0.35}, spot{0.7, 0.4}, spot{0.71, 0.6}, spot{0.3, 0.8})

	v.tabTo(".open")
	v.press(kb.Enter)
	v.sees(`document.activeElement.matches(".corner:first-child")`)
	v.press(kb.ArrowDown + kb.Escape)
	v.tabTo(".confirm .agree")
	v.press(kb.Enter)
	v.tabTo(".delete")
	v.press(kb.Enter)
	v.sees(`document.activeElement.matches(".undo")`)
	if masks := firstSaved(r).Masks; len(masks) > 0 {
		t.Errorf("it has not deleted %v", masks)
	}
	v.press(kb.Enter)
	v.reads(".shape-list", "Window Mask")
	checkCorners(t, firstSaved(r).Masks[0], spot{0.28, 0.35}, spot{0.7, 0.4}, spot{0.71, 0.6}, spot{0.3, 0.8})
}

func TestADoubleClickActsOnce(t *testing.T) {
	r, screen := launchOffline(t, lineAcross("A"), lineAcross("B"))
	link := startSlowLink(r)
	v := onDesktop(t, link.url+screen)

	v.doubleClick(".delete", `$(".undo").checkVisibility() && !$(".delete").ariaDisabled`)
	v.doubleClick(".undo", `$(".delete").checkVisibility() && !$(".undo").ariaDisabled`)
	v.click(".adder.line")
	v.click(".place")
	v.doubleClick(".shape-form [type=submit]", "true")
	v.finds(".shape-list li", 3)

	v.click(".back")
	v.doubleClick(".camera button.pause", `$(".badge").innerText === "Paused" && !$("button.pause").ariaDisabled`)
	v.click(".add-camera")
	other, _ := rtpCamera(t, "")
	v.fill(fieldNamed("source"), other.Source)
	held := link.hold("POST /api/cameras")
	v.doubleClick(".adding [type=submit]", "true")
	v.press(kb.Enter) // by someone who thinks that it has not worked
	held.release()
	v.finds(".camera", 2)

	v.click(".camera + .camera .setup")
	v.doubleClick(".remove", `$(".confirm")`)
	v.doubleClick(".confirm .agree", `$$(".camera").length === 1`)
	v.click("nav [data-views=settings]")
	v.finds(".storage", 1)
	if got, want := link.changes(), "DELETE POST POST PATCH POST DELETE"; got != want {
		t.Errorf("the page has sent %s, want %s", got, want)
	}
}

func TestADoubleTapActsOnce(t *testing.T) {
	r, screen := launchOffline(t, lineAcross("A"), lineAcross("B"))
	link := startSlowLink(r)
	v := onPhone(t, link.url+screen)
	v.doubleTap(".delete", `$(".undo").checkVisibility() && !$(".delete").ariaDisabled`)
	v.click(".back")
	v.finds(".counts li", 1)
	if got := link.changes(); got != "DELETE" {
		t.Errorf("the page has sent %s", got)
	}
}

func TestASlowLinkBringsNoDeletedShapeBack(t *testing.T) {
	r, screen := launchOffline(t, lineAcross("A"), lineAcross("B"), lineAcross("C"))
	link := startSlowLink(r)
	v := onDesktop(t, link.url+screen)
	v.finds(".delete", 3)

	stalePoll, firstDeletion := link.hold("GET /api/cameras"), link.hold("DELETE")
	r.await("a poll", stalePoll.isCaught)
	v.click(".shape-list li:nth-child(1) .delete")
	r.await("a deletion", firstDeletion.isCaught)
	v.click(".shape-list li:nth-child(2) .delete")
	v.finds(".undo", 2)
	firstDeletion.release()
	v.sees(`!$("[aria-disabled=true]")`)

	nextPoll := link.hold("GET /api/cameras") // which is sent once the stale answer has been dealt with
	stalePoll.release()
	r.await("the next poll", nextPoll.isCaught)
	if drawn := evaluate[int](v.browser, `$$(".overlay > g").length`); drawn != 1 {
		t.Errorf("%d shapes are drawn", drawn)
	}
	if lines := firstSaved(r).Lines; len(lines) != 1 || lines[0].Name != "C" {
		t.Errorf("the lines are %v", lines)
	}
}

func TestTwoBrowsersDoNotUndoEachOther(t *testing.T) {
	r, screen := launchOffline(t, lineAcross("Door"))
	first := onDesktop(t, r.url+screen)
	second := first.inAnotherWindow(r.url + screen)
	both := []visitor{first, second}

	for _, v := range both {
		v.click(".open")
	}
	first.fill(fieldNamed("name"), "Gate")
	second.drag(spot{0.6, 0.1}, spot{0.4, 0.2})
	for _, v := range both {
		v.saveShape()
		v.click(".back")
		v.click(".setup")
	}
	first.fill(fieldNamed("name"), "Yard")
	second.click(fieldNamed("muted"))
	for _, v := range both {
		v.click(".camera-settings [type=submit]")
		v.reads(".camera h2", "Yard")
	}

	c := firstSaved(r)
	checkCorners(t, c.Lines[0], spot{0.4, 0.2}, spot{0.6, 0.95})
	if c.Lines[0].Name != "Gate" || !c.Muted {
		t.Errorf("the camera is %+v", c)
	}
}
