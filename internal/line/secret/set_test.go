package secret_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/line/secret"
)

func TestHide(t *testing.T) {
	for _, c := range []struct{ name, value, message, want string }{
		{"location", "rtmp://host/live/abcd-1234", "no rtmp://host:1935/live/abcd-1234.", "no rtmp://host:1935/...."},
		{"location", "rtmp://host/live/abcd-1234", "abcd-1234 is already publishing", "*** is already publishing"},
		{"location", "rtmp://host/live/room/abcd-1234", "no stream 'abcd-1234'", "no stream '***'"},
		{"location", "rtsps://host/unmarked", `open "rtsps://HOST/unmarked": no`, `open "rtsps://HOST/...": no`},
		{"location", "rtsp://me:a b@c@host/x", "open rtsp://me:a b@c@host/x: no", "open rtsp://host/...: no"},
		{"location", "rtsp://me:a%20b%20c@host", "wrong: a b c", "wrong: ***"},
		{"passphrase", "two words", `s, text=(string)"two\ words"`, `s, text=(string)"***"`},
		{"token", "0123456789", `token="012345": too long`, `token="***": too long`},
		{"line", `rtmpsink location="rtmp://host/live/abcd" sync=false`, "no abcd", "no ***"},

		{"location", "rtmp://host/live/test", "videotestsrc: no test", "videotestsrc: no ***"},
		{"location", "rtmp://host/live/stream", "data stream error: 'stream'", "data stream error: '***'"},
		{"password", "1", `127.0.0.1:1 has password="1"`, `127.0.0.1:1 has password="***"`},
		{"location", "rtmp://host/live/abcd", "see https://elsewhere/page", "see https://elsewhere/page"},
		{"location", "file:///clips/a.mp4", "no file:///clips/a.mp4", "no file:///clips/a.mp4"},
		{"url", "mqtt://broker", "mqtt://broker: refused", "mqtt://broker: refused"},
	} {
		var set secret.Set
		set.Add(c.name, c.value)
		if got := set.Hide(c.message); got != c.want {
			t.Errorf("with %s=%s, %q becomes %q, want %q", c.name, c.value, c.message, got, c.want)
		}
		if again := set.Hide(c.want); again != c.want {
			t.Errorf("%q becomes %q when it is hidden again", c.want, again)
		}
	}
}

func TestNamesAreNotHidden(t *testing.T) {
	var set secret.Set
	set.Add("location", "rtmp://host/live/door")
	set.AddName("door-2")
	set.AddName("rtmp://host/live/door")
	for message, want := range map[string]string{
		"cannot link door-2 to a":  "cannot link door-2 to a",
		"door-2: door is taken":    "door-2: *** is taken",
		"no rtmp://host/live/door": "no rtmp://host/...",
		"no stream named 'door-2'": "no stream named '***-2'",
	} {
		if got := set.Hide(message); got != want {
			t.Errorf("%q becomes %q, want %q", message, got, want)
		}
	}
}

func TestShortenURLsNeedsNoProperty(t *testing.T) {
	got := secret.ShortenURLs("Not Found (404), URL: http://me:pw@a:80/x?y, Redirect to: https://[::1]/signed/abc")
	if want := "Not Found (404), URL: http://a:80/..., Redirect to: https://[::1]/..."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoSpellingOfAPasswordShows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[ -~]{0,6}HUSH[ -~]{0,90}`).Draw(t, "password")
		location := "rtsp://admin:" + password + "@camera/stream"
		for name, value := range map[string]string{"user-pw": password, "location": location} {
			var set secret.Set
			set.Add(name, value)
			message := fmt.Sprintf("%s %[1]q %.80[1]q %s %[2]q %s %s",
				value, password, url.QueryEscape(password), url.PathEscape(password))
			if shown := set.Hide(message); strings.Contains(shown, "HUSH") {
				t.Fatalf("with %s, it shows %s", name, shown)
			}
		}
	})
}
