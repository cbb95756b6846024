//go:build cgo

package output_test

import (
	"encoding/json"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

const (
	smokeAlarm = "Smoke detector, smoke alarm"
	// These are expressions for FFmpeg: the beeps of a smoke alarm from 1 to 3.5 s, and a glass that is struck at 6 s.
	beeps = `0.5*sin(2*PI*3100*t)*lt(mod(t\,1)\,0.5)*between(t\,1\,4)`
	chink = `0.3*(sin(2*PI*3100*t)+sin(2*PI*5233*t)+sin(2*PI*6900*t))*exp(-14*abs(t-6))*gt(t\,6)`
)

func classifier(t *testing.T) string {
	return " ! audioconvert ! audioresample ! infer model=" + pipeline.Quote(testenv.Shared(t, "zoo/yamnet.tflite")) +
		" ! classify "
}

// noisyRoom returns the start of a line that hears the beeps and the chink.
func noisyRoom(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "room.wav")
	runFFmpeg(t, "-f lavfi -i aevalsrc="+beeps+"+"+chink+":d=9:s=44100 "+path)
	return "filesrc name=room location=" + pipeline.Quote(path) + " ! decodebin" + classifier(t)
}

func labelOfSound(t *testing.T, message string) string {
	t.Helper()
	var e buffers.Event
	succeed(t, json.Unmarshal([]byte(message), &e))
	if e.Type != "sound" || e.Score < 0.5 || *e.End <= *e.Start {
		t.Errorf("got %s", message)
	}
	return e.Label
}

func TestSoundsArePostedByTheirLabels(t *testing.T) {
	room, h := noisyRoom(t), startHook(t, accept)
	for on, want := range map[string][]string{
		"sound:Glass":                       {"Glass"},
		smokeAlarm:                          {smokeAlarm},
		"sound:" + smokeAlarm + ",Glass":    {smokeAlarm, "Glass"}, // the cool-down of one is not the other's
		"sound:Bark, sound:Chirp,tweet,Cat": nil,
	} {
		must(launch(room + " ! webhooksink cooldown=1h url=" + h.URL + " on=" + pipeline.Quote(on)))
		var got []string
		for _, p := range h.take() {
			got = append(got, labelOfSound(t, p.body))
		}
		if !slices.Equal(got, want) {
			t.Errorf("on=%s: got %q, want %q", on, got, want)
		}
	}
}

func TestSoundsArePublished(t *testing.T) {
	broker := testenv.StartMosquitto(t, "", "")
	next := listen(t, broker, "weft/+/events")
	must(launch(noisyRoom(t) + "classes=Glass ! mqttsink publish=events url=mqtt://" + broker.Address))
	topic, message, _ := strings.Cut(next(), " ")
	wantText(t, topic+" "+labelOfSound(t, message), "weft/room/events Glass")
}

func TestASoundThatCanNeverComeIsRefused(t *testing.T) {
	room, hook := noisyRoom(t), " ! webhooksink url="+startHook(t, accept).URL
	inNewFolder(t, nil)
	for rest, phrase := range map[string]string{
		hook + " on=sound:Glas":                        `a sound named "Glas"; did you mean "Glass"?`,
		hook + ` on="sound:smoke alarm"`:               `did you mean "` + smokeAlarm + `"?`,
		hook + " on=sound:Silence":                     `a sound named "Silence"`,
		hook + " on=speech":                            `unknown event "speech"; did you mean "Speech"?`,
		"classes=Bark" + hook + " on=sound:Glass":      `a sound named "Glass"`,
		"classes=Bark ! clipsink from=room on=Glass":   `unknown label or event "Glass"`,
		"classes=Bark ! subtitlesink location=out.srt": `put "transcribe" there`,
	} {
		wantFailure(t, room+rest, phrase)
	}
	wantFailure(t, "videotestsrc ! preprocess ! infer model=none.onnx ! classify"+hook, "it needs events")
}

// beepingCamera returns a file of four seconds, with video and the beeps.
func beepingCamera(t *testing.T) string {
	clip := filepath.Join(t.TempDir(), "camera.mkv")
	runFFmpeg(t, "-f lavfi -i testsrc2=s=64x48:r=10:d=4 -f lavfi -i aevalsrc="+beeps+":d=4:s=8000 "+
		"-c:v libx264 -g 10 -bf 0 -c:a pcm_mulaw "+clip)
	return clip
}

func recordingBeeps(t *testing.T, folder string) string {
	return classifier(t) + "report-after=1s ! clipsink from=hall on=sound:Alarm location=" +
		pipeline.Quote(folder+"/{source}.mp4")
}

func TestASoundStartsTheClipOfItsCamera(t *testing.T) {
	url := testenv.StartMediaMTX(t, beepingCamera(t)).URL
	camera := "rtspsrc name=hall protocols=tcp timeout=1m location=" + url
	for name, start := range map[string]string{
		"no pad":       camera + " ! decodebin",
		"both pads":    camera + " hall.video_0 ! fakesink hall.audio_0 ! decodebin",
		"uridecodebin": "uridecodebin name=hall timeout=1m uri=" + url,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			p := must(pipeline.Parse(start + recordingBeeps(t, folder) + " ! appsink"))
			p.Log = slog.New(slog.DiscardHandler)
			var types []string
			for b, err := range p.Frames(t.Context()) {
				succeed(t, err)
				for _, e := range b.Events {
					types = append(types, e.Type)
				}
				const halfAMinute = 60 // windows
				if slices.Contains(types, "clip") || b.Frame == halfAMinute {
					p.Stop()
				}
			}
			wantText(t, namesIn(folder), "hall.mp4")
			if frames := len(pictures(t, filepath.Join(folder, "hall.mp4"))); types[0] != "sound" || frames < 5 {
				t.Errorf("the events are %v, and the clip has %d frames", types, frames)
			}
		})
	}
}

func TestAClipSinkThatIsGivenOnlySoundAsksWhatToRecord(t *testing.T) {
	_, err := pipeline.Parse("filesrc location=hall.mp4 ! decodebin" + classifier(t) + " ! clipsink on=sound")
	if err == nil || !strings.Contains(err.Error(), "set from to the name of the source") {
		t.Errorf("got %v", err)
	}
}

func TestASoundInAFileStartsAClipIfTheVideoIsLinked(t *testing.T) {
	folder := t.TempDir()
	file := "filesrc name=hall location=" + pipeline.Quote(beepingCamera(t)) + " ! decodebin name=d "
	log, err := launch(file + recordingBeeps(t, folder))
	if err == nil || !strings.Contains(log, "d.video_0 ! fakesink") {
		t.Errorf("got %v, and the log %q", err, log)
	}
	must(launch(file + "d.video_0 ! fakesink d.audio_0" + recordingBeeps(t, folder)))
	if frames := len(pictures(t, filepath.Join(folder, "hall.mp4"))); frames != 40 {
		t.Errorf("the clip has %d frames", frames)
	}
}
