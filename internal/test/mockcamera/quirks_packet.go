package mockcamera

import (
	"bytes"

	"github.com/pion/rtp"
)

var packetQuirks = quirksFor(RTSP, []Quirk{
	// Every packet is padded.
	{Name: "padding", packet: func(p *rtp.Packet) {
		p.Padding = true
		p.Header.PaddingSize = 7
	}},
	// Every packet has ONVIF's header extension.
	{Name: "extension", packet: func(p *rtp.Packet) {
		p.Extension = true
		p.ExtensionProfile = 0xabac
		_ = p.SetExtension(0, make([]byte, 12)) // 0 is the one ID that such a profile has
	}},
	// Every packet lists contributing sources.
	{Name: "csrc", packet: func(p *rtp.Packet) { p.CSRC = []uint32{1, 2} }},
	// No packet marks the end of its frame.
	{Name: "no-marker", aspects: "marker", packet: func(p *rtp.Packet) { p.Marker = false }},
	// The SSRC is 0, and the sender reports have another.
	{Name: "ssrc-zero", aspects: "ssrc", packet: func(p *rtp.Packet) { p.SSRC = 0 }},
	// The SSRC changes after the twelfth frame, while the numbers and times run on.
	{Name: "ssrc-changes", aspects: "ssrc", packet: func(p *rtp.Packet) {
		if p.Timestamp < firstTimestamp {
			p.SSRC++
		}
	}},
	// No unit is fragmented, and key frames are padded with filler to far more than an Ethernet frame.
	{Name: "oversized-packets", aspects: "packetization", set: func(s *settings) {
		s.rtsp.maxPayload = 60000
		s.rtsp.units = withFiller
	}},
	// There is no RTCP.
	{Name: "no-rtcp", set: func(s *settings) { s.rtsp.noReports = true }},

	// Some packets come twice.
	{Name: "duplicates", FFmpegFails: RTSP, stray: (*track).sendPacket},
	// Packets of another payload type share the track.
	{Name: "stray-payload-type", aspects: "payload-type", stray: func(t *track, p *rtp.Packet) {
		p.PayloadType = 111
		t.sendPacket(foreign(p))
	}},
	// Packets of another sender share the track, from the first packet on.
	{Name: "stray-ssrc", FFmpegFails: RTSP, aspects: "ssrc",
		stray: func(t *track, p *rtp.Packet) { t.sendPacket(foreign(p)) }},
	// Packets are empty, shorter than a header, or of another version of RTP.
	{Name: "stray-garbage", FFmpegFails: RTSP, stray: func(t *track, _ *rtp.Packet) {
		t.send(rtpFlow, []byte{0x80, 0x60, 0x01})
		t.send(rtpFlow, bytes.Repeat([]byte{0x21}, 40))
		t.send(rtpFlow, nil)
	}},
	// A packet's extension is said to be longer than the packet.
	{Name: "stray-bad-extension", stray: func(t *track, _ *rtp.Packet) {
		t.send(rtpFlow, []byte("\x90\x6f\x00\x01\x00\x00\x00\x01\x00\x00\x00\x09\xbe\xde\xff\xff"))
	}},
	// RTCP comes on the channel or port of RTP.
	{Name: "rtcp-on-rtp-channel", stray: func(t *track, _ *rtp.Packet) {
		t.send(rtpFlow, []byte("\x81\xca\x00\x03\x1a\x2b\x3c\x4d\x01\x03cam\x00\x00\x00"))
	}},
	// RTCP is cut short, has a false length, or is not RTCP.
	{Name: "rtcp-garbage", FFmpegFails: RTSP, stray: func(t *track, _ *rtp.Packet) {
		t.send(rtcpFlow, []byte{0x80, 0xc8})
		t.send(rtcpFlow, []byte("\x80\xc8\xff\xff\x1a\x2b\x3c\x4d\x00\x00\x00\x00"))
		t.send(rtcpFlow, bytes.Repeat([]byte("heartbeat"), 300))
	}},
	// Packets come on a channel that was not set up.
	{Name: "unknown-channel", Transport: "tcp", stray: func(t *track, p *rtp.Packet) {
		t.conn.write(interleaved(77, p.Payload))
	}},
	// Blank lines come between packets.
	{Name: "blank-lines-in-play", stray: writes("\r\n")},
	// Bytes that are neither a packet nor a message come between packets.
	{Name: "junk-in-play", FFmpegFails: RTSP, Transport: "tcp", stray: writes("\x00\x00\x01\xfe\x9c\x07\x00")},
	// The camera sends requests of its own during play, of which one has a body.
	{Name: "requests-in-play", stray: writes(serverOptions + serverAnnounce)},
	// Replies to nothing come during play.
	{Name: "replies-in-play", stray: writes("RTSP/1.0 200 OK\r\nCSeq: 999\r\n\r\n")},
})

func withPayloadType(payloadType uint8) func(*rtp.Packet) {
	return func(p *rtp.Packet) { p.PayloadType = payloadType }
}

// foreign turns a packet into one of another sender, with numbers of its own and no video.
func foreign(p *rtp.Packet) *rtp.Packet {
	p.SSRC = 0x0badcafe
	p.SequenceNumber += 20000
	p.Timestamp += 1 << 30
	p.Payload = []byte{0x41, 0x01, 0x02, 0x03}
	return p
}

// writes sends text in the RTSP connection.
func writes(text string) func(*track, *rtp.Packet) {
	return func(t *track, _ *rtp.Packet) { t.conn.write([]byte(text)) }
}

// withFiller adds a unit of filler data to a key frame, so that its one packet has over 4,000 bytes.
func withFiller(units [][]byte, h265 bool) [][]byte {
	if !isParameterSet(units[0], h265) {
		return units
	}
	filler := []byte{12}
	if h265 {
		filler = []byte{38 << 1, 1}
	}
	filler = append(filler, bytes.Repeat([]byte{0xff}, 3000)...)
	return append(units, append(filler, 0x80))
}
