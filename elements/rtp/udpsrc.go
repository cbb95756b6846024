package rtp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[UDPSrc]("udpsrc", `Receives UDP packets, which are RTP unless its caps say otherwise.

It keeps to the IP address of the first sender of a valid stream, unless senders names others.

	udpsrc port=5000 ! application/x-rtp,payload=96 ! rtph264depay ! h264parse ! avdec_h264 ! ...`)
}

const (
	largestDatagram = 1<<16 - 1
	// firstSilence is how long nothing may arrive, from the start, before a warning says so.
	firstSilence = 5 * time.Second
	// On a stop, the socket is read until it has been empty for drainPause, but for no longer than drainTime.
	drainPause = 5 * time.Millisecond
	drainTime  = 200 * time.Millisecond
)

// UDPSrc is a live source of UDP packets.
type UDPSrc struct {
	Address        string        `doc:"the address of this machine to listen on, or a multicast group to join" default:"0.0.0.0"`
	Port           *int          `doc:"the port to listen on; 0 is any free one" default:"5004" min:"0" max:"65535"`
	Caps           buffers.Caps  `doc:"the format of the packets; by default application/x-rtp"`
	Timeout        time.Duration `doc:"warn each time that packets stop for this long; a bare number is nanoseconds" unit:"ns" plausible:"1ms" min:"0"`
	BufferSize     int           `doc:"the bytes that the kernel holds until they are read; 0 leaves the system's default" default:"4194304" min:"0" max:"1000000000"`
	MulticastIface string        `doc:"the network interface on which to join a multicast group"`
	Senders        []string      `doc:"the IP addresses or networks to take packets from; by default, the first to send a stream"`

	host    *pipeline.Host
	conn    *net.UDPConn
	format  buffers.Format
	senders *senderFilter
	scratch []byte

	prepare sync.Once
	started chan struct{} // closed once conn or err is set
	err     error
}

// Rule implements [pipeline.Ruled].
func (e *UDPSrc) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: rtpUnless(e.Caps), Traits: pipeline.Live}
}

// rtpUnless gives a caps property its default.
func rtpUnless(stated buffers.Caps) buffers.Caps {
	if stated.IsAny() {
		return anyRTP.Union(transportStream) // the second for a demuxer that follows at once
	}
	return stated
}

// Addr waits until the pipeline has started the element, and returns the address at which it listens.
func (e *UDPSrc) Addr(ctx context.Context) (netip.AddrPort, error) {
	select {
	case <-ctx.Done():
		return netip.AddrPort{}, ctx.Err()
	case <-e.startedSignal():
	}
	if e.err != nil {
		return netip.AddrPort{}, e.err
	}
	return e.conn.LocalAddr().(*net.UDPAddr).AddrPort(), nil
}

func (e *UDPSrc) startedSignal() chan struct{} {
	e.prepare.Do(func() { e.started = make(chan struct{}) })
	return e.started
}

// Start implements [pipeline.Starter]. It binds the socket.
func (e *UDPSrc) Start(h *pipeline.Host) error {
	defer close(e.startedSignal())
	e.host, e.scratch = h, make([]byte, largestDatagram)
	e.senders, e.err = newSenderFilter(h, e.Senders)
	if e.err == nil {
		e.err = e.bind()
	}
	return e.err
}

func (e *UDPSrc) bind() error {
	address, err := resolve(e.host.Context(), e.Address)
	if err != nil {
		return fmt.Errorf("address=%s: %w", e.Address, err)
	}
	on, err := multicastInterface(e.MulticastIface)
	if err != nil {
		return err
	}
	e.conn, err = listen(netip.AddrPortFrom(address, uint16(*e.Port)), on)
	if err != nil {
		return err
	}
	if *e.Port == 0 {
		e.host.Log().Info("listening", "address", e.conn.LocalAddr())
	}
	if e.BufferSize > 0 {
		if err := enlarge(e.conn, e.BufferSize); err != nil {
			const message = "large frames may lose packets: the socket needs a buffer of %d bytes, but %v"
			e.host.Log().Warn(fmt.Sprintf(message, e.BufferSize, err))
		}
	}
	return nil
}

// Run implements [pipeline.Source].
func (e *UDPSrc) Run(ctx context.Context, out pipeline.Output) error {
	e.format = out.Wanted().Fixate(buffers.Format{})
	interrupted := make(chan struct{})
	stopWatching := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		_ = e.conn.SetReadDeadline(time.Now()) // fails only once the socket is closed
	})
	err := e.receive(ctx, out)
	if !stopWatching() {
		<-interrupted
	}
	if err != nil {
		return err
	}
	return pushAll(e.drain(), out)
}

// receive pushes packets until ctx is done.
func (e *UDPSrc) receive(ctx context.Context, out pipeline.Output) error {
	timeout, heard := cmp.Or(e.Timeout, firstSilence), false
	for {
		var deadline time.Time
		if timeout > 0 {
			deadline = time.Now().Add(timeout)
		}
		// The deadline is set first, so that it cannot undo the one that a stop sets.
		if err := e.conn.SetReadDeadline(deadline); err != nil || ctx.Err() != nil {
			return err
		}
		switch b, err := e.await(); {
		case err == nil:
			timeout, heard = e.Timeout, true
			if err := out.Push(b); err != nil {
				return err
			}
		case !errors.Is(err, os.ErrDeadlineExceeded):
			return err
		case ctx.Err() == nil:
			e.warnOfSilence(timeout, heard)
			timeout = 0
		}
	}
}

func (e *UDPSrc) warnOfSilence(length time.Duration, heard bool) {
	if heard {
		e.host.Log().Warn(fmt.Sprintf("no packet has arrived at %v for %v", e.conn.LocalAddr(), length))
		return
	}
	const advice = "check the sender's address and port, and any firewall"
	e.host.Log().Warn(fmt.Sprintf("nothing has arrived at %v in %v; %s", e.conn.LocalAddr(), length, advice))
}

// drain returns what the socket holds. It is all read before any is pushed, which may be slow.
func (e *UDPSrc) drain() (packets []*buffers.Buffer) {
	end, room := time.Now().Add(drainTime), 2*max(e.BufferSize, 4<<20)
	for room > 0 && time.Now().Before(end) && e.conn.SetReadDeadline(time.Now().Add(drainPause)) == nil {
		b, err := e.read()
		if err != nil {
			break
		}
		if b != nil {
			packets, room = append(packets, b), room-b.Size()
		}
	}
	return packets
}

// await returns the next packet that is not ignored. Those that are do not put the socket's deadline off.
func (e *UDPSrc) await() (b *buffers.Buffer, err error) {
	for b == nil && err == nil {
		b, err = e.read()
	}
	return b, err
}

// read returns the next packet, or nil if that is ignored.
func (e *UDPSrc) read() (*buffers.Buffer, error) {
	n, from, err := e.conn.ReadFromUDPAddrPort(e.scratch)
	if err != nil || !e.senders.admits(from.Addr(), e.scratch[:n], e.format) {
		return nil, err
	}
	b, now := buffers.FromBytes(e.format, slices.Clone(e.scratch[:n])), time.Now()
	b.Time, b.Arrived = now, now
	return b, nil
}

// Close implements [io.Closer].
func (e *UDPSrc) Close() error { return e.conn.Close() }
