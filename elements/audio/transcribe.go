package audio

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/audio/internal/speech"
	"github.com/weft/weft/elements/internal/activity"
	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/model/models"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Transcribe]("transcribe",
		`Turns speech into text: a speech event for each utterance, with its start and end.

After vad, an utterance is speech up to a pause, and its event takes the place of vad's. With no vad, it is a whole
file. One that is too long for the model is cut where it is quietest.

	... ! decodebin ! audioconvert ! audioresample ! transcribe model=moonshine-tiny ! jsonsink`)
}

// Transcribe recognises speech.
type Transcribe struct {
	Model   string `doc:"a speech recogniser's card, or a name from \"pipe-model list\"" default:"moonshine-tiny"`
	Device  string `doc:"where the model runs: cpu, cuda[:N], opencl[:N], or a list in order of preference" default:"cpu"`
	Threads int    `doc:"how many threads work on each utterance; one gets the most done for each core" default:"1" min:"1" max:"1024"`

	MinSilence time.Duration `doc:"after vad, a shorter pause does not end an utterance" default:"600ms" min:"0" max:"10s"`
	Margin     time.Duration `doc:"how much sound before and after the speech the model hears too" default:"150ms" min:"0" max:"1s"`
	MaxLength  time.Duration `doc:"the longest utterance that the model is given" default:"24s" min:"4s" max:"2m"`
	TokenRate  float64       `doc:"the most tokens for each second of sound; it stops a model that repeats itself" default:"8" min:"1" max:"100"`

	host        *pipeline.Host
	path        string
	model       *speech.Model
	segment     segment
	splitter    splitter
	transcriber *transcriber
	latest      buffers.Meta // where the last buffer was
	heard       time.Time    // when it came
	isAfterVAD  bool         // some buffer has had a voiceActivity
	overloaded  int          // by how many the latest samples beyond loudestSample outnumber the others
	warnOfLag   sync.Once
}

const (
	// longestStall is how long a live stream may bring no sound, before its open utterance is taken to have ended.
	longestStall = 2 * time.Second
	// stalledPoll is how often such a stream is looked at for text.
	stalledPoll = 100 * time.Millisecond
	// usualUtterance is the length that a live stream is ready for before anyone speaks.
	usualUtterance = 8 * time.Second
	// longestBacklog bounds the memory of a live stream's utterances that wait for the model.
	longestBacklog = 15 * time.Minute
	// loudestSample is 24 dB above full scale. Up to there a model still hears the words; far above, it makes some up.
	loudestSample = 16
	// longestOverload is how much of a segment may be louder than that, so that a few damaged samples stop nothing.
	longestOverload = 20 * time.Millisecond
)

func (*Transcribe) needsMono() bool { return true }

func (e *Transcribe) neededRate() int { return e.model.Card.Input.Rate }

// Rule implements [pipeline.Ruled]. It takes more than it can use, so that its own error can name the converters.
func (*Transcribe) Rule() pipeline.Rule {
	return pipeline.Rule{Takes: readableSound, Adds: pipeline.Events, Traits: pipeline.PerSource}
}

// EventNames implements [pipeline.EventNamer].
func (*Transcribe) EventNames() []string { return []string{activity.SpeechEvent} }

// Files implements [pipeline.FileUser]: the card, and the files that it names.
func (e *Transcribe) Files() (files []pipeline.File) {
	for _, path := range speech.FilesOf(e.Model) {
		files = append(files, pipeline.File{Path: path})
	}
	return files
}

// Start implements [pipeline.Starter].
func (e *Transcribe) Start(h *pipeline.Host) (err error) {
	e.host = h
	if err := model.CheckDevice(e.Device); err != nil {
		return err
	}
	e.path, err = models.ResolveCard(h.Context(), e.Model)
	if err != nil {
		return err
	}
	where := engine.Options{Device: e.Device, Threads: e.Threads}
	if !strings.Contains(where.Device, device.CPU) { // no GPU looks tokens up, or appends to a cache
		where.Device += "," + device.CPU
	}
	e.model, err = speech.Load(e.path, speech.Options{Options: where, TokensPerSecond: e.TokenRate})
	if err != nil {
		return err
	}
	e.transcriber = &transcriber{host: h, model: e.model, session: e.model.NewSession()}
	return nil
}

// Process implements [pipeline.Filter].
func (e *Transcribe) Process(b *buffers.Buffer, out pipeline.Output) error {
	detected := takeDetectedSpeech(b)
	if b.Flags.Has(buffers.EventsOnly) {
		return out.Push(b)
	}
	if err := e.listen(b, detected); err != nil {
		return err
	}
	if b.Stream.Live() {
		e.keepUp()
	} else {
		e.transcriber.awaitIdle() // so that a file gives the same lines each time
	}
	events, err := e.transcriber.take()
	b.Events = append(b.Events, events...)
	return cmp.Or(out.Push(b), err)
}

// takeDetectedSpeech removes vad's events from a buffer, and returns them.
func takeDetectedSpeech(b *buffers.Buffer) (detected []buffers.Event) {
	var others []buffers.Event
	for _, event := range b.Events {
		hasTimes := event.Start != nil && event.End != nil
		if event.Type == activity.SpeechEvent && event.Text == "" && hasTimes {
			detected = append(detected, event)
		} else {
			others = append(others, event)
		}
	}
	b.Events = others
	return detected
}

