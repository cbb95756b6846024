package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
	"github.com/eclipse/paho.golang/paho/session"
	"github.com/eclipse/paho.golang/paho/session/state"
)

var (
	errNoMQTT5   = errors.New("it does not answer in MQTT 5")
	errOverQuota = errors.New("its quota is used up")
)

// widestMQTTWindow bounds what is sent twice after a break, where the broker would take more at once.
const widestMQTTWindow = 100

// An mqtt5Client is an mqttClient for MQTT 5. It sends through Paho's session, since Paho's Publish either waits for
// each answer or discards it.
type mqtt5Client struct {
	ctx     context.Context
	conn    *lockedConn
	client  *paho.Client
	session *state.State
	limits  paho.ConnackProperties
}

// A lockedConn is held during the writing of each packet. Paho looks for the lock.
type lockedConn struct {
	net.Conn
	sync.Mutex
}

func connectMQTT5(ctx context.Context, conn net.Conn, b mqttBroker, login mqttLogin) (mqttClient, error) {
	c := &mqtt5Client{ctx: ctx, conn: &lockedConn{Conn: conn}, session: state.NewInMemory()}
	received := func(r paho.PublishReceived) (bool, error) {
		login.received(string(r.Packet.Payload))
		return true, nil
	}
	c.client = paho.NewClient(paho.ClientConfig{
		Conn:               c.conn,
		Session:            c.session,
		PacketTimeout:      mqttTimeout,
		OnPublishReceived:  []func(paho.PublishReceived) (bool, error){received},
		OnClientError:      login.lost,
		OnServerDisconnect: func(d *paho.Disconnect) { login.lost(errors.New(d.Packet().Reason())) },
	})
	will := login.will
	answer, err := c.client.Connect(ctx, &paho.Connect{
		ClientID:     login.clientID,
		Username:     b.user,
		UsernameFlag: b.user != "",
		Password:     []byte(b.password),
		PasswordFlag: b.password != "",
		CleanStart:   true,
		KeepAlive:    uint16(mqttKeepAlive.Seconds()),
		WillMessage:  &paho.WillMessage{Topic: will.topic, Payload: will.payload, QoS: will.qos, Retain: will.retain},
		// Paho sets aside room for this many incoming messages, which is 65,535 if nothing is said.
		Properties: &paho.ConnectProperties{ReceiveMaximum: new(uint16(mqttWindow)), RequestProblemInfo: true},
	})
	if err != nil {
		return nil, explainConnack(answer, err)
	}
	c.limits = *answer.Properties
	context.AfterFunc(ctx, func() { _ = c.session.Close() }) // which answers every message still in flight
	return c, nil
}

// explainConnack sorts the failures of a login. The reason codes are in section 3.2.2.2 of MQTT 5.
func explainConnack(answer *paho.Connack, err error) error {
	if isTLSAlert(err) {
		return err
	}
	if answer == nil {
		return errNoMQTT5
	}
	switch answer.ReasonCode {
	case packets.ConnackUnsupportedProtocolVersion, packets.ConnackMalformedPacket, packets.ConnackProtocolError:
		return errNoMQTT5
	case packets.ConnackInvalidClientID, packets.ConnackBadUsernameOrPassword, packets.ConnackNotAuthorized,
		packets.ConnackBanned, packets.ConnackBadAuthenticationMethod:
		return errLoginRefused
	case packets.ConnackTopicNameInvalid, packets.ConnackRetainNotSupported, packets.ConnackQoSNotSupported:
		return refusedError{fmt.Errorf("it takes no retained status at QoS 1 on that topic: %w", err)}
	}
	return err
}

func (c *mqtt5Client) window() int {
	if c.limits.ReceiveMaximum == nil {
		return mqttWindow
	}
	return min(max(int(*c.limits.ReceiveMaximum), 1), widestMQTTWindow)
}

func (c *mqtt5Client) publish(m *mqttMessage) <-chan error {
	packet := &packets.Publish{Topic: m.topic, Payload: m.payload, QoS: m.qos, Retain: m.retain}
	if err := c.checkLimits(packet); err != nil {
		return answered(err)
	}
	if m.qos == 0 {
		return answered(c.write(packet))
	}
	response, err := c.send(packet)
	if err != nil {
		return answered(err)
	}
	answer := make(chan error, 1)
	go func() { answer <- explainPuback(m, <-response) }()
	return answer
}

// checkLimits finds what would make the broker hang up.
func (c *mqtt5Client) checkLimits(packet *packets.Publish) error {
	if most := c.limits.MaximumQoS; most != nil && packet.QoS > *most {
		return refusedError{fmt.Errorf("it takes no qos above %d", *most)}
	}
	if most := c.limits.MaximumPacketSize; most != nil {
		size, _ := packet.WriteTo(io.Discard)
		if size > int64(*most) {
			return droppedError{fmt.Errorf("it is too large for the broker, whose limit is %d bytes", *most)}
		}
	}
	return nil
}

// send returns the channel of the broker's answer, which gets a zero packet if the connection breaks first.
func (c *mqtt5Client) send(packet session.Packet) (<-chan packets.ControlPacket, error) {
	response, err := c.session.AddToSession(c.ctx, packet)
	if err != nil {
		return nil, err
	}
	return response, c.write(packet)
}

// write sends a packet in one piece, where Paho would make a TCP segment of each part.
func (c *mqtt5Client) write(packet io.WriterTo) error {
	var whole bytes.Buffer
	if _, err := packet.WriteTo(&whole); err != nil {
		return err
	}
	c.conn.Lock()
	defer c.conn.Unlock()
	_, err := c.conn.Write(whole.Bytes())
	return err
}

// explainPuback reads the answer to a message. The reason codes are in section 3.4.2.1 of MQTT 5.
func explainPuback(m *mqttMessage, response packets.ControlPacket) error {
	var code byte
	switch answer := response.Content.(type) {
	case *packets.Puback:
		code = answer.ReasonCode
	case *packets.Pubrec:
		code = answer.ReasonCode
	case *packets.Pubcomp:
	default:
		return errors.New("the connection broke")
	}
	switch {
	case code < packets.PubackUnspecifiedError:
		return nil
	case code == packets.PubackNotAuthorized, code == packets.PubackTopicNameInvalid:
		return refusedError{fmt.Errorf("it does not let this client publish to %s", m.topic)}
	case code == packets.PubackQuotaExceeded:
		return errOverQuota
	case code == packets.DisconnectPacketTooLarge: // the answer of a broker that has a message_size_limit
		return droppedError{errors.New("it is too large for the broker")}
	}
	return droppedError{fmt.Errorf("the broker rejected it with the reason code %#x", code)}
}

func (c *mqtt5Client) subscribe(topic string) {
	_, _ = c.send(&packets.Subscribe{Subscriptions: []packets.SubOptions{{Topic: topic}}}) // a break shows elsewhere
}

func (c *mqtt5Client) disconnect() { _ = c.client.Disconnect(&paho.Disconnect{}) }
