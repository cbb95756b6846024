package launch_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/line/launch"
)

// describe writes what a line means: a(x=1) > b | c.
func describe(line string) string {
	chains, err := launch.Parse(line)
	if err != nil {
		return "error: " + err.Error()
	}
	texts := make([]string, len(chains))
	for i, chain := range chains {
		items := make([]string, len(chain))
		for j, item := range chain {
			items[j] = item.Kind + item.Reference
			for _, p := range item.Properties {
				items[j] += fmt.Sprintf("(%s=%s)", p.Name, p.Value)
			}
		}
		texts[i] = strings.Join(items, " > ")
	}
	return strings.Join(texts, " | ")
}

var lines = map[string]string{
	"a":                              "a",
	"a!b  !\tgst:c":                  "a > b > gst:c",
	"a x=1 y_z = two ! b":            "a(x=1)(y_z=two) > b",
	`a x="1 ! 2" y='say "hi"' z=""`:  `a(x=1 ! 2)(y=say "hi")(z=)`,
	`a x=one\ two y="\"\\" z=it's`:   `a(x=one two)(y="\)(z=it's)`,
	"a x=rtsp://u:p!#@h/?q=1 ! b":    "a(x=rtsp://u:p!#@h/?q=1) > b",
	"a x=${HOME} y=#1":               "a(x=${HOME})(y=#1)",
	"a x=1\\\n ! \\ \r\n b":          "a(x=1) > b",
	"a ! tee name=t ! b  t. ! c":     "a > tee(name=t) > b | t. > c",
	"d name=d d.video_0 ! b ! f.":    "d(name=d) | d.video_0 > b > f.",
	"a ! b c ! d":                    "a > b | c > d",
	`a caps=v/x,m="v",n=(int)1 ! b`:  `a(caps=v/x,m="v",n=(int)1) > b`,
	"a ! v/x, w=[1, 2];\n a/y! b":    "a > capsfilter(caps=v/x, w=[1, 2]; a/y) > b",
	`a ! v/x,s="1 !  2",t=\! ! b`:    `a > capsfilter(caps=v/x,s="1 !  2",t=\!) > b`,
	`a ! "v/x\,\ w\=\(int\)1" ! b`:   "a > capsfilter(caps=v/x, w=(int)1) > b",
	`a ! 'v/x(memory:NVMM),s="1"'`:   `a > capsfilter(caps=v/x(memory:NVMM),s="1")`,
	"a x=\xff\xfe name=größe größe.": "a(x=\xff\xfe)(name=größe) | größe.",
	"a\u00a0x=1\u00a0y=\"2\u00a0\"\u00a0z\u00a0=\u00a03\u3000!\u00a0b": "a(x=1)(y=2\u00a0)(z=3) > b",
	"a name=दरवाज़ा दरवाज़ा. e\u0301.":                                 "a(name=दरवाज़ा) | दरवाज़ा. | e\u0301.",

	" \n":                "error: the line is empty",
	"! a":                `error: column 1: "!" needs an element on each side`,
	"a !":                `error: column 3: "!" needs an element on each side`,
	"a ! ! b":            `error: column 5: "!" needs an element on each side`,
	"x=1 a":              "error: column 1: the property x must follow an element",
	"a ! t. x=1":         "error: column 8: the property x must follow an element",
	"a x= ! b":           "error: column 3: x has no value",
	"a x= !\n b":         "error: line 1, column 3: x has no value",
	"a x=":               "error: column 3: x has no value",
	"ä\n ö pw=\"secret":  `error: line 2, column 4: the quote " is never closed`,
	`a ! v/x,s="1 ! b`:   `error: column 5: the quote " is never closed`,
	`a x="one"two`:       `error: column 3: the value goes on after its closing quote`,
	"a x=my clips/1.mp4": `error: column 8: caps must follow a "!"; a value with spaces needs quotes`,
	"a x=my /clips/1.mp4": `error: column 8: expected an element, a property, caps or "!", not "/"; ` +
		"a value with spaces needs quotes",
	"( a ! b )": "error: column 1: bins in brackets are not supported; leave the brackets out",
}

