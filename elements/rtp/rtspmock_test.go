package rtp_test

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/auth"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/conn"
	"github.com/bluenviron/gortsplib/v5/pkg/headers"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

const mockSDP = "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=-\r\nt=0 0\r\n" +
	"m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n" +
	"m=audio 0 RTP/AVP 96\r\na=rtpmap:96 PCMA/8000\r\na=control:audio\r\n"

// What a mock camera may be doing.
const (
	mockWorks  int32 = iota
	mockResets       // every connection
	mockSilent       // it answers, and sends no packet
	mockDeaf         // it accepts, and never answers
)

// An rtspMock is a camera behind a firewall: it agrees to UDP, and its film comes only over TCP.
type rtspMock struct {
	sdp, contentBase string
	payloadType      byte
	password         string
	method           auth.VerifyMethod
	tls              *tls.Config
	report           []byte   // RTCP, sent before the first packet
	datagrams        [][]byte // all that gets through over UDP
	intruding        [][]byte // sent over UDP before those, from otherHost

	address     string
	state       atomic.Int32
	connections atomic.Int32
	mu          sync.Mutex
	requests    []string
}

func (m *rtspMock) start(t *testing.T) *rtspMock {
	t.Helper()
	listener, err := net.Listen("tcp", cmp.Or(m.address, loopback+":0"))
	if err != nil {
		t.Fatal(err)
	}
	m.address = listener.Addr().String()
	if m.tls != nil {
		listener = tls.NewListener(listener, m.tls)
	}
	var threads sync.WaitGroup
	threads.Go(func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			m.connections.Add(1)
			threads.Go(func() { m.serve(c) })
		}
	})
	t.Cleanup(func() { _ = listener.Close(); threads.Wait() })
	return m
}

func (m *rtspMock) source(properties string) string {
	return "rtspsrc location=rtsp://" + m.address + "/stream protocols=tcp " + properties
}

func (m *rtspMock) asked(method base.Method) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(
		slices.Clone(m.requests),
		func(r string) bool { return !strings.HasPrefix(r, string(method)) },
	)
}

func (m *rtspMock) serve(c net.Conn) {
	var sending sync.WaitGroup
	defer sending.Wait()
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	defer c.Close()
	wire, channels := conn.NewConn(bufio.NewReader(c), c), 0
	var transport headers.Transport
	for m.state.Load() != mockResets {
		request, err := wire.ReadRequest()
		if err != nil {
			return
		} else if m.state.Load() == mockDeaf {
			continue
		}
		response := m.answer(request)
		if wire.WriteResponse(response) != nil {
			return
		}
		switch {
		case request.Method == base.Setup && transport.Unmarshal(response.Header["Transport"]) == nil:
			channels++
		case request.Method == base.Play && transport.ClientPorts != nil:
			sendUDP(otherHost, transport.ClientPorts[0], m.intruding)
			sendUDP(loopback, transport.ClientPorts[0], m.datagrams)
		case request.Method == base.Play:
			sending.Go(func() { m.send(ctx, c, channels) })
		}
	}
}

func sendUDP(from string, port int, datagrams [][]byte) {
	local, remote := &net.UDPAddr{IP: net.ParseIP(from)}, &net.UDPAddr{IP: net.ParseIP(loopback), Port: port}
	if c, err := net.DialUDP("udp", local, remote); err == nil {
		defer c.Close()
		for _, datagram := range datagrams {
			_, _ = c.Write(datagram) // the test sees what is missing
		}
	}
}

func (m *rtspMock) answer(r *base.Request) *base.Response {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests[max(len(m.requests)-50, 0):], string(r.Method)+" "+r.URL.String())
	a, methods := &base.Response{
		StatusCode: base.StatusOK,
		Header:     base.Header{"CSeq": r.Header["CSeq"]},
	}, []auth.VerifyMethod{
		m.method,
	}
	switch {
	case m.password != "" && auth.Verify(r, "admin", m.password, methods, "mock", "1234") != nil:
		a.StatusCode, a.Header["WWW-Authenticate"] = base.StatusUnauthorized, auth.GenerateWWWAuthenticate(
			methods,
			"mock",
			"1234",
		)
	case r.Method == base.Options:
		a.Header["Public"] = base.HeaderValue{"DESCRIBE, SETUP, PLAY, GET_PARAMETER, TEARDOWN"}
	case r.Method == base.Describe:
		a.Header["Content-Type"], a.Body = base.HeaderValue{"application/sdp"}, []byte(cmp.Or(m.sdp, mockSDP))
		if m.contentBase != "" {
			a.Header["Content-Base"] = base.HeaderValue{m.contentBase}
		}
	case r.Method == base.Setup:
		a.Header["Transport"], a.Header["Session"] = r.Header["Transport"], base.HeaderValue{"1;timeout=2"}
	}
	return a
}

