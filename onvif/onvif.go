// Package onvif finds cameras by WS-Discovery, and asks them for their streams' addresses.
//
// Anything on the network can answer a probe. So a request goes only to the host that answered, a password is only
// ever sent as a digest, and all that a camera says is bounded in size and made safe to print.
package onvif

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"time"
)

// The errors of a camera that does not let us in.
var (
	ErrLoginNeeded  = errors.New("it needs a login")
	ErrLoginRefused = errors.New("it refused the login")
)

// A deviceInfo is a camera or recorder that can be asked for its streams.
type deviceInfo struct {
	// Service is the address of its device service, such as http://192.168.1.64/onvif/device_service.
	Service *url.URL
	// Name and Hardware are from its answer to a probe, as it gave them.
	Name, Hardware string
}

// credentials are a user's name and password. The zero value is none.
type credentials struct{ User, Password string }

// A Camera is what a device says of itself. All its text is safe to print, that of its errors too.
type Camera struct {
	Host, Name, Hardware string
	// Service is the URL of its device service. Put it in [Search.Addresses] to ask this camera again with no probe.
	// Name and Hardware are then empty, as only the answer to a probe has them.
	Service string
	Streams []Stream
	// Err says why there are no streams, or why some may be missing.
	Err error
}

// A Stream is one of a camera's media profiles.
type Stream struct {
	Profile       string
	Encoding      string // such as H264
	Width, Height int
	URI           string // with no password
	Err           error  // why it has no URI
}

// cameraTimeout bounds all the requests to one camera. A recorder may have to be asked about a hundred profiles.
const cameraTimeout = 30 * time.Second

// describe asks each device for its streams. It asks all at once, so that a slow one holds up no other.
func describe(ctx context.Context, devices []deviceInfo, login credentials) []Camera {
	ctx, cancel := context.WithTimeout(ctx, cameraTimeout)
	defer cancel()
	cameras := make([]Camera, len(devices))
	var asking sync.WaitGroup
	for i, device := range devices {
		asking.Go(func() { cameras[i] = describeOne(ctx, device, login) })
	}
	asking.Wait()
	return cameras
}

func describeOne(ctx context.Context, device deviceInfo, login credentials) Camera {
	c := newClient(device.Service, login)
	streams, err := c.streams(ctx)
	camera := Camera{
		Host: device.Service.Host, Name: device.Name, Hardware: device.Hardware,
		Service: device.Service.String(), Streams: streams, Err: err,
	}
	newSanitizer(login).camera(&camera)
	return camera
}
