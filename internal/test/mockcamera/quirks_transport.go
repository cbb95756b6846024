package mockcamera

import "net/http"

var transportQuirks = quirksFor(RTSP, []Quirk{
	// UDP is agreed, and no packet comes, as behind a firewall.
	{Name: "udp-silent", Transport: "udp+tcp", Slow: true, aspects: "transport slow keep-alive",
		set: func(s *settings) { s.rtsp.silentUDP = true }},
	// UDP is refused with 461.
	{Name: "udp-refused", Transport: "udp+tcp", aspects: "transport", set: refuseUDP},
	// UDP is refused with 400, which does not say what was wrong.
	{Name: "udp-refused-with-400", FFmpegFails: RTSP, Transport: "udp+tcp", aspects: "transport", set: refuseUDP,
		reply: onStatus(statusUnsupportedTransport, func(r *reply) { r.setStatus(http.StatusBadRequest) })},
	// The camera hangs up when it is asked for UDP.
	{Name: "udp-refused-by-hang-up", FFmpegFails: RTSP, Transport: "udp+tcp", aspects: "transport", set: refuseUDP,
		reply: onStatus(statusUnsupportedTransport, func(r *reply) {
			r.withheld = true
			r.hangUp = true
		})},
	// TCP is refused with 461.
	{Name: "tcp-refused", Transport: "udp+tcp", aspects: "transport",
		set: func(s *settings) { s.rtsp.refusesTCP = true }},
	// Asked for UDP, the camera answers with TCP.
	{Name: "tcp-forced", FFmpegFails: RTSP, Transport: "udp+tcp", aspects: "transport other-track",
		set: func(s *settings) { s.rtsp.forcesTCP = true }},
	// The camera chooses other channels than were asked for.
	{Name: "other-channels", Transport: "tcp", aspects: "transport",
		set: func(s *settings) { s.rtsp.channelShift = 4 }},
	// The reply names no channels, and those that were asked for are used.
	{Name: "channels-missing", Transport: "tcp", aspects: "transport",
		reply: editHeader("Transport", rewrite(";interleaved=.*", ""))},
	// The reply names one channel, and not a pair.
	{Name: "one-channel", Transport: "tcp", aspects: "transport", reply: editHeader("Transport", rewrite(`-\d+$`, ""))},
	// The reply has channels, and does not say TCP.
	{Name: "channels-without-tcp", FFmpegFails: RTSP, Transport: "tcp", aspects: "transport",
		reply: editHeader("Transport", rewrite("/TCP", ""))},
	// The reply names no server ports.
	{Name: "server-ports-missing", Transport: "udp", aspects: "transport",
		reply: editHeader("Transport", rewrite(";server_port=.*", ""))},
	// The server ports are 0.
	{Name: "server-ports-zero", Transport: "udp", aspects: "transport",
		reply: editHeader("Transport", rewrite("server_port=.*", "server_port=0-0"))},
	// The packets come from other ports than were announced, as through NAT.
	{Name: "server-ports-wrong", Transport: "udp", aspects: "transport",
		set: func(s *settings) { s.rtsp.sendsFromOtherPorts = true }},
	// The reply has no Transport at all.
	{Name: "transport-missing", FFmpegFails: RTSP, aspects: "transport", reply: dropHeader("Transport")},
	// Transport has unknown and empty parameters, and an SSRC that is not a number.
	{Name: "transport-odd", aspects: "transport",
		reply: editHeader("Transport", rewrite("$", `;mode="PLAY";ssrc=  camera01z;x-dynamic-rate;;`))},
	// Transport announces another SSRC than the packets have.
	{Name: "transport-wrong-ssrc", aspects: "transport",
		reply: editHeader("Transport", rewrite("$", ";ssrc=00000007"))},
	// The camera sends only multicast. FFmpeg's RTSP client cannot be told to join the group on loopback.
	{Name: "multicast", Transport: "udp-mcast", NotForFFmpeg: true, aspects: "transport multicast",
		set: func(s *settings) { s.rtsp.multicast = true }},
})

func refuseUDP(s *settings) {
	s.rtsp.refusesUDP = true
}
