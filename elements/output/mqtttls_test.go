package output_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/internal/test/testenv"
)

// An identity is a certificate for 127.0.0.1 and its key, in PEM files.
type identity struct {
	certificate       *x509.Certificate
	key               *ecdsa.PrivateKey
	certFile, keyFile string
}

// newIdentity makes an authority if there is no issuer.
func newIdentity(t *testing.T, name string, issuer *identity, expires time.Time) *identity {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	folder := t.TempDir()
	id := &identity{key: key, certFile: filepath.Join(folder, "cert.pem"), keyFile: filepath.Join(folder, "key.pem")}
	id.certificate = &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             expires.Add(-2 * time.Hour),
		NotAfter:              expires,
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA:                  issuer == nil,
		BasicConstraintsValid: true,
	}
	if issuer == nil {
		issuer = id
	}
	signed, err := x509.CreateCertificate(rand.Reader, id.certificate, issuer.certificate, key.Public(), issuer.key)
	check(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(err)
	check(os.WriteFile(id.certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	check(os.WriteFile(id.keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return id
}

func TestTLSWorksOrFailsAtOnce(t *testing.T) {
	later, earlier := time.Now().Add(time.Hour), time.Now().Add(-time.Minute)
	ca, otherCA := newIdentity(t, "ca", nil, later), newIdentity(t, "other", nil, later)
	client, stranger := newIdentity(t, "client", ca, later), newIdentity(t, "stranger", otherCA, later)
	expired := newIdentity(t, "expired", ca, earlier)
	serve := func(server *identity) string {
		return testenv.StartMosquitto(t, "", "", "require_certificate true",
			"cafile "+ca.certFile, "certfile "+server.certFile, "keyfile "+server.keyFile).Address
	}
	address := serve(newIdentity(t, "server", ca, later))
	url, none := "mqtts://"+address, &identity{}
	for _, c := range []struct {
		url        string
		ca, client *identity
		want       string
	}{
		{url, ca, client, ""},
		{url, none, client, "as ca-file"},
		{url, otherCA, client, "as ca-file"},
		{url, ca, none, "check cert-file"},
		{url, ca, stranger, "check cert-file"},
		{url, ca, expired, "check cert-file"},
		{strings.Replace(url, "127.0.0.1", "localhost", 1), ca, client, "localhost"},
		{"mqtts://" + serve(expired), ca, client, "expired"},
		{"mqtt://" + address, none, none, "begin url with mqtts://"},
	} {
		p := startPublisher(t, "a", &output.MQTTSink{
			URL: c.url, CAFile: c.ca.certFile, CertFile: c.client.certFile, KeyFile: c.client.keyFile,
		})
		p.push(buffers.Results{})
		err := p.end()
		if c.want == "" && (err != nil || p.counter("published") != 1) {
			t.Errorf("nothing was published: %v", err)
		}
		got := fmt.Sprint(err)
		if c.want != "" && (!strings.Contains(got, "cannot use the broker") || !strings.Contains(got, c.want)) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
