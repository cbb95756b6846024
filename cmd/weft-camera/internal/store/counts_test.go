package store_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

func zoneOf(t failer, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	must(t, err)
	return zone
}

func TestDaysHaveTheHoursThatTheClocksGiveThem(t *testing.T) {
	for _, c := range []struct {
		zone, date, begins string
		length             time.Duration
		hours              int
	}{
		{"Europe/Berlin", "2026-03-29", "00:00", 23 * time.Hour, 23},
		{"Europe/Berlin", "2026-10-25", "00:00", 25 * time.Hour, 25},
		{"America/Santiago", "2026-09-06", "01:00", 23 * time.Hour, 23}, // which has no midnight
		{"America/Havana", "2026-11-01", "00:00", 25 * time.Hour, 25},   // which has two
		{"Australia/Lord_Howe", "2026-04-05", "00:00", 24*time.Hour + 30*time.Minute, 25},
		{"Asia/Kathmandu", "2026-06-01", "00:00", 24 * time.Hour, 24},
		{"Pacific/Kiritimati", "2026-06-01", "00:00", 24 * time.Hour, 24},
	} {
		date, _ := time.Parse(time.DateOnly, c.date)
		zone := zoneOf(t, c.zone)
		day, hours := store.Edges(store.Day, date, date, zone), store.Edges(store.Hour, date, date, zone)
		begins := day[0].Format("2006-01-02 15:04")
		if len(day) != 2 || begins != c.date+" "+c.begins || day[1].Sub(day[0]) != c.length || len(hours) != c.hours+1 {
			t.Errorf("%s on %s: the day is %v, with %d hours", c.zone, c.date, day, len(hours)-1)
		}
		week := store.Edges(store.Week, date, date, zone)
		if len(week) != 2 || week[0].Weekday() != time.Monday || week[1].Sub(week[0]) != 6*24*time.Hour+c.length {
			t.Errorf("%s on %s: the week is %v", c.zone, c.date, week)
		}
	}
}

func TestEachCountIsInThePeriodOfItsMoment(t *testing.T) {
	s := open(t, t.TempDir())
	zones := []string{"UTC", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"}
	changes := []time.Time{ // the weeks from which the clocks of those change
		time.Date(2026, 3, 23, 0, 0, 0, 0, time.UTC), time.Date(2026, 8, 31, 0, 0, 0, 0, time.UTC),
		time.Date(2026, 10, 19, 0, 0, 0, 0, time.UTC),
	}
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.SampledFrom(changes).Draw(t, "from")
		by := rapid.SampledFrom([]store.Span{store.Hour, store.Day, store.Week}).Draw(t, "by")
		edges := store.Edges(by, from, from.AddDate(0, 0, 13), zoneOf(t, rapid.SampledFrom(zones).Draw(t, "zone")))
		shape, want := store.NewID(), make([]store.Tally, len(edges)-1)
		var crossings int64
		for range 2 { // so that the second adds to stored days
			for range 30 {
				at := from.Add(time.Duration(rapid.IntRange(-2*86400, 16*86400).Draw(t, "second")) * time.Second)
				n := rapid.Int64Range(0, 1<<40).Draw(t, "n")
				s.Count(shape, "person", at, store.Tally{store.Right: n, store.Peak: n})
				crossings += n
				for i := range want {
					if !at.Before(edges[i]) && at.Before(edges[i+1]) {
						want[i][store.Right] += n
						want[i][store.Peak] = max(want[i][store.Peak], n)
					}
				}
			}
			must(t, s.Flush())
		}
		got, err := s.Tallies(shape, "person", edges)
		must(t, err)
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("from %v it has %v, want %v", edges[i], got[i], want[i])
			}
		}
		if total := s.Totals(shape)["person"]; total.Right != crossings {
			t.Fatalf("the total is %v, want %d", total, crossings)
		}
	})
}
