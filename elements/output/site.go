package output

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/weft/weft/pipeline"
)

// A Site says where pages are served, and to whom. It refuses requests from other origins, and names that it does not
// know, by which a page elsewhere could otherwise reach it (DNS rebinding).
type Site struct {
	// Address is host:port. Anything but loopback needs a Token.
	Address string
	// Token must come with each request: as a bearer token, as ?token=... in the address, or in a cookie.
	// A browser gets the cookie from such an address, or from the sign-in page that it is shown without one.
	// A page should reload itself when a request of its own gets a 401, which brings up the sign-in page.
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