func TestParse(t *testing.T) {
	for line, want := range lines {
		if got := describe(line); got != want {
			t.Errorf("%q\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestFromArgs(t *testing.T) {
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"a x=1 ! b"}, "a(x=1) > b"},
		{[]string{"a", `x=my "clip" ! C:\1.mp4`, "!", "b", "y="}, `a(x=my "clip" ! C:\1.mp4) > b(y=)`},
		{[]string{"a", `x="quoted twice"`, `y="half" quoted`}, `a(x=quoted twice)(y="half" quoted)`},
		{[]string{"a", "!", "v/x,", "w=[1,", "2]", "!", "b", "x=1 2"}, "a > capsfilter(caps=v/x, w=[1, 2]) > b(x=1 2)"},
		{[]string{"a", "!", "v/x ! b", "x=1 2"}, "a > capsfilter(caps=v/x) > b(x=1 2)"},
		{[]string{"a ! v/x,", "w=[1, 2]", "! b"}, "a > capsfilter(caps=v/x, w=[1, 2]) > b"},
		{nil, "error: the line is empty"},
	} {
		if got := describe(launch.FromArgs(c.args)); got != c.want {
			t.Errorf("%q\n got %s\nwant %s", c.args, got, c.want)
		}
	}
}

func always(value string) func(string) (string, bool) {
	return func(name string) (string, bool) { return value, name == "V" }
}

func TestFromFile(t *testing.T) {
	for text, want := range map[string]string{
		"# camera\na x=1 # why\n  ! v/x, # size\n w=2\n  ! b y=#2": "a(x=1) > capsfilter(caps=v/x, w=2) > b(y=#2)",
		`a x=<${V}> y="${V}${V}" z=\${V} w=$V`:                     "a(x=<1 ! 2>)(y=1 ! 21 ! 2)(z=${V})(w=$V)",

		"a\n  x=${UNSET}": "line 2, column 3: the environment variable UNSET is not set",
		"a\n!\n# nothing": `line 2, column 1: "!" needs an element on each side`,
	} {
		line, err := launch.FromFile(text, always("1 ! 2"))
		if got := describe(line); err == nil && got != want || err != nil && err.Error() != want {
			t.Errorf("%q\n got %s, %v\nwant %s", text, got, err, want)
		}
	}
}

func TestLimit(t *testing.T) {
	const limit = `"launch line" limit`
	if got := describe("a x=" + strings.Repeat("y", 1<<20)); !strings.Contains(got, limit) {
		t.Errorf("got %.100s", got)
	}
	_, err := launch.FromFile("a"+strings.Repeat(" x=${V}", 100_000), always(strings.Repeat("y", 100_000)))
	if err == nil || !strings.Contains(err.Error(), limit) {
		t.Errorf("got %v", err)
	}
}

var anyText = rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{
	"a",
	"1",
	" ",
	"\n",
	"\t",
	"!",
	`"`,
	"'",
	`\`,
	"#",
	"$",
	"${V}",
	"=",
	",",
	";",
	"/",
	"{",
	"(",
	"é",
	"\u00a0",
	"\xff",
	"\x00",
})), func(pieces []string) string { return strings.Join(pieces, "") })

func TestAnyTextStaysOneValue(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := anyText.Draw(r, "text")
		fromFile := func(value string) string {
			line, _ := launch.FromFile("a x="+value+" ! b", always(text))
			return line
		}
		ways := map[string]string{
			"Quote":           "a x=" + launch.Quote(text) + " ! b",
			"quoted argument": launch.FromArgs([]string{"a", "x=" + launch.Quote(text), "!", "b"}),
			"Quote in a file": fromFile(launch.Quote(text)),
			"variable":        fromFile("${V}"),
			"quoted variable": fromFile(`"${V}"`),
		}
		if !strings.HasPrefix(text, `"`) && !strings.HasPrefix(text, "'") { // which may be the user's own quoting
			ways["argument"] = launch.FromArgs([]string{"a", "x=" + text, "!", "b"})
		}
		for way, line := range ways {
			if got := describe(line); got != "a(x="+text+") > b" {
				r.Fatalf("%s: %q means %q", way, line, got)
			}
		}
	})
}

func TestAnyTextStaysOneFieldOfCaps(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := "x" + anyText.Draw(r, "text")
		for _, file := range []string{"a ! v/x,f=${V} ! b", `a ! v/x,f="${V}" ! b`, `a ! "v/x,f=${V}" ! b`} {
			line, _ := launch.FromFile(file, always(text))
			chains, err := launch.Parse(line)
			if err != nil {
				r.Fatal(err)
			}
			caps, err := buffers.ParseCaps(chains[0][1].Properties[0].Value)
			if err != nil || caps.Fixate(buffers.Format{}).Field("f") != text {
				r.Fatalf("%s means %v, %v", file, caps, err)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for line := range lines {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		launch.FromArgs(strings.Fields(text))
		want, wantErr := launch.Parse(text)
		line, err := launch.FromFile(text, always(text))
		if strings.ContainsAny(text, "#$") {
			return
		}
		if got, _ := launch.Parse(line); (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
			t.Fatalf("as a line it means %v, %v; as a file %v, %v", want, wantErr, got, err)
		}
	})
}
