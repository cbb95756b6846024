//go:build linux && cgo

package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/weft/weft/internal/interop"
	"github.com/weft/weft/internal/test/mockva"
	"github.com/weft/weft/internal/test/testenv"
)

// These tests run FFmpeg's own code for VA-API, on a mock of the driver.

const (
	withBFrames = "-c:v libx264 -g 10 -sc_threshold 0 -bf 2 -b_strategy 0"
	asHEVC      = "-c:v libx265 -x265-params log-level=none:keyint=10:pools=none"
	toPlainI420 = " ! videoconvert ! video/x-raw,format=I420 ! filesink location="
)

// writeMoving writes clipFrames frames that all differ, and returns the file's path.
func (d desk) writeMoving(name, size, options string) string {
	d.Helper()
	const args = "-v error -f lavfi -i testsrc2=s=%s -frames:v %d -threads 1 %s %s"
	d.tool("ffmpeg", fmt.Sprintf(args, size, clipFrames, options, name))
	return d.path(name)
}

// launchOn prepares a line in which NODE stands for the mock's render node.
func (d desk) launchOn(gpu *mockva.Mock, line string) *process {
	p := d.command("pipe-launch --stats stats.json " + strings.ReplaceAll(line, "NODE", gpu.Node()))
	p.Env = append(p.Env, gpu.Env()...)
	return p
}

// wantAsInSoftware checks a file of raw frames against what a chain gives after the software decoder.
func (d desk) wantAsInSoftware(got, clip, chain string) {
	d.Helper()
	d.command("pipe-launch filesrc location=" + clip + " ! decodebin" + chain + "software.yuv").exits(0)
	if want := d.read("software.yuv"); d.read(got) != want || want == "" {
		d.Errorf("%s has %d bytes, which are not the %d of software", got, len(d.read(got)), len(want))
	}
}

func (d desk) wantNothingLeft(gpu *mockva.Mock) mockva.Report {
	d.Helper()
	r := gpu.Report(d)
	if r.SurfacesLeft != 0 || r.ContextsLeft != 0 || r.Unknown != 0 {
		d.Errorf("the device reports %+v", r)
	}
	return r
}

func TestHardwareGivesWhatSoftwareDoes(t *testing.T) {
	const cropped = withBFrames + " -bsf:v h264_metadata=crop_left=16:crop_top=8"
	for name, options := range map[string]string{
		"b.mp4": withBFrames, "bare.h264": withBFrames, "cropped.mp4": cropped,
		"hevc.mp4": asHEVC, "deep.mp4": asHEVC + " -pix_fmt yuv420p10le",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			gpu := mockva.Device{Clips: []string{d.writeMoving(name, "320x180", options)}}.Start(t)
			line := "filesrc name=clip location=" + name + " ! decodebin device=vaapi:NODE"
			d.launchOn(gpu, line+toPlainI420+"got.yuv").exits(0)
			s := d.stats()
			if got := s.Sources["clip"]; got.Decoder != "vaapi:"+gpu.Node() || got.FrameDownloads != clipFrames {
				t.Errorf("the statistics are %+v", got)
			}
			if r := d.wantNothingLeft(gpu); r.Pictures != clipFrames || r.Downloads != clipFrames {
				t.Errorf("the device reports %+v", r)
			}
			if name != "deep.mp4" {
				d.wantAsInSoftware("got.yuv", name, toPlainI420)
				return
			}
			// FFmpeg rounds from ten bits differently for each layout of the planes.
			d.command("pipe-launch filesrc location=deep.mp4 ! decodebin" + toPlainI420 + "software.yuv").exits(0)
			got, want := d.read("got.yuv"), d.read("software.yuv")
			for i := range want {
				if difference := int(got[i]) - int(want[i]); difference < -1 || difference > 1 {
					t.Fatalf("byte %d is %d, want %d", i, got[i], want[i])
				}
			}
		})
	}
}

