package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/net/http/httpguts"

	"github.com/weft/weft/pipeline"
)

const (
	// longestRetryAfter bounds the pause that a server can ask for.
	longestRetryAfter = time.Minute
	// mostAnswerBytes is how much of an answer's body is read, which only serves to keep its connection.
	mostAnswerBytes = 64 << 10
)

// A webhookServer is where and how to post. Only its address may be shown: a webhook's path is often its password.
type webhookServer struct {
	address string
	url     string
	header  http.Header
	client  *http.Client
}

// newWebhookServer quotes neither the URL nor a header.
func newWebhookServer(sink *WebhookSink) (*webhookServer, error) {
	u, err := url.Parse(sink.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, pipeline.Invalidf("url must be http://HOST[:PORT]/PATH or https://HOST[:PORT]/PATH, " +
			"with any special characters of a login percent-encoded")
	}
	files := tlsFiles{sink.CAFile, sink.CertFile, sink.KeyFile}
	if u.Scheme == "http" && files != (tlsFiles{}) {
		return nil, pipeline.Invalidf("ca-file, cert-file and key-file are for TLS; begin url with https://")
	}
	config, err := files.load()
	if err != nil {
		return nil, err
	}
	header, err := parseHeaders(sink.Headers)
	if err != nil {
		return nil, err
	}
	client := &http.Client{
		Timeout: sink.Timeout,
		Transport: &http.Transport{
			Proxy:           http.ProxyFromEnvironment,
			DialTLSContext:  files.over(&net.Dialer{Timeout: sink.Timeout}),
			TLSClientConfig: config, // for a connection through a proxy
			IdleConnTimeout: time.Minute,
		},
		// To follow one would turn the POST into a GET, or take the headers and the snapshot to another server.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &webhookServer{address: u.Host, url: sink.URL, header: header, client: client}, nil
}

func parseHeaders(headers []string) (http.Header, error) {
	parsed := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"Weft"}}
	for i, header := range headers {
		name, value, hasValue := strings.Cut(header, ":")
		value = strings.TrimSpace(value)
		if !hasValue || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, pipeline.Invalidf("item %d of headers is not NAME: VALUE; commas divide the items", i+1)
		}
		parsed.Set(name, value)
	}
	return parsed, nil
}

// post makes one try. It returns nil if the server has the event, and a refusedError if another try is of no use.
func (s *webhookServer) post(ctx context.Context, p *webhookPost) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(p.body))
	if err != nil {
		return s.explainFailure(err)
	}
	request.Header = s.header.Clone()
	request.Header.Set("Idempotency-Key", p.key)
	request.Host = s.header.Get("Host") // net/http ignores it among the headers
	answer, err := s.client.Do(request)
	if err != nil {
		return s.explainFailure(err)
	}
	defer answer.Body.Close()
	_, _ = io.CopyN(io.Discard, answer.Body, mostAnswerBytes) // the status is all that counts
	return explainStatus(answer)
}

// explainFailure takes the error of a try that got no answer. What it returns has no URL, and no number of a port of
// this machine, which would make each failure a new reason to log.
func (s *webhookServer) explainFailure(err error) error {
	if failure, is := errors.AsType[*url.Error](err); is {
		if failure.Timeout() {
			return fmt.Errorf("the server did not answer within %v", s.client.Timeout)
		}
		err = failure.Err
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return refusedError{errors.New("the server does not speak TLS on that port; begin url with http://")}
	}
	if refusal := explainTLS(err); isError[refusedError](refusal) {
		return refusal
	}
	if isError[*net.DNSError](err) {
		return errors.New("the server's name cannot be looked up")
	}
	if failure, is := errors.AsType[*net.OpError](err); is {
		err = failure.Err
	}
	return fmt.Errorf("the connection failed: %w", err)
}

// explainStatus shows none of the server's own words, which may repeat the URL or a header.
func explainStatus(answer *http.Response) error {
	code := answer.StatusCode
	status := strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(code)))
	err := fmt.Errorf("the server answered %s", status)
	switch {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return refusedError{fmt.Errorf("%w, and redirects are not followed; give the final address as url", err)}
	case !isTransient(code):
		return refusedError{err}
	}
	if pause := retryAfter(answer.Header.Get("Retry-After"), time.Now()); pause > 0 {
		return busyError{err, &backoff.RetryAfterError{Duration: pause}}
	}
	return err
}

// isTransient reports whether a status tells of a trouble that can pass by itself.
func isTransient(code int) bool {
	switch code {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return false
	}
	return code/100 == 5
}

// A busyError is a failure after which the server has asked for a pause. Package backoff finds that in its chain.
type busyError struct {
	error
	pause *backoff.RetryAfterError
}

func (e busyError) Unwrap() error { return e.pause }

// retryAfter reads seconds or a date, as in section 10.2.3 of RFC 9110. It returns 0 for anything else.
func retryAfter(value string, now time.Time) time.Duration {
	var pause time.Duration
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		pause = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(value); err == nil {
		pause = date.Sub(now)
	}
	return min(max(pause, 0), longestRetryAfter)
}
