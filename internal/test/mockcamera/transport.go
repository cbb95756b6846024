package mockcamera

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"

	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/headers"
	"github.com/pion/rtp"
)

type transportSettings struct {
	refusesUDP, refusesTCP bool
	silentUDP              bool
	forcesTCP              bool
	multicast              bool
	channelShift           int  // added to the channels that the client asks for
	sendsFromOtherPorts    bool // than those that it announces
}

// A track is the way to the client for the packets of one medium.
type track struct {
	conn *connection
	// channel is the interleaved channel of RTP, if there are no sockets. RTCP has the next.
	channel int
	// sockets and targets are those of RTP and RTCP.
	sockets []*net.UDPConn
	targets [2]*net.UDPAddr
	silent  bool
}

var errUnsupportedTransport = errors.New("unsupported transport")

// openTrack returns a track and the value of the Transport header that describes it.
func (x *exchange) openTrack() (*track, string, error) {
	settings := x.conn.camera.rtsp
	firstChoice, _, _ := strings.Cut(x.header.Get("Transport"), ",")
	var asked headers.Transport
	if err := asked.Unmarshal(base.HeaderValue{firstChoice}); err != nil {
		return nil, "", err
	}
	asksTCP := asked.Protocol == headers.TransportProtocolTCP
	asksMulticast := asked.Delivery != nil && *asked.Delivery == headers.TransportDeliveryMulticast
	switch {
	case asksMulticast != settings.multicast:
		return nil, "", errUnsupportedTransport
	case asksMulticast:
		return x.conn.openMulticast()
	case asksTCP && settings.refusesTCP:
		return nil, "", errUnsupportedTransport
	case asksTCP || settings.forcesTCP:
		channel := 0
		if asked.InterleavedIDs != nil {
			channel = asked.InterleavedIDs[0]
		} else if x.conn.session.setUp {
			channel = 2
		}
		channel += settings.channelShift
		transport := fmt.Sprintf("RTP/AVP/TCP;unicast;interleaved=%d-%d", channel, channel+1)
		return &track{conn: x.conn, channel: channel}, transport, nil
	case settings.refusesUDP || asked.ClientPorts == nil:
		return nil, "", errUnsupportedTransport
	}
	return x.conn.openUDP(*asked.ClientPorts)
}

func (conn *connection) openUDP(clientPorts [2]int) (*track, string, error) {
	settings := conn.camera.rtsp
	sockets, err := conn.listenPair()
	if err != nil {
		return nil, "", err
	}
	announced := portOf(sockets[0])
	if settings.sendsFromOtherPorts {
		sockets, err = conn.listenPair()
		if err != nil {
			return nil, "", err
		}
	}
	client := conn.socket.RemoteAddr().(*net.TCPAddr).IP
	t := &track{conn: conn, sockets: sockets, silent: settings.silentUDP}
	t.targets = [2]*net.UDPAddr{{IP: client, Port: clientPorts[0]}, {IP: client, Port: clientPorts[1]}}
	const transport = "RTP/AVP;unicast;client_port=%d-%d;server_port=%d-%d"
	return t, fmt.Sprintf(transport, clientPorts[0], clientPorts[1], announced, announced+1), nil
}

func (conn *connection) openMulticast() (*track, string, error) {
	// The pair only finds two free ports, which the client is going to bind.
	pair, err := listenPair(net.ParseIP(loopback))
	if err != nil {
		return nil, "", err
	}
	port := portOf(pair[0])
	_ = pair[0].Close()
	_ = pair[1].Close()
	socket, err := multicastSender()
	if err != nil {
		return nil, "", err
	}
	conn.session.sockets = append(conn.session.sockets, socket)
	group := net.IPv4(239, 255, byte(rand.N(250)), byte(1+rand.N(250)))
	t := &track{conn: conn, sockets: []*net.UDPConn{socket, socket}}
	t.targets = [2]*net.UDPAddr{{IP: group, Port: port}, {IP: group, Port: port + 1}}
	return t, fmt.Sprintf("RTP/AVP;multicast;destination=%v;port=%d-%d;ttl=0", group, port, port+1), nil
}

// listenPair returns sockets for RTP and RTCP that close with the session.
func (conn *connection) listenPair() ([]*net.UDPConn, error) {
	pair, err := listenPair(conn.socket.LocalAddr().(*net.TCPAddr).IP)
	for _, socket := range pair {
		conn.session.sockets = append(conn.session.sockets, socket)
	}
	return pair, err
}

// listenPair binds an even port and the next.
func listenPair(ip net.IP) ([]*net.UDPConn, error) {
	for range 100 {
		first, err := net.ListenUDP("udp4", &net.UDPAddr{IP: ip})
		if err != nil {
			return nil, err
		}
		second, err := net.ListenUDP("udp4", &net.UDPAddr{IP: ip, Port: portOf(first) ^ 1})
		switch {
		case err != nil:
			_ = first.Close()
		case portOf(first) < portOf(second):
			return []*net.UDPConn{first, second}, nil
		default:
			return []*net.UDPConn{second, first}, nil
		}
	}
	return nil, errors.New("no two neighbouring UDP ports are free")
}

func portOf(socket *net.UDPConn) int {
	return socket.LocalAddr().(*net.UDPAddr).Port
}

// The two flows of a track.
const (
	rtpFlow  = 0
	rtcpFlow = 1
)

func (t *track) send(flow int, data []byte) {
	if t.sockets == nil {
		t.conn.write(interleaved(t.channel+flow, data))
		return
	}
	_, _ = t.sockets[flow].WriteToUDP(data, t.targets[flow]) // the client sees what is missing
}

func (t *track) sendPacket(p *rtp.Packet) {
	data, _ := p.Marshal() // the client sees what is missing
	t.send(rtpFlow, data)
}

// interleaved frames a packet as RFC 2326, section 10.12, says: a dollar sign, the channel, and the length.
func interleaved(channel int, data []byte) []byte {
	header := binary.BigEndian.AppendUint16([]byte{'$', byte(channel)}, uint16(len(data)))
	return append(header, data...)
}
