package buffers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
)

var caps = buffers.MustParseCaps

var spellings = []struct{ text, want string }{
	{"ANY", "ANY"},
	{" NONE ", "EMPTY"},
	{"video/x-raw(memory:SystemMemory)", "video/x-raw"},
	{"a/b; c/d ; a/b;", "a/b; c/d"},
	{`a/b,on=(boolean)TRUE,off=(b)no,empty="",space=x\ y`, `a/b,empty="",off=false,on=true,space="x y"`},
	{
		`application/x-rtp,payload=96,media="video",clock-rate="90000"`,
		"application/x-rtp,clock-rate=90000,media=video,payload=96",
	},
	{`a/b, sets=(string)"Z0IAHg\=\=\,aM4\"", id=(buffer)0164001f`, `a/b,id=0164001f,sets="Z0IAHg==,aM4\""`},
	{
		"video/x-raw, format=(string){ I420, NV12 }, width=(int)[ 1, 2147483647 ]",
		"video/x-raw,format={I420,NV12},width=[1,2147483647]",
	},
	{
		"video/x-raw,framerate=(fraction)[ 0/1, 30000/1001 ],height={ (int)2, [ 4, 8 ] }",
		"video/x-raw,framerate=[0/1,30000/1001],height={2,[4,8]}",
	},
	{
		"video/x-raw,colorimetry={2:3:5:1,1:4:7:1},image-orientation=rotate-90",
		"video/x-raw,colorimetry={bt709,1:4:0:0},image-orientation=rotate-90",
	},
}

func TestParseCaps(t *testing.T) {
	for _, c := range spellings {
		if got, err := buffers.ParseCaps(c.text); err != nil || got.String() != c.want {
			t.Errorf("%s became %v, %v; want %s", c.text, got, err, c.want)
		}
	}
}

var badCaps = map[string]string{
	"":                            "expected a media type, such as video/x-raw at the end",
	"video":                       `"video" is not a media type`,
	"a/b c":                       `expected "," or ";" at "c"`,
	"a/b,":                        "expected a field's name",
	"a/b,x":                       `expected "="`,
	"a/b,x=":                      "expected a value",
	`a/b,x="1`:                    `expected "\""`,
	"a/b,x={1":                    `expected "}"`,
	"a/b,x=1,x=2":                 "x is given twice",
	"a/b,x=[2,1]":                 "must go from a number up to another",
	"a/b,x=[a,b]":                 "must go from a number up to another",
	"a/b,x=(int)1.5":              "not of type int",
	"a/b,x=(boolean)maybe":        "not of type boolean",
	"a/b,x=(thing)1":              `no type "thing"`,
	"a/b,width=0":                 "width=0: it must be a whole number above 0",
	"a/b,height=99999999999":      "it must be a whole number above 0",
	"a/b,channels=1.5":            "it must be a whole number above 0",
	"a/b,framerate=1/0":           "it must be a rate",
	"a/b,framerate=0.00000001":    "it must be a rate",
	"a/b,pixel-aspect-ratio=wide": "it must be a ratio",
	"a/b,interlace-mode=yes":      "it must be one of",
	"a/b,colorimetry=red":         "it must be bt601",
	"a/b,image-orientation=up":    "it must be one of rotate-0",
	"video/x-raw(memory:DMABuf)":  "not a kind of memory",

	"a/b,x={" + strings.Repeat("1,", 300) + "1}": "over 256 values",
	strings.Repeat("a/b;", 300):                  "over 256 alternatives",
}

