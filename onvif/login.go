package onvif

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/icholy/digest"
)

// loginFault matches ONVIF's ter:NotAuthorized, and what devices say in its place, such as WS-Security's own faults.
var loginFault = regexp.MustCompile(`(?i)not ?authori[sz]ed|unauthori[sz]ed|FailedAuthentication|InvalidSecurity`)

func (r reply) asksForLogin() bool {
	if r.status == http.StatusUnauthorized || r.status == http.StatusForbidden {
		return true
	}
	return r.fault != nil && loginFault.MatchString(r.fault.Subcode+r.fault.Reason+r.fault.Code+r.fault.String)
}

// postWithLogin repeats a request that was denied, with the kind of login that the denial calls for.
//
// By the ONVIF Core Specification, a device that takes HTTP Digest answers with a challenge, one that takes only
// WS-UsernameToken answers with a fault, and a client should not send both. Since each request gets a challenge of its
// own, no nonce goes stale.
//
// Cameras lock an account after a few failures. So the password is not sent again once it has been refused, nor after
// any other failure of its first try, which may be a refusal in disguise.
func (c *client) postWithLogin(ctx context.Context, r request, denial reply) (reply, error) {
	if c.login.User == "" {
		return reply{}, ErrLoginNeeded
	}
	if c.loginErr != nil {
		return reply{}, c.loginErr
	}
	challenge, err := digest.FindChallenge(denial.header)
	if err == nil {
		r.authorization, err = c.digestAuthorization(r, challenge)
		if err != nil {
			return reply{}, err
		}
	} else {
		r.security = usernameToken(c.login, time.Now().Add(c.clockOffset))
	}

	answer, err := c.post(ctx, r)
	switch {
	case err == nil && answer.asksForLogin():
		c.loginErr = refusal(denial)
	case c.hasLoggedIn:
		return answer, err
	case err != nil:
		c.loginErr = err
	case answer.failure() != nil:
		c.loginErr = fmt.Errorf("%s failed with the login: %w", r.operation, answer.failure())
	default:
		c.hasLoggedIn = true
	}
	return answer, c.loginErr
}

func refusal(denial reply) error {
	challenges := strings.ToLower(strings.Join(denial.header.Values("WWW-Authenticate"), " "))
	if strings.HasPrefix(challenges, "basic") && !strings.Contains(challenges, "digest") {
		return fmt.Errorf("%w: it asks for HTTP Basic, which would send the password in the clear", ErrLoginRefused)
	}
	return ErrLoginRefused
}

func (c *client) digestAuthorization(r request, challenge *digest.Challenge) (string, error) {
	answer, err := digest.Digest(challenge, digest.Options{
		Method:   http.MethodPost,
		URI:      r.service.RequestURI(),
		GetBody:  func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(r.envelope())), nil },
		Count:    1,
		Username: c.login.User,
		Password: c.login.Password,
	})
	if err != nil {
		return "", err
	}
	return answer.String(), nil
}

const (
	wss           = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"
	securityToken = `<Security s:mustUnderstand="1" xmlns="` + wss + `wssecurity-secext-1.0.xsd"><UsernameToken>` +
		`<Username>%s</Username>` +
		`<Password Type="` + wss + `username-token-profile-1.0#PasswordDigest">%s</Password>` +
		`<Nonce EncodingType="` + wss + `soap-message-security-1.0#Base64Binary">%s</Nonce>` +
		`<Created xmlns="` + wss + `wssecurity-utility-1.0.xsd">%s</Created>` +
		`</UsernameToken></Security>`
)

// usernameToken returns the SOAP header of the WS-Security UsernameToken Profile, with a digest of the password.
func usernameToken(login credentials, now time.Time) string {
	nonce := make([]byte, 16)
	rand.Read(nonce)
	created := now.UTC().Format(time.RFC3339)
	sum := sha1.Sum(slices.Concat(nonce, []byte(created), []byte(login.Password)))
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf(securityToken, escape(login.User), encode(sum[:]), encode(nonce), created)
}

// readClock finds how wrong the device's clock is. A token more than a few seconds off its time is refused, and many
// cameras think that it is 1970 or 2000. The request needs no login; if it fails, the Date header may still tell.
func (c *client) readClock(ctx context.Context) error {
	answer, err := c.post(ctx, endpoint{c.device, deviceNamespace}.request("GetSystemDateAndTime", ""))
	if err != nil {
		return err
	}
	var envelope struct {
		UTC struct {
			Date struct{ Year, Month, Day int }
			Time struct{ Hour, Minute, Second int }
		} `xml:"Body>GetSystemDateAndTimeResponse>SystemDateAndTime>UTCDateTime"`
	}
	err = decode(answer.body, &envelope)
	day, at := envelope.UTC.Date, envelope.UTC.Time
	if err == nil && day.Year != 0 {
		now := time.Date(day.Year, time.Month(day.Month), day.Day, at.Hour, at.Minute, at.Second, 0, time.UTC)
		c.clockOffset = time.Until(now)
	} else if now, err := http.ParseTime(answer.header.Get("Date")); err == nil {
		c.clockOffset = time.Until(now)
	}
	return nil
}
