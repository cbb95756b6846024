package streams

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

// A scriptedCamera takes a second for each letter of its script: v is a picture, a is sound, and a dot is nothing.
type scriptedCamera struct{ script string }

func (*scriptedCamera) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Live} }

func (c *scriptedCamera) Run(_ context.Context, out pipeline.Output) (err error) {
	for n, letter := range c.script {
		switch letter {
		case 'v':
			err = out.Push(greyFrame(n))
		case 'a':
			err = out.Push(buffers.FromBytes(buffers.Format{Media: "audio/x-alaw"}, []byte{1}))
		}
		time.Sleep(time.Second)
	}
	return err
}

// An outageLog is a sink that notes when it hears of each outage.
type outageLog struct {
	start time.Time
	times []string
}

func (*outageLog) Consume(*buffers.Buffer) error { return nil }

func (l *outageLog) StreamOffline(buffers.Stream, pipeline.Output) error {
	l.times = append(l.times, fmt.Sprint(time.Since(l.start)))
	return nil
}

func TestAStreamIsOfflineWhileItGivesNoFrames(t *testing.T) {
	// Online has what the statistics say in the middle of each second.
	cases := map[string]struct{ script, online, heard string }{
		"it starts late":   {"..vv", "0011", ""},
		"a short break":    {"vv...vv", "1111111", ""},
		"it is never up":   {".......", "0000000", "5s"},
		"an outage":        {"vv.......vv", "11111100011", "6s"},
		"two outages":      {"vv......vv......", "1111110011111100", "6s 14s"},
		"only sound is on": {"avvaaaaaaav", "11111110001", "7s"},
		"a microphone":     {"aaaaaaa......", "1111111111100", "11s"},
		"it is always slow": {
			"v......v......v......v......v", "11111001111100111111111111111", "5s 12s",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				log := &outageLog{start: time.Now()}
				p, err := pipeline.New(pipeline.Chain{&scriptedCamera{c.script}, &core.Identity{}, log})
				must(t, err)
				ended := make(chan error)
				go func() { ended <- p.Run(t.Context()) }()
				var online strings.Builder
				for range c.script {
					time.Sleep(time.Second / 2)
					online.WriteString(map[bool]string{false: "0", true: "1"}[p.Stats().Online])
					time.Sleep(time.Second / 2)
				}
				must(t, <-ended)
				heard := strings.Join(log.times, " ")
				if online.String() != c.online || heard != c.heard || p.Stats().Online {
					t.Errorf("got %s, heard at %q; want %s, heard at %q", &online, heard, c.online, c.heard)
				}
			})
		})
	}
}
