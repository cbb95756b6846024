package rtp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bluenviron/gortsplib/v5/pkg/base"

	"github.com/weft/weft/internal/test/testenv"
)

func TestRTSPFallsBackToTCPAndKeepsAlive(t *testing.T) {
	t.Parallel()
	m := (&rtspMock{}).start(t)
	v := view(
		t,
		m.source("protocols=udp+tcp timeout=1s latency=200"),
	).untilLogged(t, "no packet over UDP").
		untilLogged(t, "playing over TCP")
	v.until(t, "a keep-alive", func() bool { return len(m.asked(base.GetParameter)) > 0 }).finish(t)
}

func TestRTSPOverUDPHoldsNothingBack(t *testing.T) {
	sender := newCamera(1, 0, 0)
	packets := [][]byte{
		sender.packet(idr(1, 10), true),
		sender.packet(inter(2, 10), true),
		sender.packet(inter(3, 5000), true),
	}
	m := (&rtspMock{datagrams: append(without(packets, 1), []byte("noise"))}).start(t)
	v := view(t, m.source("protocols=udp timeout=1h"))
	v.until(t, "the packet after the loss", func() bool { return v.counts["rtspsrc0"] == 2 }).finish(t)
}

func TestRTSPReconnects(t *testing.T) {
	t.Parallel()
	states := map[string]int32{"connection": mockResets, "no packet": mockSilent, "no answer": mockDeaf}
	for words, state := range states {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			m := (&rtspMock{}).start(t)
			v := view(t, m.source("timeout=500ms start-timeout=500ms ! rtph264depay")).untilMore(t, "rtspsrc0", 3)
			tries := m.connections.Load() + 4
			m.state.Store(state)
			v.untilLogged(t, words).until(t, "it tried again", func() bool { return m.connections.Load() >= tries })
			m.state.Store(mockWorks)
			v.untilMore(t, "rtspsrc0", 10).finish(t)
			equal(t, "reconnects", v.Stats().Reconnects, int64(strings.Count(v.log, "playing")-1))
			if v.Stats().Reconnects == 0 || strings.Count(v.log, "WARN") > 3*int(v.Stats().Reconnects) {
				t.Errorf("want a reconnection, and no warning for each try:\n%s", v.log)
			}
		})
	}
}

func TestRTSPWaitsForACameraThatWasNeverUp(t *testing.T) {
	t.Parallel()
	m := &rtspMock{address: fmt.Sprintf("%s:%d", loopback, testenv.FreePort(t))}
	v := view(t, m.source("")).untilLogged(t, "refused")
	m.start(t)
	equal(t, "reconnects", v.untilMore(t, "rtspsrc0", 1).finish(t).Stats().Reconnects, 0)
}

func TestOneCameraOfFourIsUntouched(t *testing.T) {
	t.Parallel()
	resets, silent, steady := (&rtspMock{}).start(t), (&rtspMock{}).start(t), (&rtspMock{}).start(t)
	absent := &rtspMock{address: fmt.Sprintf("%s:%d", loopback, testenv.FreePort(t))}
	v := view(t, strings.Join([]string{
		resets.source("name=resets"),
		silent.source("name=silent timeout=500ms"),
		absent.source(
			"name=absent",
		),
		steady.source("name=steady timeout=1m"),
		"funnel name=all",
	}, " ! rtph264depay ! all. "))
	v.untilMore(t, "resets", 3).untilMore(t, "silent", 3)
	resets.state.Store(mockResets)
	silent.state.Store(mockSilent)
	v.untilLogged(t, "no packet").untilLogged(t, "refused").untilMore(t, "steady", 50)
	resets.state.Store(mockWorks)
	v.untilMore(t, "resets", 3).finish(t).wantWhole(t, "steady")
	equal(t, "frames from the absent", v.counts["absent"], 0)
}

func (v *viewer) wantWhole(t *testing.T, source string) {
	t.Helper()
	if s := v.Stats().Sources[source]; v.flawed[source] > 0 || s.Dropped+s.PacketsLost+s.Reconnects > 0 {
		t.Errorf("%d of %d frames are out of turn or damaged: %+v", v.flawed[source], v.counts[source], s)
	}
}
