package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/gst"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/pipeline"
)

// A source is a camera's URL or device, or the absolute path of a file. A URL may hold a password.
type source string

const (
	credentialsPattern = `[^:/]*(?::.*)?@` // they run to the last @, as in rtspsrc
	hostPattern        = `(?:[\w.-]+|\[[\w:.%]+\])(?::\d{1,5})?`
)

var (
	devicePattern = regexp.MustCompile(`^/dev/video\d{1,3}$`)
	// rtspPattern captures the scheme, and the host with its port.
	rtspPattern  = regexp.MustCompile(`^(rtsps?://)(?:` + credentialsPattern + `)?(` + hostPattern + `)(?:[/?]\S*)?$`)
	codecPattern = regexp.MustCompile(`^(H264|H265|VP8|VP9|AV1|JPEG)$`)

	// It does not quote the source, for the password's sake.
	errNotCamera = errors.New("a source must be rtsp://[user:password@]host/path, udp://address:port or /dev/videoN")
)

// camera returns the element that reads a camera. It refuses anything else, such as a file.
func (s source) camera() (pipeline.Element, error) {
	text := string(s)
	switch {
	case devicePattern.MatchString(text):
		return &gst.Source{Line: "v4l2src device=" + text}, nil
	case rtspPattern.MatchString(text):
		return &rtp.RTSPSrc{Location: text}, nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "udp" || u.User != nil {
		return nil, errNotCamera
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	codec := strings.ToUpper(cmp.Or(u.Query().Get("codec"), "h264"))
	if err != nil || port == 0 || !codecPattern.MatchString(codec) {
		const codecs = "?codec=h265, vp8, vp9, av1 or jpeg"
		return nil, errors.New("a UDP source must be udp://address:port, with " + codecs + " unless it is H.264")
	}
	caps := buffers.MustParseCaps("application/x-rtp,media=video,clock-rate=90000,encoding-name=" + codec)
	senders := strings.FieldsFunc(u.Query().Get("senders"), func(r rune) bool { return r == ',' })
	return &rtp.UDPSrc{Address: u.Hostname(), Port: new(int(port)), Caps: caps, Senders: senders}, nil
}

func (s source) isFile() bool {
	return filepath.IsAbs(string(s)) && !devicePattern.MatchString(string(s))
}

// isCoded reports whether its element gives packets or coded frames, rather than raw ones.
func (s source) isCoded() bool {
	if s.isFile() {
		_, decodes := (&loop{path: string(s)}).reader().(*libav.DecodeBin)
		return !decodes
	}
	return !devicePattern.MatchString(string(s))
}

func (s source) element() (pipeline.Element, error) {
	if s.isFile() {
		return &loop{path: string(s)}, nil
	}
	return s.camera()
}

// String leaves out a URL's credentials, and its path too, where some cameras take them.
func (s source) String() string {
	if s.isFile() {
		return filepath.Base(string(s))
	}
	if _, err := s.camera(); err != nil {
		return "unknown source"
	}
	if parts := rtspPattern.FindStringSubmatch(string(s)); parts != nil {
		return parts[1] + parts[2]
	}
	shown, _, _ := strings.Cut(string(s), "?")
	return shown
}

// name is for a camera that was given none.
func (s source) name() string { return fmt.Sprintf("%.*s", longestName, s.String()) }

// sourceOf reads an argument of the command line, which alone may name a file.
func sourceOf(argument string) (source, error) {
	if _, err := source(argument).camera(); err == nil || strings.Contains(argument, "://") {
		return source(argument), err
	}
	path, err := filepath.Abs(argument)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil && strings.ContainsAny(argument, "@=") { // a mistyped URL, whose password the error would quote
		return "", errNotCamera
	}
	return source(path), err
}

// firstCamera is the webcam, or else the clip that "make camera" prepares, or else none.
func firstCamera() (name string, s source) {
	if devices, _ := filepath.Glob("/dev/video[0-9]"); len(devices) > 0 { // the pattern is valid
		return "Webcam", source(devices[0])
	}
	cache, _ := os.UserCacheDir() // without one, there is no clip
	folder := cmp.Or(os.Getenv("WEFT_CACHE"), filepath.Join(cache, "weft"))
	s, err := sourceOf(filepath.Join(folder, "clips", "vtest.mp4"))
	if err != nil {
		return "", ""
	}
	return "Demo street", s
}
