package mockcamera

import (
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	realm  = "IP Camera(C1234)"
	opaque = "5ccc069c403ebaf9"
)

// login says how a camera checks passwords.
type login struct {
	// challenges are the values of WWW-Authenticate, with placeholders for the realm and the nonce.
	// If there are none, the camera has no password.
	challenges []string
	// What the challenges offer.
	basic      bool
	algorithms []string
	qop        bool
	opaque     bool
	realm      string

	openOptions bool   // OPTIONS needs no login
	staleAt     moment // when the nonce expires, once in each connection
	hidesStale  bool   // it does not say stale=true
}

type moment int

const (
	never moment = iota
	atSetup
	atKeepAlive
)

// digestState is what a connection remembers of Digest logins.
type digestState struct {
	nonceCount uint64
	wentStale  bool
}

type loginResult int

const (
	refused loginResult = iota
	accepted
	stale // the password is right, and the nonce is old
)

func (c *Camera) renewNonce() {
	c.count(&c.nonce)
}

func (c *Camera) currentNonce() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return fmt.Sprintf("7f3a9c%010x", c.nonce)
}

func (x *exchange) needsLogin() bool {
	c := x.conn.camera
	switch {
	case x.reachedStranger():
		return c.redirect.strangerAsksLogin
	case x.method == "OPTIONS" && c.login.openOptions && !x.isKeepAlive():
		return false
	}
	return len(c.login.challenges) > 0
}

// logIn reports whether the request is authorised. If it is not, the reply becomes a challenge.
func (x *exchange) logIn() bool {
	c := x.conn.camera
	if x.expiresNonce() {
		x.conn.digest.wentStale = true
		c.renewNonce()
	}
	result := x.checkLogin()
	if result == accepted {
		return true
	}
	if result == refused && x.header.Get("Authorization") != "" {
		c.count(&c.counts.FailedLogins)
	}
	x.conn.digest.nonceCount = 0
	x.reply.setStatus(http.StatusUnauthorized)
	placeholders := strings.NewReplacer("{realm}", cmp.Or(c.login.realm, realm), "{nonce}", c.currentNonce())
	for _, challenge := range c.login.challenges {
		if result == stale && !c.login.hidesStale && strings.HasPrefix(challenge, "Digest") {
			challenge += ", stale=true"
		}
		x.reply.add("WWW-Authenticate", placeholders.Replace(challenge))
	}
	return false
}

func (x *exchange) expiresNonce() bool {
	if x.conn.digest.wentStale {
		return false
	}
	switch x.conn.camera.login.staleAt {
	case atSetup:
		return x.method == "SETUP"
	case atKeepAlive:
		return x.isKeepAlive()
	}
	return false
}

func (x *exchange) checkLogin() loginResult {
	c := x.conn.camera
	scheme, credentials, _ := strings.Cut(x.header.Get("Authorization"), " ")
	switch {
	case c.currentState() == booting:
		return refused
	case scheme == "Digest":
		return x.checkDigest(parseParameters(credentials))
	case scheme != "Basic" || !c.login.basic:
		return refused
	case credentials == base64.StdEncoding.EncodeToString([]byte(User+":"+Password)):
		return accepted
	}
	return refused
}

// checkDigest follows RFC 7616, section 3.4.
func (x *exchange) checkDigest(got map[string]string) loginResult {
	c := x.conn.camera
	algorithm := strings.ToUpper(cmp.Or(got["algorithm"], "MD5"))
	switch {
	case !slices.Contains(c.login.algorithms, algorithm):
		return refused
	case got["username"] != User || got["realm"] != cmp.Or(c.login.realm, realm) || got["uri"] != x.url:
		return refused
	case c.login.opaque && got["opaque"] != opaque:
		return refused
	case c.login.qop != (got["qop"] != ""):
		return refused
	case got["response"] != digestResponse(algorithm, x.method, got):
		return refused
	case got["nonce"] != c.currentNonce():
		return stale
	case !c.login.qop:
		return accepted
	}
	// The count must rise, or else the request may be a replay.
	count, err := strconv.ParseUint(got["nc"], 16, 32)
	if err != nil || len(got["nc"]) != 8 || count <= x.conn.digest.nonceCount || got["cnonce"] == "" {
		return refused
	}
	x.conn.digest.nonceCount = count
	return accepted
}

func digestResponse(algorithm, method string, got map[string]string) string {
	hash := func(fields ...string) string {
		text := []byte(strings.Join(fields, ":"))
		if strings.HasPrefix(algorithm, "SHA-256") {
			return fmt.Sprintf("%x", sha256.Sum256(text))
		}
		return fmt.Sprintf("%x", md5.Sum(text))
	}
	secret := hash(User, got["realm"], Password)
	if strings.HasSuffix(algorithm, "-SESS") {
		secret = hash(secret, got["nonce"], got["cnonce"])
	}
	target := hash(method, got["uri"])
	if got["qop"] == "auth-int" {
		target = hash(method, got["uri"], hash("")) // no request has a body
	}
	if got["qop"] == "" {
		return hash(secret, got["nonce"], target)
	}
	return hash(secret, got["nonce"], got["nc"], got["cnonce"], got["qop"], target)
}

// parameter matches name="value" or name=value.
var parameter = regexp.MustCompile(`(\w+)=(?:"([^"]*)"|([^,\s]*))`)

func parseParameters(text string) map[string]string {
	values := map[string]string{}
	for _, match := range parameter.FindAllStringSubmatch(text, -1) {
		values[match[1]] = match[2] + match[3]
	}
	return values
}