func TestHardwareFollowsAChangeOfSize(t *testing.T) {
	d := newDesk(t)
	clips := []string{
		d.writeMoving("small.h264", "160x90", withBFrames), d.writeMoving("big.h264", "320x180", withBFrames),
	}
	d.write("both.h264", d.read("small.h264")+d.read("big.h264")+d.read("small.h264"))
	const line = "filesrc name=clip location=both.h264 ! decodebin device=%s:NODE ! queue" + toPlainI420 + "%[1]s.yuv"

	gpu := mockva.Device{Clips: clips}.Start(t)
	d.launchOn(gpu, fmt.Sprintf(line, "vaapi")).exits(0)
	d.wantAsInSoftware("vaapi.yuv", "both.h264", toPlainI420)
	if r := d.wantNothingLeft(gpu); r.Contexts != 3 {
		t.Errorf("the device reports %+v", r)
	}

	gpu = mockva.Device{Clips: clips, MaxWidth: 200}.Start(t)
	d.launchOn(gpu, fmt.Sprintf(line, "auto")).exits(0)
	d.wantAsInSoftware("auto.yuv", "both.h264", toPlainI420)
	d.wantIn(d.stats().Sources["clip"].DecoderReason, "refuses h264 (High, yuv420p) at 320x180")
	if r := d.wantNothingLeft(gpu); r.Pictures != clipFrames {
		t.Errorf("the device reports %+v", r)
	}
}

func TestStreamsThatTheHardwareRefuses(t *testing.T) {
	for cause, c := range map[string]struct {
		mockva.Device
		options string
	}{
		"Hardware does not support image size":                       {mockva.Device{MaxWidth: 200}, withBFrames},
		"No support for codec hevc":                                  {mockva.Device{NoHEVC: true}, asHEVC},
		"FFmpeg cannot decode h264 (High 4:4:4 Predictive, yuv444p)": {options: withBFrames + " -pix_fmt yuv444p"},
		"FFmpeg cannot decode ffv1 on vaapi":                         {options: "-c:v ffv1"},
	} {
		t.Run(cause, func(t *testing.T) {
			d := newDesk(t)
			d.writeMoving("odd.mkv", "320x180", c.options)
			c.Clips = []string{d.writeMoving("fine.mp4", "160x90", withBFrames)}
			gpu := c.Start(t)
			const line = "filesrc name=odd location=odd.mkv ! decodebin device=%s:NODE" + toPlainI420 + "%[1]s.yuv " +
				"filesrc name=fine location=fine.mp4 ! decodebin device=%[1]s:NODE ! filesink location=/dev/null"
			d.launchOn(gpu, fmt.Sprintf(line, "auto")).exits(0)
			d.wantAsInSoftware("auto.yuv", "odd.mkv", toPlainI420)
			s := d.stats().Sources
			d.wantIn(s["odd"].Decoder+": "+s["odd"].DecoderReason, "software: device is auto", cause)
			d.wantIn(s["fine"].Decoder, "vaapi:")
			if r := d.wantNothingLeft(gpu); r.Displays != 1 {
				t.Errorf("the streams have opened the device %d times", r.Displays)
			}

			d.launchOn(gpu, fmt.Sprintf(line, "vaapi")).exits(1, "odd.mkv", cause, "with device=auto")
			if got := d.stats().Sources["fine"].Frames; got != clipFrames {
				t.Errorf("the other stream has given %d frames", got)
			}
			d.wantNothingLeft(gpu)
		})
	}
}

func TestSessionsRunOut(t *testing.T) {
	d := newDesk(t)
	gpu := mockva.Device{Clips: []string{d.writeMoving("b.mp4", "160x90", withBFrames)}, Sessions: 1}.Start(t)
	// The short queues keep the two decoders in step, so that both are open at once.
	const branch = " t. ! queue max-size-buffers=1 ! avdec_h264 device=auto:NODE" + toPlainI420
	d.launchOn(gpu, "filesrc location=b.mp4 ! qtdemux ! tee name=t"+branch+"1.yuv"+branch+"2.yuv").exits(0)
	d.wantAsInSoftware("1.yuv", "b.mp4", toPlainI420)
	d.wantAsInSoftware("2.yuv", "b.mp4", toPlainI420)
	if r := d.wantNothingLeft(gpu); r.Pictures != clipFrames {
		t.Errorf("the device reports %+v", r)
	}
}

