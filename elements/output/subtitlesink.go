package output

import (
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/activity"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[SubtitleSink]("subtitlesink", `Writes the text of speech events as SRT or WebVTT subtitles.

Long speech is divided into cues of at most two lines, which are written as they come. Each source, and each file that
it reads, needs a file of its own: put {source} or {file} in the location.

	jsonsrc location=talk.jsonl ! subtitlesink location=talk.srt`)
}

// SubtitleSink writes what was said as subtitles.
type SubtitleSink struct {
	Location   string `doc:"the file to write, in which {source}, {file} and {time} are filled in, or - for standard output" default:"-" file:"write"`
	Format     string `doc:"auto goes by the file's extension, and is srt for standard output" default:"auto" choices:"auto,srt,vtt"`
	LineLength int    `doc:"the most characters on a line; a wide one, as in Chinese, counts as two" default:"42" min:"10" max:"200"`
	Base       string `doc:"the folder that {file} starts from; by default, the one that is read"`

	host      *pipeline.Host
	format    subtitleFormat
	files     *subtitleFiles
	hasTracks bool
}

// subtitleTracks is those of one stream, by the number of their file. Behind a funnel, one branch of a tee may be
// a file ahead of another.
type subtitleTracks map[int]*subtitleTrack

// Rule implements [pipeline.Ruled]. Start checks that events come, since it can say which element is missing.
func (*SubtitleSink) Rule() pipeline.Rule {
	return pipeline.Rule{Takes: resultCaps, Uses: pipeline.Events, Traits: pipeline.Blind}
}

// Start implements [pipeline.Starter].
func (s *SubtitleSink) Start(h *pipeline.Host) (err error) {
	s.host = h
	if !mayGetText(h) {
		return pipeline.Invalidf(`it needs speech with its text, and nothing before it gives that; ` +
			`put "transcribe" there`)
	}
	s.format, err = s.chooseFormat()
	if err != nil {
		return err
	}
	s.files, err = openSubtitleFiles(h, s.Location, s.Base)
	return err
}

// mayGetText reports whether some element upstream may add speech events with text.
func mayGetText(h *pipeline.Host) bool {
	transcribes := func(e pipeline.EventNamer) bool {
		_, onlyDetects := e.(activity.VoiceDetector)
		return !onlyDetects && slices.Contains(e.EventNames(), activity.SpeechEvent)
	}
	_, areAllNamed := h.EventNames()
	return !areAllNamed || slices.ContainsFunc(pipeline.AllUpstream[pipeline.EventNamer](h), transcribes)
}

func (s *SubtitleSink) chooseFormat() (subtitleFormat, error) {
	if s.Format != "auto" {
		return subtitleFormats[s.Format], nil
	}
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(s.Location), "."))
	if format, isKnown := subtitleFormats[extension]; isKnown {
		return format, nil
	}
	if fileio.IsStream(s.Location) {
		return subtitleFormats["srt"], nil
	}
	const problem = "%s ends in neither .srt nor .vtt; rename it, or set format=srt or format=vtt"
	return subtitleFormat{}, pipeline.Invalidf(problem, s.Location)
}

// Consume implements [pipeline.Sink].
func (s *SubtitleSink) Consume(b *buffers.Buffer) error {
	track, err := s.trackOf(b)
	if err != nil {
		return err
	}
	for _, e := range b.Events {
		if e.Type != activity.SpeechEvent {
			continue
		}
		if err := track.add(e); err != nil {
			return err
		}
	}
	return nil
}

// trackOf begins a track with its first buffer, so an input that cannot be read leaves earlier subtitles as they are.
func (s *SubtitleSink) trackOf(b *buffers.Buffer) (*subtitleTrack, error) {
	tracks := pipeline.StateOf[subtitleTracks](s.host, b)
	if track := (*tracks)[b.FileNumber]; track != nil {
		return track, nil
	}
	file, err := s.files.create(b)
	if err != nil {
		return nil, err
	}
	if _, err := io.WriteString(file, s.format.header); err != nil {
		return nil, pipeline.Fatal(err)
	}
	if *tracks == nil {
		*tracks = subtitleTracks{}
	}
	track := &subtitleTrack{file: file, format: s.format, lineLength: s.LineLength}
	(*tracks)[b.FileNumber] = track
	s.hasTracks = true
	return track, nil
}

// Restore implements [pipeline.Resumer]. The sink takes no notes, as its files are all that it makes.
func (*SubtitleSink) Restore([]byte) error { return nil }

// EndStream implements [pipeline.StreamEnder].
func (s *SubtitleSink) EndStream(stream buffers.Stream, _ pipeline.Output) error {
	tracks := *pipeline.StateIn[subtitleTracks](s.host, stream)
	for _, number := range slices.Sorted(maps.Keys(tracks)) {
		if warning := tracks[number].warning(); warning != "" {
			s.host.Log().Warn(warning)
		}
	}
	return nil
}

// Flush implements [pipeline.Flusher].
func (s *SubtitleSink) Flush(pipeline.Output) error {
	if !s.hasTracks && !s.host.InJob() { // a job's files may all be done already
		s.host.Log().Warn("no sound came, so " + s.Location + " is not written")
	}
	return nil
}

// Close implements [io.Closer].
func (s *SubtitleSink) Close() error {
	s.files.close()
	return nil
}
