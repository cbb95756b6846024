//go:build linux && cgo

package e2e

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

// serve returns the address of a server that handles one connection at a time, and then closes it.
func (d desk) serve(handle func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	d.must(err)
	d.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			handle(conn)
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestNoOutputHasASecret(t *testing.T) {
	d := newDesk(t)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/signed/hush", http.StatusFound)
			return
		}
		http.NotFound(w, r)
	}))
	defer web.Close()
	server, webHost := d.serve(func(net.Conn) {}), web.Listener.Addr().String()
	const flv = "videotestsrc num-buffers=5 ! x264enc ! flvmux ! "
	type failure struct {
		line string
		code int
		says string
	}
	each(d, map[string]failure{
		"stream key": {flv + "rtmpsink location=rtmp://" + server + "/live/hush-1234", 1,
			"rtmp://" + server + "/..."},
		"librtmp": {flv + `rtmpsink location="rtmp://` + server + `/live playpath=hush"`, 1, "rtmpsink0"},
		"rtmp2":   {flv + "rtmp2sink location=rtmp://me:hush@" + server + "/live/hush-1234", 1, "rtmp2sink0"},
		"token": {
			"gst:souphttpsrc location=http://me:hush@" + webHost + "/hush?t=hush ! fakesink", 1, "Not Found",
		},
		"redirect":     {"gst:souphttpsrc location=" + web.URL + "/moved ! fakesink", 1, "Not Found"},
		"http file":    {"uridecodebin uri=http://me:hush@" + webHost + "/hush.mp4 ! fakesink", 1, "Not Found"},
		"http moved":   {"souphttpsrc is-live=false location=" + web.URL + "/moved ! fakesink", 1, "Not Found"},
		"URL as model": {"videotestsrc ! preprocess ! infer model=ftp://me:hush@" + server + " ! fakesink", 1, server},
		"URL as file":  {"jsonsrc location=" + web.URL + "/r.jsonl?token=hush ! fakesink", 1, webHost},
		"bad key":      {"videotestsrc ! jpegenc ! rtpjpegpay ! srtpenc key=abcde ! fakesink", 2, `key="***"`},
		"inner line":   {`videotestsrc ! fpsdisplaysink video-sink="absent passphrase=hush"`, 2, "video-sink"},
	}, func(d desk, c failure) {
		p := d.command("pipe-launch -v --dot plan.dot --stats stats.json --trace trace.json", c.line)
		p.exits(c.code, c.says)
		said := fmt.Sprint(&p.stdout, &p.stderr)
		if c.code == 1 {
			said += d.read("plan.dot") + d.read("stats.json") + d.read("trace.json")
		}
		if strings.Contains(said, "hush") {
			d.Errorf("a secret shows in:\n%s", said)
		}
	})
}

func TestAKeyInCapsIsNotInThePlan(t *testing.T) {
	d := newDesk(t)
	p := d.command("pipe-launch -v --explain",
		"udpsrc address=127.0.0.1 port=0 caps=application/x-srtp,srtp-key=(buffer)hush ! fakesink")
	if said := fmt.Sprint(&p.exits(0).prints("srtp-key=***").stdout, &p.stderr); strings.Contains(said, "hush") {
		d.Errorf("the key shows in:\n%s", said)
	}
}

// The first example of the page on cameras runs as it is written, but for its address.
func TestTheFirstCameraExampleKeepsThePasswordOffTheCommandLine(t *testing.T) {
	d := newDesk(t)
	d.furnish()
	const password = ` hush "it" ! \ $HOME #`
	logins := make(chan string, 1)
	address := d.askForLogin(logins)
	d.write("camera.txt", strings.Replace(blocks(t, "text")["cameras.md#1"], "//camera/", "//"+address+"/", 1))
	p := d.command("bash -e -c", strings.Replace(blocks(t, "sh")["cameras.md#1"], "pipe-launch", "exec pipe-launch", 1))
	p.Path, p.Env = testenv.Tool(t, "bash"), append(p.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	p.Stdin = strings.NewReader(password + "\n")
	p.start().until("logged in", func() bool { return len(logins) > 0 })
	if login := <-logins; login != "admin:"+password {
		d.Errorf("it logs in as %q", login)
	}
	commandLine, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.Process.Pid))
	d.must(err)
	d.wantIn(string(commandLine), "pipe-launch")
	p.signal(os.Interrupt).exits(0)
	if said := fmt.Sprint(string(commandLine), &p.stdout, &p.stderr); strings.Contains(said, "hush") {
		d.Errorf("the password shows in:\n%s", said)
	}
}

// askForLogin returns the address of a camera that asks for a login, passes the first on, and then answers no more.
func (d desk) askForLogin(logins chan<- string) string {
	return d.serve(func(conn net.Conn) {
		var sequence, login string
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			switch name, value, _ := strings.Cut(lines.Text(), ": "); {
			case name == "CSeq":
				sequence = value
			case name == "Authorization":
				login = strings.TrimPrefix(value, "Basic ")
			case name == "" && login == "":
				fmt.Fprintf(conn, "RTSP/1.0 401 Unauthorized\r\nCSeq: %s\r\n", sequence)
				fmt.Fprint(conn, "WWW-Authenticate: Basic realm=\"camera\"\r\n\r\n")
			case name == "" && len(logins) == 0:
				plain, _ := base64.StdEncoding.DecodeString(login) // the test sees what is wrong
				logins <- string(plain)
			}
		}
	})
}
