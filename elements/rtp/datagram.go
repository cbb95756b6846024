package rtp

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
)

// A datagram is a UDP packet from a capture.
type datagram struct {
	from, to netip.AddrPort
	payload  []byte
	partial  bool // the end of the payload is missing
}

// A linkHeader is what comes before the IP header, or before the VLAN tags if there are any.
type linkHeader struct {
	size        int
	etherTypeAt int
}

const noEtherType = -1

// linkHeaders has the link types that can be read. They are skipped by their size, since gopacket's decoders refuse a
// Linux cooked header from a device with addresses of over 8 bytes, such as an IPv6 tunnel.
var linkHeaders = map[layers.LinkType]linkHeader{
	layers.LinkTypeEthernet:  {14, 12},
	layers.LinkTypeLinuxSLL:  {16, 14},
	layers.LinkTypeLinuxSLL2: {20, 0},
	layers.LinkTypeNull:      {4, noEtherType},
	layers.LinkTypeLoop:      {4, noEtherType},
	layers.LinkTypeRaw:       {0, noEtherType},
	layers.LinkTypeIPv4:      {0, noEtherType},
	layers.LinkTypeIPv6:      {0, noEtherType},
}

// datagramIn returns nil for a packet that is not UDP, or whose headers are malformed.
func datagramIn(link layers.LinkType, data []byte) (*datagram, error) {
	header, known := linkHeaders[link]
	if !known {
		const readable = "Ethernet, Linux cooked, raw IP and loopback"
		return nil, fmt.Errorf("the capture has link type %d; only %s can be read", link, readable)
	}
	ip := header.ipPacketIn(data)
	if len(ip) == 0 {
		return nil, nil
	}
	switch version := ip[0] >> 4; version {
	case 4:
		return datagramInIPv4(ip), nil
	case 6:
		return datagramInIPv6(ip), nil
	}
	return nil, nil
}

// ipPacketIn returns what follows the header and any VLAN tags, or nil if they say that it is not IP.
func (h linkHeader) ipPacketIn(data []byte) []byte {
	if len(data) < h.size {
		return nil
	}
	payload := data[h.size:]
	if h.etherTypeAt == noEtherType {
		return payload
	}
	etherType := layers.EthernetType(binary.BigEndian.Uint16(data[h.etherTypeAt:]))
	for etherType == layers.EthernetTypeDot1Q || etherType == layers.EthernetTypeQinQ {
		var tag layers.Dot1Q
		if tag.DecodeFromBytes(payload, gopacket.NilDecodeFeedback) != nil {
			return nil
		}
		etherType, payload = tag.Type, tag.Payload
	}
	if etherType != layers.EthernetTypeIPv4 && etherType != layers.EthernetTypeIPv6 {
		return nil
	}
	return payload
}

func datagramInIPv4(data []byte) *datagram {
	var ip layers.IPv4
	if ip.DecodeFromBytes(data, gopacket.NilDecodeFeedback) != nil {
		return nil
	}
	if ip.Protocol != layers.IPProtocolUDP || ip.FragOffset > 0 { // only the first fragment has a UDP header
		return nil
	}
	return readUDP(ip.SrcIP, ip.DstIP, ip.Payload)
}

func datagramInIPv6(data []byte) *datagram {
	var ip layers.IPv6
	if ip.DecodeFromBytes(data, gopacket.NilDecodeFeedback) != nil {
		return nil
	}
	next, payload := ip.NextHeader, ip.Payload
	if ip.HopByHop != nil { // gopacket has already taken this extension header off the payload
		next = ip.HopByHop.NextHeader
	}
	for next != layers.IPProtocolUDP {
		var extension layers.IPv6ExtensionSkipper
		if !mayPrecedeUDP(next, payload) || extension.DecodeFromBytes(payload, gopacket.NilDecodeFeedback) != nil {
			return nil
		}
		next, payload = extension.NextHeader, extension.Payload
	}
	return readUDP(ip.SrcIP, ip.DstIP, payload)
}

// mayPrecedeUDP reports whether data starts with an IPv6 extension header after which a UDP header can come.
func mayPrecedeUDP(protocol layers.IPProtocol, data []byte) bool {
	switch protocol {
	case layers.IPProtocolIPv6Routing, layers.IPProtocolIPv6Destination:
		return true
	case layers.IPProtocolIPv6Fragment:
		var fragment layers.IPv6Fragment
		return fragment.DecodeFromBytes(data, gopacket.NilDecodeFeedback) == nil && fragment.FragmentOffset == 0
	}
	return false
}

func readUDP(source, destination net.IP, data []byte) *datagram {
	var udp layers.UDP
	if udp.DecodeFromBytes(data, gopacket.NilDecodeFeedback) != nil || udp.Length == 0 {
		return nil
	}
	from, _ := netip.AddrFromSlice(source)
	to, _ := netip.AddrFromSlice(destination)
	return &datagram{
		from:    netip.AddrPortFrom(from, uint16(udp.SrcPort)),
		to:      netip.AddrPortFrom(to, uint16(udp.DstPort)),
		payload: udp.Payload,
		partial: int(udp.Length) > len(data),
	}
}
