package onvif

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/weft/weft/internal/line/secret"
)

// The most characters that are shown.
const (
	longestName    = 64
	longestMessage = 200
	longestURI     = 1024
)

var (
	// loginInURI matches the start of rtsp://user:password@host. The password may hold any character, unescaped.
	loginInURI = regexp.MustCompile(`^(\w+://)[^/]*@|^(\w+://)[^/:\[]*:(?:\d*[^\d/].*)@`)
	// passwordInURI matches in /live?pwd=abc&channel=1, and in Xiongmai's /user=admin_password=abc_channel=1.sdp.
	passwordInURI = regexp.MustCompile(`(?i)((?:password|passwd|pass|pwd|psw)=)[^&;]*?(_channel=|[&;]|$)`)
)

// A sanitizer makes what a camera says safe to print.
type sanitizer struct{ secrets *secret.Set }

func newSanitizer(login credentials) sanitizer {
	secrets := &secret.Set{}
	secrets.Add("password", login.Password)
	return sanitizer{secrets}
}

func (s sanitizer) camera(c *Camera) {
	c.Host = printable(c.Host, longestName)
	c.Service = printable(c.Service, longestURI)
	c.Name = s.text(c.Name, longestName)
	c.Hardware = s.text(c.Hardware, longestName)
	c.Err = s.error(c.Err)
	for i := range c.Streams {
		stream := &c.Streams[i]
		stream.Profile = s.text(stream.Profile, longestName)
		stream.Encoding = s.text(stream.Encoding, longestName)
		stream.URI = s.uri(stream.URI)
		stream.Err = s.error(stream.Err)
	}
}

// uri leaves out a login. Some cameras put one there, even for a caller who gave none.
func (s sanitizer) uri(uri string) string {
	uri = loginInURI.ReplaceAllString(uri, "$1$2")
	uri = passwordInURI.ReplaceAllString(uri, "${1}"+secret.Mask+"$2")
	return s.text(uri, longestURI)
}

func (s sanitizer) text(text string, longest int) string {
	// Searching megabytes would be slow. Enough is kept that no password is cut in two within the part that shows.
	const searched = 16 << 10
	text = strings.TrimSpace(text)
	text = text[:min(len(text), searched)]
	return printable(s.secrets.Hide(text), longest)
}

// printable replaces whatever could steer a terminal or fake a line, and cuts the text short.
func printable(text string, longest int) string {
	var shown []rune
	for _, r := range text {
		if len(shown) == longest {
			return string(shown) + "..."
		}
		if !unicode.IsGraphic(r) {
			r = unicode.ReplacementChar
		}
		shown = append(shown, r)
	}
	return string(shown)
}

func (s sanitizer) error(err error) error {
	if err == nil {
		return nil
	}
	return sanitizedError{s.text(err.Error(), longestMessage), err}
}

type sanitizedError struct {
	message string
	cause   error
}

func (e sanitizedError) Error() string { return e.message }

func (e sanitizedError) Unwrap() error { return e.cause }
