package camera

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"
)

// Permanent marks a failure that connecting again cannot fix. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

type permanent struct{ error }

// IsPermanent reports whether an error is marked so.
func IsPermanent(err error) bool {
	_, found := errors.AsType[permanent](err)
	return found
}

// Plain marks an error that quotes nothing that the camera said, so that it can be shown as it is.
func Plain(err error) error { return plain{err} }

type plain struct{ error }

func (e plain) Unwrap() error { return e.error }

// ErrSilence is in the chain of each error from [Silence].
var ErrSilence = errors.New("timeout")

// Silence is the error for something that the camera has not sent in time.
func Silence(awaited string, waited time.Duration) error {
	return Plain(fmt.Errorf("no %s within the %w of %v", awaited, ErrSilence, waited))
}

// Status is the error for a reply's status. RTSP has HTTP's, and some of its own, whose names the caller gives.
func Status(code int, name string) error {
	if code == http.StatusNotFound {
		return Plain(errors.New("it has no stream at that path (404 Not Found)"))
	}
	return Plain(fmt.Errorf("it answers %d %s", code, name))
}

var urls = regexp.MustCompile(`\w+://\S*`)

// Explain puts a failure in words that are the same each time, and hold no secret.
func (c *Camera) Explain(err error) string {
	if known, ok := errors.AsType[plain](err); ok {
		return known.Error()
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return Cause(err).Error()
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "it closed the connection"
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	// The rest may quote what the camera said, which may quote what it was told.
	text := urls.ReplaceAllString(err.Error(), "...")
	path := strings.TrimPrefix(c.URL.EscapedPath(), "/")
	for _, secret := range append([]string{c.URL.RawQuery, path}, c.account.passwords...) {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "...")
		}
	}
	return fmt.Sprintf("%.200q", text)
}

// Cause strips the operation and addresses from a network error.
func Cause(err error) error {
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return call.Err
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}
