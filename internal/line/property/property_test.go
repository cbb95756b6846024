package property_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/line/property"
)

type common struct {
	UserID string `required:"true" doc:"who logs in"`
}

type Absent struct{ Unreachable int }

type element struct {
	common
	*Absent
	KeepEvery int `default:"5" min:"1" max:"100"`
	Big       int64
	Port      uint16
	IoU       *float32      `name:"iou" min:"0" max:"1"`
	Latency   time.Duration `unit:"ms" default:"200" max:"10s"`
	RTPWait   time.Duration
	Sync      bool
	Leaky     string `choices:"no,upstream" default:"no"`
	Classes   []string
	Mean      []float64 `min:"0"`
	Protocols []string  `choices:"tcp,udp"`
	Rate      buffers.Fraction
	Hidden    int `name:"-"`
	Callback  func()
}

func TestList(t *testing.T) {
	var got []string
	for _, p := range property.List(&element{}) {
		got = append(got, p.Name+": "+p.Type())
	}
	const want = "user-id: text; keep-every: integer; big: integer; port: integer; iou: number; " +
		"latency: duration; rtp-wait: duration; sync: boolean; " +
		"leaky: one of no, upstream; classes: text list; mean: number list; protocols: one of tcp, udp; rate: fraction"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %s", strings.Join(got, "; "))
	}
	for _, other := range []any{nil, element{}, new(int), (*element)(nil)} {
		if property.List(other) != nil {
			t.Errorf("%T has properties", other)
		}
	}
}

func TestSet(t *testing.T) {
	for setting, want := range map[string]element{
		"user-id= a,b ":        {common: common{" a,b "}},
		"keep_every=010":       {KeepEvery: 10},
		"port=0xFFFF":          {Port: 65535},
		"iou=0":                {IoU: new(float32)},
		"latency=1.5":          {Latency: 1500 * time.Microsecond},
		"latency=2s":           {Latency: 2 * time.Second},
		"sync=TRUE":            {Sync: true},
		"leaky=Upstream":       {Leaky: "upstream"},
		"leaky=1":              {Leaky: "upstream"},
		"classes=cat, hot dog": {Classes: []string{"cat", "hot dog"}},
		"mean=1,2.5":           {Mean: []float64{1, 2.5}},
		"rate=1/2":             {Rate: buffers.Fraction{Num: 1, Den: 2}},
	} {
		var got element
		name, value, _ := strings.Cut(setting, "=")
		if err := property.Set(&got, name, value); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v", setting, got, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for setting, want := range map[string]string{
		"sync=no":           "<nil>",
		"protocols=udp,tcp": "<nil>",
		"keep-evry=1":       `unknown property "keep-evry"; did you mean "keep-every"?`,
		"user-id=":          "user-id must be set: who logs in",
		"keep-every=1.5":    `keep-every="1.5": it must be a whole number`,
		"keep-every=0x-5":   `keep-every="0x-5": it must be a whole number`,
		"keep-every=0":      "keep-every=0: it must be at least 1",
		"port=65536":        `port="65536": it is out of range`,
		"port=-1":           `port="-1": it is out of range`,
		"iou=NaN":           `iou="NaN": it must be a number, such as 0.5`,
		"iou=1.5":           "iou=1.5: it must be at most 1",
		"latency=1m":        "latency=1m0s: it must be at most 10s",
		"latency=1m5":       `latency="1m5": it must be a duration, such as 5s or 200ms`,
		"latency=0.2": `latency="0.2": a bare number is milliseconds, so this would be 200µs; ` +
			"write the unit, as in 0.2s",
		"latency=200us": "<nil>",
		"rtp-wait=5ns": "rtp-wait=5ns: it is too short to be meant; " +
			"write a duration such as 30s, or in Go 30 * time.Second",
		"rtp-wait=5":      `rtp-wait="5": it must be a duration, such as 5s or 200ms`,
		"sync=maybe":      `sync="maybe": it must be true or false`,
		"leaky=2":         `leaky="2": it must be one of no, upstream`,
		"leaky=":          `leaky="": it must be one of no, upstream`,
		"protocols=tcp,x": `protocols="x": it must be one of tcp, udp`,
		"mean=1,x":        `mean="1,x": it must be a number, such as 0.5`,
		"mean=1,-2":       "mean=-2: it must be at least 0",
		"rate=fast":       `rate="fast": it must be a rate, such as 25 or 30000/1001`,
	} {
		e := &element{common: common{"someone"}}
		name, value, _ := strings.Cut(setting, "=")
		err := property.SetDefaults(e)
		if err == nil {
			err = property.Set(e, name, value)
		}
		if err == nil {
			err = property.Check(e)
		}
		if fmt.Sprint(err) != want {
			t.Errorf("%s\n got %v\nwant %s", setting, err, want)
		}
	}
}

func TestDefaultsFillOnlyZeros(t *testing.T) {
	e := &element{KeepEvery: 7}
	want := element{KeepEvery: 7, Latency: 200 * time.Millisecond, Leaky: "no"}
	if err := property.SetDefaults(e); err != nil || !reflect.DeepEqual(*e, want) {
		t.Errorf("got %+v, %v", e, err)
	}
	var bad struct {
		Size int `default:"big"`
	}
	if err := property.SetDefaults(&bad); fmt.Sprint(err) != `the default of size="big": it must be a whole number` {
		t.Errorf("got %v", err)
	}
}

func TestValuesSurviveText(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := element{
			Big:     rapid.Int64().Draw(r, "big"),
			RTPWait: time.Duration(rapid.Int64().Draw(r, "wait")),
			IoU:     new(rapid.Float32Range(-1e30, 1e30).Draw(r, "iou")),
		}
		var got element
		for name, value := range map[string]any{"big": want.Big, "rtp-wait": want.RTPWait, "iou": *want.IoU} {
			if err := property.Set(&got, name, fmt.Sprint(value)); err != nil {
				r.Fatal(err)
			}
		}
		if !reflect.DeepEqual(got, want) {
			r.Fatalf("got %+v", got)
		}
	})
}
