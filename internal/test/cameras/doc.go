// Package cameras has only tests. They play the cameras of package mockcamera, and compare each frame's pixels with
// what the ffmpeg command decodes.
//
//	go test ./internal/test/cameras -run 'EachQuirk/rtsp/digest-qop$'
//	go test ./internal/test/cameras -run Random -seeds 500   # more combinations of quirks
//	go test ./internal/test/cameras -run Verdicts -verdicts  # is the table right about FFmpeg 5.1?
package cameras
