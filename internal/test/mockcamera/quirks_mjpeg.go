package mockcamera

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"slices"
)

const jpegType = "Content-Type: image/jpeg"

var mjpegQuirks = quirksFor(MJPEG, []Quirk{
	// The announced boundary already has the two dashes.
	{Name: "boundary-with-dashes", aspects: "content-type boundary", reply: announcesBoundary("--frame")},
	// The boundary is quoted, and has a space and punctuation.
	{Name: "boundary-quoted", aspects: "content-type boundary", reply: announcesBoundary(`"ip cam:(1)=?"`),
		set: usesBoundary("--ip cam:(1)=?")},
	// The stream's boundary lacks the two dashes.
	{Name: "boundary-without-dashes", FFmpegFails: MJPEG, aspects: "content-type boundary", set: usesBoundary("frame")},
	// The stream has another boundary than was announced.
	{Name: "boundary-wrong", aspects: "boundary", set: usesBoundary("--myboundary")},
	// No boundary is announced.
	{Name: "boundary-unannounced", aspects: "content-type",
		reply: setHeader("Content-Type", "multipart/x-mixed-replace")},
	// The boundary follows each part, so the first has none, as on ESP32 cameras.
	{Name: "boundary-after-part", FFmpegFails: MJPEG, aspects: "boundary", part: func(p *part) {
		if p.frame == 0 {
			p.boundary = ""
		}
	}},
	// JPEGs follow each other with nothing between them.
	{Name: "bare-jpegs", aspects: "content-type boundary", reply: setHeader("Content-Type", "video/x-motion-jpeg"),
		part: func(p *part) { p.bare = true }},
	// The parts have no Content-Length.
	{Name: "part-no-length", aspects: "part-headers", part: withHeaders(jpegType)},
	// The parts have no headers.
	{Name: "part-no-headers", FFmpegFails: MJPEG, aspects: "part-headers", part: withHeaders()},
	// The parts' headers are in odd case and order, the length is padded, and there are others.
	{Name: "part-odd-headers", aspects: "part-headers",
		part: withHeaders("content-length:   00{length}", "X-Timestamp: 0.0", "CONTENT-TYPE:image/jpeg")},
	// Each part is said to be empty.
	{Name: "part-length-zero", aspects: "part-headers", part: withHeaders(jpegType, "Content-Length: 0")},
	// Each part is said to be shorter than it is.
	{Name: "part-length-short", FFmpegFails: MJPEG, aspects: "part-headers",
		part: withHeaders(jpegType, "Content-Length: 1000")},
	// Each part is said to have 4 GB.
	{Name: "part-length-huge", aspects: "part-headers", part: withHeaders(jpegType, "Content-Length: 4000000000")},
	// The parts' lines end in LF alone.
	{Name: "part-bare-lf", aspects: "trailer", part: func(p *part) {
		p.lineEnd = "\n"
		p.trailer = "\n"
	}},
	// The boundary follows the JPEG at once, with no line end.
	{Name: "part-no-trailer", aspects: "trailer", part: func(p *part) { p.trailer = "" }},
	// Blank lines follow each JPEG.
	{Name: "part-blank-lines", aspects: "trailer", part: func(p *part) { p.trailer = "\r\n\r\n\r\n" }},
	// Parts of text, such as motion alarms, come between the pictures.
	{Name: "text-parts", FFmpegFails: MJPEG, aspects: "boundary trailer", part: func(p *part) {
		if p.frame%5 == 4 {
			p.trailer += p.boundary + "\r\nContent-Type: text/plain\r\nContent-Length: 8\r\n\r\nmotion=1\r\n"
		}
	}},
	// The JPEGs leave out the standard Huffman tables, as those of USB cameras do.
	{Name: "jpeg-no-huffman-tables", part: func(p *part) { p.jpeg = withoutHuffmanTables(p.jpeg) }},
	// Each JPEG holds a thumbnail, and so a second pair of start and end markers.
	{Name: "jpeg-thumbnail", part: func(p *part) { p.jpeg = withThumbnail(p.jpeg) }},
	// Zeros follow each JPEG's end marker, within its length.
	{Name: "jpeg-padded", part: func(p *part) { p.jpeg = slices.Concat(p.jpeg, make([]byte, 37)) }},
})

func announcesBoundary(boundary string) func(*exchange) {
	return setHeader("Content-Type", "multipart/x-mixed-replace;boundary="+boundary)
}

func usesBoundary(line string) func(*settings) {
	return func(s *settings) { s.http.boundary = line }
}

func withHeaders(lines ...string) func(*part) {
	return func(p *part) { p.headers = lines }
}

// withoutHuffmanTables removes the one segment in which FFmpeg writes them all.
func withoutHuffmanTables(picture []byte) []byte {
	start := bytes.Index(picture, []byte{0xff, 0xc4})
	length := int(binary.BigEndian.Uint16(picture[start+2:]))
	return slices.Concat(picture[:start], picture[start+2+length:])
}

// withThumbnail adds a JFIF extension segment that holds a small JPEG.
func withThumbnail(picture []byte) []byte {
	content := bytes.NewBufferString("JFXX\x00\x10")
	_ = jpeg.Encode(content, image.NewGray(image.Rect(0, 0, 16, 16)), nil) // a buffer takes every write
	header := binary.BigEndian.AppendUint16([]byte{0xff, 0xe0}, uint16(2+content.Len()))
	return slices.Concat(picture[:2], header, content.Bytes(), picture[2:])
}