func TestAutoLosesNoFrameWhenTheDeviceFails(t *testing.T) {
	for name, options := range map[string]string{
		"closed.mp4": withBFrames, "open.mp4": withBFrames + " -x264-params open-gop=1", "hevc.mp4": asHEVC,
		"once.h264": withBFrames,
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			clip := d.writeMoving(name, "160x90", options)
			if name == "once.h264" {
				d.write(name, d.withSetsOnce(name))
			}
			for _, after := range []int{-1, 1, 9, 10, 11, 13, 22, clipFrames - 1} {
				gpu := mockva.Device{Clips: []string{clip}, FailDecodingAfter: after}.Start(t)
				line := "filesrc name=clip location=" + name + " ! decodebin device=auto:NODE"
				d.launchOn(gpu, line+toPlainI420+"got.yuv").exits(0, "another decoder takes over")
				d.wantIn(d.stats().Sources["clip"].DecoderReason, "has failed: Failed to end picture")
				d.wantAsInSoftware("got.yuv", name, toPlainI420)
				d.wantNothingLeft(gpu)
			}
		})
	}
}

func TestAutoGoesOnWithTheLatestParameterSets(t *testing.T) {
	d := newDesk(t)
	clips := []string{
		d.writeMoving("small.h264", "160x90", withBFrames), d.writeMoving("big.h264", "320x180", withBFrames),
	}
	d.write("both.h264", d.withSetsOnce("small.h264")+d.withSetsOnce("big.h264"))
	gpu := mockva.Device{Clips: clips, FailDecodingAfter: 28, FailsOnlyWidth: 320}.Start(t)
	const line = "filesrc location=both.h264 ! decodebin device=auto:NODE" + toPlainI420 + "got.yuv"
	d.launchOn(gpu, line).exits(0, "takes over")
	d.wantAsInSoftware("got.yuv", "both.h264", toPlainI420)
}

func TestAutoGoesOnWhereOnlyThePPSIsRepeated(t *testing.T) {
	d := newDesk(t)
	clips := []string{d.writeMoving("a.h264", "160x90", withBFrames)}
	gpu := mockva.Device{Clips: clips, FailDecodingAfter: 29}.Start(t)
	const startOfPPS = "\x00\x00\x00\x01\x68"
	sps, rest, _ := strings.Cut(d.read("a.h264"), startOfPPS)
	d.write("pps.h264", sps+startOfPPS+strings.ReplaceAll(rest, sps, ""))
	const line = "filesrc location=pps.h264 ! decodebin device=auto:NODE" + toPlainI420 + "got.yuv"
	d.launchOn(gpu, line).exits(0, "takes over")
	d.wantAsInSoftware("got.yuv", "pps.h264", toPlainI420)
}

// withSetsOnce returns a bare stream in which only the first key frame keeps the parameter sets.
func (d desk) withSetsOnce(name string) string {
	const startOfSEI = "\x00\x00\x01\x06"
	sets, rest, _ := strings.Cut(d.read(name), startOfSEI)
	if strings.Count(rest, sets) != 2 {
		d.Fatal("the later key frames have other parameter sets")
	}
	return sets + startOfSEI + strings.ReplaceAll(rest, sets, "")
}

func TestAutoAfterAGroupTooLongToKeep(t *testing.T) {
	d := newDesk(t)
	d.tool("ffmpeg", "-v error -f lavfi -i testsrc2=s=32x32 -frames:v 2100 "+
		"-c:v libx264 -g 9999 -sc_threshold 0 long.h264")
	clips := []string{d.path("long.h264"), d.writeMoving("big.h264", "320x180", withBFrames)}
	d.write("both.h264", d.read("long.h264")+d.read("big.h264"))
	const line = "filesrc location=both.h264 ! decodebin device=auto:NODE" + toPlainI420 + "got.yuv"
	d.launchOn(mockva.Device{Clips: clips, MaxWidth: 200}.Start(t), line).exits(0)
	d.wantAsInSoftware("got.yuv", "both.h264", toPlainI420)
	d.launchOn(mockva.Device{Clips: clips, FailDecodingAfter: 2080}.Start(t), line).exits(1, "too far back")
}

