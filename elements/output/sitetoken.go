package output

import (
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// sameToken compares in constant time. White space at the ends does not count: headers and address bars drop it,
// and a phone's clipboard adds it.
func sameToken(given, token string) bool {
	if trimmed := strings.TrimSpace(token); trimmed != "" {
		given, token = strings.TrimSpace(given), trimmed
	}
	return subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}

// bearerToken returns what the Authorization header holds, without the word "Bearer" if it has that.
func bearerToken(r *http.Request) string {
	header := r.Header.Get("Authorization")
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return header
}

// cutToken returns a raw query without its token parameters, and reports whether one of them was the token.
//
// People paste a token into an address without escaping it, so the query cannot be parsed in the usual way. If the
// token is "a+b&c", then "token=a%2Bb%26c&tz=UTC" and "token=a+b&c&tz=UTC" both have it, and both leave "tz=UTC".
func cutToken(query, token string) (rest string, found bool) {
	parts := strings.Split(query, "&")
	partsIfPasted := strings.Count(token, "&") + 1
	var others []string
	for len(parts) > 0 {
		pasted := parts[:min(partsIfPasted, len(parts))]
		used := 1
		switch {
		case !strings.HasPrefix(parts[0], "token="):
			others = append(others, parts[0])
		case spellsToken(strings.Join(pasted, "&"), token):
			found = true
			used = len(pasted)
		case spellsToken(parts[0], token):
			found = true
		}
		parts = parts[used:]
	}
	return strings.Join(others, "&"), found
}

// spellsToken reports whether a parameter, "token=...", has the token, whether that was escaped or not.
func spellsToken(parameter, token string) bool {
	value := strings.TrimPrefix(parameter, "token=")
	escapedAsForm := sameToken(unescapePercents(strings.ReplaceAll(value, "+", " ")), token)
	escapedKeepingPlus := sameToken(unescapePercents(value), token)
	// A browser escapes some of what is pasted, such as spaces, but not a percent sign. Its escapes then cannot be told
	// from the token's own "%41", so both sides are unescaped.
	pasted := sameToken(unescapePercents(value), unescapePercents(token))
	return escapedAsForm || escapedKeepingPlus || pasted
}

var percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// unescapePercents is like [url.PathUnescape], but keeps a percent sign that starts no escape.
func unescapePercents(text string) string {
	return percentEscape.ReplaceAllStringFunc(text, func(escape string) string {
		decoded, _ := hex.DecodeString(escape[1:]) // the pattern has checked the digits
		return string(decoded)
	})
}

// securePrefix starts the name of the cookie that is set over HTTPS. A browser does not let plain HTTP replace a Secure
// cookie, so with one name for both, whoever had come through the TLS proxy could no longer sign in without it.
const securePrefix = "__Host-"

func (a accessHandler) setCookie(w http.ResponseWriter, r *http.Request) {
	cookie := &http.Cookie{
		Name:     a.cookie,
		Value:    url.QueryEscape(a.Token),
		Path:     "/",
		MaxAge:   365 * 24 * 3600,
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
	}
	if cameOverTLS(r) {
		cookie.Name = securePrefix + a.cookie
		cookie.Secure = true
	}
	http.SetCookie(w, cookie)
}

// cookieTokens returns the tokens, right or wrong, that a request has in this site's cookies.
func (a accessHandler) cookieTokens(r *http.Request) (tokens []string) {
	for _, cookie := range slices.Concat(r.CookiesNamed(a.cookie), r.CookiesNamed(securePrefix+a.cookie)) {
		token, _ := url.QueryUnescape(cookie.Value) // a damaged one is just wrong
		tokens = append(tokens, token)
	}
	return tokens
}

// cameOverTLS reports whether a proxy says that the client used HTTPS. In a chain, the first proxy is the client's.
func cameOverTLS(r *http.Request) bool {
	first, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Proto"), ",")
	return strings.EqualFold(strings.TrimSpace(first), "https")
}
