package rtspconn

import (
	"regexp"
	"strings"
)

// URLs are joined as text, and sent back as the camera wrote them. Many are no valid URL, and a camera compares them
// letter for letter.

// absoluteURL matches one up to its path, and captures its scheme and its host.
var absoluteURL = regexp.MustCompile(`(?i)^(rtsps?://)(?:[^/]*@)?([^/?]+)`)

// baseURL takes the first that is a URL of the session's control, the Content-Base header, and what was requested.
// See RFC 2326, appendix C.1.1.
func baseURL(requested, contentBase, control string) string {
	origin := absoluteURL.FindStringSubmatch(requested)
	switch {
	case strings.HasPrefix(contentBase, "/"):
		contentBase = origin[0] + contentBase
	case !strings.Contains(contentBase, "://"): // Anjvision leaves the scheme out
		contentBase = origin[1] + contentBase
	}
	for _, candidate := range []string{control, contentBase} {
		if start := absoluteURL.FindStringSubmatch(candidate); start != nil {
			return withoutSpaces(start[1] + start[2] + candidate[len(start[0]):])
		}
	}
	return requested
}

// streamURL puts a stream's control after the base URL, even after its query, as cameras expect.
// Of an absolute control it leaves out the host, which cameras behind NAT get wrong.
func streamURL(base, control string) string {
	control = withoutSpaces(control)
	switch origin := absoluteURL.FindString(control); {
	case control == "" || control == "*":
		return base
	case origin != "":
		return absoluteURL.FindString(base) + control[len(origin):]
	case strings.HasSuffix(base, "/") || control[0] == '/' || control[0] == '?':
		return base + control
	}
	return base + "/" + control
}

// withoutSpaces escapes what would end the URL in a request's first line.
var withoutSpaces = strings.NewReplacer(" ", "%20", "\t", "%09", "\r", "").Replace
