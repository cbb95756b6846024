package main

import (
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/test/testenv"
)

func TestARefusedPasswordIsNotTriedAgain(t *testing.T) {
	camera := testenv.StartLockedCamera(t)
	r := launch(t, optionsFor(t, "rtsp://admin:hush@"+camera.Address+"/"))
	r.await("the refusal", func() bool { return strings.Contains(get[status](r, "cameras")[0].Trouble, "401") })
	time.Sleep(firstRetry + time.Second)
	if shown := get[status](r, "cameras")[0]; camera.Logins() != 1 || shown.State != offline {
		t.Errorf("it was tried %d times, and is %+v", camera.Logins(), shown)
	}
}
