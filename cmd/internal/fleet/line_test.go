package fleet

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/weft/weft/elements/all"
	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/pipeline"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestWhatIsFilledInStaysOneValue(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", " ", "!", `"`, "'", `\`, "\n", "#", "$", "{input}", "{output}", "${WEFT_VAR_A}", "=", "\xff", "é",
	})
	rapid.Check(t, func(t *rapid.T) {
		input := strings.Join(rapid.SliceOf(pieces).Draw(t, "input"), "")
		secret := strings.Join(rapid.SliceOf(pieces).Draw(t, "secret"), "")
		quote := rapid.SampledFrom([]string{"", `"`, "'"}).Draw(t, "quote")
		line := `a b=` + quote + `{input}/\{input}/{time}/${WEFT_VAR_A}` + quote + " ! c"
		filled, err := fill(line, placeholders{"input": input, "output": "no"},
			func(string) (string, bool) { return secret, true })
		if err != nil {
			t.Fatal(err)
		}
		chains, err := launch.Parse(filled)
		want := "a b=" + launch.Quote(input+"/{input}/{time}/"+secret) + " ! c"
		if err != nil || formatLine(chains) != want {
			t.Fatalf("got %q, want %q: %v", filled, want, err)
		}
	})
}

func TestAWorkerKeepsItsOtherVariablesToItself(t *testing.T) {
	t.Setenv("PRIVATE", "x")
	_, err := parseOnWorker("filesrc location=${PRIVATE} ! fakesink", nil)
	wantError(t, err, "write ${WEFT_VAR_PRIVATE}")
}

func TestCheckNeedsNothingOfTheWorkers(t *testing.T) {
	t.Chdir(t.TempDir())
	const job = " ! decodebin ! preprocess ! infer model=absent.onnx ! nms threshold=${WEFT_VAR_T}" +
		" ! track ! zones config=absent.json ! jsonsink location=out"
	for line, want := range map[string]string{
		"rtspsrc location=${WEFT_VAR_URL} protocols=${WEFT_VAR_P}" + job:                           "",
		"udpsrc name=${WEFT_VAR_N} port=${WEFT_VAR_P} caps=${WEFT_VAR_C} ! rtph264depay" + job:     "",
		"filesrc location=${WEFT_VAR_A} ! filesink location=${WEFT_VAR_B}":                         "",
		"filesrc location=absent.mp4" + job:                                                        "",
		"videotestsrc ! video/x-raw,width=${WEFT_VAR_W} ! tee name=t ! fakesink t. ! fakesink # x": "",

		"udpsrc prot=${WEFT_VAR_P} ! fakesink": `unknown property "prot"`,
		"udpsrc port=${HOME} ! fakesink":       "start with WEFT_VAR_",
		"udpsrc port=x ! fakesink":             "whole number",
		"udpsrc ! infer ! fakesink":            "cannot link",
		"videotestsrc ! videoscale":            "feeds nothing",
		"videotestsrc ! appsink":               "Go programs",
		"videotestsrc name=\x00 ! fakesink":    "not UTF-8",
		"":                                     "empty",
		strings.Repeat(" ", 33<<10):            `"fleet line" limit`,
	} {
		_, err := check(line, nil)
		wantError(t, err, want)
	}
	if made, _ := filepath.Glob("*"); made != nil {
		t.Errorf("checking made %q", made)
	}
}

func TestReasonsHideVariables(t *testing.T) {
	secret := `pa ss"/word` + strings.Repeat("!", 100)
	t.Setenv("WEFT_VAR_A", secret)
	t.Setenv("WEFT_VAR_B", "1")
	err := fmt.Errorf("at 1: %s %[1]q %.40[1]q %s", secret, url.QueryEscape(secret))
	const want = `at 1: ${WEFT_VAR_A} "${WEFT_VAR_A}" "${WEFT_VAR_A}" ${WEFT_VAR_A}`
	if got := reason(err, "a b=${WEFT_VAR_A} c=${WEFT_VAR_B}"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReadManifest(t *testing.T) {
	const line = `"videotestsrc ! fakesink"`
	const good = "{\"pipelines\": {\r\n\"door\": " + line + "\r\n}}"
	name := filepath.Join(t.TempDir(), "fleet.json")
	for text, want := range map[string]string{
		"\ufeff" + good: "",
		"\xff\xfe" + strings.Join(strings.Split(good, ""), "\x00") + "\x00": "",

		`{}`:              `it has no "pipelines"`,
		`{"pipeline":{}}`: `line 1: unknown key "pipeline"; did you mean "pipelines"?`,
		`{"pipelines":{"a":` + line + ",\n" + `"a":` + line + `}}`: "line 2: pipelines.a is given twice",
		`{"pipelines":{"a":` + line + ",\n}}":                      "line 2: it is not valid JSON",

		`{"pipelines":{"a":3}}`:                "line 1: pipelines.a has a JSON number where text belongs",
		`{"pipelines":{"a":"videotestsrc !"}}`: "line 1: pipelines.a: column 14",
		`{"pipelines":{"a\n":` + line + `}}`:   `the name "a\n" must`,
	} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		m, err := ReadManifest(name)
		if want != "" {
			want = name + ": " + want
		}
		wantError(t, err, want)
		if !errors.Is(err, pipeline.ErrInvalid) && (len(m) != 1 || m["door"] != "videotestsrc ! fakesink") {
			t.Errorf("%q gave %v, %v", text, m, err)
		}
	}
}
