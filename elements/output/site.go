package output

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/pipeline"
)

// A Site says where pages are served, and to whom. It refuses requests from other origins, and names that it does not
// know, by which a page elsewhere could otherwise reach it (DNS rebinding).
type Site struct {
	// Address is host:port. Anything but loopback needs a Token.
	Address string
	// Token must come with each request, as a bearer token or in the cookie that a visit to /?token=... sets.
	Token string
	// Hosts lists further names that browsers may use. Localhost is always allowed; and beyond loopback,
	// so are IP addresses and the machine's own name.
	Hosts []string
}

// ErrNeedsToken is the error of serving beyond loopback without a token.
var ErrNeedsToken = errors.New("other machines could reach it, so it needs a token")

const contentPolicy = "default-src 'self'; media-src 'self' blob:; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// Serve serves h until the server is closed. The server's Addr is where it listens, even if the port was 0.
func (s Site) Serve(h http.Handler) (*http.Server, error) {
	address, err := net.ResolveTCPAddr("tcp", s.Address)
	if err != nil {
		return nil, pipeline.Invalidf("%q is not host:port: %w", s.Address, err)
	}
	a := accessHandler{Site: s, next: h, public: !address.IP.IsLoopback()}
	if a.public && s.Token == "" {
		return nil, pipeline.Invalidf("%s: %w", s.Address, ErrNeedsToken)
	}
	named, _, _ := net.SplitHostPort(s.Address)
	a.Hosts = append(slices.Clone(s.Hosts), "localhost", named)
	if machine, err := os.Hostname(); err == nil && a.public {
		a.Hosts = append(a.Hosts, machine, machine+".local")
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	a.cookie = fmt.Sprint("weft-token-", port) // all ports of a host share its cookies
	server := &http.Server{
		Addr:              listener.Addr().String(),
		Handler:           a,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
	}
	go func() { _ = server.Serve(listener) }() // it retries, and so ends only when closed
	return server, nil
}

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
	case a.Token != "" && a.isToken(r.URL.Query().Get("token")):
		http.SetCookie(w, &http.Cookie{
			Name:     a.cookie,
			Value:    url.QueryEscape(a.Token),
			Path:     "/",
			MaxAge:   365 * 24 * 3600,
			HttpOnly: true,
			SameSite: http.SameSiteLaxMode,
		})
		http.Redirect(w, r, "/", http.StatusSeeOther) // which takes the token out of the address bar
	case a.Token != "" && !a.isToken(a.tokenOf(r)):
		http.Error(w, "This page needs its token: add /?token=... to the address.", http.StatusUnauthorized)
	default:
		a.next.ServeHTTP(w, r)
	}
}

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

func (a accessHandler) tokenOf(r *http.Request) string {
	if cookie, err := r.Cookie(a.cookie); err == nil {
		token, _ := url.QueryUnescape(cookie.Value)
		return token
	}
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (a accessHandler) isToken(text string) bool {
	return subtle.ConstantTimeCompare([]byte(text), []byte(a.Token)) == 1
}
