//go:build cgo

package cameras_test

import (
	"fmt"
	"net/netip"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/elements/rtp"
)

func (v *viewer) listening() netip.AddrPort {
	v.t.Helper()
	address, err := v.pipeline.Element("udpsrc0").(*rtp.UDPSrc).Addr(v.t.Context())
	if err != nil {
		v.fail("it does not listen: %v", err)
	}
	return address
}

// send has FFmpeg play a file at its own pace.
func send(t *testing.T, path, output string) {
	arguments := append([]string{"-v", "error", "-re", "-i", path, "-c", "copy"}, strings.Fields(output)...)
	if said, err := exec.CommandContext(t.Context(), "ffmpeg", arguments...).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, said)
	}
}

const inRTP = "-f rtp_mpegts rtp://127.0.0.1:%d?rtcpport=%[1]d&localaddr=127.0.0.1"

func TestMPEGTSOverUDPAcrossARestart(t *testing.T) {
	t.Parallel()
	path, clip := makeClip(t, "clip.mp4", 50)
	const bare = "-f mpegts udp://127.0.0.1:%d?localaddr=127.0.0.1"
	for rest, outputs := range map[string][2]string{
		"! decodebin": {inRTP, inRTP},
		"! rtpmp2tdepay ! tsdemux ! h264parse ! avdec_h264": {inRTP, inRTP},
		"caps=video/mpegts ! queue ! decodebin":             {bare, "-output_ts_offset 90000 " + bare},
		"! tsdemux ! decodebin":                             {bare, "-mpegts_start_pid 900 " + bare},
	} {
		t.Run(rest, func(t *testing.T) {
			t.Parallel()
			v := view(t, "udpsrc address=127.0.0.1 port=0 "+rest)
			port := v.listening().Port()
			for _, output := range outputs {
				send(t, path, fmt.Sprintf(output, port))
			}
			v.pipeline.Stop()
			v.until("it ended", v.hasEnded)
			// FFmpeg keeps back its last packets of RTP. New PIDs are followed from the key frame after a second.
			got := v.hashes()
			start, end := clip[:40], clip[40:45]
			isMissing := func(hash string) bool { return !slices.Contains(got[50:], hash) }
			isRight := len(got) > 50 && slices.Equal(got[:40], start) && !slices.ContainsFunc(end, isMissing)
			if v.err != nil || !isRight && v.pipeline.Stats().Dropped == 0 {
				v.fail("it gave the frames %v", frameNumbers(clip, got))
			}
			v.expectRisingTimes()
		})
	}
}

func TestMulticastGroupsThatShareAPortStayApart(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the loopback interface has another name")
	}
	path, clip := makeClip(t, "clip.mp4", 50)
	const line = "udpsrc address=%s port=%d multicast-iface=lo ! decodebin"
	member := view(t, fmt.Sprintf(line, "239.255.77.1", 0))
	port := member.listening().Port()
	neighbour := view(t, fmt.Sprintf(line, "239.255.77.2", port))
	neighbour.listening()
	// With this address and no time to live, nothing leaves the machine.
	send(t, path, fmt.Sprintf("-f rtp_mpegts rtp://239.255.77.1:%d?rtcpport=%[1]d&localaddr=127.0.0.1&ttl=0", port))
	member.until("frames came", func() bool { return slices.Contains(member.hashes(), clip[30]) })
	if len(neighbour.hashes()) > 0 {
		neighbour.fail("it got the other group's frames")
	}
}

func TestMPEG4Part2InRTP(t *testing.T) {
	t.Parallel()
	path, clip := makeClip(t, "clip.mp4", 30, "-an", "-c:v", "mpeg4", "-flags", "+bitexact", "-bsf:v", "dump_extra")
	v := view(t, "udpsrc address=127.0.0.1 port=0 ! application/x-rtp,encoding-name=MP4V-ES ! decodebin")
	send(t, path, fmt.Sprintf("-f rtp rtp://127.0.0.1:%d?rtcpport=%[1]d&localaddr=127.0.0.1", v.listening().Port()))
	v.pipeline.Stop()
	v.until("it ended", v.hasEnded)
	if v.err != nil || !slices.Equal(v.hashes(), clip) && v.pipeline.Stats().Dropped == 0 {
		v.fail("it gave the frames %v", frameNumbers(clip, v.hashes()))
	}
}
