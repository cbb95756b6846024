package camera

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/weft/weft/pipeline"
)

// ErrUnauthorized ends a try in which the camera refused the login, or asked for one that the user has not given.
var ErrUnauthorized = errors.New("401 Unauthorized")

// refusalWaits are the pauses after each refusal in a row of a password that has worked. A camera that is rebooting
// may refuse it for a while. But if the password was changed, a few failures in half an hour lock many an account.
var refusalWaits = []time.Duration{20 * time.Second, 40 * time.Second, time.Minute, 10 * time.Minute}

// An account is the user's name and password, and how the camera has taken them so far.
type account struct {
	user      string
	passwords []string // to try in turn: one from a URL may be meant with or without its % escapes
	tried     int
	hasWorked atomic.Bool
	refusals  int // since the camera last played
}

// takeFrom returns a URL without its login. All up to the last @ is that, so that a password needs no escapes.
func (a *account) takeFrom(location string) string {
	scheme, rest, _ := strings.Cut(location, "://")
	at := strings.LastIndex(rest, "@")
	if at < 0 {
		return location
	}
	name, password, hasPassword := strings.Cut(rest[:at], ":")
	// Only for RTSP may a password look like a port and a path. Other addresses often have an @ further on.
	isPort := portAndPath.MatchString(password) && !strings.HasPrefix(strings.ToLower(scheme), "rtsp")
	if strings.ContainsAny(name, "/?") || isPort {
		return location
	}
	a.user = cmp.Or(unescapeIfValid(name), a.user)
	if hasPassword {
		a.passwords = slices.Compact([]string{unescapeIfValid(password), password})
	}
	return scheme + "://" + rest[at+1:]
}

var portAndPath = regexp.MustCompile(`^\d+[/?]`)

func unescapeIfValid(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// userinfo returns nil if the user has given no login.
func (a *account) userinfo() *url.Userinfo {
	password := a.passwords[a.tried]
	if a.user == "" && password == "" {
		return nil
	}
	return url.UserPassword(a.user, password)
}

// Userinfo returns the login to try next, or nil, for a protocol that takes it as part of the address.
func (c *Camera) Userinfo() *url.Userinfo { return c.account.userinfo() }

// notePlaying counts for a camera that asks for no login too: it may ask for one while it reboots.
func (a *account) notePlaying() {
	a.hasWorked.Store(true)
	a.refusals = 0
}

// refuse returns how long to wait after a refusal. It fails if no password has ever worked, and none is left to try:
// cameras lock out whoever keeps trying.
func (a *account) refuse(host string) (time.Duration, error) {
	switch {
	case a.hasWorked.Load():
		a.refusals++
		return refusalWaits[min(a.refusals, len(refusalWaits))-1], nil
	case a.userinfo() == nil:
		return 0, refusal{fmt.Errorf("%s needs a user name and password; set user-id and user-pw", host)}
	case a.tried == len(a.passwords)-1:
		return 0, refusal{fmt.Errorf("%s: wrong user name or password (%w)", host, ErrUnauthorized)}
	}
	a.tried++
	return 0, nil
}

// A refusal is an error that has [pipeline.ErrLoginRefused] in its chain.
type refusal struct{ error }

func (refusal) Is(target error) bool { return target == pipeline.ErrLoginRefused }
