package mockcamera

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// A part is one JPEG of a multipart stream, with what surrounds it.
type part struct {
	frame    int
	boundary string // the whole line, or "" for none
	// headers are whole lines, in which {length} stands for the JPEG's.
	headers []string
	jpeg    []byte
	trailer string
	lineEnd string
	bare    bool // only the JPEG is sent
}

func (conn *connection) sendMJPEG(ctx context.Context) {
	c := conn.camera
	conn.pace(ctx, func(frame int) {
		p := &part{
			frame:    frame,
			boundary: cmp.Or(c.http.boundary, "--frame"),
			headers:  []string{"Content-Type: image/jpeg", "Content-Length: {length}"},
			jpeg:     c.clip.frames[frame%ClipFrames][0],
			trailer:  "\r\n",
			lineEnd:  "\r\n",
		}
		for _, q := range c.quirks {
			if q.part != nil {
				q.part(p)
			}
		}
		if !conn.blind.Load() {
			conn.writeBody(p.marshal())
		}
	})
}

func (p *part) marshal() []byte {
	if p.bare {
		return p.jpeg
	}
	head := ""
	if p.boundary != "" {
		head = p.boundary + p.lineEnd
	}
	for _, line := range p.headers {
		head += strings.ReplaceAll(line, "{length}", fmt.Sprint(len(p.jpeg))) + p.lineEnd
	}
	return []byte(head + p.lineEnd + string(p.jpeg) + p.trailer)
}
