package output_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func wantCounts(t *testing.T, columns string, want ...string) {
	t.Helper()
	wantText(t, strings.Join(countRows(columns), "\n"), strings.Join(want, "\n"))
}

func TestCountSinkContract(t *testing.T) {
	newSink := func() pipeline.Element { return &output.CountSink{Location: filepath.Join(t.TempDir(), "counts.csv")} }
	results := buffers.Results{Counts: doorTotals, Events: []buffers.Event{comesIn}}
	pipelinetest.Check(t, newSink, frame(buffers.Meta{Results: results}), frame(buffers.Meta{PTS: time.Second}))
}

func TestCountsOfLinesAndZones(t *testing.T) {
	inNewFolder(t, nil)
	result := func(second, inside int, events ...buffers.Event) countedResult {
		r := doorResult(instant("2026-03-02T08:00:00Z").Add(time.Duration(second)*time.Second), events...)
		r.Counts = map[string]map[string]int{"Tür": {"in": 500, "out": 400}, "till": {"inside": inside}}
		r.ByClass = map[string]map[string]map[string]int{"Tür": {"person": {"in": 9}}}
		return r
	}
	cross := func(kind, direction, label string) buffers.Event {
		return buffers.Event{Type: kind, Line: "Tür", Direction: direction, Label: label}
	}
	atTill := func(kind string, dwell float64) buffers.Event {
		return buffers.Event{Type: kind, Zone: "till", Label: "person", Dwell: &dwell}
	}
	countRecording("period=10s time-zone=Europe/Berlin",
		result(0, 2, atTill("enter", 0), atTill("enter", 0),
			cross("cross", "in", "person"), cross("cross", "in", "dog")),
		result(5, 0, atTill("loiter", 60), atTill("exit", 3), atTill("exit", 5), cross("wrong_way", "in", "dog")),
		result(10, 0), result(12, 0), result(30, 1))
	wantText(t, textOf("counts.csv"), "\ufeffstart,utc_offset,source,name,direction,class,crossings,entries,exits,"+
		"most_inside,mean_dwell_seconds,status,watched_seconds,period_seconds,last_frame_ms,file"+`
2026-03-02 09:00:00,UTC+01:00,hall,Tür,in,dog,1,,,,,complete,10,10,5000,
2026-03-02 09:00:00,UTC+01:00,hall,Tür,in,person,1,,,,,complete,10,10,5000,
2026-03-02 09:00:00,UTC+01:00,hall,Tür,out,person,0,,,,,complete,10,10,5000,
2026-03-02 09:00:00,UTC+01:00,hall,till,,person,,2,2,2,4,complete,10,10,5000,
2026-03-02 09:00:10,UTC+01:00,hall,Tür,in,person,0,,,,,partial,2,10,2000,
2026-03-02 09:00:10,UTC+01:00,hall,Tür,out,person,0,,,,,partial,2,10,2000,
2026-03-02 09:00:10,UTC+01:00,hall,till,,,,0,0,0,,partial,2,10,2000,
2026-03-02 09:00:20,UTC+01:00,hall,Tür,in,person,,,,,,away,0,10,,
2026-03-02 09:00:20,UTC+01:00,hall,Tür,out,person,,,,,,away,0,10,,
2026-03-02 09:00:20,UTC+01:00,hall,till,,,,,,,,away,0,10,,
2026-03-02 09:00:30,UTC+01:00,hall,Tür,in,person,0,,,,,partial,0,10,0,
2026-03-02 09:00:30,UTC+01:00,hall,Tür,out,person,0,,,,,partial,0,10,0,
2026-03-02 09:00:30,UTC+01:00,hall,till,,,,0,0,1,,partial,0,10,0,
`)
	wantText(t, namesIn("."), "counts.csv in.jsonl")

	countRecording("period=10s time-zone=Europe/Berlin", result(31, 0, atTill("exit", 2)))
	countRecording("period=10s time-zone=Europe/Berlin", result(32, 0, atTill("exit", 8)))
	rows := countRows("name exits most_inside mean_dwell_seconds")
	wantText(t, fmt.Sprint(rows[10:]), "[Tür,,, Tür,,, till,2,1,5]")
}