func TestAFailedDownloadIsNeverASilentLoss(t *testing.T) {
	d := newDesk(t)
	d.tool("ffmpeg", "-v error -f lavfi -i testsrc2=s=160x90:r=400 -frames:v 200 "+withBFrames+" long.mp4")
	gpu := mockva.Device{Clips: []string{d.path("long.mp4")}, FailDownloadsAfter: -1}.Start(t)
	const line = "filesrc location=long.mp4 ! decodebin device=auto:NODE ! queue ! identity sync=true ! "
	d.launchOn(gpu, line+"filesink location=/dev/null").exits(1, "has failed")
	d.launchOn(gpu, line+"fakesink").exits(0) // past the quota too, nothing is downloaded for nobody
	if s := d.stats(); s.Frames != 200 || s.FrameDownloads != 0 {
		t.Errorf("the statistics are %+v", s)
	}
	d.wantNothingLeft(gpu)
}

func TestANamedDeviceThatFailsEndsOneStream(t *testing.T) {
	d := newDesk(t)
	clips := []string{
		d.writeMoving("bad.mp4", "320x180", withBFrames), d.writeMoving("good.mp4", "160x90", withBFrames),
	}
	for cause, device := range map[string]mockva.Device{
		"has failed: Failed to end picture": {FailDecodingAfter: 22},
		"has failed: Failed to read image":  {FailDownloadsAfter: 12},
	} {
		device.Clips, device.FailsOnlyWidth = clips, 320
		gpu := device.Start(t)
		const chain = " filesrc name=%s location=%[1]s.mp4 ! decodebin device=vaapi:NODE" + toPlainI420 + "%[1]s.yuv"
		d.launchOn(gpu, fmt.Sprintf(chain, "bad")+fmt.Sprintf(chain, "good")).exits(1, gpu.Node(), cause)
		d.wantAsInSoftware("good.yuv", "good.mp4", toPlainI420)
		d.command("pipe-launch filesrc location=bad.mp4 ! decodebin" + toPlainI420 + "whole.yuv").exits(0)
		if got := d.read("bad.yuv"); got == "" || !strings.HasPrefix(d.read("whole.yuv"), got) {
			t.Errorf("the %d bytes before the failure are not those of software", len(got))
		}
		d.wantNothingLeft(gpu)
	}
}

func TestHardwareTellsThatABareStreamIsCut(t *testing.T) {
	d := newDesk(t)
	gpu := mockva.Device{Clips: []string{d.writeMoving("whole.h264", "320x180", withBFrames)}}.Start(t)
	whole := d.read("whole.h264")
	d.write("cut.h264", whole[:len(whole)-100])
	for _, device := range []string{"cpu", "vaapi:NODE"} {
		d.launchOn(gpu, "filesrc location=cut.h264 ! decodebin device="+device+" ! fakesink").exits(1, "truncated")
	}
}

func TestHardwareTakesPlainBaseline(t *testing.T) {
	d := newDesk(t)
	clip := d.writeMoving("plain.h264", "160x90", "-c:v libx264 -profile:v baseline")
	const constrained, plain = "\x00\x01\x67\x42\xc0", "\x00\x01\x67\x42\x00" // the start of an SPS
	d.wantIn(fmt.Sprintf("%x", d.read("plain.h264")), fmt.Sprintf("%x", constrained))
	d.write("plain.h264", strings.ReplaceAll(d.read("plain.h264"), constrained, plain))
	gpu := mockva.Device{Clips: []string{clip}}.Start(t)
	d.launchOn(gpu, "filesrc location=plain.h264 ! decodebin device=vaapi:NODE"+toPlainI420+"got.yuv").exits(0)
	d.wantAsInSoftware("got.yuv", "plain.h264", toPlainI420)
}

