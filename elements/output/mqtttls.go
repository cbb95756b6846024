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

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/weft/weft/pipeline"
)

// mqttCertificates names the PEM files for TLS. Any may be empty.
type mqttCertificates struct{ ca, cert, key string }

func (c mqttCertificates) load() (*tls.Config, error) {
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
		// Given only Certificates, Go would send none to a broker that lists other authorities.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return config, nil
}

// explainTLS turns an error of TLS that cannot heal into a refusedError. It returns any other as it is.
func explainTLS(err error) error {
	switch {
	case isError[x509.UnknownAuthorityError](err):
		return refusedError{fmt.Errorf("%w; give the certificate of the broker's authority as ca-file", tlsCause(err))}
	case isError[*tls.CertificateVerificationError](err):
		return refusedError{tlsCause(err)}
	case isError[tls.RecordHeaderError](err):
		return errNoTLS
	case isTLSAlert(err):
		return refusedError{fmt.Errorf("it refused TLS (%w); check cert-file and key-file", tlsCause(err))}
	}
	return err
}

// tlsCause strips what the MQTT clients have added to an error of TLS.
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

var (
	errNoTLS    = refusedError{errors.New("it does not speak TLS on that port; give its TLS port, or use mqtt://")}
	errNeedsTLS = refusedError{errors.New("it speaks TLS on that port; begin url with mqtts://")}
)

// checkScheme returns an error if the port speaks plain MQTT where the URL says TLS, or the reverse. A broker may
// then just hang up, as a proxy does while its broker starts. So the only way to tell is to try the other protocol.
// No login is sent.
func (b mqttBroker) checkScheme(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, mqttTimeout)
	defer cancel()
	conn, err := mqttBroker{address: b.address}.dial(ctx)
	switch {
	case err != nil:
		return nil
	case b.secure && speaksPlainMQTT(conn):
		return errNoTLS
	case !b.secure && speaksTLS(conn):
		return errNeedsTLS
	}
	return nil
}

func speaksPlainMQTT(conn net.Conn) bool {
	hello := packets.NewControlPacket(packets.Connect).(*packets.ConnectPacket)
	hello.ProtocolName = "MQTT"
	hello.ProtocolVersion = mqtt311
	hello.CleanSession = true
	if err := hello.Write(conn); err != nil {
		return false
	}
	var first [1]byte
	_, err := conn.Read(first[:])
	packetType := first[0] >> 4
	return err == nil && packetType == packets.Connack
}

func speaksTLS(conn net.Conn) bool {
	err := tls.Client(conn, &tls.Config{ServerName: "localhost"}).Handshake() // a wrong name is an answer too
	return err == nil || isError[*tls.CertificateVerificationError](err) || isTLSAlert(err)
}
