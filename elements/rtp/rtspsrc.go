package rtp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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

// The time from the start of one try to the next doubles from firstRetry to lastRetry, which is short enough
// for results to resume soon after a camera does.
const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = time.Second
)

// mostCauses bounds the warnings for one outage.
const mostCauses = 8

// mostClockError is more than any delay on the way from a camera.
const mostClockError = time.Minute

// RTSPSrc is a live source of the RTP packets of an RTSP server.
type RTSPSrc struct {
	Location       string        `doc:"the camera's URL: rtsp://[user:password@]host[:port]/path, or rtsps:// for TLS" required:"true"`
	Protocols      string        `doc:"how packets may come: udp, tcp, or udp+tcp, which falls back to TCP" default:"udp+tcp"`
	UserID         string        `doc:"the user's name, if the URL has none"`
	UserPw         string        `doc:"the password, if the URL has none"`
	Timeout        time.Duration `doc:"connect again after this long with no answer or no packet; a bare number is microseconds" default:"3s" unit:"us" plausible:"100ms,10m" min:"0" max:"24h"`
	Latency        time.Duration `doc:"accepted, as packets wait only for one that is missing; a bare number is milliseconds" unit:"ms" min:"0"`
	TLSFingerprint string        `doc:"trust the certificate that has this SHA-256, whoever signed it, and no other"`

	host        *pipeline.Host
	camera      rtspCamera
	transports  rtspTransports
	overUDP     bool     // in the next try
	played      bool     // ever
	causes      []string // of this outage, as logged
	smallSocket bool     // and a warning has said so
	wrongClock  bool     // likewise
	ignored     ignoredSenders
}

// Rule implements [pipeline.Ruled].
func (e *RTSPSrc) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: anyRTP, Pads: []string{"video_%u", "audio_%u"}, Traits: pipeline.Live}
}

// Start implements [pipeline.Starter]. It does not connect, so a camera that is down holds nothing up.
func (e *RTSPSrc) Start(h *pipeline.Host) (err error) {
	e.host, e.Timeout = h, cmp.Or(e.Timeout, 3*time.Second)
	e.ignored.host = h
	e.camera, err = locateCamera(e.Location, e.UserID, e.UserPw)
	if err != nil {
		return pipeline.Invalidf("location: %w", err)
	}
	e.camera.tls, err = tlsConfigFor(e.TLSFingerprint)
	if err != nil {
		return pipeline.Invalidf("tls-fingerprint: %w", err)
	}
	e.transports, err = parseTransports(e.Protocols)
	if err != nil {
		return pipeline.Invalidf("protocols: %w", err)
	}
	if e.camera.url.Scheme == "rtsps" { // so that the pictures are as private as the password
		e.transports = rtspTCP
	}
	e.overUDP = e.transports&rtspUDP != 0
	return nil
}

// Run implements [pipeline.Source].
func (e *RTSPSrc) Run(ctx context.Context, _ pipeline.Output) error {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		s, began := &rtspSession{RTSPSrc: e}, time.Now()
		err := s.run(ctx)
		if fatal, ok := errors.AsType[fatalError](err); ok {
			return fatal.error
		} else if ctx.Err() != nil {
			return nil
		}
		if err := e.recoverFrom(err, s); err != nil {
			return err
		}
		if s.playing && time.Since(began) > lastRetry {
			wait = firstRetry
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(max(wait-time.Since(began), firstRetry)):
		}
	}
}

// recoverFrom prepares the next try, unless the camera has said that none can succeed.
func (e *RTSPSrc) recoverFrom(err error, s *rtspSession) error {
	if isUnauthorized(err) {
		return e.camera.tryNextPassword()
	}
	if err := e.camera.certificateError(err); err != nil {
		return err
	}
	cause := e.camera.explain(err)
	// A firewall drops UDP in silence, whereas a camera that lacks TCP says so.
	if s.described && !s.playing && e.transports == rtspUDP|rtspTCP && (e.overUDP || !errors.Is(err, errSilence)) {
		e.overUDP = !e.overUDP
		e.warnOnce(fmt.Sprintf("%s: %s; trying %s", e.camera.url.Host, cause, e.transport()))
	} else {
		e.warnOnce(fmt.Sprintf("%s: %s; trying again until it plays", e.camera.url.Host, cause))
	}
	return nil
}

func (e *RTSPSrc) warnOnce(cause string) {
	if len(e.causes) < mostCauses && !slices.Contains(e.causes, cause) {
		e.causes = append(e.causes, cause)
		e.host.Log().Warn(cause)
	}
}

// notePlaying marks the first packet of a session.
func (e *RTSPSrc) notePlaying() {
	if e.played {
		e.host.Count(nil, pipeline.Reconnects, 1)
	}
	e.host.Log().Info(fmt.Sprintf("%s: playing over %s", e.camera.url.Host, e.transport()))
	e.played, e.causes = true, nil
}

// checkClock warns once if the camera's clock, which gives results their time, is far from this machine's.
func (e *RTSPSrc) checkClock(taken, arrived time.Time) {
	if e.wrongClock || taken.IsZero() || taken.Sub(arrived).Abs() <= mostClockError {
		return
	}
	e.wrongClock = true
	e.host.Log().Warn(fmt.Sprintf("%s: its clock is %v from this machine's, and so is the time in its results; set it",
		e.camera.url.Host, taken.Sub(arrived).Abs().Round(time.Minute)))
}

func (e *RTSPSrc) transport() string {
	if e.overUDP {
		return "UDP"
	}
	return "TCP"
}
