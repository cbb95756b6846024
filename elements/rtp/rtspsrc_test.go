package rtp_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/auth"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/ntp"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func TestRTSPSrcKeepsTheContract(t *testing.T) {
	for _, state := range []int32{mockWorks, mockResets, mockSilent, mockDeaf} {
		m := (&rtspMock{}).start(t)
		m.state.Store(state)
		// Were a stop to wait for the timeout, this would hang.
		pipelinetest.Check(t, func() pipeline.Element {
			return &rtp.RTSPSrc{Location: "rtsp://" + m.address + "/stream", Protocols: "tcp", Timeout: time.Hour}
		})
	}
}

func TestRTSPSetsUpTheVideoOfRealCameras(t *testing.T) {
	cameras := map[string]struct {
		encoding    string
		payloadType byte
		control     string
	}{
		"anjvision_describe":            {"H265", 96, "/stream0/trackID=1"},
		"dahua_describe_h264_aac_onvif": {"H264", 96, "&proto=Onvif/trackID=0"},
		"dahua_describe_h265_pcma":      {"H265", 98, "&subtype=2/trackID=0"},
		"foscam_describe":               {"H264", 96, "/videoMain/track1"},
		"geovision_sdp":                 {"H264", 105, "/media/video1/video"},
		"h264dvr_describe":              {"H264", 96, "/camera/trackID=3"},
		"hikvision_describe":            {"H264", 96, "/101/trackID=1?transportmode=unicast&profile=Profile_1"},
		"reolink_describe":              {"H264", 96, "/h264Preview_01_main/trackID=1"},
		"tplink_sdp":                    {"H265", 96, "/stream/track1"},
		"ubiquiti_sdp":                  {"H264", 97, "/stream/trackID=2"},
	}
	files, _ := filepath.Glob(testenv.Shared(t, "media/rtp/sdp/*.txt"))
	equal(t, "replies", len(files), len(cameras))
	for name, want := range cameras {
		t.Run(name, func(t *testing.T) {
			reply, err := os.ReadFile(testenv.Shared(t, "media/rtp/sdp/"+name+".txt"))
			if err != nil {
				t.Fatal(err)
			}
			head, sdp, _ := strings.Cut(string(reply), "v=0")
			m := &rtspMock{sdp: "v=0" + sdp, payloadType: want.payloadType}
			if header := regexp.MustCompile(`Content-Base: (\S+)`).FindStringSubmatch(head); header != nil {
				m.contentBase = header[1]
			}
			f := view(t, m.start(t).source("")).untilMore(t, "rtspsrc0", 1).finish(t).formats[0]
			if setUp := m.asked(base.Setup); len(setUp) != 1 || !strings.HasSuffix(setUp[0], want.control) {
				t.Errorf("got %q, want only %s", setUp, want.control)
			}
			equal(
				t,
				"caps",
				fmt.Sprint(f.Field("media"), f.Field("encoding-name"), f.Field("payload"), f.Field("clock-rate")),
				fmt.Sprintf("video%s%d90000", want.encoding, want.payloadType),
			)
			sets := regexp.MustCompile(`(sprop-parameter-sets|sprop-sps)=([^;\s]+)`).FindStringSubmatch(sdp)
			equal(t, sets[1], f.Field(sets[1]), sets[2])
		})
	}
}

// A listener stands for audioconvert, with a decoder before it.
type listener struct{ core.Identity }

func (*listener) Rule() pipeline.Rule {
	return pipeline.Rule{Takes: buffers.MustParseCaps(buffers.RawAudio + ";" + buffers.RTP)}
}

func init() { pipeline.Register[listener]("listener", "") }

func TestRTSPSetsUpOnlyLinkedTracks(t *testing.T) {
	for rest, want := range map[string]string{
		"! identity":                                 "video",
		"c.audio_0 ! identity":                       "audio",
		"! application/x-rtp,media=audio":            "audio",
		"! identity ! listener":                      "audio",
		"! identity c.audio_0 ! listener ! fakesink": "video audio",
		"c.audio_0 ! fakesink c.video_0 ! identity":  "video audio",
	} {
		m := (&rtspMock{}).start(t)
		v := view(t, m.source("name=c "+rest)).untilMore(t, "c", 1).finish(t)
		equal(
			t,
			rest,
			strings.ReplaceAll(strings.Join(m.asked(base.Setup), " "), "SETUP rtsp://"+m.address+"/stream/", ""),
			want,
		)
		equal(t, rest, v.formats[0].Field("media"), strings.Fields(want)[0])
	}
}

