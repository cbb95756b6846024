package testenv

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// firefoxPrefs keep Firefox on loopback: it looks up no names, uses no proxy, and has its own services off.
const firefoxPrefs = `
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("app.normandy.enabled", false);
user_pref("browser.region.network.url", "");
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

// A Firefox is one tab of a headless Firefox, driven by WebDriver BiDi: https://www.w3.org/TR/webdriver-bidi/.
// It accepts any certificate. Its scripts may use $ for document.querySelector.
type Firefox struct {
	t      testing.TB
	socket *websocket.Conn
	tab    string
	lastID int
}

// object is a JSON object.
type object = map[string]any

// StartFirefox opens an empty tab with a new profile. Firefox stops when the test ends.
func StartFirefox(t testing.TB) *Firefox {
	t.Helper()
	path, profile, port := Tool(t, "firefox-esr"), t.TempDir(), fmt.Sprint(FreePort(t))
	writeFile(t, profile, "user.js", []byte(firefoxPrefs))
	command := exec.Command(path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", port)
	command.Env = append(os.Environ(), "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1")
	startListener(t, command, "127.0.0.1:"+port)

	f := &Firefox{t: t}
	f.connect("ws://127.0.0.1:" + port + "/session")
	f.must("session.new", object{"capabilities": object{"alwaysMatch": object{"acceptInsecureCerts": true}}}, nil)
	var created struct{ Context string }
	f.must("browsingContext.create", object{"type": "tab"}, &created)
	f.tab = created.Context
	return f
}

// connect tries for a while, since Firefox listens a moment before it has that path.
func (f *Firefox) connect(url string) {
	f.t.Helper()
	for end := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		socket, _, err := websocket.Dial(f.t.Context(), url, nil)
		if err == nil {
			socket.SetReadLimit(-1)
			f.socket = socket
			f.t.Cleanup(func() { _ = socket.CloseNow() })
			return
		}
		if time.Now().After(end) {
			f.t.Fatal(err)
		}
	}
}

// Navigate returns once the page has loaded.
func (f *Firefox) Navigate(url string) {
	f.t.Helper()
	f.must("browsingContext.navigate", object{"context": f.tab, "url": url, "wait": "complete"}, nil)
}

// Type presses keys in the element that a CSS selector finds. A "\r" is Enter.
func (f *Firefox) Type(selector, text string) {
	f.t.Helper()
	f.Await(fmt.Sprintf("$(%q).focus(), document.activeElement === $(%[1]q)", selector))
	var presses []object
	for _, key := range text {
		if key == '\r' {
			key = '\ue007' // WebDriver's code for Enter
		}
		presses = append(presses, object{"type": "keyDown", "value": string(key)})
		presses = append(presses, object{"type": "keyUp", "value": string(key)})
	}
	keyboard := object{"type": "key", "id": "keyboard", "actions": presses}
	f.must("input.performActions", object{"context": f.tab, "actions": []object{keyboard}}, nil)
}

// Await waits until a JavaScript expression is true. It may throw until then, and the page may be replaced.
func (f *Firefox) Await(condition string) {
	f.t.Helper()
	for end := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		value, err := f.evaluate("Boolean((" + condition + "))")
		if value == true {
			return
		}
		if time.Now().After(end) {
			text, _ := f.evaluate("document.body.innerText")
			f.t.Fatalf("never saw %s (error: %v) in:\n%v", condition, err, text)
		}
	}
}

// Screenshot returns what the tab shows, as a PNG.
func (f *Firefox) Screenshot() []byte {
	f.t.Helper()
	var picture struct{ Data []byte }
	f.must("browsingContext.captureScreenshot", object{"context": f.tab}, &picture)
	return picture.Data
}

func (f *Firefox) evaluate(expression string) (any, error) {
	var outcome struct {
		Result           struct{ Value any }
		ExceptionDetails *struct{ Text string }
	}
	script := "{ const $ = (s) => document.querySelector(s); " + expression + " }"
	params := object{"expression": script, "target": object{"context": f.tab}, "awaitPromise": false}
	if err := f.call("script.evaluate", params, &outcome); err != nil {
		return nil, err
	}
	if outcome.ExceptionDetails != nil {
		return nil, fmt.Errorf("the script threw %s", outcome.ExceptionDetails.Text)
	}
	return outcome.Result.Value, nil
}

func (f *Firefox) must(method string, params object, result any) {
	f.t.Helper()
	if err := f.call(method, params, result); err != nil {
		f.t.Fatalf("%s: %v", method, err)
	}
}

// call sends a command, and decodes its result unless that is nil. No events are asked for, so the next message is the
// answer.
func (f *Firefox) call(method string, params object, result any) error {
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
	defer cancel()
	f.lastID++
	if err := wsjson.Write(ctx, f.socket, object{"id": f.lastID, "method": method, "params": params}); err != nil {
		return err
	}
	var answer struct {
		Error, Message string
		Result         json.RawMessage
	}
	if err := wsjson.Read(ctx, f.socket, &answer); err != nil {
		return err
	}
	if answer.Error != "" {
		return fmt.Errorf("%s: %s", answer.Error, answer.Message)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(answer.Result, result)
}