// listen takes a buffer's sound and vad's events, and submits the utterances that they complete.
func (e *Transcribe) listen(b *buffers.Buffer, detected []buffers.Event) (err error) {
	if !e.segment.continuesWith(b) {
		if err := e.restart(b); err != nil {
			return err
		}
	}
	e.latest, e.heard = b.Place(), time.Now()
	before := len(e.splitter.held)
	e.splitter.held, err = e.segment.take(e.splitter.held, b)
	if err != nil {
		return err
	}
	if err := e.checkScale(e.splitter.held[before:]); err != nil {
		e.splitter.isOpen = false // so that the end of the stream does not transcribe it
		return fmt.Errorf("%s: %w", cmp.Or(b.File, b.Source), err)
	}
	e.findSpeech(b, detected)
	e.submit()
	return nil
}

// checkScale refuses floats that have the range of integers, as when a program saves 16-bit samples as a float WAV and
// does not divide them. To scale them here would be too late: a vad before this has by then missed much of the speech.
func (e *Transcribe) checkScale(samples []float32) error {
	for _, sample := range samples {
		if max(sample, -sample) <= loudestSample {
			e.overloaded = max(e.overloaded-1, 0) // so that rare spikes do not add up
			continue
		}
		e.overloaded++
		if e.overloaded > e.splitter.samples(longestOverload) {
			const problem = `float samples must lie between -1 and 1, but many are far outside, such as %.0f; ` +
				`if they are scaled to 32768, put "volume volume=0.00003" before audioconvert`
			return fmt.Errorf(problem, sample)
		}
	}
	return nil
}

// findSpeech tells the splitter where speech is, as of a buffer. With no vad, all of the sound counts as speech.
func (e *Transcribe) findSpeech(b *buffers.Buffer, detected []buffers.Event) {
	s := &e.splitter
	voice, hasVoice := buffers.Attached[voiceActivity](b)
	e.isAfterVAD = e.isAfterVAD || hasVoice
	s.isVoiceDetected = e.isAfterVAD
	if !e.isAfterVAD {
		s.addSpeech(s.first, s.now())
		return
	}
	// A later audiowindow may have joined many of vad's windows in one buffer. That has the voiceActivity of only
	// the last, so only the events tell of speech that ended in the others.
	for _, event := range detected {
		s.addSpeech(s.position(seconds(*event.Start)), s.position(seconds(*event.End)))
	}
	if !hasVoice { // inference-interval has kept the window from vad
		return
	}
	if voice.isSpeech {
		s.addSpeech(s.position(voice.start), s.position(voice.end))
	}
	s.advance(s.position(voice.settled))
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }

// restart ends the open utterance, at a gap or a change of format, and begins anew with b.
func (e *Transcribe) restart(b *buffers.Buffer) error {
	e.finish()
	s, err := soundOf(b.Format)
	if err != nil {
		return err
	}
	if err := checkSound(s, model.Description{Path: e.path, Card: e.model.Card}); err != nil {
		return err
	}
	e.segment.begin(b, s, s)
	next := splitter{rate: s.Rate, origin: b.PTS}
	next.margin = next.samples(e.Margin)
	next.pause = next.samples(e.MinSilence)
	next.longest = next.samples(e.MaxLength)
	e.splitter = next
	e.overloaded = 0
	return nil
}

// finish submits the open utterance.
func (e *Transcribe) finish() {
	e.splitter.finish()
	e.submit()
}

func (e *Transcribe) submit() {
	for _, u := range e.splitter.take() {
		e.transcriber.add(u)
	}
}

// keepUp is for a live stream. It gives the model what work can be done ahead, and waits
// for the model only when memory would otherwise have no bound.
func (e *Transcribe) keepUp() {
	if u, ok := e.splitter.draft(); ok {
		e.transcriber.draft(u)
	}
	e.transcriber.prepareFor(max(e.splitter.openLength(), e.splitter.samples(usualUtterance)))
	if e.transcriber.awaitRoom(e.splitter.samples(longestBacklog)) {
		e.warnOfLag.Do(func() {
			e.host.Log().Warn(fmt.Sprintf("the model is %v of speech behind, so sound is being lost", longestBacklog))
		})
	}
	e.host.WakeAt(e.heard.Add(longestStall))
}

// Wake implements [pipeline.Waker]. It gives the text for which no buffer has come, as when a camera goes quiet.
func (e *Transcribe) Wake(out pipeline.Output) error {
	if time.Since(e.heard) >= longestStall {
		e.finish()
	}
	if e.splitter.isOpen || e.transcriber.isBusy() {
		e.host.WakeAt(time.Now().Add(stalledPoll))
	}
	return e.pushEvents(out)
}

// StreamOffline implements [pipeline.StreamWatcher], for a source that relays cameras and is not live itself.
// A live one must not wait for the model, and Wake gives its text.
func (e *Transcribe) StreamOffline(s buffers.Stream, out pipeline.Output) error {
	if s.Live() {
		return nil
	}
	return e.Flush(out)
}

// NextFile implements [pipeline.FileFollower].
func (e *Transcribe) NextFile(_ buffers.Stream, out pipeline.Output) error { return e.Flush(out) }

// Flush implements [pipeline.Flusher].
func (e *Transcribe) Flush(out pipeline.Output) error {
	e.finish()
	e.transcriber.awaitIdle()
	return e.pushEvents(out)
}

// pushEvents gives the text so far, in a buffer that has no sound.
func (e *Transcribe) pushEvents(out pipeline.Output) error {
	events, err := e.transcriber.take()
	if events == nil {
		return err
	}
	b := buffers.New(e.segment.from.Format, nil)
	b.Meta = e.latest
	b.Flags = buffers.EventsOnly | buffers.Repeated
	b.Events = events
	return cmp.Or(out.Push(b), err)
}