func TestPeriodsFollowTheWallClock(t *testing.T) {
	for _, c := range []struct {
		properties, first, last string
		want                    []string
	}{
		{"time-zone=Europe/Berlin", "2026-10-25T00:30:00Z", "2026-10-25T02:00:00Z", []string{
			"2026-10-25 02:00:00,UTC+02:00,3600", "2026-10-25 02:00:00,UTC+01:00,3600",
			"2026-10-25 03:00:00,UTC+01:00,3600",
		}},
		{"time-zone=Europe/Berlin", "2026-03-29T00:59:59Z", "2026-03-29T01:00:00Z", []string{
			"2026-03-29 01:00:00,UTC+01:00,3600", "2026-03-29 03:00:00,UTC+02:00,3600",
		}},
		{"time-zone=Europe/Berlin period=24h", "2026-03-29T21:59:59Z", "2026-03-29T22:00:00Z", []string{
			"2026-03-29 00:00:00,UTC+01:00,82800", "2026-03-30 00:00:00,UTC+02:00,86400",
		}},
		{"time-zone=America/Havana period=24h", "2026-11-01T04:10:00Z", "2026-11-01T05:10:00Z", []string{
			"2026-11-01 00:00:00,UTC-04:00,90000", // midnight comes twice
		}},
		{"time-zone=America/Santiago period=24h", "2026-09-06T12:00:00Z", "2026-09-06T13:00:00Z", []string{
			"2026-09-06 01:00:00,UTC-03:00,82800", // midnight never comes
		}},
		{"time-zone=America/New_York period=168h", "2026-11-01T12:00:00Z", "2026-11-02T05:00:00Z", []string{
			"2026-10-26 00:00:00,UTC-04:00,608400", "2026-11-02 00:00:00,UTC-05:00,604800",
		}},
		{"time-zone=Asia/Kathmandu", "2026-01-01T00:14:00Z", "2026-01-01T00:15:00Z", []string{
			"2026-01-01 05:00:00,UTC+05:45,3600", "2026-01-01 06:00:00,UTC+05:45,3600",
		}},
		{"time-zone=Australia/Lord_Howe", "2026-04-04T14:00:00Z", "2026-04-04T15:30:00Z", []string{
			"2026-04-05 01:00:00,UTC+11:00,3600", "2026-04-05 01:30:00,UTC+10:30,1800",
			"2026-04-05 02:00:00,UTC+10:30,3600",
		}},
		{"time-zone=UTC period=1m", "2026-01-01T00:00:00Z", "2026-02-01T00:01:30Z", []string{
			"2026-01-01 00:00:00,UTC+00:00,60", "2026-01-01 00:01:00,UTC+00:00,2678400",
			"2026-02-01 00:01:00,UTC+00:00,60",
		}},
	} {
		inNewFolder(t, nil)
		countRecording(c.properties, doorResult(instant(c.first)), doorResult(instant(c.last)))
		wantCounts(t, "start utc_offset period_seconds", c.want...)
	}
}

