package secret_test

import (
	"slices"
	"testing"

	"github.com/weft/weft/internal/line/secret"
)

func TestInFindsEachKindOfSecret(t *testing.T) {
	for _, c := range []struct {
		name, value string
		want        []string
	}{
		{"user-pw", "two words", []string{"two words"}},
		{"user_pw", "abc", []string{"abc"}},
		{"password", "abc", []string{"abc"}},
		{"proxy-pw", "abc", []string{"abc"}},
		{"passphrase", "abc", []string{"abc"}},
		{"token", "abc", []string{"abc"}},
		{"signaller::auth-token", "abc", []string{"abc"}},
		{"secret-access-key", "abc", []string{"abc"}},
		{"stream", "abc", []string{"abc"}},
		{"streamid", "#!::r=abc,m=publish", []string{"#!::r=abc,m=publish"}},
		{"key", "0123abcd", []string{"0123abcd"}},
		{"extra-headers", `h,Accept=video,Authorization=(string)"Bearer abc"`, []string{"Bearer abc"}},
		{"location", "rtsp://admin:abc@door/stream", []string{"abc"}},
		{"location", "rtsp://admin:1/b@c#d e@door:554/stream", []string{"1/b@c#d e"}},
		{"location", "rtsp://me@example.org:abc@door/stream", []string{"abc"}},
		{"location", "rtsp://admin:${WEFT_VAR_PW}@door/stream", []string{"${WEFT_VAR_PW}"}},
		{"location", "rtsp://door/user=admin&password=abc&channel=1", []string{"abc"}},
		{"location", "http://door/video.cgi?usr=admin&pwd=abc", []string{"abc"}},
		{"location", "https://cdn/a.m3u8?expires=1&X-Amz-Signature=abc&key=def", []string{"abc", "def"}},
		{"location", "rtmp://host/live/abc", []string{"abc"}},
		{"location", "RTMPS://u:abc@host:443/live/def?token=ghi", []string{"abc", "def", "ghi"}},
		{"location", "rtmp://host/live/abc live=1 pubPasswd=def", []string{"abc", "def"}},
		{"uri", "srt://host:9000?streamid=#!::r=abc&passphrase=def&latency=200", []string{"#!::r=abc", "def"}},
		{"url", "mqtts://weft:abc@broker", []string{"abc"}},
		{"turn-servers", `<"turn://a:abc@one", "turn://b:def@two">`, []string{"abc", "def"}},
		{"video-sink", `srtsink uri=srt://host passphrase="a b c"`, []string{"a b c"}},
		{"line", `flvmux ! rtmpsink location="rtmp://host/live/abc" sync=false`, []string{"abc"}},
		{"sink-properties", "p,sync=false,passphrase=(string)abc", []string{"abc"}},
		{"caps", "application/x-srtp, srtp-key=(buffer)0123abcd, roc=0", []string{"0123abcd"}},
		{"location", "http://door/video.cgi?auth=YWRtaW46MTEK&pwd=1", []string{"YWRtaW46MTEK", "1"}},
		{"password", "a b=c", []string{"a b=c"}},
		{"proxy", "admin:abc@proxy:3128", []string{"abc"}},
		{"location", "admin:abc@door/stream", []string{"abc"}},
		{"location", "rtsp:/admin:abc@door/stream", []string{"/admin:abc"}},
		{"url", "weft:abc@10.0.0.5", []string{"abc"}},
		{"url", "http://home:8123/api/webhook/front-door", []string{"front-door"}},
		{"url", "https://chat/api/webhooks/12345678/abc?wait=true", []string{"12345678/abc"}},
		{"url", "https://chat/services/T01/B02/a1b2c3d4e5", []string{"a1b2c3d4e5"}},
		{"url", "https://cloud/api/alert?code=abcdefghijklmnopqrstuvw==", []string{"abcdefghijklmnopqrstuvw"}},
		{"headers", "Authorization: Basic YWJjZA==", []string{"Basic YWJjZA=="}},
		{"headers", "X-Shop: north, X-Api-Key: abc, X-Auth:def", []string{"abc", "def"}},

		{"url", "http://127.0.0.1:1880/v1/alerts/hook", nil},
		{"location", "https://host/hooks/a1b2c3d4e5.mp4", nil},
		{"headers", "X-Shop: north", nil},
		{"password", "", nil},
		{"location", "http://door/video.cgi?auth=basic&sign=false", nil},
		{"password-file", "/etc/weft/password", nil},
		{"key", "client.key", nil},
		{"pass", "qual", nil},
		{"key-int-max", "30", nil},
		{"user-id", "admin", nil},
		{"location", "door-12:30@2x.mp4", nil},
		{"location", `C:\clips@home/a.mp4`, nil},
		{"location", "clips/password=abc@2x.mp4", nil},
		{"location", "rtsp://admin@door/cam/realmonitor?channel=1&subtype=0", nil},
		{"location", "https://host:8443/@name/a.mp4?bypass=1", nil},
		{"location", "http://[::1]:8080/@name", nil},
		{"location", "rtmp://host/live", nil},
		{"uri", "udp://@239.0.0.1:5000", nil},
		{"uri", "srt://:9000?mode=listener&pbkeylen=16", nil},
	} {
		if got := secret.In(c.name, c.value); !slices.Equal(got, c.want) {
			t.Errorf("In(%q, %q) = %q, want %q", c.name, c.value, got, c.want)
		}
	}
}
