package main

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/conn"
	"github.com/bluenviron/gortsplib/v5/pkg/format/rtph264"
	"github.com/bluenviron/gortsplib/v5/pkg/headers"
)

var sources = []string{"resets", "stalls", "resizes", "loses"}

// startCameras returns the part of the launch line that watches them.
func startCameras(ctx context.Context, videos []video) (line string, err error) {
	for _, c := range []rtspCamera{
		{name: "resets", protocol: "tcp", videos: videos[:1], frames: 75, resets: true},
		{name: "stalls", protocol: "udp", videos: videos[:1], frames: 115},
		{name: "resizes", protocol: "tcp", videos: videos, frames: -1},
	} {
		listener, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return "", err
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		go func() {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				go c.serve(ctx, client.(*net.TCPConn))
			}
		}()
		const camera = "rtspsrc name=%s protocols=%s location=rtsp://%s/ ! decodebin ! all.\n"
		line += fmt.Sprintf(camera, c.name, c.protocol, listener.Addr())
	}
	port := freePort("udp")
	socket, err := net.Dial("udp", loopback+":"+port)
	if err != nil {
		return "", err
	}
	go func() {
		defer socket.Close()
		for ctx.Err() == nil { // as a camera that restarts, with a new identity each time
			play(ctx, videos[:1], 400, unreliably(socket))
		}
	}()
	line += fmt.Sprintf("udpsrc name=loses address=%s port=%s ! rtph264depay ! decodebin ! all.\n", loopback, port)
	return line, nil
}

// unreliably loses, repeats and delays one packet in fifty each.
func unreliably(socket net.Conn) func([]byte) {
	return func(packet []byte) {
		send := func() { _, _ = socket.Write(packet) } // nobody listens at first
		switch rand.N(50) {
		case 0:
		case 1:
			time.AfterFunc(rand.N(300*time.Millisecond), send)
		case 2:
			send()
			send()
		default:
			send()
		}
	}
}

// play sends so many frames in real time, or if that is negative, never ends. It changes video every three seconds.
func play(ctx context.Context, videos []video, frames int, send func([]byte)) {
	encoder := rtph264.Encoder{PayloadType: 96, PacketizationMode: 1, PayloadMaxSize: 200}
	_ = encoder.Init() // the mode is one that it supports
	zero := rand.Uint32()
	tick := time.Tick(time.Second / frameRate)
	for n := 0; n != frames && ctx.Err() == nil; n++ {
		shown := videos[n/(3*frameRate)%len(videos)]
		packets, _ := encoder.Encode(shown[n%len(shown)]) // a frame that is missing shows in the report
		for _, p := range packets {
			p.Timestamp = zero + uint32(n*90000/frameRate)
			data, _ := p.Marshal()
			send(data)
		}
		<-tick
	}
}

// An rtspCamera plays so many frames to each client. Then it resets the connection, or only falls silent.
type rtspCamera struct {
	name, protocol string
	videos         []video
	frames         int
	resets         bool
}

const sdp = "v=0\r\n" +
	"o=- 0 0 IN IP4 127.0.0.1\r\n" +
	"s=-\r\n" +
	"t=0 0\r\n" +
	"m=video 0 RTP/AVP 96\r\n" +
	"a=rtpmap:96 H264/90000\r\n" +
	"a=control:video\r\n"

func (c rtspCamera) serve(ctx context.Context, client *net.TCPConn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	defer client.Close()
	_ = client.SetLinger(0) // so that closing is a reset
	wire := conn.NewConn(bufio.NewReader(client), client)
	var transport headers.Transport
	for request, err := wire.ReadRequest(); err == nil; request, err = wire.ReadRequest() {
		response := &base.Response{StatusCode: base.StatusOK, Header: base.Header{"CSeq": request.Header["CSeq"]}}
		switch request.Method {
		case base.Describe:
			response.Header["Content-Type"] = base.HeaderValue{"application/sdp"}
			response.Body = []byte(sdp)
		case base.Setup:
			if err := transport.Unmarshal(request.Header["Transport"]); err != nil {
				return
			}
			response.Header["Transport"] = request.Header["Transport"]
			response.Header["Session"] = base.HeaderValue{"1;timeout=10"}
		}
		if err := wire.WriteResponse(response); err != nil {
			return
		}
		if request.Method == base.Play {
			go c.stream(ctx, client, transport.ClientPorts)
		}
	}
}

func (c rtspCamera) stream(ctx context.Context, client net.Conn, ports *[2]int) {
	send := func(packet []byte) {
		// RFC 2326, section 10.12: a dollar sign, the channel, and the length.
		header := []byte{'$', 0, byte(len(packet) >> 8), byte(len(packet))}
		_, _ = client.Write(append(header, packet...)) // serve sees a failure
	}
	if ports != nil {
		socket, err := net.Dial("udp", fmt.Sprint(loopback, ":", ports[0]))
		if err != nil {
			return
		}
		defer socket.Close()
		send = unreliably(socket)
	}
	play(ctx, c.videos, c.frames, send)
	if c.resets {
		_ = client.Close()
	}
}
