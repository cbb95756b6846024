//go:build !race

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// A visitor uses the app's page in one tab, with a real mouse and keyboard, or else with a finger.
type visitor struct {
	browser
	hasTouch bool
}

// A spot is a place in the window, in pixels, or on a picture, in fractions of it.
type spot struct{ X, Y float64 }

func onDesktop(t *testing.T, url string) visitor {
	t.Helper()
	return visitor{browser: openBrowser(t)}.start(url, chromedp.EmulateViewport(1280, 800))
}

func onPhone(t *testing.T, url string) visitor {
	t.Helper()
	screen := chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile, chromedp.EmulateTouch)
	return visitor{browser: openBrowser(t), hasTouch: true}.start(url, screen)
}

func (v visitor) inAnotherWindow(url string) visitor {
	v.Helper()
	ctx, cancel := chromedp.NewContext(v.ctx)
	v.Cleanup(cancel)
	return visitor{browser: browser{v.T, ctx}}.start(url, chromedp.EmulateViewport(1280, 800))
}

// start opens a page. The test fails if a script throws, or breaks the content security policy.
func (v visitor) start(url string, screen chromedp.Action[chromedp.Void]) visitor {
	v.Helper()
	v.do(screen)
	sendCommand(v.browser, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	messages, faults := chromedp.Console(v.ctx), make(chan string, 1)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy") {
				faults <- fmt.Sprintf("%s:%d: %s", message.URL, message.Line+1, message.Text)
				return
			}
		}
	}()
	v.Cleanup(func() {
		if len(faults) > 0 {
			v.Error(<-faults)
		}
	})
	v.do(chromedp.Navigate(url))
	return v
}

// reads waits until the first element that a selector finds shows some words.
func (v visitor) reads(selector, words string) {
	v.Helper()
	const condition = `$(%q)?.checkVisibility() && $(%[1]q).innerText.replace(/\s+/g, " ").includes(%q)`
	v.sees(fmt.Sprintf(condition, selector, words))
}

// finds waits until a selector finds just so many elements that are shown.
func (v visitor) finds(selector string, count int) {
	v.Helper()
	v.sees(fmt.Sprintf(`$$(%q).filter((element) => element.checkVisibility()).length === %d`, selector, count))
}

// locate scrolls to an element, and returns where some part of it is once nothing covers that.
func (v visitor) locate(selector string, part spot) spot {
	v.Helper()
	const script = `((element, across, down) => {
		if (!element || element.disabled || element.ariaDisabled === "true") return null;
		element.scrollIntoView({block: "nearest"});
		const box = element.getBoundingClientRect(), x = box.x + across * box.width, y = box.y + down * box.height;
		return element.contains(document.elementFromPoint(x, y)) ? {x, y} : null;
	})($(%q), %v, %v)`
	v.sees("window.located = " + fmt.Sprintf(script, selector, part.X, part.Y))
	return evaluate[spot](v.browser, "window.located")
}

var middle = spot{0.5, 0.5}

func (v visitor) click(selector string) {
	v.Helper()
	v.clickOn(selector, middle)
}

func (v visitor) clickOn(selector string, part spot) {
	v.Helper()
	if v.hasTouch {
		time.Sleep(400 * time.Millisecond) // as a person does, or this tap and the last one are a double tap
	}
	v.clickAt(v.locate(selector, part), 1)
}

// clickAt makes one of a series of clicks. A finger's taps are counted by the browser.
func (v visitor) clickAt(at spot, number int) {
	v.Helper()
	if v.hasTouch {
		v.do(chromedp.TapXY(at.X, at.Y))
	} else {
		v.do(chromedp.MouseClickXY(at.X, at.Y, chromedp.ClickCount(number)))
	}
}

// doubleClick lets a condition come true between the two clicks, so that the second lands on whatever is there by then.
func (v visitor) doubleClick(selector, between string) {
	v.Helper()
	at := v.locate(selector, middle)
	v.clickAt(at, 1)
	v.sees(between)
	v.clickAt(at, 2)
}

