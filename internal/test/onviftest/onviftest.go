// Package onviftest is a mock ONVIF camera, which listens only on loopback.
package onviftest

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/icholy/digest"
)

// The login that a camera takes.
const (
	User     = "admin"
	Password = "s3cret&<word>"
)

const (
	device = "http://www.onvif.org/ver10/device/wsdl"
	media  = "http://www.onvif.org/ver10/media/wsdl"
	media2 = "http://www.onvif.org/ver20/media/wsdl"
)

// A Camera has the profiles "main" and "sub". Its zero value needs no login, and has the Media service.
type Camera struct {
	Auth        string // "digest", "token" or "basic"
	Media2      bool
	TLS         bool
	ClockOffset time.Duration
	ServiceHost string // that it names for its media services, in place of its own
	// Replies replaces the body of an operation's reply. Those of Media2 start with "2".
	Replies map[string]string

	URL          string // of its device service, once it has started
	FailedLogins atomic.Int32
}

// Fault returns the body of a SOAP fault.
func Fault(subcode, reason string) string {
	return `<e:Fault><e:Code><e:Value>e:Sender</e:Value><e:Subcode><e:Value>ter:` + subcode +
		`</e:Value></e:Subcode></e:Code><e:Reason><e:Text>` + reason + `</e:Text></e:Reason></e:Fault>`
}

func envelope(header, body string) string {
	return `<?xml version="1.0"?><e:Envelope xmlns:e="http://www.w3.org/2003/05/soap-envelope">` +
		`<e:Header>` + header + `</e:Header><e:Body>` + body + `</e:Body></e:Envelope>`
}

// Start serves the camera until the test ends. The test fails if the password comes in the clear.
func (c *Camera) Start(t *testing.T) *Camera {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if _, _, isBasic := r.BasicAuth(); isBasic || strings.Contains(fmt.Sprint(r.Header, string(body)), "s3cret") {
			t.Error("the password came in the clear")
		}
		var m message
		if err := xml.Unmarshal(body, &m); err != nil {
			t.Errorf("%v in %s", err, body)
		}
		c.serve(w, r, m)
	}))
	if c.TLS {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	c.URL = server.URL + "/onvif/device_service"
	return c
}

type message struct {
	Token *struct{ Username, Password, Nonce, Created string } `xml:"Header>Security>UsernameToken"`
	Body  struct {
		Operation operation `xml:",any"`
	}
}

type operation struct {
	XMLName                      xml.Name
	ProfileToken, Protocol, Type string
	Stream                       string `xml:"StreamSetup>Stream"`
}

func (c *Camera) serve(w http.ResponseWriter, r *http.Request, m message) {
	op := m.Body.Operation
	w.Header().Set("Date", c.now().Format(http.TimeFormat))
	if op.XMLName.Space != device && !c.admits(r, m) {
		c.deny(w, r, m)
		return
	}
	name := op.XMLName.Local
	if op.XMLName.Space == media2 {
		name = "2" + name
	}
	body := cmp.Or(c.Replies[name], c.reply(name, op, "http://"+cmp.Or(c.ServiceHost, r.Host)))
	if strings.HasPrefix(body, "<e:Fault>") {
		w.WriteHeader(http.StatusBadRequest)
	}
	fmt.Fprint(w, envelope("", body))
}

func (c *Camera) now() time.Time { return time.Now().Add(c.ClockOffset).UTC() }

func (c *Camera) admits(r *http.Request, m message) bool {
	switch c.Auth {
	case "digest":
		given, err := digest.ParseCredentials(r.Header.Get("Authorization"))
		if err != nil || m.Token != nil {
			return false
		}
		hash := func(parts ...string) string { return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(parts, ":")))) }
		count := fmt.Sprintf("%08x", given.Nc)
		return given.Response == hash(hash(User, "cam", Password), "n", count, given.Cnonce, "auth",
			hash(r.Method, r.RequestURI))
	case "token":
		if m.Token == nil {
			return false
		}
		nonce, _ := base64.StdEncoding.DecodeString(m.Token.Nonce)
		created, _ := time.Parse(time.RFC3339, m.Token.Created)
		sum := sha1.Sum([]byte(string(nonce) + m.Token.Created + Password))
		isRight := m.Token.Username == User && m.Token.Password == base64.StdEncoding.EncodeToString(sum[:])
		return isRight && c.now().Sub(created).Abs() < time.Minute
	}
	return c.Auth == ""
}

