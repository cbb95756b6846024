package main

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// An address is the URL of a camera that is connected to. It is not a [url.URL], as its password needs no escapes.
type address struct {
	scheme string // in small letters
	login  string // all up to the last @, as Weft's sources read it
	host   string
	port   string // with its colon, if there is one
	rest   string // the path and the query
}

var addressPattern = regexp.MustCompile(`^(?i:(rtsps?|https?|rtmps?|srt))://` +
	`(?:([^:/]*(?::.*)?)@)?` + `([\w.-]+|\[[\w:.%]+\])` + `(:\d+)?` + `([/?]\S*)?$`)

func parseAddress(text string) (_ address, isAddress bool) {
	parts := addressPattern.FindStringSubmatch(text)
	if parts == nil {
		return address{}, false
	}
	return address{strings.ToLower(parts[1]), parts[2], parts[3], parts[4], parts[5]}, true
}

// check quotes nothing but the port, for the password's sake.
func (a address) check() error {
	isRTSP := strings.HasPrefix(a.scheme, "rtsp")
	if !isRTSP && strings.ContainsAny(a.login, "/?") { // such a path and such a password look alike
		return errors.New("write an @ in the path as %40, and give a password that has / or ? in its own field")
	}
	if a.port != "" && !isPort(a.port[1:]) {
		return errBadPort
	}
	if _, err := url.Parse(a.origin() + a.rest); err != nil || isRTSP && strings.Contains(a.rest, "#") {
		return errors.New("write a % in the path as %25, and a # as %23")
	}
	return nil
}

var errBadPort = errors.New("the port must be from 1 to 65535")

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// withLogin returns the whole URL.
func (a address) withLogin() string {
	if a.login == "" {
		return a.origin() + a.rest
	}
	return a.scheme + "://" + a.login + "@" + a.host + a.port + a.rest
}

// origin has no secret.
func (a address) origin() string { return a.scheme + "://" + a.host + a.port }

func (a address) hasTLS() bool {
	return a.scheme == "rtsps" || a.scheme == "https" || a.scheme == "rtmps"
}

// mayHaveSecretsOf reports whether what was saved for an earlier address may be sent to this one. Otherwise whoever can
// open the page could have a password sent to a host of their own.
func (a address) mayHaveSecretsOf(earlier address) bool {
	return strings.EqualFold(a.host, earlier.host) && (a.hasTLS() || !earlier.hasTLS())
}

func (a address) userAndPassword() (user, password string) {
	user, password, _ = strings.Cut(a.login, ":")
	return unescaped(user), unescaped(password)
}

// unescaped takes text that is no valid escape as it is written.
func unescaped(text string) string {
	plain, _ := url.PathUnescape(text)
	return cmp.Or(plain, text)
}

// hidden stands for the parts of a path that are not shown.
const hidden = "…"

var (
	// pathPart captures the separator before a part of a path, and the part.
	pathPart = regexp.MustCompile(`([/?&;_])([^/?&;_]*)`)
	// streamWords are those with which cameras name a stream, as in "Channels", "subtype=1" or "ch01.264".
	streamWords = regexp.MustCompile(`(?i)^(?:(?:amp|av|axis|c|cam|camera|ch|channels?|chn|cgi|d|h26[45]|hevc|id|` +
		`input|isapi|live|main|media|mjpe?g|onvif|play|preview|profile|realmonitor|s|sdp|smp|stream|streaming|sub|` +
		`subtype|track|unicast|video)(?:=?\d{1,4}[=.-])?[=.-]?)+\d{0,4}$`)
	plainWord   = regexp.MustCompile(`^[a-zA-Z]{3,12}$`)
	smallNumber = regexp.MustCompile(`^\d{0,4}$`)
)

// shownRest is the path and the query, as far as they name a channel or a stream. All else is hidden, since some
// cameras take a password or a key there:
//
//	/cam/realmonitor?channel=2&subtype=1             stays whole
//	/user=admin&password=1234&channel=2&stream=0.sdp becomes /…&channel=2&stream=0.sdp
//	/garden                                          becomes /g…
func (a address) shownRest() string {
	var shown strings.Builder
	followsHidden := false
	for _, match := range pathPart.FindAllStringSubmatch(a.rest, -1) {
		separator, part := match[1], match[2]
		isShown := streamWords.MatchString(part) || smallNumber.MatchString(part) && !followsHidden
		switch {
		case isShown:
			shown.WriteString(separator + part)
		case shown.Len() == 0 && plainWord.MatchString(part): // as a relay names its streams
			shown.WriteString(separator + part[:1] + hidden)
		case !followsHidden:
			shown.WriteString(separator + hidden)
		}
		followsHidden = !isShown
	}
	return shown.String()
}
