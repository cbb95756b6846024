package rtp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	pion "github.com/pion/rtp"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

var errSilence = errors.New("timeout")

// A fatalError is a failure that connecting again cannot fix.
type fatalError struct{ error }

// An rtspSession is one connection to a camera. The client reads on threads of its own, and run pushes what they read.
type rtspSession struct {
	*RTSPSrc
	client        *gortsplib.Client
	local, remote netip.Addr
	settingUp     *rtspStream
	sdp           []byte
	described     bool
	playing       bool

	packets  chan rtspPacket
	progress chan string // what is awaited next
}

type rtspPacket struct {
	*buffers.Buffer
	to pipeline.Output
}

// run returns why the session ended, once all of its threads have.
func (s *rtspSession) run(stopping context.Context) error {
	ctx, end := context.WithCancelCause(stopping)
	defer end(nil)
	s.client, s.packets, s.progress = s.newClient(ctx), make(chan rtspPacket, 256), make(chan string)
	if err := s.client.Start(); err != nil {
		return fatalError{err}
	}
	var requests sync.WaitGroup
	requests.Go(func() { end(s.play(ctx)) })
	end(s.pushPackets(ctx))
	s.client.Close()
	requests.Wait()
	err := context.Cause(ctx)
	if _, fatal := errors.AsType[fatalError](err); fatal {
		return err
	}
	for len(s.packets) > 0 {
		if err := s.push(<-s.packets); err != nil {
			return err
		}
	}
	return err
}

// pushPackets runs until ctx is done or the packets stop.
// Only RTP counts as a sign of life: a camera whose encoder has hung still answers requests.
func (s *rtspSession) pushPackets(ctx context.Context) error {
	watchdog, awaited := time.NewTimer(s.Timeout), "answer"
	defer watchdog.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-watchdog.C:
			return fmt.Errorf("no %s within the %w of %v", awaited, errSilence, s.Timeout)
		case awaited = <-s.progress:
		case p := <-s.packets:
			if err := s.push(p); err != nil {
				return err
			}
		}
		watchdog.Reset(s.Timeout)
	}
}

func (s *rtspSession) push(p rtspPacket) error {
	if !s.playing {
		s.playing = true
		s.notePlaying()
	}
	s.checkClock(p.Time, p.Arrived)
	if err := p.to.Push(p.Buffer); err != nil {
		return fatalError{err}
	}
	return nil
}

// play asks for the linked tracks, and waits for the connection to end.
func (s *rtspSession) play(ctx context.Context) error {
	description, _, err := s.client.Describe(s.camera.url)
	if err != nil {
		return err
	}
	s.described = true
	tracks := rtspTracks(description, s.sdp)
	if err := linkTracks(tracks, s.host); err != nil {
		return fatalError{fmt.Errorf("%s %w", s.camera.url.Host, err)}
	}
	for _, stream := range linkedStreams(tracks) {
		sendUnlessDone(ctx, s.progress, "answer")
		if err := s.setUp(ctx, description.BaseURL, stream); err != nil {
			return err
		}
	}
	sendUnlessDone(ctx, s.progress, "answer")
	if _, err := s.client.Play(nil); err != nil {
		return err
	}
	sendUnlessDone(ctx, s.progress, "packet over "+s.transport())
	return s.client.Wait()
}

func (s *rtspSession) setUp(ctx context.Context, at *base.URL, stream *rtspStream) error {
	if control, _ := stream.media.URL(at); control == nil { // the client would not check
		return errors.New("the track's control attribute is no URL")
	}
	s.settingUp = stream
	if _, err := s.client.Setup(at, stream.media, 0, 0); err != nil {
		return err
	}
	s.client.OnPacketRTCP(stream.media, stream.readRTCP)
	if s.overUDP { // the socket hands the packets to receive, before the client has them
		return nil
	}
	for _, track := range stream.tracks {
		s.client.OnPacketRTP(stream.media, track.payload, func(p *pion.Packet) {
			if packet, err := p.Marshal(); err == nil {
				s.receive(ctx, stream, packet)
			}
		})
	}
	return nil
}

func (s *rtspSession) receive(ctx context.Context, stream *rtspStream, packet []byte) {
	var header pion.Header
	_, err := header.Unmarshal(packet)
	track := stream.track(header.PayloadType)
	if err != nil || track == nil {
		return
	}
	meta := buffers.Meta{Arrived: time.Now(), Time: stream.takenAt(header.Timestamp, track.payload.ClockRate())}
	for _, out := range track.outputs {
		b := buffers.FromBytes(track.format, packet)
		b.Meta = meta
		sendUnlessDone(ctx, s.packets, rtspPacket{b, out})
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

func (s *rtspSession) newClient(ctx context.Context) *gortsplib.Client {
	protocol, describing := gortsplib.ProtocolTCP, false
	if s.overUDP {
		protocol = gortsplib.ProtocolUDP
	}
	return &gortsplib.Client{
		Scheme: s.camera.url.Scheme, Host: s.camera.url.Host, Protocol: &protocol, UserAgent: "Weft",
		// The client's own timeouts count whole seconds, and must not expire before the one in pushPackets.
		ReadTimeout: s.Timeout + 2*time.Second, InitialUDPReadTimeout: s.Timeout + 2*time.Second,
		WriteTimeout:  time.Second,
		AnyPortEnable: true, // some cameras name no port, or send from another
		DialContext:   s.dial,
		// The handshake that the client would do by itself cannot be interrupted.
		DialTLSContext: (&tls.Dialer{Config: s.camera.tls}).DialContext,
		ListenPacket:   func(_, address string) (net.PacketConn, error) { return s.listenUDP(ctx, address) },
		ResolveIPAddr: func(_, host string) (*net.IPAddr, error) {
			address, err := resolve(ctx, host)
			return &net.IPAddr{IP: address.AsSlice()}, err
		},
		OnRequest: func(r *base.Request) { describing = r.Method == base.Describe },
		OnResponse: func(r *base.Response) {
			if describing && r.StatusCode == base.StatusOK && s.sdp == nil {
				s.sdp = patchDescription(r, s.camera.url.Scheme)
			}
		},
		OnDecodeError:     func(error) { s.host.Count(nil, strayPackets, 1) },
		OnPacketsLost:     func(uint64) {}, // the depayloader counts them
		OnTransportSwitch: func(error) {},
	}
}
