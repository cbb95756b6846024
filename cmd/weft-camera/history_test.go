package main

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/internal/test/testenv"
)

// recently is a history of one series.
func (r running) recently(query string) series {
	r.Helper()
	from, to := time.Now().AddDate(0, 0, -1).Format(time.DateOnly), time.Now().AddDate(0, 0, 1).Format(time.DateOnly)
	return getOne[history](r, fmt.Sprintf("history?by=hour&from=%s&to=%s&%s", from, to, query)).Series[0]
}

func crossingsOf(c status) int {
	return c.Counts[c.Lines[0].Name]["left"] + c.Counts[c.Lines[0].Name]["right"]
}

func TestCountsOutlastARenameADeletionAndAKill(t *testing.T) {
	t.Parallel()
	o := optionsFor(t, street(t, "3"))
	r := spawn(t, o)
	id := r.camera().ID
	door := r.draw(id, "line", "door", acrossStreet)
	r.draw(id, "zone", "half", [][2]float64{{0.6, 0}, {1, 0}, {1, 1}, {0.6, 1}})
	r.await("a crossing, and a stay", func() bool {
		return crossingsOf(r.camera()) > 0 && r.recently("shape=half").Total.Stays > 0
	})
	r.change("PATCH", door, object{"name": "gate", "directions": object{"left": "in", "right": "out"}})
	r.change("DELETE", door, nil)
	if gone := r.recently("shape=door"); gone.Deleted.IsZero() {
		t.Errorf("the deleted line is %+v", gone)
	}
	r.change("POST", door+"/restore", nil)
	r.change("PATCH", "cameras/"+id, object{"paused": true, "name": "Street"})
	before := crossingsOf(r.camera())
	r.await("all to be saved", func() bool {
		return len(get[event](r, "events?limit=1000&type=cross")) == before
	})
	r.stop()

	r = spawn(t, o)
	total, people := r.recently("shape=door").Total, r.recently("shape=door&label=person").Total
	today := getOne[map[string]store.Crossings](r, "counts?from="+time.Now().Add(-time.Hour).Format(time.RFC3339))
	if crossingsOf(r.camera()) != before || int(total.Left+total.Right) != before || today["door"].Left != total.Left {
		t.Errorf("%d crossings are now %+v, %+v and %+v", before, r.camera().Counts, total, today)
	}
	if people.Left+people.Right == 0 || people.Watched != total.Watched || total.Watched == 0 {
		t.Errorf("people are %+v, of %+v", people, total)
	}
	if half := r.recently("shape=half").Total; half.Average == 0 || float64(half.Peak) < half.Average ||
		half.Stays > half.Entered || half.MeanStay > half.LongestStay {
		t.Errorf("the zone is %+v", half)
	}
	e := get[event](r, "events?limit=1&shape=door")[0]
	if e.Line != "gate" || e.DirectionName != map[string]string{"left": "in", "right": "out"}[e.Direction] {
		t.Errorf("the event is %+v", e)
	}
}

func TestTimeIsCountedInItsQuarterAndNotInAnOutage(t *testing.T) {
	s, err := store.Open(t.TempDir())
	must(t, err)
	defer s.Close()
	c, edge := counter{store: s}, time.Date(2030, 1, 2, 12, 15, 0, 0, time.UTC)
	frame := func(seconds float64, inside int) {
		b := blankFrame()
		b.Arrived = edge.Add(time.Duration(seconds * float64(time.Second)))
		b.Counts = map[string]map[string]int{"hall": {"inside": inside}}
		c.countFrame(b)
	}
	frame(-3, 0)
	frame(-1, 2)
	frame(0.5, 1)
	frame(0.4, 9) // which has arrived out of turn
	frame(1, 3)
	c.interrupt()
	frame(7, 0)
	frame(8, 0)
	frame(100, 0)
	must(t, s.Flush())
	got, err := s.Tallies("hall", store.AllLabels, []time.Time{edge.Add(-store.Quarter), edge, edge.Add(store.Quarter)})
	want := []store.Tally{
		{store.Watched: 3000, store.Occupied: 2000, store.Peak: 2},
		{store.Watched: 2000, store.Occupied: 1500, store.Peak: 2},
	}
	if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v: %v", got, want, err)
	}
}

