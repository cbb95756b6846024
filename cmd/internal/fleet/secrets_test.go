package fleet

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/pipeline"
)

func TestLiteralSecretsAreRefused(t *testing.T) {
	const camera = "rtspsrc location=rtsp://door/live"
	for line, want := range map[string]string{
		"rtspsrc location=rtsp://admin:sesame@door ! fakesink":                "location=${WEFT_VAR_LOCATION}, or",
		"rtspsrc location=rtsp://${WEFT_VAR_USER}:sesame@door ! fakesink":     "rtspsrc has a password",
		"rtspsrc location=${WEFT_VAR_SCHEME}://admin:sesame@door ! fakesink":  "rtspsrc has a password",
		"rtspsrc location=${WEFT_VAR_DOOR}/live?pwd=sesame ! fakesink":        "rtspsrc has a password",
		"rtspsrc location=rtsp://a:${WEFT_VAR_A}@b/?token=sesame ! fakesink":  "rtspsrc has a password",
		camera + ` user-pw="open sesame" ! fakesink`:                          "Write user-pw=${WEFT_VAR_USER_PW},",
		"rtspsrc location=admin:sesame@door/live ! fakesink":                  "rtspsrc has a password",
		camera + " user-pw=sesame ! fakesnk":                                  "Write user-pw=",
		camera + " ! decodebin ! mqttsink user=weft password=sesame":          "mqttsink has a password",
		camera + " ! decodebin ! websink token=sesame":                        "token=${WEFT_VAR_TOKEN}",
		camera + " ! flvmux ! rtmpsink location=rtmp://host/live/sesame":      "rtmpsink has a password",
		`udpsrc caps="application/x-srtp,srtp-key=(buffer)sesame" ! fakesink`: "udpsrc has a password",
		camera + " ! fakesink # was rtsp://admin:sesame@gate":                 "a comment has a password",
		camera + "\n#user-pw='sesame'\n! fakesink":                            "a comment has a password",
		camera + " ! fakesink # was rtmp2sink stream=sesame":                  "a comment has a password",
		camera + " ! flvmux ! rtmp2sink host=a\n#stream=sesame":               "a comment has a password",
		"a ! webhooksink url=http://home/api/webhook/sesame":                  "Write url=${WEFT_VAR_URL}",
		`a ! webhooksink headers="Authorization: Basic sesame=="`:             "webhooksink has a password",

		`jsonsrc location=a ! webhooksink url=http://a/hook/${WEFT_VAR_A}`:                "",
		`jsonsrc location=a ! webhooksink url=http://a headers="Key: ${WEFT_VAR_A}"`:      "",
		camera + " ! fakesink # main stream=1080p":                                        "",
		camera + "?auth=basic ! fakesink":                                                 "",
		"rtspsrc location=rtsp://admin:${WEFT_VAR_A}@door ! fakesink":                     "",
		camera + " user-id=admin user-pw=${WEFT_VAR_A} ! fakesink":                        "",
		camera + " ! fakesink # the password is in user-pw=${WEFT_VAR_A}; see http://a/b": "",
		camera + " ! decodebin ! jsonsink location=${WEFT_VAR_FOLDER}/door.jsonl":         "",
	} {
		_, err := check(line, nil)
		wantError(t, err, want)
		if strings.Contains(fmt.Sprint(err), "sesame") {
			t.Errorf("the error tells the secret: %v", err)
		}
	}
}

func TestABatchStoresNoSecret(t *testing.T) {
	for line, input := range map[string]string{
		copying + "{output} videotestsrc ! mqttsink password=sesame": "a",
		copying + "{output}": "https://host/a.mp4?token=sesame",
	} {
		_, err := NewBatch(line, "/in", "/out", []string{input})
		wantError(t, err, "${WEFT_VAR_")
		if !errors.Is(err, pipeline.ErrInvalid) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v", err)
		}
	}
}

func TestReasonsHidePartsOfVariables(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		key := rapid.StringMatching(`[0-9][0-9é @/:"\\]{6,20}[0-9]`).Draw(r, "key")
		t.Setenv("WEFT_VAR_A", "rtsps://nvr:7441/"+key+"?enableSrtp")
		spellings := []string{key, url.QueryEscape(key), fmt.Sprintf("%q", key)}
		err := fmt.Errorf("there is no (%s) here", rapid.SampledFrom(spellings).Draw(r, "spelling"))
		if got := reason(err, "a location=${WEFT_VAR_A}"); strings.ContainsAny(got, "0123456789") {
			r.Fatalf("got %s", got)
		}
	})
}

// The release stored lines with their secrets, and workers still run those.
func TestReasonsHideTheSecretsOfStoredLines(t *testing.T) {
	t.Setenv("WEFT_VAR_PIN", "739")
	for _, password := range []string{"739", "${WEFT_VAR_PIN}"} {
		line := "filesrc location=http://admin:" + password + "@127.0.0.1/a ! fakesink"
		if got := reason(runAttempt(t, 1, line), line); strings.Contains(got, "739") {
			t.Errorf("got %s", got)
		}
	}
}