func TestAFrameThatTheDeviceFindsBadIsOnlySkipped(t *testing.T) {
	d := newDesk(t)
	clips := []string{d.writeMoving("b.mp4", "160x90", withBFrames)}
	const line = "filesrc location=b.mp4 ! decodebin device=vaapi:NODE ! filesink name=sink location=/dev/null"
	gpu := mockva.Device{Clips: clips, FailSyncsEvery: 10}.Start(t)
	d.launchOn(gpu, line).exits(0, "skipping a frame that its device has not decoded", "Failed to sync")
	if s := d.stats(); s.Frames != clipFrames-3 || s.Elements["sink"].Counters["corrupt"] != 3 {
		t.Errorf("the statistics are %+v", s)
	}
	d.wantNothingLeft(gpu)
	d.launchOn(mockva.Device{Clips: clips, FailSyncsEvery: 1}.Start(t), line).exits(1, "has failed: Failed to sync")
}

// Each jump makes a new pool, which a frame that waits in a queue would keep.
func TestWaitingFramesKeepFewPools(t *testing.T) {
	d := newDesk(t)
	d.tool("ffmpeg", "-v error -f lavfi -i testsrc2=s=160x90:r=200 -frames:v 300 -c:v libx264 -g 20 -bf 0 long.mp4")
	gpu := mockva.Device{Clips: []string{d.path("long.mp4")}}.Start(t)
	const slow = " ! videorate max-rate=10 ! queue ! identity sync=true" + toPlainI420
	d.launchOn(gpu, "filesrc location=long.mp4 ! decodebin device=vaapi:NODE"+slow+"got.yuv").exits(0)
	d.wantAsInSoftware("got.yuv", "long.mp4", slow)
	r := d.wantNothingLeft(gpu)
	if r.Contexts == 1 && r.Pictures < 100 {
		t.Skip("this FFmpeg keeps its pool across a jump, as version 8 does")
	}
	if r.Contexts < 10 || r.LargestPool > 0 && r.PeakSurfaces > 4*r.LargestPool {
		t.Errorf("the device reports %+v", r)
	}
}

func TestHardwareSkipsAndDownloadsOnlyWhatIsWanted(t *testing.T) {
	d := newDesk(t)
	gpu := mockva.Device{Clips: []string{d.writeMoving("b.mp4", "160x90", withBFrames)}}.Start(t)
	const slow = " ! videorate max-rate=2" + toPlainI420
	d.launchOn(gpu, "filesrc location=b.mp4 ! decodebin name=decoder device=vaapi:NODE"+slow+"got.yuv").exits(0)
	s := d.stats()
	d.wantAsInSoftware("got.yuv", "b.mp4", slow)
	undecoded := int(s.Elements["decoder"].Counters["undecoded"])
	r := d.wantNothingLeft(gpu)
	if r.Downloads != int(s.Frames) || undecoded == 0 || r.Pictures != clipFrames-undecoded {
		t.Errorf("%d frames came out and %d were not decoded, but the device reports %+v", s.Frames, undecoded, r)
	}
}

func TestHardwareSleepsAsSoftwareDoes(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	d.tool("ffmpeg", "-v error -filter_complex color=red:s=160x120:r=10:d=12[a];testsrc2=s=160x120:r=10:d=2[b];"+
		"[a][b]concat -c:v libx264 -g 10 -bf 0 -pix_fmt yuv420p quiet.mp4")
	gpu := mockva.Device{Clips: []string{d.path("quiet.mp4")}}.Start(t)
	const line = "filesrc location=quiet.mp4 ! decodebin name=decoder device=%s ! motiongate sleep=true" + detect
	want := d.launchOn(gpu, fmt.Sprintf(line, "cpu")).exits(0).stdout.String()
	undecoded := d.stats().Elements["decoder"].Counters["undecoded"]
	got := d.launchOn(gpu, fmt.Sprintf(line, "vaapi:NODE")).exits(0).stdout.String()
	s := d.stats()
	if got != want || undecoded < 50 || s.Elements["decoder"].Counters["undecoded"] != undecoded {
		t.Errorf("the results differ, or software left %d frames out and this %v", undecoded, s.Elements["decoder"])
	}
	if r := d.wantNothingLeft(gpu); r.Downloads > r.Pictures || int64(r.Downloads) != s.FrameDownloads {
		t.Errorf("%d downloads were counted, and the device reports %+v", s.FrameDownloads, r)
	}
}

