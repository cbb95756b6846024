package output

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/weft/weft/pipeline"
)

const (
	// mqttTimeout bounds each step of connecting.
	mqttTimeout = 5 * time.Second
	// mqttKeepAlive is how often an idle connection is tested. A broker sends the will after 1.5 times this in silence.
	mqttKeepAlive = 10 * time.Second
	// mqttWindow is how many messages may be unacknowledged, if the broker does not say. Brokers commonly allow 20.
	mqttWindow = 16
)

// An mqttBroker is where and how to log in. Only its address may be shown.
type mqttBroker struct {
	address, user, password string
	secure                  bool
	certificates            tlsFiles
}

type mqttMessage struct {
	topic   string
	payload []byte
	qos     byte
	retain  bool

	// important marks a message with an event or a change of counts, which no later message makes up for.
	important bool
	// resent marks a message that was unanswered when a connection broke.
	resent bool
	// hangUps counts the connections that broke while it alone was unanswered.
	hangUps int
}

func (m *mqttMessage) size() int { return len(m.payload) }

func (m *mqttMessage) isImportant() bool { return m.important }

// An mqttLogin is what one connection tells the broker of itself.
type mqttLogin struct {
	clientID string
	will     *mqttMessage
	// received is called with each message of a subscription. It must not block.
	received func(payload string)
	// lost is called when the connection breaks.
	lost func(error)
}

// An mqttClient is one connection, in either version of MQTT. It closes when the context that opened it is done.
type mqttClient interface {
	// window returns how many messages may be unacknowledged at once.
	window() int
	// publish sends a message after those before it. The channel gets one value: nil once the broker has the message,
	// a droppedError or a refusedError if the broker will not have it, and another error if the connection broke.
	publish(m *mqttMessage) <-chan error
	// subscribe does not wait for the answer, since a broker may refuse it, or grant it and send nothing.
	subscribe(topic string)
	// disconnect sends DISCONNECT, so that the broker discards the will.
	disconnect()
}

// A refusedError means that trying again is of no use until someone changes the line, or the other side's settings.
type refusedError struct{ error }

// A droppedError means that the broker will not take one message, though it may take the next.
type droppedError struct{ error }

var errLoginRefused = refusedError{errors.New("it refused the login; check user, password and client-id")}

func isError[E error](err error) bool {
	_, is := errors.AsType[E](err)
	return is
}

func isDialError(err error) bool {
	failure, is := errors.AsType[*net.OpError](err)
	return is && failure.Op == "dial"
}

// answered returns the result of a publish that needs no waiting.
func answered(err error) <-chan error {
	answer := make(chan error, 1)
	answer <- err
	return answer
}

// parseMQTTBroker never quotes the URL, which may hold a password.
func parseMQTTBroker(location, user, password string, certificates tlsFiles) (mqttBroker, error) {
	const plain, secure = "1883", "8883"
	ports := map[string]string{"mqtt": plain, "tcp": plain, "mqtts": secure, "ssl": secure, "tls": secure}
	u, err := url.Parse(location)
	if err != nil || ports[u.Scheme] == "" || !namesOnlyAHost(u) {
		return mqttBroker{}, pipeline.Invalidf(
			"url must be mqtt://HOST[:PORT] or mqtts://HOST[:PORT]; give a login as user and password")
	}
	passwordInURL, _ := u.User.Password()
	b := mqttBroker{
		address:      net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), ports[u.Scheme])),
		user:         cmp.Or(user, u.User.Username()),
		password:     cmp.Or(password, passwordInURL),
		secure:       ports[u.Scheme] == secure,
		certificates: certificates,
	}
	if b.user == "" && b.password != "" {
		return b, pipeline.Invalidf("MQTT takes no password without a user")
	}
	if !b.secure && certificates != (tlsFiles{}) {
		return b, pipeline.Invalidf("ca-file, cert-file and key-file are for TLS; begin url with mqtts://")
	}
	_, err = certificates.load()
	return b, err
}

func namesOnlyAHost(u *url.URL) bool {
	return u.Hostname() != "" && strings.TrimPrefix(u.Path, "/") == "" && u.RawQuery == "" && u.Fragment == ""
}

// connect logs in with MQTT 5, in which a broker says which messages it will not take, or else with MQTT 3.1.1.
// Older brokers turn version 5 away in several ways, and some just hang up.
func (b mqttBroker) connect(ctx context.Context, login mqttLogin) (mqttClient, error) {
	client, err := b.connectWith(ctx, login, connectMQTT5)
	if errors.Is(err, errNoMQTT5) {
		client, err = b.connectWith(ctx, login, connectMQTT3)
	}
	return client, err
}

type mqttVersion func(context.Context, net.Conn, mqttBroker, mqttLogin) (mqttClient, error)

func (b mqttBroker) connectWith(ctx context.Context, login mqttLogin, version mqttVersion) (mqttClient, error) {
	conn, err := b.dial(ctx)
	if err != nil {
		return nil, explainMQTTS(err)
	}
	client, err := version(ctx, conn, b, login)
	if err != nil {
		_ = conn.Close()
		// In TLS 1.3, a client learns that its certificate is bad only when it first reads.
		return nil, explainMQTTS(err)
	}
	return client, nil
}

// dial returns a connection that closes when ctx is done, which frees whatever waits on it.
func (b mqttBroker) dial(ctx context.Context) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: mqttTimeout}
	dial := dialer.DialContext
	if b.secure {
		dial = b.certificates.over(dialer)
	}
	conn, err := dial(ctx, "tcp", b.address)
	if err == nil {
		context.AfterFunc(ctx, func() { _ = conn.Close() })
	}
	return conn, err
}