// folderOfALongNight has a line that was crossed once a quarter on Berlin's day of 25 hours, but for an outage at noon.
func folderOfALongNight(t *testing.T) options {
	t.Helper()
	o := optionsFor(t)
	s, err := store.Open(o.data)
	must(t, err)
	defer s.Close()
	midnight := time.Date(2025, 10, 25, 22, 0, 0, 0, time.UTC)
	c := store.NewCamera("=Door/2", nil)
	c.Source, c.Paused = silentCamera(t), true
	must(t, s.SaveCamera(c.WithShape(store.Shape{ID: "door", Kind: store.Line, Since: midnight, Drawing: store.Drawing{
		Name: "007", Points: [][]float64{{0, 0}, {1, 1}}, Directions: buffers.Directions{Left: "a;+b", Right: "out"},
	}})))
	for quarter := range 100 {
		if at := midnight.Add(time.Duration(quarter) * store.Quarter); at.Hour() != 11 {
			s.CountWatched("door", at, store.Quarter.Milliseconds())
			s.Count("door", store.AllLabels, at, store.Tally{store.Left: 1})
		}
	}
	must(t, s.Flush())
	return o
}

func TestADayOf25HoursAddsUpAndShowsItsGap(t *testing.T) {
	t.Parallel()
	r := launch(t, folderOfALongNight(t))
	const day = "?from=2025-10-26&to=2025-10-26&tz=Europe/Berlin&by="
	hours := getOne[history](r, "history"+day+"hour").Series[0]
	want := period{Watched: 24 * 3600, Missed: 3600, Left: 96}
	if len(hours.Periods) != 25 || hours.Total != want || hours.Periods[13] != (period{Missed: 3600}) {
		t.Errorf("the hours are %+v", hours)
	}
	for _, by := range []string{"day", "week"} {
		if periods := getOne[history](r, "history"+day+by).Series[0].Periods; len(periods) != 1 || periods[0] != want {
			t.Errorf("the %s is %+v", by, periods)
		}
	}

	_, text, header := r.request("GET", "history.csv"+day+"hour&camera="+r.camera().ID, nil)
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(rows) != 1+2*25 {
		t.Fatalf("the CSV is %s: %v", text, err)
	}
	for row, want := range map[int]string{
		5:  "'=Door/2|'007|everything|2025-10-26 02:00|2025-10-26 02:00|UTC+02:00|3600|0|a;'+b|4",
		7:  "'=Door/2|'007|everything|2025-10-26 02:00|2025-10-26 03:00|UTC+01:00|3600|0|a;'+b|4",
		8:  "'=Door/2|'007|everything|2025-10-26 02:00|2025-10-26 03:00|UTC+01:00|3600|0|out|0",
		28: "'=Door/2|'007|everything|2025-10-26 12:00|2025-10-26 13:00|UTC+01:00|0|3600|out|",
	} {
		if got := strings.Join(rows[row][:10], "|"); got != want {
			t.Errorf("row %d is %s, want %s", row, got, want)
		}
	}
	const name = "=Door_2 2025-10-26 to 2025-10-26 by hour.csv"
	if got := header.Get("Content-Disposition"); !strings.Contains(got, name) {
		t.Errorf("it is named by %s", got)
	}

	for query, words := range map[string]string{
		"by=month&from=2030-01-01&to=2030-01-01":          "hour, day or week",
		"by=day&from=2030-01-02&to=2030-01-01":            "before the first",
		"by=day&from=1.1.2030&to=2030-01-01":              "must be dates",
		"by=day&from=2030-01-01&to=2030-01-01&tz=../Mars": "not a time zone",
		"by=hour&from=2020-01-01&to=2029-01-01":           "shorter time",
		"by=week&from=2000-01-01&to=2999-01-01":           "10 years",
	} {
		r.refused("GET", "history?"+query, nil, http.StatusBadRequest, words)
	}
}