func TestThePoolOfSurfacesSuitsWhatHoldsThem(t *testing.T) {
	d := newDesk(t)
	d.tool("ffmpeg", "-v error -f lavfi -i testsrc2=s=160x90:r=200 -frames:v 200 "+withBFrames+" long.mp4")
	const ownSurfaces = 20 + 4 // what FFmpeg 5.1 gives H.264, and the clip's references
	for queue, want := range map[string]struct {
		lent   int
		spills bool
	}{
		"identity":                    {lent: 1},
		"queue max-size-buffers=8":    {lent: 10},
		"queue max-size-bytes=100000": {lent: 6},
		"queue":                       {lent: 64, spills: true},
	} {
		gpu := mockva.Device{Clips: []string{d.path("long.mp4")}}.Start(t)
		chain := " ! " + queue + " ! identity sync=true" + toPlainI420
		d.launchOn(gpu, "filesrc location=long.mp4 ! decodebin device=vaapi:NODE"+chain+"got.yuv").exits(0)
		s := d.stats()
		d.wantAsInSoftware("got.yuv", "long.mp4", toPlainI420)
		r := d.wantNothingLeft(gpu)
		isFixed := r.LargestPool > 0 // from FFmpeg 7.1 on it grows
		if isFixed && r.LargestPool != ownSurfaces+want.lent+1 || r.Downloads != 200 || s.FrameDownloads != 200 {
			t.Errorf("%s: %d downloads were counted, and the device reports %+v", queue, s.FrameDownloads, r)
		}
		if spilled := s.Elements["decodebin0"].Counters["spilled"]; spilled > 0 && !want.spills {
			t.Errorf("%s: %d frames were spilled", queue, spilled)
		}
	}
}

func TestACameraGoesOnInSoftware(t *testing.T) {
	for name, device := range map[string]mockva.Device{
		"decoding fails": {FailDecodingAfter: 25}, "downloads fail": {FailDownloadsAfter: 15},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.writeClip()
			d.writeDetector()
			device.Clips = []string{d.path("clip.mp4")}
			gpu, port := device.Start(t), testenv.FreePort(t)
			const line = "udpsrc name=camera address=127.0.0.1 port=%d ! rtph264depay ! avdec_h264 device=auto:NODE"
			receiver := d.launchOn(gpu, fmt.Sprintf(line, port)+detect).start()
			const sender = "pipe-launch filesrc location=clip.mp4 ! qtdemux ! rtph264pay ! udpsink host=127.0.0.1 port="
			receiver.until("went on in software", func() bool {
				d.command(fmt.Sprint(sender, port)).exits(0)
				return receiver.stderr.has("another decoder takes over")
			})
			receiver.signal(syscall.SIGINT).exits(0)
			s := d.stats().Sources["camera"]
			if s.Decoder != "software" || s.FrameDownloads == 0 || s.Frames <= s.FrameDownloads {
				t.Errorf("the statistics are %+v", s)
			}
			d.wantNothingLeft(gpu)
		})
	}
}

func TestALiveViewThatNobodyWatchesDownloadsNothing(t *testing.T) {
	d := newDesk(t)
	gpu := mockva.Device{Clips: []string{d.writeMoving("b.mp4", "160x90", withBFrames)}}.Start(t)
	d.launchOn(gpu, "filesrc location=b.mp4 ! decodebin device=vaapi:NODE ! websink address=127.0.0.1:0").exits(0)
	if r := d.wantNothingLeft(gpu); r.Pictures != clipFrames || r.Downloads > 1 { // for its thumbnail
		t.Errorf("the device reports %+v", r)
	}
}