// However a recording of two cameras is cut into runs, and whichever are repeated, each camera's periods follow each
// other with no gap, and each has exactly its own crossings.
func TestRestartsNeitherLoseNorDoubleACount(t *testing.T) {
	inNewFolder(t, nil)
	changes := map[string]string{
		"Europe/Berlin": "2026-10-25T01:00:00Z", "America/Santiago": "2026-09-06T04:00:00Z",
		"Australia/Lord_Howe": "2026-10-03T15:30:00Z", "America/St_Johns": "2026-11-01T04:30:00Z",
	}
	zones := []string{"Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "America/St_Johns"}
	gaps := []time.Duration{time.Millisecond, time.Second, 5 * time.Second, 10 * time.Minute, time.Hour}
	rapid.Check(t, func(t *rapid.T) {
		_ = os.Remove("counts.csv")
		zone := rapid.SampledFrom(zones).Draw(t, "zone")
		period := rapid.SampledFrom([]string{"15m", "45m", "1h", "2h", "24h"}).Draw(t, "period")
		properties := "time-zone=" + zone + " period=" + period
		at := instant(changes[zone]).Add(-time.Hour)
		var all []countedResult
		for range rapid.IntRange(1, 3).Draw(t, "runs") {
			from := len(all)
			for range rapid.IntRange(1, 8).Draw(t, "frames") {
				at = at.Add(rapid.SampledFrom(gaps).Draw(t, "gap"))
				r := doorResult(at, comesIn)
				r.Source = rapid.SampledFrom([]string{"hall", "007"}).Draw(t, "source")
				r.Events[0].Label = rapid.SampledFrom([]string{"person", "=a,\"b\"\r\n"}).Draw(t, "label")
				all = append(all, r)
			}
			countRecording(properties, all[rapid.IntRange(0, from).Draw(t, "first frame"):]...)
		}
		checkPeriodsHaveTheirCrossings(t, all)
	})
}

func checkPeriodsHaveTheirCrossings(t *rapid.T, all []countedResult) {
	type period struct {
		source     string
		start, end int64
	}
	crossings := map[period]int{}
	latest := map[string]period{}
	for _, row := range countRows("source start utc_offset period_seconds crossings status") {
		cells := strings.Split(row, ",")
		start := must(time.Parse(time.DateTime+"UTC-07:00", cells[1]+cells[2])).Unix()
		p := period{strings.TrimPrefix(cells[0], "'"), start, start + int64(must(strconv.Atoi(cells[3])))}
		if last, isKnown := latest[p.source]; isKnown && last != p && last.end != p.start {
			t.Fatalf("%s does not follow %v", row, last)
		}
		latest[p.source] = p
		if isEmpty := cells[4] == ""; isEmpty != (cells[5] == "away") {
			t.Fatalf("%s is wrongly marked", row)
		}
		count, _ := strconv.Atoi(cells[4])
		crossings[p] += count
	}
	total := 0
	for p, got := range crossings {
		isOutside := func(r countedResult) bool {
			return r.Source != p.source || r.Time.Unix() < p.start || r.Time.Unix() >= p.end
		}
		if want := len(slices.DeleteFunc(slices.Clone(all), isOutside)); got != want {
			t.Fatalf("%v has %d crossings, want %d, in\n%s", p, got, want, textOf("counts.csv"))
		}
		total += got
	}
	if total != len(all) {
		t.Fatalf("there are %d crossings, want %d", total, len(all))
	}
}

func TestACameraThatLeavesARecordingIsAway(t *testing.T) {
	inNewFolder(t, nil)
	yard := doorResult(instant("2026-01-01T08:00:00Z"))
	yard.Source = "yard"
	countRecording("time-zone=UTC", yard, doorResult(yard.Time), doorResult(instant("2026-01-01T09:00:00Z")))
	rows := countRows("source start status")
	slices.Sort(rows)
	wantText(t, strings.Join(rows[2:], " "), "yard,2026-01-01 08:00:00,partial yard,2026-01-01 09:00:00,away")
}

func TestAClockThatGoesBackLosesNothing(t *testing.T) {
	inNewFolder(t, nil)
	results := slices.Concat(
		doorResults("2026-01-01T08:59:55Z", "2026-01-01T09:00:10Z"),
		doorResults("2026-01-01T08:30:00Z", "2026-01-01T08:30:10Z"),
		doorResults("2026-01-01T10:00:00Z", "2026-01-01T10:00:05Z"))
	if log := countRecording("time-zone=UTC", results...); strings.Count(log, "has gone back") != 1 {
		t.Errorf("the log is %q", log)
	}
	countRecording("time-zone=UTC", results...)
	wantCounts(t, "start crossings status",
		"2026-01-01 08:00:00,1,partial", "2026-01-01 09:00:00,4,clock went back", "2026-01-01 10:00:00,1,partial")
}

func TestNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		"=1+2": "'=1+2", "-x": "'-x", "@a": "'@a", "+1": "'+1", "a;=b": "a;'=b", "007": "'007", "1/2": "'1/2",
		"1e5": "'1e5", "Mar 1": "'Mar 1", "9 am": "'9 am", "$5": "'$5", "50%": "'50%", "TRUE": "'TRUE", "#N/A": "'#N/A",
		"two\r\nlines": "two  lines", `a "b", c`: `a "b", c`, "入口": "入口", "2nd floor": "2nd floor", "May": "May",
	} {
		inNewFolder(t, nil)
		for _, at := range []string{"2026-01-01T08:00:00Z", "2026-01-01T08:00:01Z"} {
			r := doorResult(instant(at), buffers.Event{Type: "cross", Line: name, Direction: name, Label: name})
			r.Source = name
			r.Counts = map[string]map[string]int{name: {name: 1}}
			countRecording("time-zone=UTC", r)
		}
		wantCounts(t, "source name direction class crossings", strings.Repeat(want+",", 4)+"2")
	}
}

