package rtp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/weft/weft/elements/internal/camera"
	"github.com/weft/weft/elements/rtp/internal/rtspconn"
)

// rtspSocketBuffer holds several key frames of any camera.
const rtspSocketBuffer = 4 << 20

// A streamSocket is one of the two to which a camera sends a stream. It hands each packet to take, and gortsplib's
// client uses its copy only for RTCP reports. Packets that went through the client would be held back, 64 after
// each loss, and dropped if larger than Ethernet's.
type streamSocket struct {
	*net.UDPConn
	stream  *rtspStream
	take    func(packet []byte)
	ignored *ignoredSenders
	scratch []byte
}

// newSocket takes the socket of a stream's RTP, or else of its RTCP.
func (s *rtspSession) newSocket(conn *net.UDPConn, stream *rtspStream, isRTP bool) *streamSocket {
	const largestReport = 2048
	socket := &streamSocket{UDPConn: conn, stream: stream, ignored: &s.ignored}
	if !isRTP {
		socket.take, socket.scratch = stream.readRTCP, make([]byte, largestReport)
		return socket
	}
	socket.take = func(packet []byte) { s.receive(stream, packet) }
	socket.scratch = make([]byte, largestDatagram)
	if err := enlarge(conn, rtspSocketBuffer); err != nil && !s.smallSocket {
		s.smallSocket = true
		const message = "large frames may lose packets, unless protocols=tcp: " +
			"the socket needs a buffer of %d bytes, but %v"
		s.host.Log().Warn(fmt.Sprintf(message, rtspSocketBuffer, err))
	}
	return socket
}

func (s *streamSocket) ReadFrom(to []byte) (int, net.Addr, error) {
	packet, from, err := s.read()
	if err != nil {
		return 0, nil, err
	}
	return copy(to[:len(to)-1], packet), net.UDPAddrFromAddrPort(from), nil // a full buffer would mean too large
}

func (s *streamSocket) read() ([]byte, netip.AddrPort, error) {
	n, from, err := s.ReadFromUDPAddrPort(s.scratch)
	if err != nil {
		return nil, from, err
	}
	if sender := from.Addr().Unmap(); slices.Contains(s.stream.senders, sender) {
		s.take(slices.Clone(s.scratch[:n]))
	} else {
		s.ignored.add(sender, func() string { return fmt.Sprintf("the camera is at %v", s.stream.senders[0]) })
	}
	return s.scratch[:n], from, nil
}

// WriteTo sends the client's reports, and its packets that open a firewall. The stream does not depend on them,
// so a camera that names a wrong port for them still plays.
func (s *streamSocket) WriteTo(packet []byte, to net.Addr) (int, error) {
	_, _ = s.UDPConn.WriteTo(packet, to)
	return len(packet), nil
}

// listenUDP opens one of the two sockets of the stream that is being set up. The even port is for RTP.
func (s *rtspSession) listenUDP(_, address string) (net.PacketConn, error) {
	asked, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, err
	}
	local := netip.AddrPortFrom(s.local, uint16(asked.Port))
	conn, err := net.ListenUDP(networkOf(s.local), net.UDPAddrFromAddrPort(local))
	if err != nil {
		return nil, err
	}
	return s.newSocket(conn, s.settingUp, asked.Port%2 == 0), nil
}

// joinGroup receives a stream by multicast, at the group and ports of the camera's reply or else its description.
func (s *rtspSession) joinGroup(stream *rtspStream, agreed rtspconn.Transport) error {
	group, ports := agreed.Group, agreed.Ports
	if !group.IsMulticast() {
		group = stream.Group
	}
	if ports[0] == 0 {
		ports = [2]int{stream.Port, stream.Port + 1}
	}
	if !group.IsMulticast() || ports[0] == 0 {
		return camera.Plain(errors.New("it names no multicast group and port"))
	}
	on, err := multicastInterface(s.MulticastIface)
	if err != nil {
		return err
	}
	if on == nil {
		on = interfaceWith(s.local)
	}
	for i, port := range ports {
		conn, err := listen(netip.AddrPortFrom(group, uint16(port)), on)
		if err != nil {
			return camera.Plain(err)
		}
		context.AfterFunc(s.ctx, func() { _ = conn.Close() })
		socket := s.newSocket(conn, stream, i == 0)
		s.threads.Go(socket.readUntilClosed)
	}
	return nil
}

func (s *streamSocket) readUntilClosed() {
	for {
		if _, _, err := s.read(); err != nil {
			return
		}
	}
}
