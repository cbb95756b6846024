package camera

import (
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/icholy/digest"
)

// A challenge is one way to log in that a camera offers.
type challenge struct {
	digest.Challenge
	isDigest bool // and not Basic
	// sessionAlgorithm is one such as MD5-sess, which package digest lacks. Algorithm is then the plain MD5.
	sessionAlgorithm string
}

// strongestChallenge returns the first Digest that can be answered, or else Basic, or else nil.
func strongestChallenge(headers []string) (basic *challenge) {
	for _, c := range parseChallenges(strings.Join(headers, ", ")) {
		if !c.isDigest {
			basic = c
		} else if digest.CanDigest(&c.Challenge) {
			return c
		}
	}
	return basic
}

// parseChallenges reads those of Basic and Digest. Package digest's parser would refuse what many cameras write: two
// challenges in one header, names in capitals, missing commas, and values that lack their quotes.
func parseChallenges(text string) (all []*challenge) {
	current := &challenge{}
	for _, f := range fieldsOf(text) {
		switch f.name {
		case "basic", "digest":
			current = &challenge{isDigest: f.name == "digest"}
			all = append(all, current)
		case "bearer", "negotiate", "ntlm":
			current = &challenge{}
		default:
			current.set(f)
		}
	}
	return all
}

func (c *challenge) set(f field) {
	switch f.name {
	case "realm":
		c.Realm = f.value
	case "nonce":
		c.Nonce = f.value
	case "opaque":
		c.Opaque = f.value
	case "stale":
		c.Stale = strings.EqualFold(f.value, "true")
	case "userhash":
		c.Userhash = strings.EqualFold(f.value, "true")
	case "qop":
		c.QOP = strings.FieldsFunc(strings.ToLower(f.value), func(r rune) bool { return r == ',' || r == ' ' })
	case "algorithm":
		c.Algorithm = f.value
		if slices.Contains([]string{"MD5-SESS", "SHA-256-SESS"}, strings.ToUpper(f.value)) {
			c.Algorithm, c.sessionAlgorithm = f.value[:len(f.value)-len("-sess")], f.value
		}
	}
}

// sessionKey returns the hash of A1 for a session algorithm, and otherwise "". See RFC 7616, section 3.4.2.
func (c *challenge) sessionKey(name, password, cnonce string) string {
	if c.sessionAlgorithm == "" {
		return ""
	}
	hash := func(parts ...string) string {
		joined := []byte(strings.Join(parts, ":"))
		if strings.EqualFold(c.Algorithm, "MD5") {
			return fmt.Sprintf("%x", md5.Sum(joined))
		}
		return fmt.Sprintf("%x", sha256.Sum256(joined))
	}
	return hash(hash(name, c.Realm, password), c.Nonce, cnonce)
}

// A field is a word of a header, in lower case, and the value after it if it has one.
type field struct{ name, value string }

var (
	fields  = regexp.MustCompile(`([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)
	escapes = regexp.MustCompile(`\\(.)`)
)

func fieldsOf(header string) (all []field) {
	for _, match := range fields.FindAllStringSubmatch(header, -1) {
		name, quoted, bare := match[1], match[2], match[3]
		all = append(all, field{strings.ToLower(name), escapes.ReplaceAllString(quoted, "$1") + bare})
	}
	return all
}
