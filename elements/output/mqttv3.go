package output

import (
	"context"
	"errors"
	"net"
	"net/url"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
)

// mqtt311 is the protocol level of MQTT 3.1.1.
const mqtt311 = 4

// An mqtt3Client is an mqttClient for MQTT 3.1.1. That version cannot refuse a message, except by hanging up.
type mqtt3Client struct {
	ctx    context.Context
	conn   net.Conn
	client mqtt.Client
}

func connectMQTT3(ctx context.Context, conn net.Conn, b mqttBroker, login mqttLogin) (mqttClient, error) {
	will := login.will
	options := mqtt.NewClientOptions().
		AddBroker("tcp://"+b.address).
		SetCustomOpenConnectionFn(func(*url.URL, mqtt.ClientOptions) (net.Conn, error) { return conn, nil }).
		SetProtocolVersion(mqtt311).
		SetClientID(login.clientID).
		SetUsername(b.user).
		SetPassword(b.password).
		SetBinaryWill(will.topic, will.payload, will.qos, will.retain).
		SetKeepAlive(mqttKeepAlive).
		SetConnectTimeout(mqttTimeout).
		SetWriteTimeout(mqttTimeout).
		SetAutoReconnect(false). // Paho's way has no bound on memory, and does not keep the order
		SetDefaultPublishHandler(func(_ mqtt.Client, m mqtt.Message) { login.received(string(m.Payload())) }).
		SetConnectionLostHandler(func(_ mqtt.Client, err error) { login.lost(err) })
	client := mqtt.NewClient(options)
	token := client.Connect()
	token.Wait()
	switch err := token.Error(); {
	case errors.Is(err, packets.ErrorRefusedNotAuthorised),
		errors.Is(err, packets.ErrorRefusedBadUsernameOrPassword),
		errors.Is(err, packets.ErrorRefusedIDRejected):
		return nil, errLoginRefused
	case err != nil:
		return nil, err
	}
	return &mqtt3Client{ctx, conn, client}, nil
}

func (*mqtt3Client) window() int { return mqttWindow }

func (c *mqtt3Client) publish(m *mqttMessage) <-chan error {
	token := c.client.Publish(m.topic, m.qos, m.retain, m.payload)
	if err := token.Error(); err != nil {
		_ = c.conn.Close() // the next message must not overtake this one
		return answered(err)
	}
	answer := make(chan error, 1)
	go func() { answer <- c.await(token) }()
	return answer
}

func (c *mqtt3Client) await(token mqtt.Token) error {
	select {
	case <-token.Done():
	case <-c.ctx.Done():
		if !token.WaitTimeout(time.Millisecond) { // what the broker took just before it went is not sent twice
			return context.Cause(c.ctx)
		}
	}
	return token.Error()
}

func (c *mqtt3Client) subscribe(topic string) { c.client.Subscribe(topic, 0, nil) }

func (c *mqtt3Client) disconnect() { c.client.Disconnect(uint(time.Second.Milliseconds())) }
