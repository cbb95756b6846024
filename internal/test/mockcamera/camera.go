// Package mockcamera runs RTSP and HTTP cameras on loopback that are wrong in the ways that real ones are.
// They are written on raw TCP, since a library would refuse to be so wrong. They need the ffmpeg command.
//
//	camera, err := mockcamera.Start(mockcamera.Config{Protocol: mockcamera.RTSP, Quirks: []string{"digest-qop"}})
//	...
//	defer camera.Close()
//	line := "rtspsrc location=" + camera.URL() + " " + camera.Properties() + " ! decodebin"
//
// [Quirks] lists what can be wrong. Every client gets the clip from its first frame on.
package mockcamera

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
)

// The login of every camera that has one.
const (
	User     = "admin"
	Password = "hunter-2024"
)

const (
	loopback  = "127.0.0.1"
	otherHost = "127.0.0.2"
)

// ErrUnavailable says that this system lacks what a quirk needs, such as multicast on loopback.
var ErrUnavailable = errors.New("not possible on this system")

// A Protocol is a kind of camera, or a set of kinds.
type Protocol int

// The protocols.
const (
	RTSP Protocol = 1 << iota
	FLV
	MJPEG

	HTTP = FLV | MJPEG
)

func (p Protocol) String() string {
	return map[Protocol]string{RTSP: "rtsp", FLV: "flv", MJPEG: "mjpeg"}[p]
}

// A Config describes a camera.
type Config struct {
	Protocol Protocol
	// Quirks are names from [Quirks].
	Quirks []string
	// Frames is how many each client gets before the camera hangs up. If it is 0, the clip loops for ever.
	Frames int
	// Backlog is how many frames each client gets at once before the rest come in real time, as from a server that
	// starts with all of the group so far.
	Backlog int
	// Clip, if set, is the H.264 that an RTSP camera plays in place of its own. See [LongGroupClip] and [NewH264Clip].
	Clip *Clip
}

// settings are the choices that quirks make once, before the camera starts.
type settings struct {
	login    login
	tls      *tls.Config
	redirect redirect
	stream   streamSettings
	rtsp     rtspSettings
	http     httpSettings
}

// A Camera listens on loopback until it is closed.
type Camera struct {
	settings
	config Config
	quirks []Quirk
	clip   *Clip

	front net.Listener // what URL names
	back  net.Listener // where redirects lead, and what wrong addresses name

	stop    context.CancelFunc
	threads sync.WaitGroup

	mu          sync.Mutex
	state       state
	nonce       int
	counts      Counts
	connections map[*connection]bool
}

// Start starts a camera.
func Start(config Config) (*Camera, error) {
	quirks, err := lookUp(config.Protocol, config.Quirks)
	if err != nil {
		return nil, err
	}
	c := &Camera{config: config, quirks: quirks, connections: map[*connection]bool{}}
	for _, q := range quirks {
		if q.set != nil {
			q.set(&c.settings)
		}
	}
	c.clip, err = c.chooseClip()
	if err != nil {
		return nil, err
	}
	if err := c.prepareSockets(); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	c.threads.Go(func() { c.accept(ctx, c.front) })
	c.threads.Go(func() { c.accept(ctx, c.back) })
	return c, nil
}

func (c *Camera) prepareSockets() (err error) {
	if c.rtsp.multicast {
		socket, err := multicastSender()
		if err != nil {
			return fmt.Errorf("multicast: %w: %w", ErrUnavailable, err)
		}
		_ = socket.Close()
	}
	backHost := loopback
	if c.redirect.toOtherHost {
		backHost = otherHost
	}
	c.back, err = net.Listen("tcp", backHost+":0")
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	c.front, err = net.Listen("tcp", loopback+":0")
	if err != nil {
		_ = c.back.Close()
	}
	return err
}

func (c *Camera) accept(ctx context.Context, listener net.Listener) {
	for {
		socket, err := listener.Accept()
		if err != nil {
			return
		}
		c.threads.Go(func() { c.serve(ctx, socket.(*net.TCPConn), listener) })
	}
}

// Close hangs up on every client, and waits until nothing of the camera runs.
func (c *Camera) Close() {
	c.stop()
	_ = c.front.Close()
	_ = c.back.Close()
	c.threads.Wait()
}

// URL returns the stream's address, without a login.
func (c *Camera) URL() string {
	return c.origin(c.front) + c.path()
}

// URLWithLogin returns the stream's address with [User] and [Password].
func (c *Camera) URLWithLogin() string {
	return strings.Replace(c.URL(), "://", "://"+User+":"+Password+"@", 1)
}

// Properties returns what a source element needs beside the address: the login, and the certificate's fingerprint.
func (c *Camera) Properties() string {
	properties := "user-id=" + User + " user-pw=" + Password
	if c.tls != nil {
		properties += " tls-fingerprint=" + Fingerprint()
	}
	return properties
}

// Clip returns what the camera plays.
func (c *Camera) Clip() *Clip {
	return c.clip
}

func (c *Camera) path() string {
	return "/stream" + c.rtsp.query
}

func (c *Camera) usesTLS(listener net.Listener) bool {
	if listener == c.back && c.redirect.toPlain {
		return false
	}
	return c.tls != nil
}

// origin returns the scheme, host and port of a listener.
func (c *Camera) origin(listener net.Listener) string {
	scheme := "http"
	if c.config.Protocol == RTSP {
		scheme = "rtsp"
	}
	if c.usesTLS(listener) {
		scheme += "s"
	}
	return scheme + "://" + listener.Addr().String()
}
