package rtp

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
)

// rtspSocketBuffer holds several key frames of any camera.
const rtspSocketBuffer = 4 << 20

// An rtpSocket is the socket from which gortsplib's client reads a camera's RTP. It hands each packet to receive first,
// and the client uses its copy only for RTCP reports. Packets that went through the client would be held back, 64 after
// each loss, and dropped if larger than Ethernet's.
type rtpSocket struct {
	*net.UDPConn
	camera  netip.Addr
	receive func(packet []byte)
	ignored *ignoredSenders
	scratch []byte
}

func (s *rtpSocket) ReadFrom(to []byte) (int, net.Addr, error) {
	n, from, err := s.ReadFromUDPAddrPort(s.scratch)
	if err != nil {
		return 0, nil, err
	}
	if sender := from.Addr().Unmap(); sender == s.camera {
		s.receive(slices.Clone(s.scratch[:n]))
	} else {
		s.ignored.add(sender, func() string { return fmt.Sprintf("the camera is at %v", s.camera) })
	}
	return copy(to[:len(to)-1], s.scratch[:n]), net.UDPAddrFromAddrPort(from), nil // a full buffer would mean too large
}

// dial notes the two ends of the connection, between which UDP will go too.
func (s *rtspSession) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{}).DialContext(ctx, network, address)
	if err == nil {
		s.local, s.remote = hostOf(conn.LocalAddr()), hostOf(conn.RemoteAddr())
	}
	return conn, err
}

func hostOf(a net.Addr) netip.Addr { return a.(*net.TCPAddr).AddrPort().Addr().Unmap() }

// listenUDP opens one of the two sockets of the stream that is being set up. The even port is for RTP.
func (s *rtspSession) listenUDP(ctx context.Context, address string) (net.PacketConn, error) {
	asked, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, err
	}
	local := netip.AddrPortFrom(s.local, uint16(asked.Port))
	conn, err := net.ListenUDP(networkOf(s.local), net.UDPAddrFromAddrPort(local))
	if err != nil || asked.Port%2 == 1 {
		return conn, err
	}
	if err := enlarge(conn, rtspSocketBuffer); err != nil && !s.smallSocket {
		s.smallSocket = true
		const message = "large frames may lose packets, unless protocols=tcp: " +
			"the socket needs a buffer of %d bytes, but %v"
		s.host.Log().Warn(fmt.Sprintf(message, rtspSocketBuffer, err))
	}
	stream := s.settingUp
	return &rtpSocket{
		UDPConn: conn,
		camera:  s.remote,
		receive: func(packet []byte) { s.receive(ctx, stream, packet) },
		ignored: &s.ignored,
		scratch: make([]byte, largestDatagram),
	}, nil
}
