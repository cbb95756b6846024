//go:build opencv

package opencv

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"gocv.io/x/gocv"

	"github.com/weft/weft/internal/line/secret"
)

// A location is what a VideoCapture opens: a camera's number or device, a URL, or a file.
type location string

var (
	camera  = regexp.MustCompile(`^(\d{1,2}$|/dev/(video|v4l/))`) // OpenCV takes a number's hundreds for a backend
	anyURL  = regexp.MustCompile(`^[a-zA-Z][\w+.-]*://`)
	liveURL = regexp.MustCompile(`^(rtsps?|rtmps?|rtp|srt|udp)://`)
)

func (l location) isCamera() bool { return camera.MatchString(string(l)) }
func (l location) isURL() bool    { return anyURL.MatchString(string(l)) }
func (l location) isLive() bool   { return l.isCamera() || liveURL.MatchString(string(l)) }

// String gives only the scheme and host of a URL, whose path may be a key.
func (l location) String() string {
	if l.isURL() {
		return secret.ShortURL(string(l))
	}
	if l.isCamera() {
		return "camera " + string(l)
	}
	return string(l)
}

// CAP_PROP_OPEN_TIMEOUT_MSEC and CAP_PROP_READ_TIMEOUT_MSEC, which gocv does not name.
const openTimeout, readTimeout = 53, 54

// open names the backend where it can. Left to choose, OpenCV tries each in turn, and some log the whole URL.
func (l location) open(timeout time.Duration) (video *gocv.VideoCapture, err error) {
	name := string(l)
	number, notNumber := strconv.Atoi(name)
	hint := "check that it is plugged in, and that no other program has it"
	switch {
	case l.isURL():
		ms := gocv.VideoCaptureProperties(timeout.Milliseconds())
		timeouts := []gocv.VideoCaptureProperties{openTimeout, ms, readTimeout, ms}
		video, err = gocv.VideoCaptureFileWithAPIParams(name, gocv.VideoCaptureFFmpeg, timeouts)
		hint = fmt.Sprintf("check the address and password, and that it answers with video within timeout=%v", timeout)
	case l.isCamera() && notNumber == nil:
		video, err = gocv.VideoCaptureDevice(number)
	default:
		name, err = readable(name)
		if err != nil {
			return nil, err
		}
		backend := gocv.VideoCaptureV4L2
		if !l.isCamera() {
			backend, hint = gocv.VideoCaptureFFmpeg, "it is not a video that OpenCV reads"
		}
		video, err = gocv.VideoCaptureFileWithAPI(name, backend)
	}
	if err != nil { // gocv's error has the password, and no cause
		video.Close()
		return nil, fmt.Errorf("cannot open %v: %s", l, hint)
	}
	return video, nil
}

// readable returns a path that FFmpeg cannot take for a protocol, or else the system's reason, which OpenCV drops.
func readable(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	file.Close()
	return filepath.Abs(path)
}