func TestPhotosNeedNoDevice(t *testing.T) {
	d := newDesk(t)
	d.tool("ffmpeg", "-v error -f lavfi -i testsrc2 -frames:v 1 photo.png")
	gpu := mockva.Device{}.Start(t)
	d.launchOn(gpu, "--explain filesrc location=photo.png ! decodebin device=vaapi:NODE ! fakesink").
		exits(0).prints("the decoder of filesrc0 is software: it is a photo")
}

func TestDevicesThatCannotBeOpened(t *testing.T) {
	d := newDesk(t)
	d.writeClip()
	d.write("kept.jsonl", "as it was")
	const line = "pipe-launch filesrc location=clip.mp4 ! decodebin device=%s ! jsonsink location=kept.jsonl"
	for device, cause := range map[string]string{
		"vaapi:99":        "vaapi:/dev/dri/renderD227: there is no such node",
		"vaapi:/dev/null": "vaapi:/dev/null: there is no driver for it; install",
		"videotoolbox":    "videotoolbox: it is not in this FFmpeg",
	} {
		d.command(fmt.Sprintf(line, device)).exits(1, cause)
	}
	for device, cause := range map[string]string{
		"vappi": `did you mean "vaapi"?`, "opencl": `add "upload"`, "cuda:/dev/null": "a number from 0",
		"vaapi:": "or a path", "cpu:1": "takes nothing after it",
	} {
		d.command(fmt.Sprintf(line, device)).exits(2, cause)
	}

	d.must(os.WriteFile(d.path("locked"), nil, 0))
	locked := d.command(fmt.Sprintf(line, "vaapi:"+d.path("locked")))
	if os.Geteuid() == 0 {
		d.must(os.Chmod(d.path(".."), 0o755))
		locked.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	locked.exits(1, "no permission to open", "group")
	if got := d.read("kept.jsonl"); got != "as it was" {
		t.Errorf("the sink's file has become %q", got)
	}
}

func TestAutoWorksOnAnyMachine(t *testing.T) {
	d := newDesk(t)
	d.writeClip()
	d.writeDetector()
	line := " uridecodebin uri=clip.mp4 device=auto" + detect
	d.wantColours(d.command("pipe-launch"+line).exits(0).stdout.String(), clipFrames)
	d.command("pipe-launch --explain"+line).exits(0).prints("the decoder of uridecodebin0 is", "device is auto, and")
	d.command("pipe-launch --explain" + strings.Replace(line, "auto", "auto:/dev/dri/typo", 1)).
		exits(0).prints("vaapi:/dev/dri/typo: there is no such node")
	d.command("pipe-inspect --devices").exits(0).prints("For decoding", "vaapi:/dev/dri/", "videotoolbox not available")
}

func TestTheCheckFindsADecoderThatIsWrong(t *testing.T) {
	d := newDesk(t)
	gpu := mockva.Device{NoHEVC: true}.Start(t) // it knows no clip, so it gives garbage
	check := d.command("pipe-inspect --devices --check vaapi:" + gpu.Node())
	check.Env = append(check.Env, gpu.Env()...)
	check.exits(1, "1 of 1 checks have failed").prints("H.264 FAILED: frame 0 differs", "H.265 not supported")
}

func TestRealHardwareDecoders(t *testing.T) {
	d := newDesk(t)
	var missing []string
	found := 0
	for _, decoder := range interop.FFmpeg().List() {
		if decoder.Err != nil {
			missing = append(missing, fmt.Sprintf("%s: %v", decoder.Name, decoder.Err))
			continue
		}
		found++
		d.command("pipe-inspect --devices --check", decoder.Name).exits(0).prints("the same as in software")
	}
	if found == 0 {
		t.Skip("there is no hardware decoder:\n" + strings.Join(missing, "\n"))
	}
}
