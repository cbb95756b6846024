package onvif_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/test/onviftest"
	"github.com/weft/weft/onvif"
)

// Every search here has an address, since one without would probe the real network.

func TestACameraIsAskedAgainByItsService(t *testing.T) {
	mock := (&onviftest.Camera{Auth: "digest"}).Start(t)
	address := onviftest.Respond(t, onviftest.Match("Door", mock.URL))
	found, err := onvif.Find(t.Context(), onvif.Search{Addresses: []string{address}, Wait: time.Second})
	if err != nil || len(found) != 1 || found[0].Name != "Door" || !errors.Is(found[0].Err, onvif.ErrLoginNeeded) {
		t.Fatalf("with no login: got %+v, %v", found, err)
	}

	again := onvif.Search{Addresses: []string{found[0].Service}, User: onviftest.User, Password: onviftest.Password}
	found, err = onvif.Find(t.Context(), again)
	if err != nil || len(found) != 1 || found[0].Service != mock.URL || len(found[0].Streams) != 2 {
		t.Errorf("with the login: got %+v, %v", found, err)
	}
}

func TestBadAddresses(t *testing.T) {
	for _, address := range []string{
		"", "127.0.0.1:99999", "admin:hunter2@127.0.0.1", "http://admin:hunter2@127.0.0.1", "rtsp://127.0.0.1/hunter2",
	} {
		found, err := onvif.Find(t.Context(), onvif.Search{Addresses: []string{address}})
		if found != nil || !errors.Is(err, onvif.ErrAddress) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, %v", address, found, err)
		}
	}
}