// doubleTap is doubleClick for a finger. Its touches carry their own times, so they are quick on any machine.
func (v visitor) doubleTap(selector, between string) {
	v.Helper()
	at, now := v.locate(selector, middle), float64(time.Now().UnixMilli())/1000
	tap := func(seconds float64) {
		sendCommand(v.browser, input.DispatchTouchEvent, input.DispatchTouchEventParams{
			Type:        input.DispatchTouchEventTypeTouchStart,
			TouchPoints: []*input.TouchPoint{{X: at.X, Y: at.Y}},
			Timestamp:   input.TimeSinceEpoch(seconds),
		})
		sendCommand(v.browser, input.DispatchTouchEvent, input.DispatchTouchEventParams{
			Type:        input.DispatchTouchEventTypeTouchEnd,
			TouchPoints: []*input.TouchPoint{},
			Timestamp:   input.TimeSinceEpoch(seconds + 0.03),
		})
	}
	tap(now)
	v.sees(between)
	tap(now + 0.15)
}

func (v visitor) hover(selector string, part spot) {
	v.Helper()
	at := v.locate(selector, part)
	v.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at.X, at.Y))
}

// drag goes from one part of the shape editor's picture to another.
func (v visitor) drag(from, to spot) {
	v.Helper()
	end, start := v.locate(".surface", to), v.locate(".surface", from)
	if !v.hasTouch {
		v.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, start.X, start.Y, chromedp.ButtonLeft),
			chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, end.X, end.Y, chromedp.ButtonLeft),
			chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, end.X, end.Y, chromedp.ButtonLeft))
		return
	}
	for _, step := range []input.DispatchTouchEventParams{
		{Type: input.DispatchTouchEventTypeTouchStart, TouchPoints: []*input.TouchPoint{{X: start.X, Y: start.Y}}},
		{Type: input.DispatchTouchEventTypeTouchMove, TouchPoints: []*input.TouchPoint{{X: end.X, Y: end.Y}}},
		{Type: input.DispatchTouchEventTypeTouchEnd, TouchPoints: []*input.TouchPoint{}},
	} {
		sendCommand(v.browser, input.DispatchTouchEvent, step)
		time.Sleep(150 * time.Millisecond) // or it is a fling, which the next tap would only stop
	}
}

// fieldNamed returns the selector of a form's control, by the server's name for its value.
func fieldNamed(name string) string { return fmt.Sprintf("[data-field=%s] :is(input, select)", name) }

// fill types over what a field holds.
func (v visitor) fill(selector, text string) {
	v.Helper()
	v.locate(selector, middle)
	evaluate[bool](v.browser, fmt.Sprintf(`$(%q).focus(); $(%[1]q).select(); true`, selector))
	sendCommand(v.browser, input.InsertText, input.InsertTextParams{Text: text})
}

// choose picks from a list, which is the browser's own and so out of the mouse's reach.
func (v visitor) choose(selector, text string) {
	v.Helper()
	option := fmt.Sprintf(`[...$(%q)?.options ?? []].find((option) => option.text === %q)`, selector, text)
	v.sees(option)
	evaluate[bool](v.browser, fmt.Sprintf(`%s.selected = true;
		["input", "change"].every((type) => $(%q).dispatchEvent(new Event(type, {bubbles: true})))`, option, selector))
}

func (v visitor) press(keys string, options ...chromedp.KeyOption) {
	v.Helper()
	v.do(chromedp.KeyEvent(keys, options...))
}

func (v visitor) goBack() {
	v.Helper()
	evaluate[bool](v.browser, "history.back(); true")
}

// tabTo presses Tab until an element has the focus.
func (v visitor) tabTo(selector string) {
	v.Helper()
	v.sees(fmt.Sprintf(`$(%q)?.checkVisibility()`, selector))
	for range 100 {
		if evaluate[bool](v.browser, fmt.Sprintf(`document.activeElement.matches(%q)`, selector)) {
			return
		}
		v.press("\t")
	}
	v.Fatalf("Tab never reaches %s", selector)
}
