package rtp

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/liberrors"
)

// An rtspCamera is where a camera is, and how to get in. Of its URL only the host is ever shown:
// some cameras take their password in the path.
type rtspCamera struct {
	url       *base.URL
	tls       *tls.Config
	passwords []string // to try in turn: one from a URL may be meant with or without its % escapes
	tried     int
}

// locateCamera takes all up to a URL's last @ for its credentials, so that they need no escapes.
func locateCamera(location, user, password string) (c rtspCamera, err error) {
	scheme, rest, _ := strings.Cut(location, "://")
	c.passwords = []string{password}
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		if name, written, has := strings.Cut(rest[:at], ":"); !strings.Contains(name, "/") {
			user, rest = cmp.Or(unescapeIfValid(name), user), rest[at+1:]
			if has {
				c.passwords = slices.Compact([]string{unescapeIfValid(written), written})
			}
		}
	}
	// The parser's own error would quote the URL.
	c.url, err = base.ParseURL(scheme + "://" + rest)
	if err != nil || c.url.Hostname() == "" {
		return c, errors.New("it must be rtsp://[user:password@]host[:port]/path, or the same with rtsps://; " +
			"quote one that has spaces")
	}
	if user != "" || c.passwords[0] != "" {
		c.url.User = url.UserPassword(user, c.passwords[0])
	}
	return c, nil
}

func unescapeIfValid(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func isUnauthorized(err error) bool {
	status, ok := errors.AsType[liberrors.ErrClientBadStatusCode](err)
	return ok && status.Code == base.StatusUnauthorized
}

// tryNextPassword fails once there is none: cameras lock out whoever keeps trying.
func (c *rtspCamera) tryNextPassword() error {
	if c.url.User == nil {
		return fmt.Errorf("%s needs a user name and password; set user-id and user-pw", c.url.Host)
	}
	c.tried++
	if c.tried == len(c.passwords) {
		return fmt.Errorf("%s: wrong user name or password (401 Unauthorized)", c.url.Host)
	}
	c.url.User = url.UserPassword(c.url.User.Username(), c.passwords[c.tried])
	return nil
}

// tlsConfigFor accepts only the certificate that has a fingerprint. Given none, it leaves the check to the system.
func tlsConfigFor(fingerprint string) (*tls.Config, error) {
	if fingerprint == "" {
		return &tls.Config{}, nil
	}
	trusted, err := hex.DecodeString(strings.ReplaceAll(fingerprint, ":", ""))
	if err != nil || len(trusted) != sha256.Size {
		return nil, errors.New("it must be a SHA-256, as 64 hexadecimal digits")
	}
	verify := func(s tls.ConnectionState) error {
		if sum := sha256.Sum256(s.PeerCertificates[0].Raw); bytes.Equal(sum[:], trusted) {
			return nil
		}
		mismatch := errors.New("it has another fingerprint")
		return &tls.CertificateVerificationError{UnverifiedCertificates: s.PeerCertificates, Err: mismatch}
	}
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: verify}, nil
}

// certificateError returns nil unless a certificate is what failed.
func (c *rtspCamera) certificateError(err error) error {
	bad, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok {
		return nil
	}
	return fmt.Errorf("%s: its certificate is not trusted: %w; if it is the camera's own, set tls-fingerprint=%x",
		c.url.Host, bad.Err, sha256.Sum256(bad.UnverifiedCertificates[0].Raw))
}

var rtspURLs = regexp.MustCompile(`(?i)rtsps?://\S*`)

// explain puts a failure in words that are the same each time, and hold no secret.
func (c *rtspCamera) explain(err error) string {
	if status, ok := errors.AsType[liberrors.ErrClientBadStatusCode](err); ok {
		if status.Code == base.StatusNotFound {
			return "it has no stream at that path (404 Not Found)"
		}
		return fmt.Sprintf("it answers %d %s", status.Code, base.StatusMessages[status.Code])
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return cause(err).Error()
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "it closed the connection"
	}
	if errors.Is(err, errSilence) {
		return err.Error()
	}
	// The rest may quote what the camera said, which may quote what it was told.
	text := err.Error()
	path := strings.TrimPrefix((*url.URL)(c.url).EscapedPath(), "/")
	secrets := append([]string{c.url.RawQuery, path}, c.passwords...)
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "...")
		}
	}
	return fmt.Sprintf("%.200q", rtspURLs.ReplaceAllString(text, "..."))
}

// rtspTransports has the bits of GStreamer's GstRTSPLowerTrans, which lines may give as a number.
type rtspTransports uint64

const (
	rtspUDP rtspTransports = 1
	rtspTCP rtspTransports = 4
)

func parseTransports(text string) (all rtspTransports, err error) {
	named := map[string]rtspTransports{"udp": rtspUDP, "udp-mcast": 2, "tcp": rtspTCP, "http": 16, "tls": 32}
	for name := range strings.SplitSeq(strings.ToLower(text), "+") {
		bits, known := named[strings.TrimPrefix(name, "gst_rtsp_lower_trans_")]
		if number, err := strconv.ParseUint(name, 0, 32); err == nil {
			bits = rtspTransports(number)
		} else if !known {
			all = 0
			break
		}
		all |= bits
	}
	all &= rtspUDP | rtspTCP
	if all == 0 {
		return 0, errors.New("it must be udp, tcp or udp+tcp")
	}
	return all, nil
}