func TestVideoWithNoClockIsCountedOnce(t *testing.T) {
	video := func(seconds ...float64) (results []countedResult) {
		for _, pts := range seconds {
			r := doorResult(time.Time{}, comesIn)
			r.PTS = pts
			results = append(results, r)
		}
		return results
	}
	inNewFolder(t, nil)
	countRecording("period=10s", video(0, 5, 9.9, 12)...) // it was stopped
	if log := countRecording("period=10s", video(0, 5, 9.9, 12, 14)...); !strings.Contains(log, "up to 12s already") {
		t.Errorf("the log is %q", log)
	}
	putRecording("other.jsonl", video(90000)...)
	must(launch("jsonsrc location=other.jsonl ! countsink period=10s"))
	must(launch("jsonsrc location=./other.jsonl ! countsink period=10s"))
	in, other := must(filepath.Abs("in.jsonl")), must(filepath.Abs("other.jsonl"))
	wantCounts(t, "start utc_offset crossings status file",
		"00:00:00,,3,complete,"+in, "00:00:10,,2,partial,"+in, "25:00:00,,1,partial,"+other)
	wantFailure(t, "jsonsrc location=in.jsonl ! countsink start=2026-03-01T08:00", "with another start")

	inNewFolder(t, nil)
	for range 2 {
		countRecording(`time-zone=Asia/Kolkata start="2026-03-01 08:59:58"`, video(0, 1, 2)...)
		wantCounts(t, "start utc_offset crossings",
			"2026-03-01 08:00:00,UTC+05:30,2", "2026-03-01 09:00:00,UTC+05:30,1")
	}
}

func TestAFileThatWasSavedAgainIsContinuedOrRefused(t *testing.T) {
	inNewFolder(t, nil)
	const line = "jsonsrc location=in.jsonl ! countsink time-zone=UTC"
	countRecording("time-zone=UTC", doorResults("2026-01-01T08:59:55Z", "2026-01-01T09:00:10Z")...)
	ours := textOf("counts.csv")
	lines := slices.Collect(strings.Lines(ours))
	putRecording("in.jsonl", doorResult(instant("2026-01-01T09:30:00Z"), comesIn))
	for saved, want := range map[string]string{
		strings.ReplaceAll(ours, "\n", "\r\n"):                   "[1 3]",
		strings.TrimPrefix(ours, "\ufeff"):                       "[1 3]",
		strings.ReplaceAll(ours, "hall", `"hall"`):               "[1 3]",
		strings.TrimSpace(ours):                                  "[1 3]",
		ours + "\n\n":                                            "[1 3]",
		strings.TrimSpace(lines[0]):                              "[1]",
		lines[0] + lines[2] + strings.TrimSuffix(lines[1], "\n"): "[2 1 1]", // sorted, the newest first
	} {
		put("counts.csv", saved)
		must(launch(line))
		wantText(t, fmt.Sprint(countRows("crossings")), want)
	}
	for saved, phrase := range map[string]string{
		"milk, eggs\n":                     "its first line is not the header",
		strings.ReplaceAll(ours, ",", ";"): "its first line is not the header",
		strings.Replace(ours, "2026-01-01 09:00:00", "1/1/2026 9:00", 1): `line 3: its start, "1/1/2026 9:00`,
		strings.Replace(ours, "3600", `"3,600"`, 1):                      `line 2: its period_seconds, "3,600"`,
		strings.Replace(ours, "door", "T\xfcr", 1):                       "line 2: it is not UTF-8",
		ours + "total,3\n": "line 4",
	} {
		put("counts.csv", saved)
		wantFailure(t, line, phrase)
		wantText(t, textOf("counts.csv"), saved)
	}
}

func TestCountSinkRefusals(t *testing.T) {
	inNewFolder(t, nil)
	countRecording("", doorResult(instant("2026-01-02T08:00:00Z")))
	before := textOf("counts.csv")
	putRecording("in.jsonl", doorResult(instant("2026-01-01T08:00:00Z")))
	for properties, phrase := range map[string]string{
		"":                     "in the order of their times",
		"period=7m":            "must divide a day",
		"period=48h":           "must divide a day",
		"time-zone=Berlin":     "such as Europe/Berlin",
		"start=01/02/2026":     "such as 2026-03-01T08:00",
		"location=-":           "must be a file",
		"location=in.jsonl":    "the file that jsonsrc0 reads",
		"location=in.jsonl/to": "cannot write in.jsonl/to",
	} {
		wantFailure(t, "jsonsrc location=in.jsonl ! countsink "+properties, phrase)
	}
	wantFailure(t, "videotestsrc num-buffers=1 ! countsink", "zones")
	wantText(t, textOf("counts.csv"), before)

	putRecording("in.jsonl", doorResult(instant("2026-01-03T08:00:00Z")), doorResult(time.Time{}))
	wantFailure(t, "jsonsrc location=in.jsonl ! countsink", "only some results of hall have a time")
}
