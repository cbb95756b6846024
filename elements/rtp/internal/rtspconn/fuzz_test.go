package rtspconn

import (
	"bufio"
	"strings"
	"testing"
)

// Whatever a camera sends, the reader comes to its end, and no URL that is made of it can break a request's first line.
func FuzzReplies(f *testing.F) {
	f.Add("RTSP/1.0 200 OK\r\nContent-Length: 44\r\n\r\nm=video 0 RTP/AVP 96\na=control:rtsp://h/a b\n")
	f.Add("junk$\x00\x00\x02\x80\x60rtsp/1.0 200\nContent-Base: /a\rb c\n more\nTransport: interleaved=9-\n\n")
	f.Add("OPTIONS * RTSP/1.0\n$\x01\x00\x00CSeq: 1\n\n")
	f.Fuzz(func(t *testing.T, sent string) {
		r := &reader{Reader: bufio.NewReader(strings.NewReader(sent)), onPacket: func(int, []byte) {}}
		for m, err := r.next(); err == nil; m, err = r.next() {
			if m == nil {
				continue
			}
			d := parseDescription(string(m.body), "rtsp://camera/stream", m.header.Get("Content-Base"))
			urls := []string{d.URL}
			for _, s := range d.Streams {
				urls = append(urls, s.URL)
			}
			if strings.ContainsAny(strings.Join(urls, ""), " \r\n") {
				t.Errorf("the URLs are %q", urls)
			}
		}
	})
}