func TestRTSPRefuses(t *testing.T) {
	m := (&rtspMock{}).start(t)
	for rest, words := range map[string]string{
		"name=c c.video_1 ! identity":            "no video_1",
		"! application/x-rtp,encoding-name=H265": "offers video_0 (H264, payload 96), audio_0 (PCMA, payload 96)",
		"protocols=udp+pigeon":                   "must be udp, tcp",
		"tls-fingerprint=12":                     "64 hexadecimal",
		"location=" + m.address:                  "must be rtsp://",
	} {
		failsWith(t, view(t, m.source(rest)).outcome(), words)
	}
}

func TestRTSPSurvivesBadParameters(t *testing.T) {
	const parameters = "a=fmtp:96 packetization-mode=x;sprop-parameter-sets=*,*;\"=;payload=3\r\n"
	m := (&rtspMock{sdp: strings.Replace(mockSDP, "a=control", parameters+"a=control", 1)}).start(t)
	view(t, m.source("! rtph264depay")).untilMore(t, "rtspsrc0", 3).finish(t)
}

func TestRTSPPasswordsWorkAndNeverShow(t *testing.T) {
	for i, password := range []string{"hush@#/?%^! hush", "hush%41", "hush:/x@y", `"hush\`} {
		m := (&rtspMock{password: password, method: auth.VerifyMethod(i % 3)}).start(t)
		inURL := func(written, host string) string {
			return "location=" + pipeline.Quote("rtsp://admin:"+written+"@"+host+"/stream?pw=hush")
		}
		var said []any
		for _, right := range []string{
			"user-id=admin user-pw=" + pipeline.Quote(password),
			inURL(password, m.address),
			inURL(url.PathEscape(password), m.address),
		} {
			v := view(t, m.source(right)).untilMore(t, "rtspsrc0", 1).finish(t)
			said = append(said, v.log, v.Plan(), v.Plan().Dot(), v.Stats(), v.first, v.formats)
		}
		for wrong, words := range map[string]string{
			"":                                     "needs a user name and password",
			"user-id=admin user-pw=hush":           "wrong user name or password",
			inURL(password+"%41", m.address):       "wrong user name or password",
			inURL(password, m.address+":x%"):       "must be rtsp://",
			"location=" + pipeline.Quote(password): "must be rtsp://",
		} {
			v := view(t, m.source(wrong))
			failsWith(t, v.outcome(), words)
			said = append(said, v.log, v.err)
		}
		parrot := (&rtspMock{contentBase: "http://" + password + "/stream?pw=hush"}).start(t)
		said = append(
			said,
			view(t, parrot.source(inURL(password, parrot.address))).untilMore(t, "rtspsrc0", 1).finish(t).log,
		)
		if text := fmt.Sprint(said...); strings.Contains(text, "hush") {
			t.Errorf("the password %q shows in:\n%s", password, text)
		}
	}
}

func TestRTSPOverTLS(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	m := (&rtspMock{tls: config}).start(t)
	line, trust := "rtspsrc location=rtsps://"+m.address+"/stream ", fmt.Sprintf(
		"tls-fingerprint=%x",
		sha256.Sum256(certificate),
	)
	failsWith(t, view(t, line).outcome(), "not trusted", trust)
	failsWith(t, view(t, line+"tls-fingerprint="+strings.Repeat("0", 64)).outcome(), "another fingerprint")
	view(t, line+trust).untilMore(t, "rtspsrc0", 1).finish(t)
}

func TestRTSPTimeComesFromRTCP(t *testing.T) {
	reported := time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC)
	report := binary.BigEndian.AppendUint64([]byte{0x80, 200, 0, 6, 0, 0, 0, 1}, ntp.Encode(reported))
	report = append(
		binary.BigEndian.AppendUint32(report, 2*90000),
		make([]byte, 8)...) // two seconds after the first frame
	m := (&rtspMock{report: report}).start(t)
	v := view(t, m.source("! rtph264depay")).untilMore(t, "rtspsrc0", 1).finish(t)
	equal(t, "time", v.first["rtspsrc0"].Time.UTC(), reported.Add(-2*time.Second))
	equal(t, "warnings of its clock", strings.Count(v.log, "its clock is"), 1)
}
