package output

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// An accessHandler passes on only the requests that its Site allows.
type accessHandler struct {
	Site
	next   http.Handler
	public bool   // it listens beyond loopback
	cookie string // the name of the cookie that holds the token
}

func (a accessHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	switch {
	case !a.allowsHost(r.Host):
		const text = "This server does not go by that name. Use its address, or add the name to its hosts."
		http.Error(w, text, http.StatusForbidden)
	case isCrossOrigin(r):
		http.Error(w, "Pages from other origins may not use this server.", http.StatusForbidden)
	case a.Token == "":
		a.next.ServeHTTP(w, r)
	default:
		a.serveWithToken(w, r)
	}
}

// serveWithToken lets in a request that has the token anywhere, whatever wrong ones it has besides.
func (a accessHandler) serveWithToken(w http.ResponseWriter, r *http.Request) {
	otherParameters, inLink := cutToken(r.URL.RawQuery, a.Token)
	cookies := a.cookieTokens(r)
	switch {
	case isSignIn(r):
		a.signIn(w, r, otherParameters)
	case inLink:
		a.followLink(w, r, otherParameters)
	case slices.ContainsFunc(cookies, a.isToken), a.isToken(bearerToken(r)):
		a.next.ServeHTTP(w, r)
	case otherParameters != r.URL.RawQuery:
		askForToken(w, r, wrongLink)
	case len(cookies) > 0:
		askForToken(w, r, changedToken)
	default:
		askForToken(w, r, "")
	}
}

// followLink serves a request that has the token in its address.
//
// A browser is redirected, which takes the token out of its address bar, and so is any client that asks for /.
// Other requests are answered at once: a client such as curl may keep no cookies, and a redirect would lose a body.
func (a accessHandler) followLink(w http.ResponseWriter, r *http.Request, query string) {
	a.setCookie(w, r)
	if r.URL.Path == "/" || r.Method == http.MethodGet && isNavigation(r) {
		redirectToSamePath(w, r, query)
		return
	}
	r = r.Clone(r.Context())
	r.URL.RawQuery = query
	r.RequestURI = r.URL.RequestURI()
	a.next.ServeHTTP(w, r)
}

// redirectToSamePath never leads to another site. A browser would take //host and /\host for one, so the path gets a
// single slash at its start, and its backslashes are escaped.
func redirectToSamePath(w http.ResponseWriter, r *http.Request, query string) {
	address := "/" + strings.TrimLeft(r.URL.EscapedPath(), "/")
	if query != "" {
		address += "?" + query
	}
	http.Redirect(w, r, address, http.StatusSeeOther)
}

func (a accessHandler) isToken(text string) bool { return sameToken(text, a.Token) }

func (a accessHandler) allowsHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if ip, err := netip.ParseAddr(name); err == nil && (a.public || ip.IsLoopback()) {
		return true
	}
	if name == "" {
		return false
	}
	return slices.ContainsFunc(a.Hosts, func(known string) bool { return strings.EqualFold(known, name) })
}

// isCrossOrigin reports whether a page from another origin made the request, other than by a link.
func isCrossOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		from, err := url.Parse(origin)
		return err != nil || !strings.EqualFold(from.Host, r.Host)
	}
	followsLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Mode") == "navigate"
	fromElsewhere := strings.HasSuffix(r.Header.Get("Sec-Fetch-Site"), "-site") // "same-site" or "cross-site"
	return fromElsewhere && !followsLink
}

// isNavigation reports whether a browser will show the answer as a page.
func isNavigation(r *http.Request) bool {
	if mode := r.Header.Get("Sec-Fetch-Mode"); mode != "" {
		return mode == "navigate"
	}
	// Browsers send that header only over HTTPS, and to loopback.
	return strings.Contains(r.Header.Get("Accept"), "text/html")
}
