package output

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/weft/weft/pipeline"
)

// tlsFiles names the PEM files for TLS. Any may be empty.
type tlsFiles struct{ ca, cert, key string }

func (c tlsFiles) load() (*tls.Config, error) {
	config := &tls.Config{}
	if c.ca != "" {
		text, err := os.ReadFile(c.ca)
		if err != nil {
			return nil, fmt.Errorf("ca-file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, pipeline.Invalidf("ca-file: %s holds no certificate in PEM form", c.ca)
		}
	}
	if c.cert == "" && c.key != "" {
		return nil, pipeline.Invalidf("key-file needs cert-file, the certificate that the key belongs to")
	}
	if c.cert != "" {
		pair, err := tls.LoadX509KeyPair(c.cert, cmp.Or(c.key, c.cert))
		if err != nil {
			return nil, fmt.Errorf("cert-file and key-file: %w", err)
		}
		// Given only Certificates, Go would send none to a server that lists other authorities.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return config, nil
}

// over returns a function that dials with TLS. It reads the files each time, since certificates are renewed.
func (c tlsFiles) over(dialer *net.Dialer) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		config, err := c.load()
		if err != nil {
			return nil, err
		}
		secure := &tls.Dialer{NetDialer: dialer, Config: config}
		return secure.DialContext(ctx, network, address)
	}
}

// explainTLS turns an error of TLS that cannot heal into a refusedError. It returns any other as it is.
func explainTLS(err error) error {
	switch {
	case isError[x509.UnknownAuthorityError](err):
		return refusedError{fmt.Errorf("%w; give the certificate of its authority as ca-file", tlsCause(err))}
	case isError[*tls.CertificateVerificationError](err):
		return refusedError{tlsCause(err)}
	case isTLSAlert(err):
		return refusedError{fmt.Errorf("it refused TLS (%w); check cert-file and key-file", tlsCause(err))}
	}
	return err
}

// tlsCause strips what a client library has added to an error of TLS.
func tlsCause(err error) error {
	if alert, is := errors.AsType[*net.OpError](err); is {
		return alert.Err
	}
	return err
}

// isTLSAlert reports whether the other side has turned the handshake down. Package tls exports no type for that.
func isTLSAlert(err error) bool {
	alert, is := errors.AsType[*net.OpError](err)
	return is && alert.Op == "remote error" && alert.Err.Error() != "tls: internal error"
}