func TestBadCaps(t *testing.T) {
	for text, want := range badCaps {
		if _, err := buffers.ParseCaps(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestSoundFormat(t *testing.T) {
	const text = "audio/x-raw,channels=2,format=F32LE,rate=44100"
	f := caps(text).Fixate(buffers.Format{})
	want := (buffers.Format{Media: buffers.RawAudio, Rate: 44100, Channels: 2}).With("format", "F32LE")
	if f != want ||
		f.String() != text {
		t.Errorf("got %#v", f)
	}
}

func TestIntersect(t *testing.T) {
	for _, c := range [][3]string{
		{"ANY", "a/b", "a/b"},
		{"EMPTY", "ANY", "EMPTY"},
		{"a/b,x=1", "a/b,y=2", "a/b,x=1,y=2"},
		{"a/b,x=1", "a/b,x=2", "EMPTY"},
		{"c/d;a/b", "a/b;c/d;e/f", "c/d; a/b"},
		{"a/b,x={c,b,a}", "a/b,x={A,b}", "a/b,x={b,a}"},
		{"a/b,x=[1,5]", "a/b,x={0,[2,3],[5,9]}", "a/b,x={[2,3],5}"},
		{"a/b,framerate=50/2", "a/b,framerate=[1/1,25/1]", "a/b,framerate=50/2"},
		{`a/b,rate="90000"`, "a/b,rate=(int)90000", "a/b,rate=90000"},
	} {
		if got := caps(c[0]).Intersect(caps(c[1])); got.String() != c[2] {
			t.Errorf("%s and %s have %v in common, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestFixate(t *testing.T) {
	preferred := buffers.Format{Media: buffers.RawVideo, Pixels: buffers.I420, Width: 320}
	for text, want := range map[string]string{
		"ANY":                                  "video/x-raw,format=I420,width=320",
		"video/x-raw,format=rgb;video/x-raw":   "video/x-raw,format=I420,width=320",
		"a/b;video/x-raw,format={rgb,BGR}":     "video/x-raw,format=RGB,width=320",
		"video/x-raw,width={16,[400,500],900}": "video/x-raw,format=I420,width=400",
		"video/x-raw,height=[2,9],x={p,q}":     "video/x-raw,format=I420,height=2,width=320,x=p",
		"audio/x-raw,format=S16LE":             "audio/x-raw,format=S16LE",
		"EMPTY":                                "",
	} {
		if got := caps(text).Fixate(preferred); got.String() != want {
			t.Errorf("%s gave %v, want %s", text, got, want)
		}
	}
}

// These draw from a small world, so that caps often overlap.
var (
	someCaps = rapid.Map(rapid.SliceOfN(rapid.StringMatching(
		`(video/x-raw|a/b)(,width=([1-4]|\[[12],[34]\]|\{[1-4],[1-4]\}))?`+
			`(,x=([pq]|\{[pqr],[pqr]\}))?(,framerate=([1-4]/[12]|\[1/2,[1-3]\]))?`,
	), 1, 3),
		func(texts []string) buffers.Caps { return caps(strings.Join(texts, ";")) })
	someFormat = rapid.Map(rapid.StringMatching(`(video/x-raw|a/b),width=[1-4],x=[pqr],framerate=[1-4]/[12]`),
		func(text string) buffers.Format { return caps(text).Fixate(buffers.Format{}) })
)

func TestCapsAreSets(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		c, d := someCaps.Draw(r, "c"), someCaps.Draw(r, "d")
		for _, f := range rapid.SliceOfN(someFormat, 20, 20).Draw(r, "formats") {
			inC, inD := c.Accepts(f), d.Accepts(f)
			for law, holds := range map[string]bool{
				"intersection": c.Intersect(d).Accepts(f) == (inC && inD),
				"union":        c.Union(d).Accepts(f) == (inC || inD),
				"text":         caps(c.Intersect(d).String()).Accepts(f) == (inC && inD),
				"without":      !inC || c.Without("x").Accepts(f.With("x", "z")),
				"fixate":       c.Accepts(c.Fixate(f)) && (!inC || c.Fixate(f) == f),
			} {
				if !holds {
					r.Fatalf("%s fails for %v, with %v and %v", law, f, c, d)
				}
			}
		}
	})
}

func TestFormatsSurviveText(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		value := string(rapid.SliceOf(rapid.Byte()).Draw(r, "value"))
		f := buffers.Format{
			Media:  buffers.RawVideo,
			Pixels: rapid.SampledFrom([]buffers.PixelFormat{"", buffers.BGRx, "P010_10LE"}).Draw(r, "pixels"),
			Width: rapid.IntRange(0, 9999).
				Draw(r, "width"),
			Orientation: buffers.Orientation(rapid.IntRange(0, 7).Draw(r, "orientation")),
			Color: buffers.Color{
				Matrix: rapid.SampledFrom([]buffers.Matrix{0, buffers.BT601, buffers.BT709, buffers.BT2020}).
					Draw(r, "matrix"),
				FullRange: rapid.Bool().Draw(r, "full"),
			},
			FrameRate: rapid.SampledFrom([]buffers.Fraction{{}, {Num: 30000, Den: 1001}}).Draw(r, "rate"),
		}
		with := f.With("note", value)
		if got := caps(
			with.String(),
		).Fixate(buffers.Format{}); got != with || got.Field("note") != value ||
			got.With("note", "") != f {
			r.Fatalf("%v became %v", with, got)
		}
	})
}

func TestFraction(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"25":         40 * time.Second,
		"1/2":        2000 * time.Second,
		"12.5":       80 * time.Second,
		"30000/1001": 33_366_666_667,
		"0":          0,
		"0/1":        0,
	} {
		var f buffers.Fraction
		err := f.UnmarshalText([]byte(text))
		if err != nil || f.Period(1000) != want ||
			want == 0 && f != (buffers.Fraction{}) {
			t.Errorf("%s became %v, and 1000 frames take %v; error %v", text, f, f.Period(1000), err)
		}
	}
	for _, text := range []string{"", "fast", "-1", "1/0", "1/-2", "1e3", "NaN", "30/", "1/99999999999999"} {
		if err := new(buffers.Fraction).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzParseCaps(f *testing.F) {
	for _, c := range spellings {
		f.Add(c.text)
	}
	for text := range badCaps {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := buffers.ParseCaps(text)
		if err != nil {
			return
		}
		if again, err := buffers.ParseCaps(c.String()); err != nil || again.String() != c.String() {
			t.Fatalf("%v became %v, %v", c, again, err)
		}
		if format := c.Fixate(buffers.Format{}); !c.IsEmpty() && !c.Accepts(format) {
			t.Fatalf("%v does not accept its own %v", c, format)
		}
	})
}

func ExampleCaps() {
	gives := buffers.MustParseCaps("video/x-raw,format={I420,NV12},width=[16,4096]")
	takes := buffers.MustParseCaps("video/x-raw,format={RGB,NV12},width=[1,1280]")
	both := gives.Intersect(takes)
	fmt.Println(both)
	fmt.Println(both.Fixate(buffers.Format{Media: buffers.RawVideo, Width: 1920}))
	// Output:
	// video/x-raw,format=NV12,width=[16,1280]
	// video/x-raw,format=NV12,width=1280
}

// Shared memory and GStreamer carry a format as this text.
func TestHowAFrameIsShownSurvivesCaps(t *testing.T) {
	f := buffers.Format{
		Media:       buffers.RawVideo,
		PixelAspect: buffers.Fraction{Num: 16, Den: 11},
		Interlace:   buffers.Interleaved,
		FieldOrder:  buffers.BottomFieldFirst,
	}
	const rest = ",field-order=bottom-field-first,interlace-mode=interleaved,pixel-aspect-ratio=16/11"
	for name, color := range map[string]buffers.Color{
		"bt2100-pq":  {Matrix: buffers.BT2020, Transfer: buffers.PQ},
		"bt2100-hlg": {Matrix: buffers.BT2020, Transfer: buffers.HLG},
		"1:6:14:7":   {Matrix: buffers.BT2020, Transfer: buffers.PQ, FullRange: true},
		"2:3:15:11":  {Matrix: buffers.BT709, Transfer: buffers.HLG, Primaries: buffers.PrimariesP3},
	} {
		f.Color = color
		text := "video/x-raw,colorimetry=" + name + rest
		if got := buffers.MustParseCaps(text).Fixate(buffers.Format{}); f.String() != text || got != f {
			t.Errorf("%s is read as %#v, and written as %v", text, got, f)
		}
	}
}
