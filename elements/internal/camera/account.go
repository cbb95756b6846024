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

// forbidden is the same, as other cameras say it.
type forbidden struct{}

func (forbidden) Error() string { return "403 Forbidden" }

func (forbidden) Is(target error) bool { return target == ErrUnauthorized }

// refusalWaits are the pauses after each refusal in a row of a password that has worked. A camera that is rebooting
// may refuse it for a while. But if the password was changed, a few failures in half an hour lock many an account.
var refusalWaits = []time.Duration{20 * time.Second, 40 * time.Second, time.Minute, 10 * time.Minute}

// An account is the user's name and password, and how the camera has taken them so far.
type account struct {
	user      string
	passwords []string // to try in turn: one from a URL may be meant with or without its % escapes
	tried     int
	hasWorked atomic.Bool
	isTrusted bool // it has worked in an earlier run
	// These count since the camera last played.
	refusals, doubts int
}

// takeFrom returns a URL without its login. All up to the last @ is that, so that a password needs no escapes.
func (a *account) takeFrom(location string) string {
	scheme, rest, _ := strings.Cut(location, "://")
	at := strings.LastIndex(rest, "@")
	if at < 0 {
		return location
	}
	name, password, hasPassword := strings.Cut(rest[:at], ":")
	// Addresses of other protocols than RTSP often have an @ further on, as in http://host.lan:8080/photo@2x.png.
	isFurtherOn := hostAndPort.MatchString(rest) && !strings.HasPrefix(strings.ToLower(scheme), "rtsp")
	if strings.ContainsAny(name, "/?") || isFurtherOn || strings.EqualFold(scheme, "srt") {
		return location
	}
	a.user = cmp.Or(unescapeIfValid(name), a.user)
	if hasPassword {
		a.passwords = slices.Compact([]string{unescapeIfValid(password), password})
	}
	return scheme + "://" + rest[at+1:]
}

var hostAndPort = regexp.MustCompile(`^(localhost|[\w-]+(\.[\w-]+)+|\[[\w:.%]+\]):\d+[/?]`)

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
	a.refusals, a.doubts = 0, 0
}

// refuse returns how long to wait after a refusal. It fails if no password has ever worked, and none is left to try:
// cameras lock out whoever keeps trying.
func (a *account) refuse(host string, cause error) (time.Duration, error) {
	isLastSpelling := a.tried == len(a.passwords)-1
	switch {
	case a.hasWorked.Load():
		return a.nextWait(), nil
	case !isLastSpelling:
		a.tried++
		return 0, nil
	case a.isTrusted:
		a.tried = 0
		return a.nextWait(), nil
	case a.userinfo() == nil:
		return 0, refusal{fmt.Errorf("%s needs a user name and password; set user-id and user-pw", host)}
	}
	return 0, refusal{fmt.Errorf("%s: wrong user name or password (%w)", host, cause)}
}

func (a *account) nextWait() time.Duration {
	a.refusals++
	return refusalWaits[min(a.refusals, len(refusalWaits))-1]
}

// doubt takes a try in which the camera was sent the login, and hung up. That is how some refuse it, and others do so
// now and then for no such reason. It returns how long to wait, which is nothing for the first few in a row.
func (a *account) doubt() time.Duration {
	const forgiven = 2
	a.doubts++
	if a.doubts <= forgiven {
		return 0
	}
	return a.nextWait()
}

// A refusal is an error that has [pipeline.ErrLoginRefused] in its chain.
type refusal struct{ error }

func (refusal) Is(target error) bool { return target == pipeline.ErrLoginRefused }
