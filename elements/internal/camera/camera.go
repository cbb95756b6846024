// Package camera holds what the sources that connect to a camera share, whatever their protocol: its address, the
// login, TLS, and trying again until it plays.
package camera

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/pipeline"
)

// Settings are a source's properties.
type Settings struct {
	Schemes        []string // that the source speaks, the plainest first
	Location       string
	UserID, UserPw string
	TLSFingerprint string
	// Timeout is how long a camera that plays may be silent. StartTimeout is the same for one that is starting.
	Timeout, StartTimeout time.Duration
}

// A Camera is one that a source connects to. Of its URL only the host is ever shown:
// some cameras take their password in the path.
type Camera struct {
	Address               string   // as it was written, without the login
	URL                   *url.URL // the same, parsed
	TLS                   *tls.Config
	Timeout, StartTimeout time.Duration

	host        *pipeline.Host
	schemes     []string
	login       *Login // the latest
	account     account
	outage      outage
	connections Connection // that have given pieces
}

// New checks a source's properties. It does not connect, so a camera that is down holds nothing up.
func New(h *pipeline.Host, s Settings) (*Camera, error) {
	c := &Camera{host: h, schemes: s.Schemes}
	c.Timeout = cmp.Or(s.Timeout, 3*time.Second)
	c.StartTimeout = max(s.StartTimeout, c.Timeout)
	c.account.user, c.account.passwords = s.UserID, []string{s.UserPw}
	c.account.isTrusted = h.TrustsLogin()
	c.Address = c.account.takeFrom(s.Location)
	address, err := url.Parse(c.Address)
	// The parser's own error would quote the URL.
	if err != nil || !slices.Contains(s.Schemes, address.Scheme) || address.Host == "" || isCutShort(address) {
		const form = "it must be %s://[user:password@]host[:port]/path, or the same with %s://; " +
			"quote one that has spaces"
		return nil, pipeline.Invalidf("location: "+form, s.Schemes[0], strings.Join(s.Schemes[1:], ":// or "))
	}
	c.URL = address
	c.TLS, err = tlsConfigFor(s.TLSFingerprint)
	if err != nil {
		return nil, pipeline.Invalidf("tls-fingerprint: %w", err)
	}
	return c, nil
}

// isCutShort reports whether an RTSP address has a raw #, after which the rest would not be sent.
func isCutShort(address *url.URL) bool {
	return strings.HasPrefix(address.Scheme, "rtsp") && address.Fragment != ""
}

// MostRedirects is how many one try may follow.
const MostRedirects = 10

// ErrRedirectLoop is for a try that would follow more.
var ErrRedirectLoop = Plain(errors.New("its redirects do not end"))

// Redirect returns where the Location header of a reply from an address points to.
func (c *Camera) Redirect(from *url.URL, location string) (*url.URL, error) {
	to, err := from.Parse(strings.TrimSpace(location))
	switch {
	case err != nil || location == "" || !slices.Contains(c.schemes, to.Scheme) || to.Host == "":
		return nil, Plain(fmt.Errorf("it redirects to something that is no %s address", c.schemes[0]))
	case IsSecure(from) && !IsSecure(to):
		const problem = "%s redirects to %s without TLS, where the pictures would not be private; " +
			"if that is as meant, connect there directly"
		return nil, Permanent(fmt.Errorf(problem, from.Host, to.Host))
	}
	to.Fragment = ""
	return to, nil
}

// IsSecure reports whether an address is reached over TLS.
func IsSecure(address *url.URL) bool {
	return slices.Contains([]string{"rtsps", "https", "rtmps"}, address.Scheme)
}

// Dial opens a TCP connection. A camera that is there takes one within Timeout, however slow it is to answer.
func (c *Camera) Dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	candidates, err := net.DefaultResolver.LookupHost(ctx, host) // which may well take longer
	if err != nil {
		return nil, Plain(err)
	}
	dialer := net.Dialer{Timeout: c.Timeout}
	for _, candidate := range candidates {
		conn, err = dialer.DialContext(ctx, network, net.JoinHostPort(candidate, port))
		if err == nil {
			break
		}
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return nil, Silence("answer", c.Timeout)
	}
	return conn, err
}
