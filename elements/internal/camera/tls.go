package camera

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
)

// rsaKeyExchanges are all that many old cameras have. Go leaves them out by default, as they lack forward secrecy.
// It still prefers any other that the camera has.
var rsaKeyExchanges = []uint16{
	tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
	tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA, tls.TLS_RSA_WITH_AES_128_CBC_SHA256,
}

// tlsConfigFor accepts only the certificate that has a fingerprint. Given none, it leaves the check to the system.
func tlsConfigFor(fingerprint string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS10}
	for _, suite := range tls.CipherSuites() {
		config.CipherSuites = append(config.CipherSuites, suite.ID)
	}
	config.CipherSuites = append(config.CipherSuites, rsaKeyExchanges...)
	if fingerprint == "" {
		return config, nil
	}
	trusted, err := hex.DecodeString(strings.ReplaceAll(fingerprint, ":", ""))
	if err != nil || len(trusted) != sha256.Size {
		return nil, errors.New("it must be a SHA-256, as 64 hexadecimal digits")
	}
	config.InsecureSkipVerify = true // VerifyConnection does it
	config.VerifyConnection = func(s tls.ConnectionState) error {
		if sum := sha256.Sum256(s.PeerCertificates[0].Raw); bytes.Equal(sum[:], trusted) {
			return nil
		}
		mismatch := errors.New("it has another fingerprint")
		return &tls.CertificateVerificationError{UnverifiedCertificates: s.PeerCertificates, Err: mismatch}
	}
	return config, nil
}

// certificateError returns nil unless a certificate is what failed.
func (c *Camera) certificateError(err error) error {
	bad, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok {
		return nil
	}
	return untrustedError{c.URL.Host, bad}
}

// An untrustedError keeps the certificate in its chain, so that a program can offer to trust it.
type untrustedError struct {
	host  string
	cause *tls.CertificateVerificationError
}

func (e untrustedError) Error() string {
	return fmt.Sprintf("%s: its certificate is not trusted: %v; if it is the camera's own, set tls-fingerprint=%x",
		e.host, e.cause.Err, sha256.Sum256(e.cause.UnverifiedCertificates[0].Raw))
}

func (e untrustedError) Unwrap() error { return e.cause }

// IsUntrusted reports whether a certificate is what failed.
func IsUntrusted(err error) bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

// DialTLS is [Camera.Dial], and then the handshake.
func (c *Camera) DialTLS(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := c.Dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	config := c.TLS.Clone()
	config.ServerName, _, _ = net.SplitHostPort(address) // Dial has split it
	secure := tls.Client(conn, config)
	// Package http lets a dial outlive its request, so the handshake needs a limit of its own.
	ctx, cancel := context.WithTimeout(ctx, c.StartTimeout+time.Second)
	defer cancel()
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secure, nil
}
