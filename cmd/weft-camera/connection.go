package main

import (
	"regexp"
	"strings"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// A connectionChange is what the page sends of how a camera is reached. What it leaves out stays as it is, since the
// page never learns the password, nor all of the path.
type connectionChange struct {
	Source      *string `json:"source,omitempty"`
	User        *string `json:"user,omitempty"`
	Password    *string `json:"password,omitempty"`
	Fingerprint *string `json:"fingerprint,omitempty"`
}

var fingerprintPattern = regexp.MustCompile(`^[[:xdigit:]]{2}(:?[[:xdigit:]]{2}){31}$`)

// applyTo returns the connection as it is to be. For a new camera, it takes the zero value.
func (change connectionChange) applyTo(c store.Connection) (_ store.Connection, err error) {
	if change.Source != nil {
		c, err = change.moveTo(strings.TrimSpace(*change.Source), c)
		if err != nil {
			return c, err
		}
	}
	if c.Source == "" {
		return c, badRequest{errNotCamera}
	}
	a, isAddress := parseAddress(c.Source)
	if !isAddress { // nothing else has a login or a certificate
		return store.Connection{Source: c.Source}, nil
	}
	c = change.logIn(a, c)
	if change.Fingerprint != nil {
		c.Fingerprint = strings.TrimSpace(*change.Fingerprint)
	}
	switch {
	case c.Fingerprint == "":
	case a.scheme != "rtsps" && a.scheme != "https":
		return c, refuse("a certificate can be trusted only for rtsps:// and https://")
	case !fingerprintPattern.MatchString(c.Fingerprint):
		return c, refuse("a fingerprint must be a SHA-256, as 64 hexadecimal digits")
	}
	return c, nil
}

// moveTo changes the source. The saved secrets go along only to the same host.
func (change connectionChange) moveTo(typed string, old store.Connection) (store.Connection, error) {
	if err := source(typed).checkIsCamera(); err != nil {
		return old, badRequest{err}
	}
	to, isAddress := parseAddress(typed)
	if !isAddress {
		return store.Connection{Source: typed}, nil
	}
	from, _ := parseAddress(old.Source)
	isSameHost := to.mayHaveSecretsOf(from)
	if strings.Contains(to.rest, hidden) {
		if !isSameHost || to.rest != from.shownRest() {
			return old, refuse("type the whole address, with what the %s stands for", hidden)
		}
		to.rest = from.rest
	}

	var c store.Connection
	user, password := loginOf(old)
	switch {
	case to.login != "":
	case isSameHost:
		to.login, c.User, c.Password = from.login, old.User, old.Password
	case password != "" && change.Password == nil:
		return old, refuse("type the password again, since the saved one is sent only to %s", from.origin())
	default:
		c.User = user
	}
	if isSameHost && to.scheme == from.scheme {
		c.Fingerprint = old.Fingerprint
	}
	c.Source = to.withLogin()
	return c, nil
}

// logIn takes a user's name or a password that was typed in its own field. The login then leaves the address.
func (change connectionChange) logIn(a address, c store.Connection) store.Connection {
	// A form's empty field says nothing against the login in an address that was typed with it.
	isTypedInAddress := change.Source != nil && strings.Contains(*change.Source, "@")
	isGiven := func(field *string) bool { return field != nil && (*field != "" || !isTypedInAddress) }
	if !isGiven(change.User) && !isGiven(change.Password) {
		return c
	}
	c.User, c.Password = loginOf(c)
	if isGiven(change.User) {
		c.User = strings.TrimSpace(*change.User)
	}
	if isGiven(change.Password) {
		c.Password = *change.Password
	}
	a.login = ""
	c.Source = a.withLogin()
	return c
}

// loginOf returns the login that is sent, wherever it is kept.
func loginOf(c store.Connection) (user, password string) {
	if a, _ := parseAddress(c.Source); a.login != "" {
		return a.userAndPassword()
	}
	return c.User, c.Password
}

// isSameConnection reports whether two reach one stream with one login, however those are written.
func isSameConnection(a, b store.Connection) bool {
	aUser, aPassword := loginOf(a)
	bUser, bPassword := loginOf(b)
	isSameStream := source(a.Source).withoutLogin() == source(b.Source).withoutLogin()
	return isSameStream && aUser == bUser && aPassword == bPassword
}
