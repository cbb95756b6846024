package output_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/elements/output"
)

const base64Token = "ab+cd/ef9Q=="

// A guardedSite has a token, and behind that a handler which repeats the request's method, address and body.
type guardedSite struct{ *http.Server }

func serveGuarded(t *testing.T, token string) guardedSite {
	t.Helper()
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s %s", r.Method, r.URL.RequestURI(), body)
	})
	server, err := output.Site{Address: "127.0.0.1:0", Token: token}.Serve(echo)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return guardedSite{server}
}

// ask takes headers as "Name: value".
func (s guardedSite) ask(method, address, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, address, strings.NewReader(body))
	r.Host = s.Addr
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, strings.TrimSpace(value))
	}
	w := httptest.NewRecorder()
	s.Handler.ServeHTTP(w, r)
	return w
}

func (s guardedSite) get(address string, headers ...string) *httptest.ResponseRecorder {
	return s.ask(http.MethodGet, address, "", headers...)
}

const (
	asNavigation = "Sec-Fetch-Mode: navigate"
	asForm       = "Content-Type: application/x-www-form-urlencoded"
)

func (s guardedSite) signIn(address, token string, headers ...string) *httptest.ResponseRecorder {
	body := "weft-sign-in=weft&token=" + url.QueryEscape(token)
	return s.ask(http.MethodPost, address, body, append(headers, asNavigation, asForm)...)
}

// cookieHeader returns the header by which a client sends back the cookie of an answer.
func cookieHeader(answer *httptest.ResponseRecorder) string {
	cookie, _, _ := strings.Cut(answer.Header().Get("Set-Cookie"), ";")
	return "Cookie: " + cookie
}

// asPasted returns what a browser sends for text that was pasted into a query, by the URL Standard.
func asPasted(text string) string {
	var sent strings.Builder
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' || strings.ContainsRune(`"'<>`, rune(c)) {
			fmt.Fprintf(&sent, "%%%02X", c)
		} else {
			sent.WriteByte(c)
		}
	}
	return sent.String()
}

func randomToken(random *rand.Rand) string {
	pieces := strings.Split(`a|B|4|1|f|+|/|=|&|#|%|%41|%2B|%26|%20| |;|?|"|'|<|\|é|鍵|🔑|token=|&token=|&tz=UTC`, "|")
	var token strings.Builder
	for range 1 + random.IntN(8) {
		token.WriteString(pieces[random.IntN(len(pieces))])
	}
	return token.String()
}

func TestAnyTokenWorksHoweverItIsGiven(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		token := randomToken(random)
		t.Run("", func(t *testing.T) { checkToken(t, token) })
	}
}

func checkToken(t *testing.T, token string) {
	site := serveGuarded(t, token)
	spellings := []string{url.QueryEscape(token), strings.ReplaceAll(url.PathEscape(token), "&", "%26")}
	if !strings.Contains(token, "#") { // a browser sends nothing from there on
		spellings = append(spellings, asPasted(token))
	}
	for _, spelling := range spellings {
		answer := site.get("/clip?a=1&token="+spelling+"&tz=Europe%2FOslo", asNavigation)
		if got := answer.Header().Get("Location"); got != "/clip?a=1&tz=Europe%2FOslo" {
			t.Errorf("%q, as %s, gets %d and leads to %q", token, spelling, answer.Code, got)
		}
		if got := site.get("/", cookieHeader(answer)).Code; got != http.StatusOK {
			t.Errorf("the cookie of %q gets %d", token, got)
		}
		for _, wrong := range []string{"", "z" + spelling, spelling + "z"} {
			// Pasted after a z, the end of such a token is a parameter of its own, which may be the token again.
			if got := site.get("/?token=" + wrong).Code; got != 401 && !strings.Contains(wrong, "&token=") {
				t.Errorf("%q passes for %q, with %d", wrong, token, got)
			}
		}
	}
	if got := site.signIn("/", token).Code; got != http.StatusSeeOther {
		t.Errorf("signing in with %q gets %d", token, got)
	}
	if got := site.get("/", "Authorization: Bearer "+token).Code; got != 200 && strings.TrimSpace(token) != "" {
		t.Errorf("the bearer of %q gets %d", token, got)
	}
	if got := site.get("/").Code; got != http.StatusUnauthorized {
		t.Errorf("no token passes for %q, with %d", token, got)
	}
}

func TestAnyRightCredentialPasses(t *testing.T) {
	site := serveGuarded(t, base64Token)
	cookie, bearer := cookieHeader(site.get("/?token="+base64Token)), "Authorization: Bearer "+base64Token
	stale := cookie + "old"
	for name, c := range map[string]struct {
		got  *httptest.ResponseRecorder
		want int
	}{
		"a bearer with a stale cookie": {site.get("/", stale, bearer), 200},
		"a bearer in lower case":       {site.get("/", "Authorization: bearer  "+base64Token), 200},
		"no word before the token":     {site.get("/", "Authorization: "+base64Token), 200},
		"a cookie with a proxy's user": {site.get("/", cookie, "Authorization: Basic YTpi"), 200},
		"a cookie after a stale one":   {site.get("/", stale, cookie), 200},
		"a cookie with a wrong link":   {site.get("/?token=old", cookie), 200},
		"a link with a stale cookie":   {site.get("/a?token="+base64Token, stale), 200},
		"three wrong ones":             {site.get("/?token=old", stale, bearer+"old"), 401},
		"the start of the token":       {site.get("/?token=ab+cd"), 401},
		"another parameter":            {site.get("/?mytoken=" + base64Token), 401},
	} {
		if c.got.Code != c.want {
			t.Errorf("%s gets %d, want %d", name, c.got.Code, c.want)
		}
	}
}