// stillStreet is a clip of people who stand still.
func stillStreet(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "still.mp4")
	ffmpeg(t, "-i", street(t, "1"), "-vf", "trim=end_frame=1,loop=24:1,setpts=N/12.5/TB", "-g", "12", "-bf", "0", path)
	return path
}

func TestThoseWhoStayThroughAnOutageEnterOnce(t *testing.T) {
	t.Parallel()
	server := testenv.StartMediaMTX(t, stillStreet(t))
	o := optionsFor(t, server.URL)
	r := launch(t, o)
	id := r.camera().ID
	r.change("PATCH", "cameras/"+id, object{"sleep": "never", "encode": true, "max_rate": 0})
	r.draw(id, "zone", "street", wholePicture)
	r.await("someone inside", func() bool { return r.camera().Counts["street"]["inside"] > 0 })
	server.Stop()
	r.awaitState(offline)
	server.Start()
	r.awaitState(live)
	time.Sleep(4 * time.Second) // after which those who are not seen again have left
	r.stop()
	if total := launch(t, o).recently("shape=street").Total; total.Stays > total.Entered/4 || total.Missed < 5 {
		t.Errorf("the zone is %+v", total)
	}
}

func TestThoseWhoStayThroughARestartEnterOnce(t *testing.T) {
	t.Parallel()
	o := optionsFor(t, stillStreet(t))
	r := launch(t, o)
	id := r.camera().ID
	r.change("PATCH", "cameras/"+id, object{"sleep": "never"})
	r.draw(id, "zone", "street", wholePicture)
	watchAWhile := func() period {
		r.awaitState(live)
		time.Sleep(time.Second)
		r.stop()
		r = launch(t, o)
		return r.recently("shape=street").Total
	}
	r.await("someone inside", func() bool { return r.camera().Counts["street"]["inside"] > 0 })
	before := watchAWhile()
	r.change("PATCH", "cameras/"+id, object{"max_rate": 5})
	if after := watchAWhile(); after.Entered != before.Entered || after.Stays != 0 || after.Watched <= before.Watched {
		t.Errorf("the zone was %+v, and is %+v", before, after)
	}
}

func TestTheCSVSaysWhatASeriesCountedEarlier(t *testing.T) {
	s := series{Counted: []string{"person", "car"}, Labels: []string{"cat", "dog", "person"}}
	if got := s.contents(); got != "person, car (earlier also cat, dog)" {
		t.Errorf("it says %q", got)
	}
}

func TestAStayThatAPauseCutsOffCountsBeforeThePause(t *testing.T) {
	s, err := store.Open(t.TempDir())
	must(t, err)
	defer s.Close()
	friday := time.Date(2030, 1, 4, 17, 0, 0, 0, time.UTC)
	monday := friday.AddDate(0, 0, 3)
	for _, at := range []time.Time{friday.AddDate(0, 0, -1), friday.Add(-time.Hour), friday.Add(time.Minute)} {
		s.CountWatched("hall", at, 1000)
	}
	must(t, s.Flush())

	c, b := counter{store: s}, blankFrame()
	b.Arrived = monday
	b.Events = []buffers.Event{{Type: store.Exit, Zone: "hall", Dwell: new(40.0)}}
	c.countEvents(b)
	c.countFrame(b)
	c.countEvents(b) // and this one has left on Monday
	must(t, s.Flush())
	edges := []time.Time{friday, friday.Add(store.Quarter), monday, monday.Add(store.Quarter)}
	got, err := s.Tallies("hall", store.AllLabels, edges)
	if err != nil || got[0][store.Stays] != 1 || got[1][store.Stays] != 0 || got[2][store.Stays] != 1 {
		t.Errorf("the tallies are %v: %v", got, err)
	}
}
