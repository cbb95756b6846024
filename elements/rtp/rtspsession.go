package rtp

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	pion "github.com/pion/rtp"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/camera"
	"github.com/weft/weft/elements/rtp/internal/rtspconn"
	"github.com/weft/weft/pipeline"
)

// An rtspSession is one connection to a camera. The client reads on threads of its own, and run pushes what they read.
type rtspSession struct {
	*RTSPSrc
	address   *url.URL
	transport transport
	watchdog  rtspWatchdog

	ctx           context.Context // done once the session ends
	threads       sync.WaitGroup
	client        *gortsplib.Client
	conn          *rtspconn.Conn
	local, remote netip.Addr
	streams       []*rtspStream // in the order of their SETUP
	settingUp     *rtspStream
	isDescribed   bool
	isPlaying     bool

	packets  chan rtspPacket
	progress chan step
}

type rtspPacket struct {
	*buffers.Buffer
	stream *rtspStream
	to     pipeline.Output
}

// A step is a point that a session's start has reached.
type step int

const (
	answered step = iota
	askedToPlay
)

func (e *RTSPSrc) newSession(address *url.URL, stream buffers.Stream) *rtspSession {
	s := &rtspSession{
		RTSPSrc: e, address: address, transport: e.transports.transport(),
		packets: make(chan rtspPacket, 256), progress: make(chan step),
	}
	if camera.IsSecure(address) { // so that the pictures are as private as the password
		s.transport = overTCP
	}
	s.watchdog = rtspWatchdog{camera: e.camera, stream: stream, transport: s.transport}
	s.watchdog.hurries = s.transport == overUDP && e.transports.hurries()
	return s
}

// run returns why the session ended, once all of its threads have.
func (s *rtspSession) run(stopping context.Context) error {
	ctx, end := context.WithCancelCause(stopping)
	defer end(nil)
	s.ctx, s.client = ctx, s.newClient()
	if err := s.client.Start(); err != nil {
		return camera.Permanent(err)
	}
	s.threads.Go(func() { end(s.play()) })
	end(s.pushPackets())
	s.client.Close()
	s.threads.Wait()
	err := context.Cause(ctx)
	for len(s.packets) > 0 && !camera.IsPermanent(err) {
		if err := s.push(<-s.packets); err != nil {
			return err
		}
	}
	return err
}

// pushPackets runs until the session is ended or the packets stop.
func (s *rtspSession) pushPackets() error {
	s.watchdog.awaitAnswer()
	check := time.NewTicker(s.watchdog.period())
	defer check.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return nil
		case <-check.C:
			if err := s.watchdog.check(); err != nil {
				return err
			}
		case reached := <-s.progress:
			s.watchdog.awaitAnswer()
			if reached == askedToPlay {
				s.watchdog.awaitPackets(s.streams)
			}
		case p := <-s.packets:
			start := time.Now()
			if err := s.push(p); err != nil {
				return err
			}
			s.watchdog.notePacket(p.stream, time.Since(start))
		}
	}
}

func (s *rtspSession) push(p rtspPacket) error {
	s.isPlaying = true
	s.camera.NotePlaying(s.transport.String())
	s.checkClock(p.Time, p.Arrived)
	return camera.Permanent(p.to.Push(p.Buffer))
}

// play asks for the linked tracks, and waits for the connection to end.
func (s *rtspSession) play() error {
	if _, _, err := s.client.Describe(s.clientURL()); err != nil {
		return err
	}
	s.isDescribed = true
	tracks := rtspTracks(s.conn.Description())
	if err := linkTracks(tracks, s.host); err != nil {
		return camera.Permanent(fmt.Errorf("%s %w", s.camera.URL.Host, err))
	}
	s.streams = linkedStreams(tracks)
	for _, stream := range s.streams {
		sendUnlessDone(s.ctx, s.progress, answered)
		if err := s.setUp(stream); err != nil {
			return err
		}
	}
	sendUnlessDone(s.ctx, s.progress, answered)
	if _, err := s.client.Play(nil); err != nil {
		return err
	}
	sendUnlessDone(s.ctx, s.progress, askedToPlay)
	return s.client.Wait()
}

// clientURL is the only one that the client is told. Its connection knows those of the description.
func (s *rtspSession) clientURL() *base.URL { return (*base.URL)(s.address).CloneWithoutCredentials() }

