package output

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
)

// What the sign-in page says went wrong.
const (
	wrongToken   = "That token is wrong. Try again."
	wrongLink    = "The token in this link is wrong, or was cut short. Enter it here."
	changedToken = "The token has changed since you signed in. Enter the new one."
)

const (
	// signInBodyStart is how the body of the sign-in form starts: with its first field.
	signInBodyStart = "weft-sign-in="
	mostSignInBytes = 64 << 10
)

// signInPage has a form with no action, which is thus posted to the address that was asked for. The browser then keeps
// even the part after a #, which the server never sees. The hidden field gives password managers a user name to file
// the token under. The referrer policy overrides a proxy's "no-referrer", under which the form would have no Origin.
var signInPage = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="same-origin">
<title>Sign in · Weft</title>
<style>{{.Style}}</style>
<main>
<form method="post">
<h1>Sign in to Weft</h1>
{{if .Problem}}<p id="hint" role="alert">{{.Problem}}</p>
{{else}}<p id="hint">Enter the token that this server was started with.</p>
{{end}}<input name="weft-sign-in" value="weft" autocomplete="username" hidden>
<label for="token">Token</label>
<input id="token" name="token" type="password" autocomplete="current-password" aria-describedby="hint"
	autocapitalize="none" autocorrect="off" spellcheck="false" enterkeyhint="go" required autofocus>
<button>Sign in</button>
</form>
</main>
</html>
`))

// signInStyle is put in the page itself, so that nothing else need be served without the token.
//
//go:embed web/signin.css
var signInStyle string

// signInPolicy allows that style by its hash.
func signInPolicy() string {
	hash := sha256.Sum256([]byte(signInStyle))
	return contentPolicy + "; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
}

// askForToken answers 401: with the sign-in page if a browser will show it, and otherwise in plain text.
func askForToken(w http.ResponseWriter, r *http.Request, problem string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	w.Header().Set("Cache-Control", "no-store")
	if !isNavigation(r) {
		const text = "This page needs its token: add ?token=... to the address, or send it as a bearer token."
		http.Error(w, text, http.StatusUnauthorized)
		return
	}
	w.Header().Set("Content-Security-Policy", signInPolicy())
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(http.StatusUnauthorized)
	fields := map[string]any{"Style": template.CSS(signInStyle), "Problem": problem}
	_ = signInPage.Execute(w, fields) // it fails only if the browser has gone
}

// isSignIn reports whether a request is the sign-in form, which may come to any path, and even with the right cookie,
// if another tab has signed in meanwhile. It leaves the whole body to be read, since the form may be the site's own.
func isSignIn(r *http.Request) bool {
	isForm := r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/x-www-form-urlencoded"
	if !isForm || !isNavigation(r) {
		return false
	}
	body := bufio.NewReader(r.Body)
	r.Body = struct {
		io.Reader
		io.Closer
	}{body, r.Body}
	start, _ := body.Peek(len(signInBodyStart)) // a shorter body is no match
	return string(start) == signInBodyStart
}

// signIn answers the sign-in form. The right token leads to the address that was asked for, with the given query.
func (a accessHandler) signIn(w http.ResponseWriter, r *http.Request, query string) {
	r.Body = http.MaxBytesReader(w, r.Body, mostSignInBytes)
	if !a.isToken(r.PostFormValue("token")) {
		askForToken(w, r, wrongToken)
		return
	}
	a.setCookie(w, r)
	redirectToSamePath(w, r, query)
}