func (m *rtspMock) send(ctx context.Context, c net.Conn, channels int) {
	write := func(channel int, data []byte) {
		_, _ = c.Write(
			append([]byte{'$', byte(channel), byte(len(data) >> 8), byte(len(data))}, data...),
		) // serve sees a failure too
	}
	if m.report != nil {
		write(1, m.report)
	}
	for sender := newCamera(rand.Uint32(), 0, 0); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		switch m.state.Load() {
		case mockResets:
			_ = c.(*net.TCPConn).SetLinger(0)
			_ = c.Close()
		case mockWorks:
			packets, _ := sender.film(1)
			for _, p := range packets {
				p[1] = p[1]&0x80 | cmp.Or(m.payloadType, 96)
				for channel := range channels {
					write(2*channel, p)
				}
			}
		}
	}
}

// A viewer runs a line that lacks a sink, and keeps little of what comes out.
type viewer struct {
	*pipeline.Pipeline
	ended chan struct{}
	err   error

	mu      sync.Mutex
	log     string
	counts  map[string]int // by source, as are the next two
	flawed  map[string]int
	first   map[string]buffers.Meta
	formats []buffers.Format
}

func view(t *testing.T, line string) *viewer {
	t.Helper()
	p, err := pipeline.Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	ctx, abort := context.WithTimeout(t.Context(), 2*time.Minute)
	v := &viewer{Pipeline: p, ended: make(chan struct{}),
		counts: map[string]int{}, flawed: map[string]int{}, first: map[string]buffers.Meta{}}
	p.Log = slog.New(slog.NewTextHandler(v, nil))
	go func() {
		defer close(v.ended)
		for b, err := range p.Frames(ctx) {
			v.err = err
			if err == nil {
				v.see(b)
			}
		}
	}()
	t.Cleanup(func() { abort(); <-v.ended })
	return v
}

func (v *viewer) see(b *buffers.Buffer) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.counts[b.Source] == 0 {
		v.first[b.Source] = b.Meta
	}
	if b.Frame != int64(v.counts[b.Source]) || b.Flags.Has(buffers.Damaged|buffers.Discontinuous) {
		v.flawed[b.Source]++
	}
	v.counts[b.Source]++
	if !slices.Contains(v.formats, b.Format) {
		v.formats = append(v.formats, b.Format)
	}
}

func (v *viewer) Write(line []byte) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.log = v.log[max(len(v.log)-8<<10, 0):] + string(line)
	return len(line), nil
}

// until calls done with the viewer locked.
func (v *viewer) until(t *testing.T, what string, done func() bool) *viewer {
	t.Helper()
	for ; ; time.Sleep(2 * time.Millisecond) {
		v.mu.Lock()
		happened := done()
		v.mu.Unlock()
		if happened {
			return v
		}
		select {
		case <-v.ended:
			t.Fatalf("the line ended before %s: %v\n%s", what, v.err, v.log)
		default:
		}
	}
}

func (v *viewer) untilLogged(t *testing.T, words string) *viewer {
	t.Helper()
	return v.until(t, "it logged "+words, func() bool { return strings.Contains(v.log, words) })
}

// untilMore waits for n more buffers from a source.
func (v *viewer) untilMore(t *testing.T, source string, n int) *viewer {
	t.Helper()
	v.mu.Lock()
	n += v.counts[source]
	v.mu.Unlock()
	return v.until(t, "more came from "+source, func() bool { return v.counts[source] >= n })
}

func (v *viewer) finish(t *testing.T) *viewer {
	t.Helper()
	v.Stop()
	if v.outcome() != nil {
		t.Fatal(v.err)
	}
	return v
}

func (v *viewer) outcome() error {
	<-v.ended
	return v.err
}
