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
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/elements/gst"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/pipeline"
)

// A source is a camera's [address], a UDP port, a device, or the absolute path of a file.
type source string

var (
	devicePattern = regexp.MustCompile(`^/dev/video\d{1,3}$`)
	codecPattern  = regexp.MustCompile(`^(H264|H265|VP8|VP9|AV1|JPEG)$`)

	// It does not quote the source, for the password's sake.
	errNotCamera = errors.New("an address must begin with rtsp://, http://, rtmp://, srt:// or udp://, " +
		"and have no spaces; or be a webcam, such as /dev/video0")
)

// checkIsCamera refuses anything else, such as a file.
func (s source) checkIsCamera() error {
	if a, isAddress := parseAddress(string(s)); isAddress {
		return a.check()
	}
	if s.isDevice() {
		return nil
	}
	_, err := s.udp()
	return err
}

func (s source) isDevice() bool { return devicePattern.MatchString(string(s)) }

func (s source) isFile() bool { return filepath.IsAbs(string(s)) && !s.isDevice() }

// isCoded reports whether it gives packets or coded frames, rather than raw ones.
func (s source) isCoded() bool {
	if s.isFile() {
		_, decodes := (&loop{path: string(s)}).reader().(*libav.DecodeBin)
		return !decodes
	}
	return !s.isDevice()
}

func (s source) udp() (*rtp.UDPSrc, error) {
	u, err := url.Parse(string(s))
	if err != nil || u.Scheme != "udp" || u.User != nil {
		return nil, errNotCamera
	}
	codec := strings.ToUpper(cmp.Or(u.Query().Get("codec"), "h264"))
	if u.Port() == "" || !codecPattern.MatchString(codec) {
		const codecs = "?codec=h265, vp8, vp9, av1 or jpeg"
		return nil, errors.New("a UDP source must be udp://address:port, with " + codecs + " unless it is H.264")
	}
	if !isPort(u.Port()) {
		return nil, errBadPort
	}
	port, _ := strconv.Atoi(u.Port())
	caps := buffers.MustParseCaps("application/x-rtp,media=video,clock-rate=90000,encoding-name=" + codec)
	senders := strings.FieldsFunc(u.Query().Get("senders"), func(r rune) bool { return r == ',' })
	return &rtp.UDPSrc{Address: u.Hostname(), Port: &port, Caps: caps, Senders: senders}, nil
}

// framesOf returns the elements that give a camera's raw frames. The first has the name.
func framesOf(name string, c store.Connection) (pipeline.Chain, error) {
	s := source(c.Source)
	if a, isAddress := parseAddress(c.Source); isAddress {
		player := &libav.URIDecodeBin{URI: a.withLogin(), UserID: c.User, UserPw: c.Password, IsLive: new(true)}
		player.TLSFingerprint = c.Fingerprint
		return pipeline.Chain{pipeline.Named(name, player)}, a.check()
	}
	var reader pipeline.Element
	var err error
	switch {
	case s.isFile():
		reader = &loop{path: c.Source}
	case s.isDevice():
		reader = &gst.Source{Line: "v4l2src device=" + c.Source}
	default:
		reader, err = s.udp()
	}
	chain := pipeline.Chain{pipeline.Named(name, reader)}
	if s.isCoded() {
		chain = append(chain, &libav.DecodeBin{})
	}
	return chain, err
}

// withoutLogin is the same for two ways to write one address.
func (s source) withoutLogin() source {
	if a, isAddress := parseAddress(string(s)); isAddress {
		return source(a.origin() + a.rest)
	}
	return s
}

// String leaves out a URL's login, and its path too, where some cameras take that.
func (s source) String() string {
	if a, isAddress := parseAddress(string(s)); isAddress {
		return a.origin()
	}
	shown, _, _ := strings.Cut(s.shown(), "?")
	return shown
}

// shown has all that tells it from others, and is no secret.
func (s source) shown() string {
	if a, isAddress := parseAddress(string(s)); isAddress {
		return a.origin() + a.shownRest()
	}
	if s.isFile() {
		return filepath.Base(string(s))
	}
	if s.checkIsCamera() != nil {
		return "unknown source"
	}
	return string(s)
}

// name is for a camera that was given none. It leaves room for a number.
func (s source) name() string {
	name := s.String()
	if a, isAddress := parseAddress(string(s)); isAddress {
		name += strings.TrimSuffix(strings.TrimSuffix(a.shownRest(), "/"+hidden), "/")
	}
	return fmt.Sprintf("%.*s", longestName-len(" (64)"), name)
}

// sourceOf reads an argument of the command line, which alone may name a file.
func sourceOf(argument string) (source, error) {
	if err := source(argument).checkIsCamera(); err == nil || strings.Contains(argument, "://") {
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
