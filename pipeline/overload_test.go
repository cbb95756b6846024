package pipeline_test

import (
	"strings"
	"testing"
	"time"
)

func TestOverloadWarning(t *testing.T) {
	raw := func() *camera { return &camera{period: 40 * ms, frames: 750} }
	coded := func() *camera { return &camera{period: 40 * ms, frames: 750, keyEvery: 50} }
	slowSink := func() *sink { return &sink{consume: sleeping(200 * ms)} }
	for _, c := range []struct {
		name string
		line chain
		want string
	}{
		{
			"a slow model",
			line(raw(), inference(sleeping(200*ms)), &sink{}),
			"with 1 live stream on 2 cores, the model can run on about 5 frames a second of each",
		},
		{
			"a cascade counts each frame once",
			line(raw(), inference(sleeping(100*ms)), inference(sleeping(100*ms)), &sink{}),
			"about 5 frames a second",
		},
		{
			"several streams",
			line(&camera{period: 40 * ms, frames: 750, streams: 4}, inference(sleeping(50*ms)), &sink{}),
			"with 4 live streams on 2 cores, the model can run on about 4.9",
		},
		{
			"a fast camera",
			line(&camera{period: 4 * ms, frames: 2000}, inference(sleeping(8*ms)), &sink{}),
			"about 12",
		},
		{"a slow decoder", line(coded(), &decoder{each: 60 * ms}, &sink{}), "decoding cannot keep up with 1 live"},
		{"a burst", line(&camera{period: 40 * ms, frames: 750, burst: 100}, inference(sleeping(35*ms)), &sink{}), ""},
		{"one stall", line(raw(), inference(stallingOnce(3*time.Second)), &sink{}), ""},
		{"a slow sink", line(raw(), slowSink()), ""},
		{"a slow sink after a model", line(raw(), inference(sleeping(20*ms)), slowSink()), ""},
		{"a slow sink after a decoder that keeps up", line(coded(), &decoder{each: 20 * ms}, slowSink()), ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			log := simulate(t, c.line).log
			if strings.Count(log, "overloaded") != min(len(c.want), 1) || !strings.Contains(log, c.want) {
				t.Errorf("got %q\nwant %q", log, c.want)
			}
		})
	}
}

func stallingOnce(stall time.Duration) func(buffer) error {
	return func(buffer) error {
		time.Sleep(max(stall, 20*ms))
		stall = 0
		return nil
	}
}
