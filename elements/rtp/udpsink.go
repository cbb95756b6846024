package rtp

import (
	"fmt"
	"net"
	"net/netip"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/camera"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[UDPSink]("udpsink", `Sends each buffer as a UDP packet, whether or not anyone listens.

	filesrc location=clip.mp4 ! qtdemux ! rtph264pay ! udpsink host=127.0.0.1 port=5000`)
}

// UDPSink sends each buffer as a UDP packet.
type UDPSink struct {
	Host string `doc:"the name, address or multicast group to send to" default:"localhost"`
	Port int    `doc:"the port to send to" default:"5004" min:"1" max:"65535"`
	Sync *bool  `doc:"send each packet when the clock reaches its timestamp" default:"true"`

	conn *net.UDPConn
	to   netip.AddrPort
}

// Rule implements [pipeline.Ruled].
func (e *UDPSink) Rule() pipeline.Rule {
	if e.Sync == nil || *e.Sync {
		return pipeline.Rule{Traits: pipeline.Clocked}
	}
	return pipeline.Rule{}
}

// Start implements [pipeline.Starter].
func (e *UDPSink) Start(h *pipeline.Host) error {
	address, err := resolve(h.Context(), e.Host)
	if err != nil {
		return fmt.Errorf("host=%s: %w", e.Host, err)
	}
	// The socket is not connected, so that it never hears that nobody listens.
	e.to = netip.AddrPortFrom(address, uint16(e.Port))
	e.conn, err = net.ListenUDP(networkOf(address), nil)
	return err
}

// Consume implements [pipeline.Sink].
func (e *UDPSink) Consume(b *buffers.Buffer) error {
	if _, err := e.conn.WriteToUDPAddrPort(b.Bytes(), e.to); err != nil {
		const problem = "cannot send %d bytes of %s to %v: %w"
		return fmt.Errorf(problem, len(b.Bytes()), b.Format.Media, e.to, camera.Cause(err))
	}
	return nil
}

// Close implements [io.Closer].
func (e *UDPSink) Close() error { return e.conn.Close() }
