//go:build !race

package main

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// layoutFaults lists what sticks out of the window or its own box, what is too small to tap, and what overlaps.
const layoutFaults = `(() => {
	const faults = [], root = $("dialog[open]") ?? document.body;
	const name = (element) => element.outerHTML.slice(0, 90);
	const shown = (selector) => [...root.querySelectorAll(selector)].filter((element) => element.checkVisibility());
	const layerOf = (element) => element.closest(".floating, .shape-form footer"); // these float over the rest
	if (document.documentElement.scrollWidth > %d) faults.push("it scrolls sideways");
	for (const element of shown("h1, h2, p, li, a, button:not(.corner), label, .card")) {
		const isOutside = element.getBoundingClientRect().right > %[1]d;
		const spills = element.scrollWidth > element.clientWidth + 1;
		if (isOutside || spills) faults.push("too wide: " + name(element));
	}
	const targets = shown("a, button:not(.corner), select, summary, .check, input:not([type=checkbox])");
	for (const [index, target] of targets.entries()) {
		const a = target.getBoundingClientRect();
		if (Math.min(a.width, a.height) < 43.9) faults.push("too small: " + name(target));
		for (const other of targets.slice(0, index).filter((other) => layerOf(other) === layerOf(target))) {
			const b = other.getBoundingClientRect();
			const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
			const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
			if (across > 1 && down > 1) faults.push(name(target) + " overlaps " + name(other));
		}
	}
	return faults;
})()`

// A look is a way to show the page.
type look struct {
	name, scheme            string
	width, height, fontSize int64
}

var looks = []look{
	{"desktop-light", "light", 1280, 800, 16},
	{"desktop-dark", "dark", 1280, 800, 16},
	{"phone-light", "light", 360, 1200, 16},
	{"phone-dark", "dark", 360, 1200, 16},
	{"phone-large-text", "light", 360, 2000, 32},
}

// checkLooks checks the layout of what is shown in each look. With -artifacts it also takes their pictures.
func (v visitor) checkLooks(screen string) {
	v.Helper()
	for _, l := range looks {
		scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: l.scheme}}
		sizes := &cdppage.FontSizes{Standard: l.fontSize, Fixed: l.fontSize}
		sendCommand(v.browser, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme})
		sendCommand(v.browser, cdppage.SetFontSizes, cdppage.SetFontSizesParams{FontSizes: sizes})
		v.do(chromedp.EmulateViewport(l.width, l.height, chromedp.EmulateMobile))
		v.sees(fmt.Sprintf(`getComputedStyle(document.documentElement).fontSize === "%dpx"`, l.fontSize))
		for _, fault := range evaluate[[]string](v.browser, fmt.Sprintf(layoutFaults, l.width)) {
			v.Errorf("%s, %s: %s", screen, l.name, fault)
		}
		if flag.Lookup("test.artifacts").Value.String() == "true" {
			v.screenshot(screen + "-" + l.name)
		}
	}
}

func TestEveryScreenFitsADesktopAndAPhoneWithLargeText(t *testing.T) {
	o := optionsFor(t)
	c, port := rtpCamera(t, "Front door", lineAcross("Entrance"), zoneOverPath("Forecourt"))
	c.Classes = []string{"person"}
	fillFolder(t, o.data, c, func(s *store.Store) {
		year, month, day := time.Now().Date()
		yesterday := time.Date(year, month, day-1, 0, 0, 0, 0, time.Local)
		for hour := range 24 {
			quarters := min(max(hour-6, 5-hour, 0)*2, 4) // with a gap, and an hour on each side that is half watched
			people := int64(1 + min(hour/2, 24-hour))
			pastHour(s, c, yesterday.Add(time.Duration(hour)*time.Hour), quarters, people)
		}
	})
	other, _ := rtpCamera(t, "TheCameraBehindTheGarageWithoutAnySpaceInItsName", lineAcross("Gate"))
	fillFolder(t, o.data, other, pastEvents(other, time.Now().Add(-48*time.Hour), 2))
	r := launch(t, o)
	v := onDesktop(t, r.url)
	sendRTP(t, street(t, "6"), port)
	v.sees(showsLiveVideo + ` && $(".event.cross img")?.naturalWidth > 0`)
	v.checkLooks("live")

	for _, step := range []struct{ screen, click, shows string }{
		{"shapes", ".edit", "weft-live[data-at]"},
		{"line", ".line .open", ".corner"},
		{"", ".shape-form .cancel", ".adder"},
		{"zone", ".zone .open", ".corner"},
		{"events", "nav [data-views=events]", ".event"},
		{"player", ".event.cross a", ".player .picture[style]"},
		{"", "button.close", "body:not(:has(.player))"},
		{"", "nav [data-views=history]", ".series"},
		{"", "button.previous", ".all-series:not([aria-busy])"},
		{"history", "h1", ".series"},
		{"settings", "nav [data-views=settings]", ".mqtt"},
		{"", "nav a", ".camera"},
		{"add", ".add-camera", ".adding"},
		{"", ".back", ".camera"},
		{"camera", ".setup", ".camera-settings"},
		{"remove", ".remove", ".confirm"},
	} {
		v.click(step.click)
		v.sees(fmt.Sprintf("$(%q)?.checkVisibility()", step.shows))
		if step.screen != "" {
			v.checkLooks(step.screen)
		}
	}
}