func (s *rtspSession) setUp(stream *rtspStream) error {
	media := stream.media(s.isEncrypted(stream))
	s.settingUp = stream
	s.conn.SetUpNext(stream.Stream)
	if _, err := s.client.Setup(s.clientURL(), media, 0, 0); err != nil {
		return err
	}
	agreed := s.conn.Transport()
	stream.senders = []netip.Addr{s.remote, agreed.Source}
	s.client.OnPacketRTCP(media, stream.takeRTCP)
	if s.transport == overMulticast {
		return s.joinGroup(stream, agreed)
	}
	if !s.isEncrypted(stream) {
		return nil
	}
	for _, payload := range media.Formats {
		s.client.OnPacketRTP(media, payload, func(p *pion.Packet) {
			if packet, err := p.Marshal(); err == nil {
				s.receive(stream, packet)
			}
		})
	}
	return nil
}

// isEncrypted reports whether a stream is SRTP. Only those packets go through the client, which decrypts them.
func (s *rtspSession) isEncrypted(stream *rtspStream) bool {
	return stream.Keys != nil && camera.IsSecure(s.address)
}

// takeInterleaved takes a packet that has come in the connection.
func (s *rtspSession) takeInterleaved(index int, isRTCP bool, packet []byte) (taken bool) {
	stream := s.streams[index]
	switch {
	case s.isEncrypted(stream):
		return false
	case isRTCP:
		stream.readRTCP(packet)
	default:
		s.receive(stream, packet)
	}
	return true
}

func (s *rtspSession) receive(stream *rtspStream, packet []byte) {
	var header pion.Header
	_, err := header.Unmarshal(packet)
	switch {
	case len(packet) > 1 && isRTCP(packet): // some cameras send both to one port or channel
		stream.readRTCP(packet)
	case err != nil || header.Version != 2:
		s.host.Count(nil, strayPackets, 1)
	default:
		ready, strays := stream.admit(packet)
		if strays > 0 {
			s.host.Count(nil, strayPackets, strays)
		}
		for _, packet := range ready {
			s.deliver(stream, packet)
		}
	}
}

// deliver takes a packet of one of a stream's tracks.
func (s *rtspSession) deliver(stream *rtspStream, packet []byte) {
	const timestampAt = 4
	track, timestamp := stream.trackOf(packet), binary.BigEndian.Uint32(packet[timestampAt:])
	meta := buffers.Meta{Arrived: time.Now(), Time: stream.takenAt(timestamp, track.clockRate)}
	for _, out := range track.outputs {
		b := buffers.FromBytes(track.format, packet)
		b.Meta = meta
		sendUnlessDone(s.ctx, s.packets, rtspPacket{b, stream, out})
	}
}

// sendUnlessDone sends nothing after the first value that it has dropped. A select alone would choose at random
// while the channel has room, and leave holes that look like lost packets.
func sendUnlessDone[T any](ctx context.Context, to chan<- T, value T) {
	if ctx.Err() != nil {
		return
	}
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

// never is for the client's own timeouts. It sees few of the packets, so the watchdog does their job.
const never = 100 * 365 * 24 * time.Hour

func (s *rtspSession) newClient() *gortsplib.Client {
	protocol := gortsplib.ProtocolTCP // for multicast too: see rtspconn.Options
	if s.transport == overUDP {
		protocol = gortsplib.ProtocolUDP
	}
	return &gortsplib.Client{
		Scheme: s.address.Scheme, Host: s.address.Host, Protocol: &protocol, UserAgent: "Weft",
		ReadTimeout: never, InitialUDPReadTimeout: never, WriteTimeout: time.Second,
		AnyPortEnable: true, // some cameras name no port, or send from another
		DialContext:   s.dial, DialTLSContext: s.dial, ListenPacket: s.listenUDP,

		OnDecodeError:     func(error) {},  // receive counts strays
		OnPacketsLost:     func(uint64) {}, // and the depayloader, losses
		OnTransportSwitch: func(error) {},
	}
}

// dial notes the two ends of the connection, between which UDP will go too.
func (s *rtspSession) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dial := s.camera.Dial
	if camera.IsSecure(s.address) {
		dial = s.camera.DialTLS
	}
	conn, err := dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s.local, s.remote = hostOf(conn.LocalAddr()), hostOf(conn.RemoteAddr())
	s.conn = rtspconn.New(conn, rtspconn.Options{
		Login: s.camera.Login(s.address), OnPacket: s.takeInterleaved,
		Multicast: s.transport == overMulticast, SkipsOptions: s.skipsOptions,
	})
	return s.conn, nil
}

func hostOf(a net.Addr) netip.Addr { return a.(*net.TCPAddr).AddrPort().Addr().Unmap() }