func TestALinkServesAClientWithNoCookies(t *testing.T) {
	site := serveGuarded(t, base64Token)
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		got := site.ask(method, "/api/a%2Fb?token="+base64Token+"&tz=UTC", "{}", asForm).Body.String()
		if want := method + " /api/a%2Fb?tz=UTC {}"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	root := site.get("/?token=" + base64Token)
	if root.Code != http.StatusSeeOther || root.Header().Get("Location") != "/" {
		t.Errorf("/ answers %d, with %v", root.Code, root.Header())
	}
}

func TestARedirectStaysOnTheSite(t *testing.T) {
	site := serveGuarded(t, "secret")
	for path, want := range map[string]string{
		"/live/":           "/live/",
		"/a%2Fb%3Fc":       "/a%2Fb%3Fc",
		"//other.test/a":   "/other.test/a",
		"///other.test":    "/other.test",
		`/\other.test`:     "/%5Cother.test",
		`/a/../\other`:     "/%5Cother",
		"/.//other.test":   "/other.test",
		"/%2Fother.test":   "/%2Fother.test",
		"/%09/other.test":  "/%09/other.test",
		"http://localhost": "/",
	} {
		byLink := site.get(path+"?token=secret", asNavigation).Header().Get("Location")
		byForm := site.signIn(path, "secret").Header().Get("Location")
		if byLink != want || byForm != want {
			t.Errorf("%s leads to %q by a link and %q by the form, want %q", path, byLink, byForm, want)
		}
	}
}

func TestTheCookieIsSecureBehindATLSProxy(t *testing.T) {
	site := serveGuarded(t, "secret")
	names := map[bool]string{}
	for protocol, want := range map[string]bool{"": false, "http": false, "https": true, "HTTPS, http": true} {
		answer := site.get("/?token=secret", "X-Forwarded-Proto: "+protocol)
		cookie, err := http.ParseSetCookie(answer.Header().Get("Set-Cookie"))
		if err != nil || cookie.Secure != want || !cookie.HttpOnly {
			t.Fatalf("%q sets %v, %v", protocol, cookie, err)
		}
		if got := site.get("/", cookieHeader(answer)).Code; got != http.StatusOK {
			t.Errorf("the cookie for %q gets %d", protocol, got)
		}
		names[cookie.Secure] = cookie.Name
	}
	if names[true] == names[false] {
		t.Error("a browser that has the Secure cookie would refuse the plain one, which has the same name")
	}
}

func TestOnlyABrowsersNavigationGetsTheSignInPage(t *testing.T) {
	site := serveGuarded(t, "secret")
	stale := cookieHeader(site.get("/?token=secret")) + "old"
	for name, c := range map[string]struct {
		got        *httptest.ResponseRecorder
		kind, says string
	}{
		"curl":            {site.get("/", "Accept: */*"), "text/plain", "needs its token"},
		"a page's script": {site.get("/", "Sec-Fetch-Mode: cors", "Accept: text/html"), "text/plain", "its token"},
		"a first visit":   {site.get("/a", asNavigation), "text/html", "Enter the token"},
		"plain HTTP":      {site.get("/", "Accept: text/html,*/*"), "text/html", "Enter the token"},
		"a stale cookie":  {site.get("/", asNavigation, stale), "text/html", "has changed"},
		"a wrong link":    {site.get("/?token=old", asNavigation, stale), "text/html", "in this link is wrong"},
		"a wrong token":   {site.signIn("/", "old", stale), "text/html", "That token is wrong"},
		"a huge form":     {site.signIn("/", "secret"+strings.Repeat(" ", 1<<20)), "text/html", "is wrong"},
	} {
		kind, body := c.got.Header().Get("Content-Type"), c.got.Body.String()
		if c.got.Code != 401 || !strings.HasPrefix(kind, c.kind) || !strings.Contains(body, c.says) {
			t.Errorf("%s gets %d, %s:\n%s", name, c.got.Code, kind, body)
		}
	}
}

func TestSigningInReturnsToTheAddress(t *testing.T) {
	site := serveGuarded(t, "secret")
	first := site.signIn("/events?token=old&camera=2", " secret\n")
	secondTab := site.signIn("/events?camera=2", "secret", cookieHeader(first))
	for _, answer := range []*httptest.ResponseRecorder{first, secondTab} {
		if got := answer.Header().Get("Location"); answer.Code != http.StatusSeeOther || got != "/events?camera=2" {
			t.Errorf("got %d, to %q", answer.Code, got)
		}
	}
	if got := site.signIn("/", "secret", "Origin: http://other.test").Code; got != http.StatusForbidden {
		t.Errorf("a form on another site gets %d", got)
	}
	const ownForm = "name=the+front+door"
	got := site.ask(http.MethodPost, "/a", ownForm, asNavigation, asForm, cookieHeader(first)).Body.String()
	if got != "POST /a "+ownForm {
		t.Errorf("the site's own form arrives as %q", got)
	}
}
