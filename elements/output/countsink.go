package output

import (
	"cmp"
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // Windows and small containers have no time zones of their own

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[CountSink]("countsink",
		`Writes what zones counts, by the hour or any period, as CSV for a spreadsheet.

It adds to its file, and continues the period in progress after a restart. A period in which a camera was away is
marked, and has no count. It may end a chain, or pass each frame on.

	... ! nms classes=person ! track ! zones config=shop.json ! countsink location=counts.csv`)
}

// CountSink writes the crossings and entries of each period as CSV. It is a [pipeline.Filter] that may end a chain.
type CountSink struct {
	Location string        `doc:"the file to add to" default:"counts.csv" file:"write"`
	Period   time.Duration `doc:"how long each row counts: a time that divides a day, such as 15m or 24h, or 168h for a week" default:"1h" min:"1s" max:"168h"`
	TimeZone string        `doc:"whose clock the periods follow, such as Europe/Berlin or UTC; by default, this machine's"`
	Began    string        `doc:"when a video with no clock began, such as 2026-03-01T08:00; by default, its rows have the time from its start" name:"start"`

	host  *pipeline.Host
	began time.Time
	file  *countFile

	stopSaving func()
	isFlushed  bool

	mu       sync.Mutex // guards the rest, which the thread that saves uses too
	table    countTable
	feeds    []*countFeed
	names    nameCells
	replayed []*countSeries // those that have counted a camera's recorded results in this run
}

const (
	// countSaveDelay is the longest that an event, or the end of a period, waits to be saved.
	countSaveDelay = 500 * time.Millisecond
	// quietSaveDelay is that for the time watched, which changes all the time. It is longer, to spare memory cards.
	quietSaveDelay = 10 * time.Second
)

// Rule implements [pipeline.Ruled].
func (*CountSink) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes:  buffers.MustParseCaps(buffers.RawVideo),
		Uses:   pipeline.Events,
		Needs:  pipeline.Counts,
		Traits: pipeline.Blind | pipeline.MayEnd,
	}
}

// Start implements [pipeline.Starter].
func (s *CountSink) Start(h *pipeline.Host) (err error) {
	if fileio.IsStream(s.Location) {
		return pipeline.Invalidf("location must be a file, and %s is not one", s.Location)
	}
	dividesDay := day%s.Period == 0 && s.Period%time.Second == 0
	if !dividesDay && s.Period != week {
		return pipeline.Invalidf("period is %v, but must divide a day, as 15m, 1h and 24h do, or be 168h", s.Period)
	}
	zone, err := time.LoadLocation(cmp.Or(s.TimeZone, "Local"))
	if err != nil {
		return pipeline.Invalidf("time-zone is %q, but must be a name such as Europe/Berlin or UTC", s.TimeZone)
	}
	s.began, err = parseVideoStart(s.Began, zone)
	if err != nil {
		return err
	}
	s.host = h
	s.names = nameCells{}
	s.table = countTable{calendar: calendar{s.Period, zone}, series: map[countOrigin]*countSeries{}}
	s.file, err = openCountFile(s.Location, &s.table, h.Log())
	if err != nil {
		return err
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	s.stopSaving = sync.OnceFunc(func() {
		close(stop)
		<-stopped
	})
	h.Go(func() error {
		defer close(stopped)
		s.keepSaving(stop)
		return nil
	})
	return nil
}

// StartStream implements [pipeline.StreamStarter]. A camera that never comes up gets its rows too.
func (s *CountSink) StartStream(stream buffers.Stream) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	feed := &countFeed{sink: s, stream: stream, heardAt: time.Now()}
	*pipeline.StateIn[*countFeed](s.host, stream) = feed
	isReplaced := func(old *countFeed) bool { return old.stream.Err() != nil && old.stream.Name() == stream.Name() }
	s.feeds = slices.DeleteFunc(s.feeds, isReplaced)
	s.feeds = append(s.feeds, feed)
	return nil
}

// Process implements [pipeline.Filter].
func (s *CountSink) Process(b *buffers.Buffer, out pipeline.Output) error {
	feed := *pipeline.StateOf[*countFeed](s.host, b)
	s.mu.Lock()
	err := feed.count(b)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return out.Push(b)
}

// EndStream implements [pipeline.StreamEnder].
func (s *CountSink) EndStream(stream buffers.Stream, _ pipeline.Output) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	feed := *pipeline.StateIn[*countFeed](s.host, stream)
	hasFailed := stream.Live() && stream.Err() != nil
	if hasFailed { // the camera is away for as long as the others go on
		return nil
	}
	feed.end()
	s.feeds = slices.DeleteFunc(s.feeds, func(other *countFeed) bool { return other == feed })
	return nil
}

// keepSaving is the thread that saves, so that no frame waits for the disk. While the disk fails, rows wait in memory.
func (s *CountSink) keepSaving(stop <-chan struct{}) {
	ticks := time.NewTicker(countSaveDelay)
	defer ticks.Stop()
	var savedAt time.Time
	isFailing := false
	for {
		select {
		case <-ticks.C:
		case <-stop:
			return
		case <-s.host.Aborted():
			return
		}
		hasNews := s.advanceSilentCameras()
		if !hasNews && !isFailing && time.Since(savedAt) < quietSaveDelay {
			continue
		}
		err := s.save()
		if err != nil && !isFailing {
			s.host.Log().Warn(err.Error() + "; counting goes on, and the rows wait in memory")
		} else if err == nil && isFailing {
			s.host.Log().Info(s.Location + " is up to date again")
		}
		isFailing = err != nil
		savedAt = time.Now()
	}
}

// advanceSilentCameras ends the periods that no frame has come to end. It reports whether there is news to save.
func (s *CountSink) advanceSilentCameras() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, feed := range s.feeds {
		feed.advanceIfSilent()
	}
	return s.table.hasNews
}

func (s *CountSink) save() error {
	s.mu.Lock()
	final, open := s.table.takeRows()
	s.mu.Unlock()
	return s.file.save(final, open)
}

// Flush implements [pipeline.Flusher].
func (s *CountSink) Flush(pipeline.Output) error {
	s.stopSaving()
	s.table.advanceTogether(s.replayed)
	s.isFlushed = true
	return pipeline.Fatal(s.save())
}

// Close implements [io.Closer]. It saves the counts of a run that was aborted.
func (s *CountSink) Close() error {
	s.stopSaving()
	defer s.file.journal.Close()
	if s.isFlushed {
		return nil
	}
	return s.save()
}
