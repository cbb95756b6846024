package core

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/textproto"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/camera"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[HTTPSrc]("souphttpsrc", `Reads a camera's stream, or a file, over HTTP.

A camera may send FLV, Motion JPEG or MPEG-TS, and is connected to again whenever its frames stop.
A file is read once, and none of it is dropped. It is taken for a file if its path ends as a file's does, as in .mp4,
or if the reply states its length, is an attachment, is a photo or a finished video, or keeps coming much faster than
it plays. Straight before one of GStreamer's elements, such as multipartdemux, it is GStreamer's own souphttpsrc, which
does not connect again.

	souphttpsrc location=http://camera/video.mjpg ! decodebin ! ...`)
}

// HTTPSrc reads a camera's stream, or a file, over HTTP.
type HTTPSrc struct {
	Location       string        `doc:"the URL: http://[user:password@]host[:port]/path, or https:// for TLS" required:"true"`
	UserID         string        `doc:"the user's name, if the URL has none"`
	UserPw         string        `doc:"the password, if the URL has none"`
	UserAgent      string        `doc:"the name to give the server" default:"Weft"`
	IsLive         *bool         `doc:"whether it is a camera, and not a file; by default the path and the reply tell"`
	DoTimestamp    bool          `doc:"accepted, as frames that have no time always get that of their arrival"`
	Timeout        time.Duration `doc:"connect again after this long with no frame; a bare number is seconds" default:"3s" unit:"s" min:"0" max:"24h"`
	StartTimeout   time.Duration `doc:"how long to wait for an answer, for the first frame, and for more of a file; at least timeout" default:"25s" min:"0" max:"24h"`
	TLSFingerprint string        `doc:"trust the certificate that has this SHA-256, whoever signed it, and no other"`

	camera     *camera.Camera
	client     *http.Client
	download   *download
	wantsVideo bool // or sound: a decoder follows
}

// streamCaps is the forms in which a camera's stream can be given, in order of preference.
var streamCaps = buffers.MustParseCaps(buffers.Container + ";" + buffers.MPEGTS).Union(fileCaps)

// Rule implements [pipeline.Ruled].
func (s *HTTPSrc) Rule() pipeline.Rule {
	if s.isFile() {
		return pipeline.Rule{Gives: fileCaps}
	}
	return pipeline.Rule{Gives: streamCaps, Traits: pipeline.Live}
}

// mediaFile matches the paths that are those of files, and not of cameras.
var mediaFile = regexp.MustCompile(`(?i)^[^?]*\.(mp4|m4v|mov|mkv|webm|avi|wmv|png|webp|tiff?|bmp|wav|flac|m4a)$`)

// isFile reports whether the properties tell that it is a file. The sinks can then treat it as one from the start.
func (s *HTTPSrc) isFile() bool {
	if s.IsLive != nil {
		return !*s.IsLive
	}
	return mediaFile.MatchString(s.Location)
}

