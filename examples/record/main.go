// Record keeps the parts of a video in which something is detected, as they were coded. It shows an element that has
// state for each stream, hears of the stream's end, and taps its coded video, as clipsink and websink do.
//
//	go run ./examples/record clip.ts && ffplay clip.h264
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"sync"

	"github.com/weft/weft/buffers"
	_ "github.com/weft/weft/elements/all"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Record]("record", `Writes each stream's groups of pictures that show something to NAME.h264.

	... ! decodebin ! preprocess ! infer ! nms ! record`)
}

// Record writes each stream's groups of pictures that show something.
type Record struct {
	host *pipeline.Host
}

// A recording is the state of one stream.
type recording struct {
	mu     sync.Mutex     // Tap runs on the source's thread
	groups []*group       // the oldest first; coded video is ahead of what is found in it
	format buffers.Format // of the coded video
	file   *os.File
}

// A group is a key frame, and the frames that depend on it.
type group struct {
	key      buffers.Meta
	video    []byte
	isWanted bool
}

// Rule asks for the coded video, and says that the element needs detections but no pixels.
func (*Record) Rule() pipeline.Rule {
	return pipeline.Rule{Tap: &pipeline.Tap{Required: true}, Needs: pipeline.Detections, Traits: pipeline.Blind}
}

var _ pipeline.Starter = (*Record)(nil)

// Start implements [pipeline.Starter].
func (e *Record) Start(h *pipeline.Host) error {
	e.host = h
	return nil
}

// StartStream implements [pipeline.StreamStarter].
func (e *Record) StartStream(s buffers.Stream) (err error) {
	pipeline.StateIn[recording](e.host, s).file, err = os.Create(s.Name() + ".h264")
	return err
}

// Tap implements [pipeline.Tapper].
func (e *Record) Tap(coded *buffers.Buffer) {
	r := pipeline.StateIn[recording](e.host, coded.Stream)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.format = coded.Format
	if coded.Flags.Has(buffers.KeyFrame) {
		r.groups = append(r.groups, &group{key: coded.Meta})
	}
	if len(r.groups) > 0 {
		latest := r.groups[len(r.groups)-1]
		latest.video = append(latest.video, coded.Bytes()...)
	}
}

// Untap implements [pipeline.Tapper]. The tap is required, so the stream fails.
func (*Record) Untap(buffers.Stream) {}

// Consume implements [pipeline.Sink].
func (e *Record) Consume(b *buffers.Buffer) error {
	r := pipeline.StateOf[recording](e.host, b)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.format.Media != "video/x-h264" || r.format.Field("stream-format") != "byte-stream" {
		return fmt.Errorf("it takes H.264 as MPEG-TS and RTSP carry it, not %v", r.format)
	}
	for len(r.groups) > 1 && r.groups[1].key.PTS <= b.PTS { // the frame is past the oldest group
		if err := e.finishOldest(r); err != nil {
			return err
		}
	}
	if len(r.groups) > 0 && len(b.Detections) > 0 {
		r.groups[0].isWanted = true
	}
	return nil
}

func (e *Record) finishOldest(r *recording) error {
	oldest := r.groups[0]
	r.groups = r.groups[1:]
	if !oldest.isWanted {
		return nil
	}
	e.host.Count(oldest.key.Stream, "groups", 1)
	_, err := r.file.Write(oldest.video)
	return err
}

// EndStream implements [pipeline.StreamEnder].
func (e *Record) EndStream(s buffers.Stream, _ pipeline.Output) error {
	r := pipeline.StateIn[recording](e.host, s)
	if r.file == nil { // StartStream has failed
		return nil
	}
	var err error
	if len(r.groups) > 0 {
		err = e.finishOldest(r)
	}
	return errors.Join(err, r.file.Close())
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: record MPEG-TS")
	}
	p, err := pipeline.Parse("filesrc name=clip location=" + pipeline.Quote(os.Args[1]) +
		" ! decodebin ! preprocess ! infer ! nms ! record")
	if err != nil {
		log.Fatal(err)
	}
	if err := p.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
