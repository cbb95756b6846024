// Package secret finds the passwords, tokens and stream keys in a launch line's properties, and hides them in messages.
package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/line/launch"
)

var (
	// secretProperty matches by the last word, so "user-pw" and "signaller::auth-token" hold secrets, and
	// "password-file" and x264enc's "pass" do not. rtmp2sink takes its stream key as "stream".
	secretProperty = regexp.MustCompile(`(^|[-:])(password|passwd|pwd?|passphrase|secret|token|cookies|streamid|` +
		`(api|access|secret|stream|account|srtp|encoder|decoder)-key)$|^stream$`)

	addressProperty = regexp.MustCompile(`(^|[-:])(location|ur[il]|proxy|server)$`)

	// bareLogin matches user:password@host, if a port, a path or an IP address tells that from a file like a:1@2x.png.
	bareLogin = regexp.MustCompile(`^[\w.-]{2,}:.+@([\w.-]+(:\d+|/)|\d+(\.\d+){3}$)`)

	// structureField matches in a GstStructure or in caps, as in sink-properties="p,passphrase=(string)abc".
	structureField = regexp.MustCompile(`,\s*([\w:-]+)\s*=\s*(?:\(\w+\)\s*)?(?:"([^"]*)"|([^,;]*))`)

	// hexadecimal tells the "key" of srtpenc and aesenc from the name of a key file.
	hexadecimal = regexp.MustCompile(`^[[:xdigit:]]+$`)

	// secretHeader matches in a list, as in headers="X-Api-Key: abc", and in a GstStructure, as in
	// extra-headers="h,Authorization=(string)\"Bearer abc\"".
	secretHeader = regexp.MustCompile(
		`(?i)(?:auth|authorization|cookie|token|key|secret|password|signature)\s*[=:]\s*(?:\(\w+\)\s*)?["']?([^"',;]+)`)
)

// In returns the secret parts of a property's value, each as it is written there. The property may be Weft's or
// GStreamer's. The whole value is secret if the name says so, as user-pw and passphrase do. In a URL, the secrets are
// the password, parameters such as token= or SRT's streamid=, an RTMP stream key, and in a property "url",
// what looks like a webhook's key.
func In(name, value string) []string {
	var secrets []string
	for _, p := range expand(name, value) {
		secrets = appendNew(secrets, inPlain(p.Name, p.Value)...)
	}
	return secrets
}

// inPlain does not look for properties inside the value.
func inPlain(name, value string) []string {
	var secrets []string
	switch {
	case secretProperty.MatchString(name), name == "key" && hexadecimal.MatchString(value):
		secrets = []string{value}
	case strings.HasSuffix(name, "headers"):
		secrets = submatches(secretHeader, value)
	default:
		for _, u := range urlsIn(withScheme(name, value)) {
			secrets = append(secrets, u.secrets()...)
			if name == "url" && u.is("http") {
				secrets = append(secrets, u.webhookKeys()...)
			}
		}
	}
	return slices.DeleteFunc(secrets, func(s string) bool { return s == "" })
}

// withScheme makes a URL of an address that has a login but no "://". GStreamer's proxies take those, and where one is
// a typo, its password is still real.
func withScheme(name, value string) string {
	if addressProperty.MatchString(name) && bareLogin.MatchString(value) && !urlStart.MatchString(value) {
		return "scheme://" + value
	}
	return value
}

// submatches returns the first group of every match.
func submatches(pattern *regexp.Regexp, text string) []string {
	var all []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

// expand returns the properties that a property's value holds, if it is a launch line, a GstStructure or caps.
// So video-sink="srtsink passphrase=abc" gives the passphrase. Any other property is returned as it is.
func expand(name, value string) []launch.Property {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	own := []launch.Property{{Name: name, Value: value}}
	if !strings.Contains(value, "=") || name == "headers" { // there, "=" pads base64
		return own
	}
	if name == "caps" || strings.HasSuffix(name, "properties") {
		for _, field := range structureField.FindAllStringSubmatch(value, -1) {
			own = append(own, expand(field[1], field[2]+field[3])...)
		}
		return own
	}
	chains, err := launch.Parse(value)
	if err != nil || secretProperty.MatchString(name) {
		return own
	}
	var inner []launch.Property
	for _, item := range slices.Concat(chains...) {
		for _, p := range item.Properties {
			inner = append(inner, expand(p.Name, p.Value)...)
		}
	}
	return inner
}