// Start implements [pipeline.Starter]. It does not connect, so a camera that is down holds nothing up.
func (s *HTTPSrc) Start(h *pipeline.Host) (err error) {
	s.camera, err = camera.New(h, camera.Settings{
		Schemes: []string{"http", "https"}, Location: s.Location, UserID: s.UserID, UserPw: s.UserPw,
		TLSFingerprint: s.TLSFingerprint, Timeout: s.Timeout, StartTimeout: s.StartTimeout,
	})
	if err != nil {
		return err
	}
	s.wantsVideo = h.Feeds(func(r pipeline.Rule) bool { return r.Traits&pipeline.Decodes != 0 })
	cookies, _ := cookiejar.New(nil) // it cannot fail
	s.client = &http.Client{
		Transport: &http.Transport{
			DialContext: lenient(s.camera.Dial), DialTLSContext: lenient(s.camera.DialTLS),
			Proxy:             http.ProxyFromEnvironment,
			TLSClientConfig:   s.camera.TLS, // for going through a proxy
			DisableKeepAlives: true, DisableCompression: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Jar:           cookies,
	}
	return nil
}

// Run implements [pipeline.Source].
func (s *HTTPSrc) Run(ctx context.Context, out pipeline.Output) error {
	err := s.camera.KeepPlaying(ctx, func() error { return s.try(ctx, out) })
	if err != nil || s.download == nil {
		return err
	}
	out.MarkAsFile()
	return pushFile(ctx, out, fileFormat(out), s.download.file(), "")
}

// try plays one connection to a camera. If it finds a file, it leaves that as the download.
func (s *HTTPSrc) try(ctx context.Context, out pipeline.Output) error {
	watchdog := s.camera.Watch(ctx)
	reply, err := s.get(watchdog.Context)
	if err == nil && s.wantsVideo && !s.isFile() {
		err = s.refusePage(reply)
	}
	if err != nil {
		defer watchdog.Close()
		return s.failure(ctx, watchdog.Blame(err))
	}
	isFile, err := s.holdsFile(reply, watchdog, out.Stream())
	if isFile {
		s.download = newDownload(ctx, s.camera, watchdog, reply)
		return nil
	}
	defer watchdog.Close()
	defer reply.Body.Close()
	if err != nil {
		return watchdog.Blame(err)
	}
	format := streamCaps.Intersect(out.Wanted()).Fixate(buffers.Format{})
	err = watchdog.Relay(reply.Body, format, out)
	if errors.Is(err, io.EOF) && s.IsLive == nil {
		return camera.Plain(errors.New("its reply has ended (if it is a file, set is-live=false)"))
	}
	return err
}

// holdsFile tells a file from a camera: by the properties, or else by the reply's headers, or else by its body.
func (s *HTTPSrc) holdsFile(reply *http.Response, watchdog *camera.Watchdog, stream buffers.Stream) (bool, error) {
	hasPlayed := s.camera.HasPlayed() || stream.Online() // a short reply may end before its frames are noticed
	isMultipart := strings.HasPrefix(strings.ToLower(reply.Header.Get("Content-Type")), "multipart/")
	isAttachment := strings.HasPrefix(strings.ToLower(reply.Header.Get("Content-Disposition")), "attachment")
	switch {
	case s.isFile():
		return true, nil
	case s.IsLive != nil, hasPlayed, isMultipart:
		return false, nil
	case isAttachment, hasTrueLength(reply):
		return true, nil
	}
	watchdog.Await("frame", s.camera.StartTimeout)
	return probeReply(reply, watchdog)
}

// refusePage closes a reply that is HTML, XML or JSON, as a camera's is while it boots, or if it wants another login.
// It goes by the first byte, since cameras give their video such types too.
func (s *HTTPSrc) refusePage(reply *http.Response) error {
	const mostSpaces = 64
	body := bufio.NewReader(reply.Body)
	reply.Body = readCloser{body, reply.Body}
	var start []byte
	for size := 1; len(start) == 0 && size <= mostSpaces; size++ {
		head, _ := body.Peek(size) // an error comes again at the next read
		start = bytes.TrimSpace(head)
	}
	if !bytes.ContainsAny(start, "<{") {
		return nil
	}
	_ = reply.Body.Close()
	if reply.Request.Header.Get("Authorization") != "" {
		s.camera.AwaitVerdict()
	}
	return camera.Plain(errors.New("it answers with a web page, and not with video"))
}

// failure ends the tries if it is a file that cannot be had. Only a camera is worth waiting for.
func (s *HTTPSrc) failure(ctx context.Context, err error) error {
	isForCamera := camera.IsPermanent(err) || errors.Is(err, camera.ErrUnauthorized) || camera.IsUntrusted(err)
	if isForCamera || ctx.Err() != nil || !s.isFile() {
		return err
	}
	return camera.Permanent(fmt.Errorf("%s: %s", s.camera.URL.Host, s.camera.Explain(err)))
}

// hasTrueLength tells a file by its length. Some cameras state one too, a huge one that they never mean to reach.
// They do not say when it was last changed, or offer parts of it, as a server of files does.
func hasTrueLength(reply *http.Response) bool {
	const smallestFalseLength = 1<<26 - 1
	if reply.ContentLength < smallestFalseLength {
		return reply.ContentLength > 0
	}
	isFromDisk := reply.Header.Get("Last-Modified") != "" || reply.Header.Get("ETag") != ""
	return isFromDisk || reply.Header.Get("Accept-Ranges") == "bytes" || mediaFile.MatchString(reply.Request.URL.Path)
}

// get logs in, and follows redirects. The caller must close the reply's body.
func (s *HTTPSrc) get(ctx context.Context) (*http.Response, error) {
	address := s.camera.URL
	for range camera.MostRedirects {
		reply, err := s.getFrom(ctx, address)
		if err != nil || reply.StatusCode < http.StatusMultipleChoices {
			return reply, err
		}
		_ = reply.Body.Close()
		if reply.StatusCode >= http.StatusBadRequest {
			return nil, camera.Status(reply.StatusCode, http.StatusText(reply.StatusCode))
		}
		address, err = s.camera.Redirect(address, reply.Header.Get("Location"))
		if err != nil {
			return nil, err
		}
	}
	return nil, camera.ErrRedirectLoop
}

// getFrom returns the first reply from an address that is not a challenge.
func (s *HTTPSrc) getFrom(ctx context.Context, address *url.URL) (*http.Response, error) {
	login := s.camera.Login(address)
	for {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
		if err != nil {
			return nil, err
		}
		request.URL.User = nil // or the client would send it unasked, as Basic
		request.Header.Set("User-Agent", s.UserAgent)
		if answer := login.Authorization(http.MethodGet, address.RequestURI()); answer != "" {
			request.Header.Set("Authorization", answer)
		}
		reply, err := s.client.Do(request)
		if err != nil {
			return nil, err
		}
		again, err := login.Reply(reply.StatusCode, textproto.MIMEHeader(reply.Header))
		if !again && err == nil {
			return reply, nil
		}
		_ = reply.Body.Close()
		if err != nil {
			return nil, err
		}
	}
}

// Close implements [io.Closer]. A download stays open until now, since its buffer may wait in a queue after Run.
func (s *HTTPSrc) Close() error {
	s.client.CloseIdleConnections() // which also ends any dial that is still under way
	if s.download == nil {
		return nil
	}
	return s.download.close()
}
