package rtp

import (
	"net/netip"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[PcapParse]("pcapparse",
		`Gives the UDP packets of a pcap or pcapng capture, which are RTP unless its caps say otherwise.

Elements after it wait for missing packets by the capture's times, so a capture gives the same frames at any speed.

	filesrc location=camera.pcap ! pcapparse dst-port=5000 ! application/x-rtp,encoding-name=H264 ! decodebin ! ...`)
}

// PcapParse gives the UDP packets of a capture. Their PTS is the time since the first.
type PcapParse struct {
	SrcIP   netip.Addr   `name:"src-ip" doc:"give only the packets from this address"`
	DstIP   netip.Addr   `name:"dst-ip" doc:"give only the packets to this address"`
	SrcPort int          `doc:"give only the packets from this port; -1 is any" default:"-1" min:"-1" max:"65535"`
	DstPort int          `doc:"give only the packets to this port; -1 is any" default:"-1" min:"-1" max:"65535"`
	Caps    buffers.Caps `doc:"the format of the packets; by default application/x-rtp"`

	host        *pipeline.Host
	format      buffers.Format
	file        string
	reader      captureReader
	first, last time.Time
	given       bool
	warned      bool
}

var pieces = buffers.MustParseCaps(buffers.Bytes)

// Rule implements [pipeline.Ruled].
func (e *PcapParse) Rule() pipeline.Rule {
	return pipeline.Rule{Takes: pieces, Gives: rtpUnless(e.Caps), Traits: pipeline.Quick | pipeline.PerSource}
}

// Start implements [pipeline.Starter].
func (e *PcapParse) Start(h *pipeline.Host) error {
	e.host = h
	return nil
}

// Process implements [pipeline.Filter].
func (e *PcapParse) Process(b *buffers.Buffer, out pipeline.Output) error {
	if e.format.Media == "" {
		e.format = out.Wanted().Fixate(buffers.Format{})
	}
	e.file = b.File
	e.reader.pending = append(e.reader.pending, b.Bytes()...)
	for {
		packet, err := e.reader.next()
		if packet == nil {
			return err
		}
		if err := e.give(packet, out); err != nil {
			return err
		}
	}
}

func (e *PcapParse) give(packet *capturedPacket, out pipeline.Output) error {
	d, err := datagramIn(packet.link, packet.data)
	if d == nil || !matches(d.from, e.SrcIP, e.SrcPort) || !matches(d.to, e.DstIP, e.DstPort) {
		return err
	}
	if d.partial {
		e.host.Count(nil, partialPackets, 1)
		if !e.warned {
			e.host.Log().Warn("skipping packets that the capture cut short, or that IP split into fragments")
		}
		e.warned = true
		return nil
	}
	if !e.given {
		e.given, e.first, e.last = true, packet.time, packet.time
	}
	e.last = later(e.last, packet.time)
	b := buffers.FromBytes(e.format, slices.Clone(d.payload))
	b.File, b.PTS, b.DTS = e.file, e.last.Sub(e.first), e.last.Sub(e.first)
	buffers.Attach(b, captured(e.last))
	return out.Push(b)
}

func matches(at netip.AddrPort, address netip.Addr, port int) bool {
	return (!address.IsValid() || at.Addr() == address) && (port < 0 || int(at.Port()) == port)
}

// NextFile implements [pipeline.FileFollower].
func (e *PcapParse) NextFile(buffers.Stream, pipeline.Output) error {
	err := e.reader.end()
	e.reader = captureReader{}
	return err
}

// Flush implements [pipeline.Flusher].
func (e *PcapParse) Flush(pipeline.Output) error {
	if e.format.Media == "" || e.host.Context().Err() != nil { // being stopped makes any file look cut short
		return nil
	}
	if err := e.reader.end(); err != nil || e.given {
		return err
	}
	e.host.Log().Warn("the capture has no UDP packet to give; check src-ip, dst-ip, src-port and dst-port")
	return nil
}
