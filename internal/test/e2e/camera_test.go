//go:build linux && cgo

package e2e

import (
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/test/testenv"
)

func TestResultsResumeWhenTheServerReturns(t *testing.T) {
	d := newDesk(t)
	d.writeClip()
	d.writeDetector()
	server := testenv.StartMediaMTX(t, d.path("clip.mp4"))
	camera := "location=" + strings.Replace(server.URL, "//", "//admin:hush@", 1)
	p := d.command("pipe-launch --metrics 127.0.0.1:0 funnel name=all" + detect +
		" rtspsrc name=tcp protocols=tcp " + camera + " ! decodebin ! all." +
		" rtspsrc name=udp protocols=udp " + camera + " ! decodebin ! all.").start()
	sources := []string{"tcp", "udp"}
	for _, source := range sources {
		p.untilWritten(&p.stdout, `"source":"`+source).untilWritten(&p.stderr, "playing over "+strings.ToUpper(source))
	}

	server.Stop()
	p.until("missed both", func() bool { return strings.Count(p.stderr.String(), "refused") >= len(sources) })
	time.Sleep(2 * time.Second) // for the back-off to reach its longest
	before := len(p.stdout.String())
	server.Start()
	returned := time.Now()
	for _, source := range sources {
		p.until("resumed", func() bool { return strings.Contains(p.stdout.String()[before:], `"source":"`+source) })
		t.Logf("over %s, results resumed within %v", source, time.Since(returned))
	}

	metrics := d.get(regexp.MustCompile(`http://\S+`).FindString(p.stderr.String()))
	for _, pattern := range []string{
		`source_online{source="tcp"} 1`,
		`frames_total{source="tcp"} [1-9]`, `dropped_total{source="udp"} `, `packets_lost_total{source="udp"} `,
		`reconnects_total{source="tcp"} [1-9]`, `reconnects_total{source="udp"} [1-9]`,
		`latency_seconds{quantile="0.99",source="tcp"} [\d.]*[1-9]`,
		`element_seconds_total{element="decodebin0"} [\d.]*[1-9]`,
		`element_events_total{counter="reconnects",element="udp"} [1-9]`,
	} {
		if !regexp.MustCompile("weft_" + pattern).MatchString(metrics) {
			t.Errorf("%s is not in:\n%s", pattern, metrics)
		}
	}
	p.signal(os.Interrupt).exits(0).prints(`"label":"`, `"time":"`)
	if strings.Contains(metrics+p.stdout.String()+p.stderr.String(), "hush") {
		t.Error("the password shows")
	}
}

func (d desk) get(url string) string {
	d.Helper()
	response, err := (&http.Client{Timeout: hangTime}).Get(url)
	d.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	d.must(err)
	return string(body)
}

func TestBadMetricsAddressFailsFirst(t *testing.T) {
	d := newDesk(t)
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	d.must(err)
	defer busy.Close()
	for _, address := range []string{busy.Addr().String(), "9090", "127.0.0.1:99999"} {
		d.command("pipe-launch --metrics "+address+" videotestsrc num-buffers=1 ! jsonsink location=out").
			exits(1, "--metrics: ")
	}
	if _, err := os.Stat(d.path("out")); err == nil {
		t.Error("the line ran")
	}
}

func TestMistypedLinesKeepThePassword(t *testing.T) {
	d := newDesk(t)
	for _, source := range []string{
		"rtspsrc user-pw=so hush", "rtspsrc user-pw=so hush.hush", "rtspsrc user-pw='hush", "rtspsrc user-pw=hush",
		"rtspsrc location=rtsp://admin:so hush@127.0.0.1/", "rtspsrc location=http://admin:hush@127.0.0.1/",
		"rtspsrc rtsp://admin:hush@127.0.0.1/", "rtspsrc uri=rtsp://admin:hush@127.0.0.1/",
		"filesrc location=rtsp://admin:hush@127.0.0.1/",
	} {
		if p := d.command("pipe-launch", source+" ! fakesink").exits(2); p.stderr.has("hush") {
			t.Errorf("%s: %s", source, &p.stderr)
		}
	}
}
