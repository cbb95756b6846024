package camera

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/textproto"
	"net/url"
	"strings"

	"github.com/icholy/digest"
)

// A Login answers the challenges on one connection. RTSP and HTTP have the same ones: Basic (RFC 7617) and
// Digest (RFC 7616).
type Login struct {
	camera  *Camera
	address *url.URL
	user    *url.Userinfo // nil if there is none for this address

	challenge *challenge // the latest; nil until the camera asks
	cnonce    string
	count     int  // of the requests that have answered it
	isUntried bool // the camera has neither taken nor refused an answer to it
	mayBeOld  bool // an answer to it has been taken, or it is from an earlier connection
	renewals  int  // challenges since an answer was last taken
}

// Login returns the login for a connection to an address, which may be one that the camera has redirected to.
// The user's password is only for the host that the user named.
func (c *Camera) Login(address *url.URL) *Login {
	if last := c.login; last != nil && last.isUntried && *last.address == *address {
		last.mayBeOld = true // some cameras hang up after each challenge
		return last
	}
	l := &Login{camera: c, address: address, user: address.User}
	if l.user == nil && l.isAtHome() {
		l.user = c.account.userinfo()
	}
	c.login = l
	return l
}

func (l *Login) isAtHome() bool {
	return strings.EqualFold(l.address.Hostname(), l.camera.URL.Hostname())
}

// Reply takes each reply to a request, and reports whether that should be sent again, with a new Authorization.
func (l *Login) Reply(status int, header textproto.MIMEHeader) (again bool, err error) {
	wasAsked := l.camera.outage.awaitsVerdict.Swap(false)
	switch {
	case status == http.StatusUnauthorized:
		err := l.takeChallenge(header.Values("WWW-Authenticate"))
		return err == nil, err
	case status == http.StatusForbidden && wasAsked:
		l.isUntried = false
		return false, forbidden{}
	case status < http.StatusBadRequest:
		l.accept(header.Get("Authentication-Info"))
	}
	return false, nil
}

// takeChallenge returns nil if the request is worth sending again.
func (l *Login) takeChallenge(headers []string) error {
	next, previous := strongestChallenge(headers), l.challenge
	l.isUntried = false
	switch {
	case l.user == nil && !l.isAtHome():
		const problem = "it redirects to %s, which asks for a login; " +
			"none is sent to another host, so connect there directly"
		return Plain(fmt.Errorf(problem, l.address.Host))
	case l.user == nil || next == nil && previous != nil:
		return ErrUnauthorized
	case next == nil:
		return Plain(errors.New("it asks for a login, but offers neither Basic nor Digest"))
	case previous != nil && !l.mayRenew(next):
		return ErrUnauthorized
	case previous != nil:
		l.renewals++
	}
	l.challenge, l.cnonce, l.count = next, rand.Text()[:16], 0
	l.isUntried = true
	return nil
}

// mayRenew reports whether an answer was refused only because its nonce had gone stale. Not every camera says so.
// But many give a new nonce with each refusal, so that alone is believed only once, and only of an old nonce.
func (l *Login) mayRenew(next *challenge) bool {
	const mostRenewals = 2
	if next.Stale {
		return l.renewals < mostRenewals
	}
	return l.mayBeOld && l.renewals == 0 && next.Nonce != l.challenge.Nonce
}

// accept takes the Authentication-Info header of a success, if it has one.
func (l *Login) accept(info string) {
	if l.challenge == nil {
		return
	}
	l.isUntried, l.mayBeOld, l.renewals = false, true, 0
	if l.address.User == nil {
		l.camera.account.hasWorked.Store(true)
	}
	for _, field := range fieldsOf(info) {
		if field.name == "nextnonce" && field.value != l.challenge.Nonce {
			l.challenge.Nonce, l.count = field.value, 0
		}
	}
}

// Authorization returns that header for a request, or "" if the camera has not asked for one.
func (l *Login) Authorization(method, uri string) string {
	if l.challenge == nil {
		return ""
	}
	l.camera.outage.awaitsVerdict.Store(l.isUntried)
	name := l.user.Username()
	password, _ := l.user.Password()
	if !l.challenge.isDigest {
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))
	}
	l.count++
	answer, _ := digest.Digest(&l.challenge.Challenge, digest.Options{ // strongestChallenge has seen that it can
		Method: method, URI: uri, Username: name, Password: password,
		Count: l.count, Cnonce: l.cnonce, A1: l.challenge.sessionKey(name, password, l.cnonce),
	})
	answer.Algorithm = cmp.Or(l.challenge.sessionAlgorithm, answer.Algorithm)
	return answer.String()
}
