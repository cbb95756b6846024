package output

import (
	"context"
	"crypto/tls"
	"errors"
	"net"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

var (
	errNoTLS    = refusedError{errors.New("it does not speak TLS on that port; give its TLS port, or use mqtt://")}
	errNeedsTLS = refusedError{errors.New("it speaks TLS on that port; begin url with mqtts://")}
)

// explainMQTTS is explainTLS, and also knows a port that speaks no TLS.
func explainMQTTS(err error) error {
	if isError[tls.RecordHeaderError](err) {
		return errNoTLS
	}
	return explainTLS(err)
}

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
