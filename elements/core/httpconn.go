package core

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"regexp"
	"strings"

	"github.com/weft/weft/elements/internal/camera"
)

// A lenientConn corrects the head of the one HTTP reply that comes on a connection. Package http refuses a reply for a
// malformed line in a header that nobody reads, or for a length that is no number, and cameras send both.
type lenientConn struct {
	net.Conn
	reply io.Reader // nil until the head has come
}

// A dialer opens a connection.
type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

func lenient(dial dialer) dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &lenientConn{Conn: conn}, nil
	}
}

func (c *lenientConn) Read(to []byte) (int, error) {
	if c.reply == nil {
		const largestHead = 1 << 20
		head := &io.LimitedReader{R: c.Conn, N: largestHead}
		r := bufio.NewReader(head)
		clean, err := readHead(r)
		if err != nil {
			return 0, err
		}
		start, _ := r.Peek(r.Buffered()) // of the body
		c.reply = io.MultiReader(strings.NewReader(clean+string(start)), c.Conn)
	}
	return c.reply.Read(to)
}

var (
	statusLine = regexp.MustCompile(`^(?i:HTTP/[\d.]+|ICY)\s+(\d{3})`)
	headerLine = regexp.MustCompile(`^([\w-]+)\s*:\s*([^\x00-\x08\x0a-\x1f\x7f]*)$`)
	plausible  = regexp.MustCompile(`^\d{1,15}$`) // as a length

	errNotHTTP = camera.Plain(errors.New("its answer is not HTTP"))
)

// readHead returns a reply's status and those of its headers that are well formed.
func readHead(r *bufio.Reader) (string, error) {
	var status, length string
	var headers strings.Builder
	isMultipart := false
	for {
		line, err := r.ReadString('\n')
		if err != nil {
			return "", err
		}
		line = strings.TrimSpace(line)
		code, header := statusLine.FindStringSubmatch(line), headerLine.FindStringSubmatch(line)
		switch {
		case status == "" && code != nil:
			status = "HTTP/1.1 " + code[1] + " \r\n"
		case status == "" && line != "":
			return "", errNotHTTP
		case status != "" && line == "" && isMultipart: // that has no end, whatever length it states
			return status + headers.String() + "\r\n", nil
		case status != "" && line == "":
			return status + headers.String() + length + "\r\n", nil
		case header == nil:
		case strings.EqualFold(header[1], "Content-Length"):
			if plausible.MatchString(header[2]) {
				length = "Content-Length: " + header[2] + "\r\n"
			}
		case strings.EqualFold(header[1], "Transfer-Encoding") && !strings.EqualFold(header[2], "chunked"):
		default:
			isMultipart = isMultipart || strings.HasPrefix(strings.ToLower(header[2]), "multipart/")
			headers.WriteString(header[1] + ": " + header[2] + "\r\n")
		}
	}
}