func (c *Camera) deny(w http.ResponseWriter, r *http.Request, m message) {
	if m.Token != nil || r.Header.Get("Authorization") != "" {
		c.FailedLogins.Add(1)
	}
	if c.Auth == "token" {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, envelope("", Fault("NotAuthorized", "Sender not Authorized")))
		return
	}
	w.Header().Add("WWW-Authenticate", `Basic realm="cam"`)
	if c.Auth == "digest" {
		w.Header().Add("WWW-Authenticate", `Digest realm="cam", qop="auth", nonce="n"`)
	}
	w.WriteHeader(http.StatusUnauthorized)
}

func (c *Camera) reply(name string, op operation, base string) string {
	var content string
	switch {
	case name == "GetSystemDateAndTime":
		content = c.now().Format("<SystemDateAndTime><UTCDateTime>" +
			"<Time><Hour>15</Hour><Minute>4</Minute><Second>5</Second></Time>" +
			"<Date><Year>2006</Year><Month>1</Month><Day>2</Day></Date></UTCDateTime></SystemDateAndTime>")
	case name == "GetServices":
		const service = "<Service><Namespace>%s</Namespace><XAddr>%s/onvif/media</XAddr></Service>"
		content = fmt.Sprintf(service, media, base)
		if c.Media2 {
			content += fmt.Sprintf(service, media2, base)
		}
	case name == "GetCapabilities":
		content = "<Capabilities><Media><XAddr>" + base + "/onvif/media</XAddr></Media></Capabilities>"
	case name == "GetProfiles":
		content = profiles("<VideoEncoderConfiguration>", "H264", "</VideoEncoderConfiguration>")
	case name == "2GetProfiles" && op.Type == "VideoEncoder":
		content = profiles("<Configurations><VideoEncoder>", "H265", "</VideoEncoder></Configurations>")
	case name == "GetStreamUri" && op.Stream == "RTP-Unicast":
		content = "<MediaUri><Uri>rtsp://127.0.0.1/" + op.ProfileToken + "</Uri></MediaUri>"
	case name == "2GetStreamUri" && op.Protocol == "RTSP":
		content = "<Uri>rtsp://127.0.0.1/2/" + op.ProfileToken + "</Uri>"
	default:
		return Fault("ActionNotSupported", "not supported")
	}
	return fmt.Sprintf(`<r:%sResponse xmlns:r="%s">%s</r:%[1]sResponse>`, op.XMLName.Local, op.XMLName.Space, content)
}

func profiles(before, encoding, after string) string {
	const profile = `<Profiles token="%s"><Name>%[1]s</Name>%s<Name>encoder</Name><Encoding>%s</Encoding>` +
		`<Resolution><Width>%d</Width><Height>%d</Height></Resolution>%s</Profiles>`
	return fmt.Sprintf(profile, "main", before, encoding, 1920, 1080, after) +
		fmt.Sprintf(profile, "sub", before, encoding, 640, 360, after)
}

// Match returns an answer to a probe, for [Respond]. The name is as in a URL.
func Match(name, addresses string) string {
	return envelope("<a:RelatesTo>ID</a:RelatesTo>", `<d:ProbeMatches><d:ProbeMatch>`+
		`<d:Types>dn:NetworkVideoTransmitter</d:Types>`+
		`<d:Scopes>onvif://www.onvif.org/hardware/M1 onvif://www.onvif.org/name/`+name+`</d:Scopes>`+
		`<d:XAddrs>`+addresses+`</d:XAddrs></d:ProbeMatch></d:ProbeMatches>`)
}

// Respond sends some datagrams in answer to each probe, until the test ends. It returns the address to probe.
func Respond(t *testing.T, answers ...string) string {
	socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	go func() {
		datagram := make([]byte, 4096)
		for {
			size, sender, err := socket.ReadFrom(datagram)
			if err != nil {
				return
			}
			var probe struct {
				ID    string `xml:"Header>MessageID"`
				Types string `xml:"Body>Probe>Types"`
			}
			if xml.Unmarshal(datagram[:size], &probe) != nil || probe.Types == "" {
				continue
			}
			for _, answer := range answers {
				_, _ = socket.WriteTo([]byte(strings.Replace(answer, ">ID<", ">"+probe.ID+"<", 1)), sender)
			}
		}
	}()
	return socket.LocalAddr().String()
}
