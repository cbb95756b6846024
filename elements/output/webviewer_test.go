package output_test

import (
	"bytes"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
)

func TestAViewerOfAQuietSourceGetsHeartbeats(t *testing.T) {
	p, watch := showing(t, "appsrc name=cam")
	for range 3 {
		if err := p.Element("cam").(*core.AppSrc).PushBuffer(t.Context(), frame(buffers.Meta{})); err != nil {
			t.Fatal(err)
		}
	}
	socket := watch("&heartbeat=true")
	heartbeats := 0
	for range 8 { // the three frames may yet come, each as a scene and a picture
		if bytes.Equal(nextMessage(t, socket), []byte(`{"heartbeat":true}`)) {
			heartbeats++
		}
		if heartbeats == 2 {
			return
		}
	}
	t.Errorf("got %d heartbeats, want 2", heartbeats)
}
