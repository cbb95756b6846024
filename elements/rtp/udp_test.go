package rtp_test

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/pipeline"
)

const loopback = "127.0.0.1"

// patience bounds what should take a moment, however busy the machine.
const patience = time.Minute

func socket(t *testing.T) (*net.UDPConn, int) {
	t.Helper()
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn, conn.LocalAddr().(*net.UDPAddr).Port
}

// A receiver is a running line that starts with a udpsrc on a free port.
type receiver struct {
	result
	pipeline *pipeline.Pipeline
	address  netip.AddrPort
	ended    chan struct{}
}

func receive(t *testing.T, rest string) *receiver {
	t.Helper()
	p, err := pipeline.Parse("udpsrc address=" + loopback + " port=0 " + rest)
	if err != nil {
		t.Fatal(err)
	}
	r := &receiver{pipeline: p, ended: make(chan struct{})}
	p.Log = r.logger()
	go func() {
		defer close(r.ended)
		for b, err := range p.Frames(t.Context()) {
			r.err = err
			if err == nil {
				_ = r.Consume(b)
			}
		}
	}()
	t.Cleanup(func() { <-r.ended })
	r.address, err = p.Element("udpsrc0").(*rtp.UDPSrc).Addr(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *receiver) stop(t *testing.T) *result {
	t.Helper()
	r.pipeline.Stop()
	if <-r.ended; r.err != nil {
		t.Fatal(r.err)
	}
	r.stats = r.pipeline.Stats()
	return &r.result
}

func (r *receiver) awaitWarning(t *testing.T, words string) {
	t.Helper()
	await(t, "the warning "+words, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return strings.Contains(r.log, words)
	})
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("%s never came", what)
		}
	}
}

func send(t *testing.T, to netip.AddrPort, packets ...[]byte) {
	t.Helper()
	conn, _ := socket(t)
	for _, p := range packets {
		if _, err := conn.WriteToUDPAddrPort(p, to); err != nil {
			t.Fatal(err)
		}
	}
}

func runLine(t *testing.T, line string) error {
	t.Helper()
	p, err := pipeline.Parse(line)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	return p.Run(ctx)
}

func TestUDPSrcFormats(t *testing.T) {
	for rest, want := range map[string]string{
		"":                               "application/x-rtp",
		"! " + rtpCaps:                   rtpCaps,
		`caps="video/mpegts,size=[1,9]"`: "video/mpegts,size=1",
	} {
		listener, packets := receive(t, rest), [][]byte{{1}, {}, make([]byte, 9000)}
		send(t, listener.address, packets...)
		r := listener.stop(t)
		sameData(t, r.data(), packets)
		equal(t, "format", r.buffers[0].Format, formatOf(want))
		equal(t, "it has a time", r.buffers[0].Time.IsZero(), false)
	}
}

// onStart acts after the sources have started, and before they run.
type onStart struct {
	result
	act func()
}

func (s *onStart) Start(*pipeline.Host) error {
	s.act()
	return nil
}

func TestStoppingReadsWhatTheSocketHolds(t *testing.T) {
	packets, frames := newCamera(1, 0, 0).film(30)
	source, sink := &rtp.UDPSrc{Address: loopback, Port: new(0)}, &onStart{}
	p, err := pipeline.New(pipeline.Chain{source, &rtp.H264Depay{}, sink})
	if err != nil {
		t.Fatal(err)
	}
	sink.act = func() {
		address, _ := source.Addr(t.Context())
		send(t, address, packets...)
		p.Stop()
	}
	if err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	sameData(t, sink.data(), frames)
}

func TestUDPSrcSaysOnceThatNothingArrives(t *testing.T) {
	listener := receive(t, "")
	t.Parallel()
	listener.awaitWarning(t, "nothing has arrived at "+listener.address.String())
	equal(t, "warnings", strings.Count(listener.stop(t).log, "arrived"), 1)
}

func TestUDPSrcTimeout(t *testing.T) {
	listener := receive(t, "timeout=10000000")
	listener.awaitWarning(t, "nothing has arrived")
	send(t, listener.address, []byte{1})
	listener.awaitWarning(t, "for 10ms")
	equal(t, "warnings", strings.Count(listener.stop(t).log, "arrived"), 2)
}

func TestUDPSrcWarnsOfASmallBuffer(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the cap is Linux's")
	}
	equal(t, "log for a size that fits", receive(t, "buffer-size=65536").stop(t).log, "")
	log := receive(t, "buffer-size=1000000000").stop(t).log
	if log == "" {
		t.Skip("this process may pass the cap")
	}
	equal(t, "it names the mend", strings.Contains(log, "net.core.rmem_max=1000000000"), true)
}

func TestUDPSrcCannotListen(t *testing.T) {
	_, taken := socket(t)
	source := &rtp.UDPSrc{Address: loopback, Port: &taken}
	p, err := pipeline.New(pipeline.Chain{source, &result{}})
	if err != nil {
		t.Fatal(err)
	}
	failsWith(t, p.Run(t.Context()), "udpsrc0", fmt.Sprint(loopback, ":", taken), "in use", "another port")
	_, err = source.Addr(t.Context())
	failsWith(t, err, "in use")
	failsWith(
		t,
		runLine(t, "udpsrc address=127.0.0.1 port=0 multicast-iface=absent0 ! fakesink"),
		"multicast-iface=absent0",
	)
	failsWith(t, runLine(t, "udpsrc address=127.0.0.1 port=70000 ! fakesink"), "at most 65535")
}

func TestUDPSinkPacesByDTS(t *testing.T) {
	_, port := socket(t)
	_, frames := newCamera(1, 0, 0).film(3)
	for sync, want := range map[*bool]time.Duration{nil: 2 * time.Second, new(false): 0} {
		r := &result{}
		simulate(
			t,
			r,
			timed(frameCaps, time.Second, frames...),
			&rtp.H264Pay{},
			&rtp.UDPSink{Host: loopback, Port: port, Sync: sync},
		)
		equal(t, "error", r.err, nil)
		equal(t, "time taken", r.took, want)
	}
}

func TestUDPSinkNeedsNoListener(t *testing.T) {
	// A connected socket keeps its port, but refuses everyone except its peer.
	peer, _ := socket(t)
	deaf, err := net.DialUDP("udp4", &net.UDPAddr{IP: net.ParseIP(loopback)}, peer.LocalAddr().(*net.UDPAddr))
	if err != nil {
		t.Fatal(err)
	}
	defer deaf.Close()
	port, r := deaf.LocalAddr().(*net.UDPAddr).Port, &result{}
	packets, _ := newCamera(1, 0, 0).film(5)
	simulate(t, r, play(rtpCaps, packets), &rtp.UDPSink{Host: loopback, Port: port})
	equal(t, "error", r.err, nil)
	simulate(t, r, play(rtpCaps, make([]byte, 1<<16)), &rtp.UDPSink{Host: loopback, Port: port})
	failsWith(t, r.err, "cannot send 65536 bytes")
}
