package mockcamera

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"math/big"
	"sync"
	"time"
)

var tlsQuirks = quirksFor(RTSP|HTTP, []Quirk{
	// Modern TLS, with a self-signed certificate that has expired and names no host.
	{Name: "tls", Transport: "tcp", aspects: "tls", set: servesTLS(tls.VersionTLS13)},
	// TLS 1.2 with RSA key exchange only, which Go's client does not offer unless told to.
	{Name: "tls-rsa-key-exchange", Transport: "tcp", aspects: "tls",
		set: servesTLS(tls.VersionTLS12, tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_CBC_SHA)},
	// TLS 1.0 only.
	{Name: "tls-1.0", Transport: "tcp", aspects: "tls",
		set: servesTLS(tls.VersionTLS10, tls.TLS_RSA_WITH_AES_128_CBC_SHA)},
})

func servesTLS(version uint16, suites ...uint16) func(*settings) {
	return func(s *settings) {
		s.tls = &tls.Config{
			Certificates: []tls.Certificate{certificate()},
			MinVersion:   version,
			MaxVersion:   version,
			CipherSuites: suites,
		}
	}
}

// Fingerprint returns the SHA-256 of the certificate that all cameras share.
func Fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(certificate().Certificate[0]))
}

var certificate = sync.OnceValue(func() tls.Certificate {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err) // the arguments are constant
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		Subject:      pkix.Name{CommonName: "IPC"},
		NotBefore:    time.Date(2012, 1, 1, 0, 0, 0, 0, time.UTC),
		NotAfter:     time.Date(2015, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		panic(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
})
