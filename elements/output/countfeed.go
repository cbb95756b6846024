package output

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

const (
	// clockTolerance is how far a camera's clock may be from this machine's, and still be believed.
	clockTolerance = time.Minute
	// silenceGrace is how long a silent camera's period stays open after its end. It is longer than the camera takes
	// to go offline, since the exits of that moment belong to the last frame.
	silenceGrace = 10 * time.Second
)

// A countFeed dates one stream's frames, and counts them in the right series. Its caller holds the sink's lock.
type countFeed struct {
	sink   *CountSink
	stream buffers.Stream

	heardAt       time.Time // when the stream began, or last gave a frame, by this machine's clock
	hasWrongClock bool

	series     *countSeries // nil until the first frame
	fileNumber int
	isCounting bool // a recording has got past what the table had of it already
	hasSkipped bool
}

func (f *countFeed) count(b *buffers.Buffer) error {
	if err := f.findSeries(b); err != nil {
		return err
	}
	table := &f.sink.table
	table.hasNews = table.hasNews || len(b.Events) > 0
	if b.Flags.Has(buffers.EventsOnly) && f.isCounting {
		// These bear the last frame's time, but may come minutes into an outage, when that frame's rows are final.
		table.openPeriod(f.series).addEvents(b.Events, f.sink.names)
		return nil
	}
	f.heardAt = time.Now()
	at := f.timeOf(b).Truncate(time.Millisecond) // as the file has it
	if !f.isCounting {
		isNew, err := f.checkIsNew(at)
		if !isNew {
			return err
		}
		f.isCounting = true
	}
	p := table.periodForFrame(f.series, at)
	p.addFrame(b, at, f.sink.names)
	if p.start.Sub(at) > clockTolerance && !p.clockWentBack {
		p.clockWentBack = true
		const format = "the clock of %s has gone back to %s; until it catches up, all is counted in the row of %s. " +
			"If that row's date is wrong, stop the line and remove it from %s"
		f.warn(format, b.Source, f.format(at), f.format(p.start), f.sink.Location)
	}
	return nil
}

// findSeries sets the series of a buffer. A camera has one, and so has each file of video with no clock.
func (f *countFeed) findSeries(b *buffers.Buffer) error {
	hasClock := f.stream.Live() || !b.Time.IsZero()
	if f.series != nil {
		if hadClock := f.series.latest.file == ""; hasClock != hadClock {
			return fmt.Errorf("only some results of %s have a time, so they cannot be put in periods", b.Source)
		}
		if hasClock || b.FileNumber == f.fileNumber || b.Flags.Has(buffers.EventsOnly) {
			return nil
		}
		if !f.sink.began.IsZero() {
			const format = "start is the time of one video, but %s reads several; run a line for each"
			return pipeline.Invalidf(format, b.Source)
		}
		f.end()
	}
	f.fileNumber = b.FileNumber
	if hasClock {
		f.use(countOrigin{source: asName(b.Source)}, false)
		if !f.stream.Live() {
			f.sink.replayed = append(f.sink.replayed, f.series)
		}
		return nil
	}
	isElapsed := f.sink.began.IsZero()
	f.use(countOrigin{asName(b.Source), asName(f.fileOf(b))}, isElapsed)
	if f.series.latest.isElapsed != isElapsed {
		const format = "%s has rows of %s with another start; remove it, or choose another name"
		return fmt.Errorf(format, f.sink.Location, f.series.latest.file)
	}
	return nil
}

func (f *countFeed) use(origin countOrigin, isElapsed bool) {
	f.series = f.sink.table.seriesOf(origin, isElapsed)
	f.series.isRunning = true
	f.isCounting = false
	f.hasSkipped = false
}

func (f *countFeed) end() {
	if f.series != nil {
		f.series.isRunning = false
	}
}

// fileOf returns the path of the file that a buffer was read from, or "-" if there is none.
func (f *countFeed) fileOf(b *buffers.Buffer) string {
	if b.File != "" {
		return absolute(b.File)
	}
	readers, _ := f.sink.host.SourceNames() // jsonsrc gives its buffers other names than its own
	if slices.Contains(readers, b.Source) {
		readers = []string{b.Source}
	}
	for _, file := range f.sink.host.Files() {
		if slices.Contains(readers, file.User) && !file.Written && file.Path != "-" {
			return absolute(file.Path)
		}
	}
	return "-"
}

func (f *countFeed) timeOf(b *buffers.Buffer) time.Time {
	switch {
	case f.stream.Live():
		return f.liveTimeOf(b)
	case !b.Time.IsZero():
		return b.Time
	case f.series.latest.isElapsed:
		return videoStart.Add(max(b.PTS, 0))
	default:
		return f.sink.began.Add(max(b.PTS, 0))
	}
}

// liveTimeOf goes by this machine's clock once a camera's has been wrong. Many are hours off, and the rows of an outage
// can only be dated by this machine's.
func (f *countFeed) liveTimeOf(b *buffers.Buffer) time.Time {
	if b.Time.Sub(b.Arrived).Abs() > clockTolerance && !b.Flags.Has(buffers.EventsOnly) {
		f.hasWrongClock = true
	}
	if f.hasWrongClock {
		return b.Arrived
	}
	return b.Time
}

// checkIsNew reports whether a frame is still to be counted. That of a recording is not, if an earlier run has had it.
// It is an error if the frame belongs among rows that are final, and that run cannot have had it.
func (f *countFeed) checkIsNew(at time.Time) (bool, error) {
	s := f.series
	isInTable := !at.Before(s.first) && !at.After(s.lastFrame)
	switch {
	case f.stream.Live():
		return true, nil
	case isInTable:
		if !f.hasSkipped {
			const format = "%s has the counts of %s up to %s already, so those frames are skipped; " +
				"to count them afresh, remove it or choose another name"
			f.warn(format, f.sink.Location, f.stream.Name(), f.format(s.lastFrame))
		}
		f.hasSkipped = true
		return false, nil
	case at.Before(s.latest.start):
		const format = "%s has rows of %s up to %s, so a frame of %s cannot be added; " +
			"give recordings in the order of their times, or choose another name"
		return false, fmt.Errorf(format, f.sink.Location, f.stream.Name(), f.format(s.latest.start), f.format(at))
	default:
		return true, nil
	}
}

// advanceIfSilent ends a camera's periods by this machine's clock, while no frame comes to do it.
func (f *countFeed) advanceIfSilent() {
	if !f.stream.Live() || time.Since(f.heardAt) < silenceGrace {
		return
	}
	table := &f.sink.table
	series := table.seriesOf(countOrigin{source: f.sink.names.of(f.stream.Name())}, false)
	to := time.Now().Add(-silenceGrace)
	table.advance(series, to, to)
}

func (f *countFeed) format(t time.Time) string {
	if f.series.latest.isElapsed {
		return t.Sub(videoStart).String()
	}
	return t.In(f.sink.table.calendar.zone).Format(time.DateTime)
}

func (f *countFeed) warn(format string, args ...any) {
	f.sink.host.Log().Warn(fmt.Sprintf(format, args...))
}

// parseVideoStart reads the property "start". It returns the zero time if that is not set.
func parseVideoStart(text string, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, pipeline.Invalidf("start is %q, but must be a date and a time, such as 2026-03-01T08:00", text)
}
