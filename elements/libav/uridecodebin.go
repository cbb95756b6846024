//go:build cgo

package libav

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/camera"
	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/pipeline"
)

// URIDecodeBin decodes what is at an address: it is the source for that, and a decodebin.
//
//	uridecodebin uri=rtsp://camera/stream ! fakesink
type URIDecodeBin struct {
	URI            string        `doc:"a file's path, or a URL of file, rtsp, rtsps, http, https, rtmp, rtmps or srt" required:"true"`
	UserID         string        `doc:"the user's name, if the URL has none"`
	UserPw         string        `doc:"the password, if the URL has none"`
	Timeout        time.Duration `doc:"connect again after this long with no frame" default:"3s" min:"0" max:"24h"`
	StartTimeout   time.Duration `doc:"how long to wait for each answer, and for the first frame; at least timeout" default:"25s" min:"0" max:"24h"`
	TLSFingerprint string        `doc:"for rtsps and https: trust the certificate that has this SHA-256, and no other"`
	Protocols      string        `doc:"for rtsp: how packets may come, as in rtspsrc"`
	IsLive         *bool         `doc:"for http: whether it is a camera, and not a file; by default the path and the reply tell"`
	MaxThreads     int           `doc:"threads to decode on; 0 is one for each core" default:"1" min:"0" max:"64"`
	Quality        string        `doc:"fast leaves out the deblocking filter, which changes the pixels a little" default:"exact" choices:"exact,fast"`
	Device         string        `doc:"where to decode video: cpu, auto, or one of vaapi, cuda, qsv, videotoolbox, drm and vulkan, with an optional :N or :PATH" default:"cpu"`
}

// Rule implements [pipeline.Ruled].
func (*URIDecodeBin) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: buffers.KnownVideo.Union(rawSound), Pads: padNames}
}

// Filter implements [pipeline.Bin]. A struct takes 0 threads for the default, so the cores are counted here.
func (e *URIDecodeBin) Filter() pipeline.Filter {
	const mostThreads = 64
	threads := cmp.Or(e.MaxThreads, min(runtime.NumCPU(), mostThreads))
	return &DecodeBin{MaxThreads: threads, Quality: e.Quality, Device: e.Device}
}

var (
	uriScheme   = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+)://`)
	playlistURL = regexp.MustCompile(`(?i)^[^?]*\.(m3u8|mpd)(\?|$)`)
)

// Source implements [pipeline.Bin].
func (e *URIDecodeBin) Source() (pipeline.Source, error) {
	const advice = "GStreamer's own element may read it: write gst:uridecodebin"
	match := uriScheme.FindStringSubmatch(e.URI)
	if match == nil {
		return sourceNamed("filesrc", map[string]string{"location": e.URI})
	}
	switch scheme := strings.ToLower(match[1]); scheme {
	case "file":
		return sourceNamed("filesrc", map[string]string{"location": pathOf(e.URI[len(match[0]):])})
	case "rtsp", "rtsps":
		properties := e.cameraProperties()
		properties["protocols"] = e.Protocols
		return sourceNamed("rtspsrc", properties)
	case "http", "https":
		if playlistURL.MatchString(e.URI) {
			return nil, errors.New("uri is a playlist, and what such a list refers to is never opened; " + advice)
		}
		properties := e.cameraProperties()
		if e.IsLive != nil {
			properties["is-live"] = fmt.Sprint(*e.IsLive)
		}
		return sourceNamed("souphttpsrc", properties)
	case "rtmp", "rtmps", "srt":
		if e.TLSFingerprint != "" {
			return nil, errors.New("tls-fingerprint is only for rtsps and https")
		}
		return &protocolSrc{settings: camera.Settings{
			Schemes: protocolSchemes, Location: e.URI, UserID: e.UserID, UserPw: e.UserPw,
			Timeout: e.Timeout, StartTimeout: e.StartTimeout,
		}}, nil
	default:
		return nil, fmt.Errorf("uri: Weft has no source for %.20s://; %s", scheme, advice)
	}
}

// pathOf takes what follows "file://". A % that starts no escape is taken as written.
func pathOf(rest string) string {
	if strings.HasPrefix(rest, "localhost/") {
		rest = strings.TrimPrefix(rest, "localhost")
	}
	if path, err := url.PathUnescape(rest); err == nil {
		return path
	}
	return rest
}

func (e *URIDecodeBin) cameraProperties() map[string]string {
	return map[string]string{
		"location": e.URI, "user-id": e.UserID, "user-pw": e.UserPw, "tls-fingerprint": e.TLSFingerprint,
		"timeout": e.Timeout.String(), "start-timeout": e.StartTimeout.String(),
	}
}

// sourceNamed makes a source of another family. An empty property keeps its default.
func sourceNamed(name string, properties map[string]string) (pipeline.Source, error) {
	kind, err := pipeline.KindNamed(name)
	if err != nil {
		return nil, err
	}
	source := kind.New()
	for key, value := range properties {
		if value == "" {
			continue
		}
		if err := property.Set(source, key, value); err != nil {
			return nil, err
		}
	}
	return source.(pipeline.Source), nil
}
