//go:build linux && cgo

package pipefleet_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/weft/weft/cmd/internal/fleet"
	"github.com/weft/weft/internal/test/testenv"
)

func (s site) untilSourceIs(state, pipeline, source string) (status fleet.Status) {
	s.Helper()
	s.until(source+" is "+state, func() bool {
		status = s.status()[pipeline]
		return status.Sources[source].State == state
	})
	return status
}

func TestARefusedPasswordWaitsForTheNextApply(t *testing.T) {
	s := newSite(t)
	door, yard := testenv.StartLockedCamera(t), testenv.StartLockedCamera(t)
	const password = "WEFT_VAR_PASSWORD=hush-hush"
	const locked = "rtspsrc name=%s location=rtsp://admin:${WEFT_VAR_PASSWORD}@%s/ ! decodebin ! fakesink "
	gone := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	pipelines := map[string]string{
		"alone": fmt.Sprintf(locked, "door", door.Address),
		"mixed": fmt.Sprintf(locked, "yard", yard.Address) + fmt.Sprintf(locked, "gone", gone) + camera("mixed"),
	}
	wantLogins := func(when string, want int64) {
		t.Helper()
		if door.Logins() != want || yard.Logins() != want {
			t.Fatalf("%s, the passwords were tried %d and %d times", when, door.Logins(), yard.Logins())
		}
	}
	untilRefused := func() fleet.Status {
		s.untilSourceIs("failed", "alone", "door")
		s.untilSourceIs("failed", "mixed", "yard")
		return s.untilStates(map[string]int{"failed": 1, "running": 1})["mixed"]
	}

	first := s.worker("first", 2, password)
	s.apply(pipelines)
	before := untilRefused()
	wantLogins("at first", 1)
	s.until("the status says why a camera is offline", func() bool {
		return strings.Contains(s.status()["mixed"].Sources["gone"].Error, "refused")
	})
	table := strings.Join(strings.Fields(s.fleet("status").exits(0).output()), " ")
	for _, want := range []string{"alone/door failed", "mixed running", "mixed/yard failed", "401", "gone offline"} {
		if !strings.Contains(table, want) || strings.Contains(table, "hush") {
			t.Errorf("want %q and no password in: %s", want, table)
		}
	}

	second := s.worker("second", 2, password)
	first.signal(syscall.SIGKILL)
	s.untilMoved(map[string]fleet.Status{"mixed": before}, "first")
	before = untilRefused()
	s.worker("third", 2, password)
	second.signal(syscall.SIGTERM).exits(0)
	s.untilMoved(map[string]fleet.Status{"mixed": before}, "second")
	after := untilRefused()
	s.untilMore(map[string]fleet.Status{"mixed": after}, 3)
	wantLogins("after a death and a move", 1)
	if after.Sources["yard"] != before.Sources["yard"] || s.status()["alone"].Attempt != 1 {
		t.Errorf("the status is %+v", s.status())
	}

	if changes := s.apply(pipelines).output(); strings.Count(changes, "restarted") != 2 {
		t.Errorf("apply says: %s", changes)
	}
	untilRefused()
	wantLogins("after another apply", 2)
}

func TestARefusedPasswordDoesNotWaitForASlowHeartbeat(t *testing.T) {
	s := newSite(t)
	yard := testenv.StartLockedCamera(t)
	line := "rtspsrc name=yard location=rtsp://" + yard.Address + "/ ! decodebin ! fakesink " + camera("mixed")
	s.write("fleet.json", fmt.Sprintf(`{"pipelines":{"mixed":%q}}`, line))
	s.worker("only", 1)
	s.fleet("apply", "--heartbeat", "5m", "fleet.json").exits(0)
	if status := s.untilSourceIs("failed", "mixed", "yard"); !status.Sources["yard"].LoginRefused {
		t.Errorf("the status is %+v", status)
	}
}
