package rtp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weft/weft/elements/internal/camera"
	"github.com/weft/weft/elements/rtp/internal/rtspconn"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[RTSPSrc]("rtspsrc",
		`Receives a camera's RTP packets over RTSP, and connects again whenever they stop.

It sets up only the tracks that are linked: by pad, such as audio_0, or else the first that suits
what follows: sound for audioconvert and its kin, and otherwise video before all others.

Other users of a machine can read a command line. So put a line that has a password in a file
for pipe-launch -f, where user-pw=${CAMERA_PASSWORD} takes it from the environment.

	rtspsrc location=rtsp://camera/stream ! decodebin ! ...`)
}

// mostClockError is more than any delay on the way from a camera.
const mostClockError = time.Minute

// RTSPSrc is a live source of the RTP packets of an RTSP server.
type RTSPSrc struct {
	Location       string        `doc:"the camera's URL: rtsp://[user:password@]host[:port]/path, or rtsps:// for TLS" required:"true"`
	Protocols      string        `doc:"how packets may come: any of udp, tcp and udp-mcast, joined by +; they are tried in that order" default:"udp+tcp+udp-mcast"`
	UserID         string        `doc:"the user's name, if the URL has none"`
	UserPw         string        `doc:"the password, if the URL has none"`
	Timeout        time.Duration `doc:"connect again after this long with no packet of a track; a bare number is microseconds" default:"3s" unit:"us" plausible:"100ms,10m" min:"0" max:"24h"`
	StartTimeout   time.Duration `doc:"how long to wait for each answer, and for the first packet; at least timeout" default:"25s" min:"0" max:"24h"`
	Latency        time.Duration `doc:"accepted, as packets wait only for one that is missing; a bare number is milliseconds" unit:"ms" min:"0"`
	TLSFingerprint string        `doc:"trust the certificate that has this SHA-256, whoever signed it, and no other"`
	MulticastIface string        `doc:"the network interface on which to join a multicast group; by default, the one that reaches the camera"`

	host         *pipeline.Host
	camera       *camera.Camera
	transports   transportChoice
	skipsOptions bool // in the next try
	smallSocket  bool // and a warning has said so
	wrongClock   bool // likewise
	ignored      ignoredSenders
}

// Rule implements [pipeline.Ruled].
func (e *RTSPSrc) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: anyRTP, Pads: []string{"video_%u", "audio_%u"}, Traits: pipeline.Live}
}

// Start implements [pipeline.Starter]. It does not connect, so a camera that is down holds nothing up.
func (e *RTSPSrc) Start(h *pipeline.Host) (err error) {
	e.host, e.ignored.host = h, h
	e.camera, err = camera.New(h, camera.Settings{
		Schemes: []string{"rtsp", "rtsps"}, Location: e.Location, UserID: e.UserID, UserPw: e.UserPw,
		TLSFingerprint: e.TLSFingerprint, Timeout: e.Timeout, StartTimeout: e.StartTimeout,
	})
	if err != nil {
		return err
	}
	e.transports.allowed, err = parseTransports(e.Protocols)
	if err != nil {
		return pipeline.Invalidf("protocols: %w", err)
	}
	if camera.IsSecure(e.camera.URL) {
		e.transports.allowed = []transport{overTCP}
	}
	_, err = multicastInterface(e.MulticastIface)
	return err
}

// Run implements [pipeline.Source].
func (e *RTSPSrc) Run(ctx context.Context, out pipeline.Output) error {
	return e.camera.KeepPlaying(ctx, func() error { return e.try(ctx, out) })
}

// try plays one session. Each starts at the camera's own address, since a redirect may not last.
func (e *RTSPSrc) try(ctx context.Context, out pipeline.Output) error {
	address := e.camera.URL
	for range camera.MostRedirects {
		s := e.newSession(address, out.Stream())
		err := s.run(ctx)
		redirect, isRedirect := errors.AsType[rtspconn.Redirect](err)
		if !isRedirect {
			e.judgeOptions(s, err)
			return e.transports.judge(s, err)
		}
		address, err = e.camera.Redirect(address, redirect.Location)
		if err != nil {
			return err
		}
	}
	return camera.ErrRedirectLoop
}

// judgeOptions takes a session that has ended, and decides whether the next starts with OPTIONS.
// A few cameras never answer that, and a few others need it.
func (e *RTSPSrc) judgeOptions(s *rtspSession, err error) {
	if s.conn == nil || s.isDescribed {
		return
	}
	neverAnswered := !s.conn.HasAnswered() && errors.Is(err, camera.ErrSilence)
	e.skipsOptions = neverAnswered && !e.skipsOptions
}

// checkClock warns once if the camera's clock, which gives results their time, is far from this machine's.
func (e *RTSPSrc) checkClock(taken, arrived time.Time) {
	if e.wrongClock || taken.IsZero() || taken.Sub(arrived).Abs() <= mostClockError {
		return
	}
	e.wrongClock = true
	e.host.Log().Warn(fmt.Sprintf("%s: its clock is %v from this machine's, and so is the time in its results; set it",
		e.camera.URL.Host, taken.Sub(arrived).Abs().Round(time.Minute)))
}
