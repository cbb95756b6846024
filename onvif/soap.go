package onvif

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	requestTimeout = 10 * time.Second
	largestReply   = 4 << 20 // the profiles of a large recorder take about 1 MiB
	largestHeader  = 64 << 10
)

// A client makes SOAP 1.2 requests of one device, one at a time.
type client struct {
	http   *http.Client
	device *url.URL
	login  credentials

	clockOffset time.Duration // how far the device's clock is ahead of ours
	hasLoggedIn bool
	loginErr    error // once this is set, the password is not tried again
}

func newClient(device *url.URL, login credentials) *client {
	transport := &http.Transport{ // with no proxy
		// Cameras sign their own certificates. Nothing is sent here that would not be sent over plain HTTP too.
		TLSClientConfig:        &tls.Config{InsecureSkipVerify: true},
		MaxResponseHeaderBytes: largestHeader,
		DisableKeepAlives:      true, // small servers close a connection without notice, and a POST is not sent again
	}
	return &client{device: device, login: login, http: &http.Client{
		Transport:     transport,
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// A request is one operation of a service.
type request struct {
	service   *url.URL
	namespace string
	operation string
	arguments string // as XML

	// At most one of these holds a login.
	security      string // a SOAP header
	authorization string // an HTTP header
}

func (r request) envelope() string {
	header := ""
	if r.security != "" {
		header = "<s:Header>" + r.security + "</s:Header>"
	}
	return `<?xml version="1.0" encoding="UTF-8"?>` +
		`<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:tt="http://www.onvif.org/ver10/schema">` +
		header +
		fmt.Sprintf(`<s:Body><%s xmlns="%s">%s</%[1]s></s:Body>`, r.operation, r.namespace, r.arguments) +
		`</s:Envelope>`
}

// A reply is an HTTP response, read whole.
type reply struct {
	status int
	header http.Header
	body   []byte
	fault  *fault
}

type fault struct {
	Subcode string `xml:"Code>Subcode>Value"`
	Reason  string `xml:"Reason>Text"`
	// These are SOAP 1.1's.
	Code   string `xml:"faultcode"`
	String string `xml:"faultstring"`
}

// call makes a request, with a login if the device asks for one, and decodes the reply's envelope into result.
func (c *client) call(ctx context.Context, r request, result any) error {
	answer, err := c.post(ctx, r)
	if err == nil && answer.asksForLogin() {
		answer, err = c.postWithLogin(ctx, r, answer)
	}
	if err != nil {
		return err
	}
	err = answer.failure()
	if err == nil {
		err = decode(answer.body, result)
	}
	if err != nil {
		return fmt.Errorf("%s failed: %w", r.operation, err)
	}
	return nil
}

func (c *client) post(ctx context.Context, r request) (reply, error) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, r.service.String(), strings.NewReader(r.envelope()))
	if err != nil {
		return reply{}, err
	}
	const contentType = `application/soap+xml; charset=utf-8; action="%s/%s"`
	post.Header.Set("Content-Type", fmt.Sprintf(contentType, r.namespace, r.operation))
	if r.authorization != "" {
		post.Header.Set("Authorization", r.authorization)
	}
	response, err := c.http.Do(post)
	if err != nil {
		return reply{}, explain(r, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, largestReply+1))
	if err != nil {
		return reply{}, explain(r, err)
	}
	if len(body) > largestReply {
		return reply{}, fmt.Errorf("its reply to %s is over %d MiB", r.operation, largestReply>>20)
	}
	var envelope struct {
		Fault *fault `xml:"Body>Fault"`
	}
	_ = decode(body, &envelope) // an error page need not be XML
	return reply{response.StatusCode, response.Header, body, envelope.Fault}, nil
}

var errSlow = errors.New("it did not answer in time")

func explain(r request, err error) error {
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return errSlow
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s failed: %w", r.operation, err)
}

func (r reply) failure() error {
	switch {
	case r.fault != nil:
		return errors.New(cmp.Or(r.fault.Reason, r.fault.String, r.fault.Subcode, "a SOAP fault"))
	case r.status != http.StatusOK:
		return fmt.Errorf("HTTP status %d", r.status)
	}
	return nil
}

// decode reads XML as cameras write it: with a bare "&" in a URL, control characters, or names in a local code page.
// Elements match whatever their namespace is.
func decode(data []byte, result any) error {
	data = bytes.Map(func(r rune) rune { // which also replaces what is not UTF-8
		if r < ' ' {
			return ' '
		}
		return r
	}, data)
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	err := decoder.Decode(result)
	if err != nil {
		return fmt.Errorf("its reply is not SOAP: %w", err)
	}
	return nil
}

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder does not fail
	return escaped.String()
}
