package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A looseURL is a URL as users write it, with a password that may hold "@", "/" or "#" without escapes.
// net/url would refuse or misread it. Every part keeps its spelling.
type looseURL struct {
	scheme         string // without "://"
	user, password string
	host           string // with its port
	rest           string // the path and all that follows
}

var (
	urlStart    = regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+.-]*://`)
	portAndPath = regexp.MustCompile(`^\d+[/?]`)
	port        = regexp.MustCompile(`:\d*$`)

	urlInMessage = regexp.MustCompile(urlStart.String() + `\S*`)

	// secretParameter matches in the path too, where some cameras take their login: /user=admin&password=abc.
	// librtmp takes its options after spaces: rtmp://host/app/key pubPasswd=abc.
	secretParameter = regexp.MustCompile(`(?i)(?:(?:password|passwd|pwd|passphrase|secret|token|signature|credential|` +
		`streamid|(?:api|access|stream|auth)key)|[/?&;_\s-](?:pass|pw|loginpas|key|auth|sig|sign|jwt|psk|playpath))` +
		`=([^&\s]*)`)

	// afterHook matches what follows the word by which many services begin a webhook's key: /api/webhook/abc.
	afterHook = regexp.MustCompile(`(?i)/(?:web)?hooks?/(.+)`)

	// plainParameter matches one that only says how to log in, or whether to.
	plainParameter = regexp.MustCompile(
		`(?i)^.(?:auth|sig|sign|jwt)=(?:basic|digest|bearer|ntlm|negotiate|none|true|false|yes|no|on|off|0|1)$`)
)

// urlsIn returns the URLs in a property's value. Each runs to the start of the next.
func urlsIn(value string) []looseURL {
	starts := urlStart.FindAllStringIndex(value, -1)
	urls := make([]looseURL, len(starts))
	for i, start := range starts {
		end := len(value)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		urls[i] = splitURL(value[start[0]:end])
	}
	return urls
}

// splitURL takes a text that starts with a scheme and "://".
func splitURL(text string) looseURL {
	var u looseURL
	u.scheme, text, _ = strings.Cut(text, "://")
	if at := u.endOfLogin(text); at >= 0 {
		u.user, u.password, _ = strings.Cut(text[:at], ":")
		text = text[at+1:]
	}
	u.host = text
	if end := strings.IndexAny(text, "/?# "); end >= 0 {
		u.host, u.rest = text[:end], text[end:]
	}
	return u
}

// endOfLogin returns the index of the "@" after the user and password, or -1. As in rtspsrc, that is the last "@",
// unless it belongs to the path or the query: https://host/@name, https://host:8443/@name.
func (u looseURL) endOfLogin(text string) int {
	at := strings.LastIndex(text, "@")
	if at < 0 {
		return -1
	}
	user, password, _ := strings.Cut(text[:at], ":")
	if strings.ContainsAny(user, "/?[") {
		return -1
	}
	if portAndPath.MatchString(password) && !u.is("rtsp") {
		return -1
	}
	return at
}

// is reports whether the scheme is this one or a variant of it, as rtmps is of rtmp.
func (u looseURL) is(scheme string) bool {
	return strings.HasPrefix(strings.ToLower(u.scheme), scheme)
}

// secrets returns the parts that are known to be secret. Some may be empty.
func (u looseURL) secrets() []string {
	secrets := []string{u.password, u.streamKey()}
	for _, match := range secretParameter.FindAllStringSubmatch(u.rest, -1) {
		if !plainParameter.MatchString(match[0]) {
			secrets = append(secrets, match[1])
		}
	}
	return secrets
}

// streamKey returns what follows the application in rtmp://host/application/key.
func (u looseURL) streamKey() string {
	if !u.is("rtmp") {
		return ""
	}
	_, key, _ := strings.Cut(strings.TrimPrefix(u.path(), "/"), "/")
	return key
}

// webhookKeys returns the parts of the path and the query that look like a webhook's key, though nothing marks them as
// one: all that follows /hook/ or /webhook/, and each word that is too long or too mixed to be a plain name.
func (u looseURL) webhookKeys() []string {
	const shortestLong, shortestMixed = 20, 8
	keys := submatches(afterHook, u.path())
	for word := range strings.FieldsFuncSeq(u.rest, func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
		isMixed := len(word) >= shortestMixed && strings.ContainsFunc(word, unicode.IsDigit)
		isInKey := slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, word) })
		if (isMixed || len(word) >= shortestLong) && !isInKey {
			keys = append(keys, word)
		}
	}
	return keys
}

// path leaves out the query, and librtmp's options.
func (u looseURL) path() string {
	if end := strings.IndexAny(u.rest, "? "); end >= 0 {
		return u.rest[:end]
	}
	return u.rest
}

// hostname returns the host in lower case and without its port, which a message may add.
func (u looseURL) hostname() string { return strings.ToLower(port.ReplaceAllString(u.host, "")) }

// ShortenURLs cuts each URL in a message down to its scheme and host: "rtmp://host/...". It is for the messages of
// other libraries, which may quote a URL that no property has, such as the target of a redirect.
func ShortenURLs(message string) string {
	return shortenURLs(message, func(looseURL) bool { return true })
}

// ShortURL returns the scheme and host of one URL, which may hold spaces.
func ShortURL(text string) string { return splitURL(text).short() }

func shortenURLs(message string, chosen func(looseURL) bool) string {
	return urlInMessage.ReplaceAllStringFunc(message, func(word string) string {
		text := strings.TrimRight(word, `"'.,:;)`)
		u := splitURL(text)
		if u.is("file") || !chosen(u) {
			return word
		}
		if strings.HasSuffix(u.rest, "/") && strings.HasPrefix(word[len(text):], "...") { // it is short already
			text += "..."
		}
		return u.short() + word[len(text):]
	})
}

func (u looseURL) short() string {
	if u.rest == "" {
		return u.scheme + "://" + u.host
	}
	return u.scheme + "://" + u.host + "/..."
}
