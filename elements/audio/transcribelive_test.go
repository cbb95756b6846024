//go:build cgo

package audio_test

import (
	"context"
	"os"
	"runtime"
	"sync"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/audio"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

// A stallingSource is live. It gives its buffers one by one as they are seen at the sink, and then nothing more.
type stallingSource struct {
	sound []*buffers.Buffer
	seen  chan struct{}
	host  *pipeline.Host
}

func (*stallingSource) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: buffers.MustParseCaps("audio/x-raw"), Traits: pipeline.Live}
}

func (s *stallingSource) Start(h *pipeline.Host) error {
	s.host = h
	return nil
}

func (s *stallingSource) Run(ctx context.Context, out pipeline.Output) error {
	// Until all the sound has arrived, other work has every core that the model could get.
	release := occupyCores(s.host)
	defer release()
	for _, b := range s.sound {
		if err := out.Push(b); err != nil {
			return err
		}
		select {
		case <-s.seen:
		case <-ctx.Done():
			return nil
		}
	}
	release()
	<-ctx.Done()
	return nil
}

func occupyCores(h *pipeline.Host) (release func()) {
	var taken sync.WaitGroup
	released := make(chan struct{})
	for range runtime.GOMAXPROCS(0) {
		taken.Add(1)
		go h.InSpareTurn(func() {
			taken.Done()
			<-released
		})
	}
	taken.Wait()
	return sync.OnceFunc(func() { close(released) })
}

// jfkSound returns the clip in buffers of a tenth of a second.
func jfkSound(t *testing.T) []*buffers.Buffer {
	t.Helper()
	raw, err := os.ReadFile(ffmpeg(t, "jfk.raw", "-i", testenv.Shared(t, "media/audio/jfk.wav"), "-f", "f32le"))
	check(t, err)
	samples := samplesOf([]*buffers.Buffer{buffers.FromBytes(format("F32LE", 16000, 1), raw)})
	return pieces(samples, 16000, 1, 1600)
}

func TestTextDoesNotWaitForARelayedCameraToComeBack(t *testing.T) {
	sound, sink := jfkSound(t), &keeper{}
	source := &interruptedSource{before: sound[80:109], after: sound[109:]}
	source.inOutage = func() { says(t, eventsIn(sink.got), "ask what you can do for your country", 1) }
	transcribe := &audio.Transcribe{Model: testenv.Shared(t, "zoo/moonshine_tiny.json")}
	p, err := pipeline.New(pipeline.Chain{source, transcribe, sink})
	check(t, err)
	check(t, p.Run(t.Context()))
}

func TestSoundFlowsWhileTheModelCannotRunAndItsTextComesInAStall(t *testing.T) {
	source := &stallingSource{sound: jfkSound(t), seen: make(chan struct{}, 1)}
	transcribe := &audio.Transcribe{Model: testenv.Shared(t, "zoo/moonshine_tiny.json"), MaxLength: 9e9}
	p, err := pipeline.New(pipeline.Chain{source, transcribe})
	check(t, err)
	var events []buffers.Event
	arrived := 0
	for b, err := range p.Frames(t.Context()) {
		check(t, err)
		if !b.Flags.Has(buffers.EventsOnly) {
			arrived++
			source.seen <- struct{}{}
		}
		events = append(events, b.Events...)
		if len(events) == 2 {
			p.Stop()
		}
	}
	equal(t, "buffers", arrived == len(source.sound), "true")
	says(t, events, jfkWords, 2)
}
