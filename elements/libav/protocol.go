package libav

// #cgo linux LDFLAGS: -ldl
// #include "ffmpeg.h"
// int weftIsInterrupted(void *opaque);
// void weft_silence_srt(void);
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/camera"
	"github.com/weft/weft/pipeline"
)

// protocolSchemes are those that FFmpeg speaks for Weft. Each is one stream of bytes, and refers to no other.
var protocolSchemes = []string{"rtmp", "rtmps", "srt"}

var silenceSRT = sync.OnceFunc(func() { C.weft_silence_srt() })

// A protocolSrc is uridecodebin's source for those schemes.
type protocolSrc struct {
	settings camera.Settings
	camera   *camera.Camera
}

func (*protocolSrc) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: containers, Traits: pipeline.Live}
}

func (e *protocolSrc) Start(h *pipeline.Host) (err error) {
	silenceSRT()
	e.camera, err = camera.New(h, e.settings)
	if err == nil && strings.ContainsAny(e.login(), "/?#") { // FFmpeg would take the user's name for the host
		return pipeline.Invalidf("an RTMP login cannot hold /, ? or #")
	}
	return err
}

func (e *protocolSrc) Run(ctx context.Context, out pipeline.Output) error {
	format := buffers.Format{Media: buffers.Container}
	return e.camera.KeepPlaying(ctx, func() error {
		watchdog, began := e.camera.Watch(ctx), time.Now()
		defer watchdog.Close()
		conn, err := openProtocol(watchdog.Context, strings.Replace(e.camera.Address, "://", "://"+e.login(), 1))
		if err == nil {
			defer conn.close()
			err = watchdog.Relay(conn, format, out)
		}
		if e.mayBeRefusal(err, time.Since(began)) {
			e.camera.AwaitVerdict()
		}
		return watchdog.Blame(err)
	})
}

// login is as FFmpeg takes it: without escapes, and with its @.
func (e *protocolSrc) login() string {
	user := e.camera.Userinfo()
	if user == nil {
		return ""
	}
	password, _ := user.Password()
	return user.Username() + ":" + password + "@"
}

var passwordParameter = regexp.MustCompile(`(?i)pass|pwd|streamid=[^&]*(:[^&]*:|,s=)`)

// mayBeRefusal reports whether a server that was reached may have refused a password. Many only hang up, just as they
// do for a stream that nobody sends. Once it has played, that is by far the likelier.
func (e *protocolSrc) mayBeRefusal(err error, took time.Duration) bool {
	const srtGivesUp = 3 * time.Second // on a peer that is not there, with the same error as for a refusal
	if e.camera.URL.Scheme == "srt" && took >= srtGivesUp {
		return false
	}
	_, query, _ := strings.Cut(e.camera.Address, "?")
	hasPassword := e.login() != "" || passwordParameter.MatchString(query)
	return hasPassword && !e.camera.HasPlayed() && !unreachable.MatchString(err.Error())
}

// A protocolConn is a connection of FFmpeg's.
type protocolConn struct {
	io     *C.AVIOContext
	opaque unsafe.Pointer // of its context
}

// FFmpeg tells these apart only in its log.
var (
	loginFailure = regexp.MustCompile(`(?i)password|credentials|authenticat|authmod|unauthori|incorrect username`)
	untrusted    = regexp.MustCompile(`(?i)certificate`)
	unreachable  = regexp.MustCompile(`(?i)connection refused|unreachable|no route|resolve|timed out`)
)

// openProtocol connects. When ctx is done, whatever waits on the connection returns within a tenth of a second.
func openProtocol(ctx context.Context, address string) (*protocolConn, error) {
	var options *C.AVDictionary
	text := C.CString("protocol_whitelist=" + strings.Join(protocolSchemes, ",") + ",tcp,tls tls_verify=1")
	equals, space, url := C.CString("="), C.CString(" "), C.CString(address)
	defer func() {
		for _, s := range []*C.char{text, equals, space, url} {
			C.free(unsafe.Pointer(s))
		}
		C.av_dict_free(&options)
	}()
	if C.av_dict_parse_string(&options, text, equals, space, 0) < 0 {
		return nil, errNoMemory
	}
	conn := &protocolConn{opaque: newOpaque(ctx)}
	interrupt := C.AVIOInterruptCB{callback: (*[0]byte)(C.weftIsInterrupted), opaque: conn.opaque}
	var pb *C.AVIOContext
	opened := call(func() C.int { return C.avio_open2(&pb, url, C.AVIO_FLAG_READ, &interrupt, &options) })
	conn.io = pb
	if !opened.failed() {
		return conn, nil
	}
	conn.close()
	switch logged := urls.ReplaceAllString(opened.logged, ""); {
	case opened.code == C.AVERROR_PROTOCOL_NOT_FOUND:
		scheme, _, _ := strings.Cut(address, ":")
		return nil, camera.Permanent(fmt.Errorf("this FFmpeg was built without %s", scheme))
	case untrusted.MatchString(logged):
		return nil, camera.Permanent(errors.New("its certificate is not trusted: " + logged))
	case loginFailure.MatchString(logged):
		return nil, camera.ErrUnauthorized
	}
	return nil, errors.New(opened.String())
}

var urls = regexp.MustCompile(`\w+://\S*`)

func (c *protocolConn) Read(to []byte) (int, error) {
	read := call(func() C.int { return C.avio_read_partial(c.io, (*C.uchar)(&to[0]), C.int(len(to))) })
	switch {
	case read.code == C.AVERROR_EOF:
		return 0, io.EOF
	case read.failed():
		return 0, errors.New(read.String())
	}
	return int(read.code), nil
}

func (c *protocolConn) close() {
	C.avio_close(c.io)
	freeOpaque(c.opaque)
}

//export weftIsInterrupted
func weftIsInterrupted(opaque unsafe.Pointer) C.int {
	if valueOf[context.Context](opaque).Err() != nil {
		return 1
	}
	return 0
}
