package onvif

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

const (
	deviceNamespace = "http://www.onvif.org/ver10/device/wsdl"
	mediaNamespace  = "http://www.onvif.org/ver10/media/wsdl"
	media2Namespace = "http://www.onvif.org/ver20/media/wsdl"

	mostProfiles = 256
)

var errNoStreams = errors.New("it has no streams")

// An endpoint is one of a device's services, such as Media or its successor Media2.
type endpoint struct {
	address   *url.URL
	namespace string
}

func (e endpoint) request(operation, arguments string) request {
	return request{service: e.address, namespace: e.namespace, operation: operation, arguments: arguments}
}

// streams returns those of the first media service that gives an address.
func (c *client) streams(ctx context.Context) (streams []Stream, err error) {
	err = c.readClock(ctx)
	if errors.Is(err, errSlow) { // any other failure may be of that operation alone
		return nil, err
	}
	services, err := c.mediaServices(ctx)
	if err != nil {
		return nil, err
	}
	for _, service := range services {
		streams, err = c.streamsOf(ctx, service)
		if slices.ContainsFunc(streams, hasAddress) || c.isFinal(ctx, err) {
			break
		}
	}
	return streams, err
}

// isFinal reports whether, after an error, there is no use in further requests.
func (c *client) isFinal(ctx context.Context, err error) bool {
	return err != nil && (c.loginErr != nil || ctx.Err() != nil || errors.Is(err, ErrLoginNeeded))
}

func hasAddress(s Stream) bool { return s.URI != "" }

// mediaServices puts Media2 first, since only that can describe H.265. Devices before ONVIF 2.0 lack GetServices.
func (c *client) mediaServices(ctx context.Context) (services []endpoint, err error) {
	device := endpoint{c.device, deviceNamespace}
	var listed struct {
		Services []struct{ Namespace, XAddr string } `xml:"Body>GetServicesResponse>Service"`
	}
	err = c.call(ctx, device.request("GetServices", "<IncludeCapability>false</IncludeCapability>"), &listed)
	if c.isFinal(ctx, err) {
		return nil, err
	}
	for _, namespace := range []string{media2Namespace, mediaNamespace} {
		for _, service := range listed.Services {
			if strings.TrimSpace(service.Namespace) == namespace {
				services = append(services, endpoint{c.onDevice(service.XAddr), namespace})
				break
			}
		}
	}
	if len(services) > 0 {
		return services, nil
	}

	var capabilities struct {
		XAddr string `xml:"Body>GetCapabilitiesResponse>Capabilities>Media>XAddr"`
	}
	err = c.call(ctx, device.request("GetCapabilities", "<Category>All</Category>"), &capabilities)
	if err != nil {
		return nil, err
	}
	if capabilities.XAddr == "" {
		return nil, errNoStreams
	}
	return []endpoint{{c.onDevice(capabilities.XAddr), mediaNamespace}}, nil
}

// onDevice returns the URL of a service, always on the device's own host. Behind a forwarded port, a device names an
// address that we cannot reach; and no device may send a login elsewhere, nor from HTTPS to HTTP.
func (c *client) onDevice(address string) *url.URL {
	service, ok := parseService(address)
	if !ok {
		return c.device
	}
	leavesTLS := c.device.Scheme == "https" && service.Scheme != "https"
	if service.Hostname() != c.device.Hostname() || leavesTLS {
		service.Scheme = c.device.Scheme
		service.Host = c.device.Host
	}
	return service
}

type profile struct {
	Token    string `xml:"token,attr"`
	Name     string
	Encoder  encoder `xml:"VideoEncoderConfiguration"`   // in Media
	Encoder2 encoder `xml:"Configurations>VideoEncoder"` // in Media2
}

type encoder struct {
	Encoding   string
	Resolution struct{ Width, Height int }
}

func (c *client) streamsOf(ctx context.Context, service endpoint) (streams []Stream, err error) {
	arguments := ""
	if service.namespace == media2Namespace { // which gives only the configurations that are asked for
		arguments = "<Type>VideoEncoder</Type>"
	}
	var listed struct {
		Profiles []profile `xml:"Body>GetProfilesResponse>Profiles"`
	}
	err = c.call(ctx, service.request("GetProfiles", arguments), &listed)
	if err != nil {
		return nil, err
	}
	if len(listed.Profiles) == 0 {
		return nil, errNoStreams
	}
	for i, p := range listed.Profiles {
		if i == mostProfiles {
			return streams, fmt.Errorf("it has %d more profiles", len(listed.Profiles)-i)
		}
		uri, err := c.streamURI(ctx, service, p.Token)
		if c.isFinal(ctx, err) {
			return streams, err
		}
		video := cmp.Or(p.Encoder2, p.Encoder)
		size := video.Resolution
		streams = append(streams, Stream{cmp.Or(p.Name, p.Token), video.Encoding, size.Width, size.Height, uri, err})
	}
	return streams, nil
}

func (c *client) streamURI(ctx context.Context, service endpoint, token string) (string, error) {
	setup := "<Protocol>RTSP</Protocol>"
	if service.namespace == mediaNamespace {
		setup = "<StreamSetup><tt:Stream>RTP-Unicast</tt:Stream>" +
			"<tt:Transport><tt:Protocol>RTSP</tt:Protocol></tt:Transport></StreamSetup>"
	}
	var given struct {
		URI  string `xml:"Body>GetStreamUriResponse>MediaUri>Uri"` // in Media
		URI2 string `xml:"Body>GetStreamUriResponse>Uri"`          // in Media2
	}
	err := c.call(ctx, service.request("GetStreamUri", setup+"<ProfileToken>"+escape(token)+"</ProfileToken>"), &given)
	if err != nil {
		return "", err
	}
	uri := strings.TrimSpace(cmp.Or(given.URI2, given.URI))
	if uri == "" {
		return "", errors.New("it has no address")
	}
	return uri, nil
}
