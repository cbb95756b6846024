package store_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

func idsOf(events []store.Event) (ids []string) {
	for _, e := range events {
		ids = append(ids, e.ID)
	}
	return ids
}

func TestPagesOfASearchHaveEachEventOnce(t *testing.T) {
	word := rapid.SampledFrom([]string{"a", "b", "%'"})
	choice := rapid.OneOf(word, rapid.Just(""), rapid.Just(""), rapid.Just(""))
	moment := rapid.Map(rapid.IntRange(0, 20), func(n int) time.Time { return noon.Add(time.Duration(n)) })
	all := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) store.Event {
		return store.Event{
			ID: store.NewID(), Camera: word.Draw(t, "camera"), Shape: word.Draw(t, "shape"),
			Time:  moment.Draw(t, "time"),
			Event: buffers.Event{Type: word.Draw(t, "type"), Label: word.Draw(t, "label")},
		}
	}), 300, 300).Example(1)
	s := open(t, t.TempDir())
	s.AddEvents(all...)
	must(t, s.Flush())
	slices.SortStableFunc(all, func(a, b store.Event) int { return a.Time.Compare(b.Time) })
	slices.Reverse(all)

	rapid.Check(t, func(t *rapid.T) {
		f := store.Filter{
			Camera: choice.Draw(t, "camera"), Type: choice.Draw(t, "type"), Label: choice.Draw(t, "label"),
			Shape: choice.Draw(t, "shape"), From: moment.Draw(t, "from"), To: moment.Draw(t, "to"),
		}
		fits := func(wanted, value string) bool { return wanted == "" || wanted == value }
		want := slices.DeleteFunc(slices.Clone(all), func(e store.Event) bool {
			isOfKind := fits(f.Camera, e.Camera) && fits(f.Type, e.Type) &&
				fits(f.Label, e.Label) && fits(f.Shape, e.Shape)
			return !isOfKind || e.Time.Before(f.From) || !e.Time.Before(f.To)
		})
		var got []store.Event
		for size := rapid.IntRange(5, 40).Draw(t, "size"); ; f.Before = got[len(got)-1].Cursor {
			page, err := s.Events(f, size)
			must(t, err)
			got = append(got, page...)
			if len(page) < size {
				break
			}
		}
		if !slices.Equal(idsOf(got), idsOf(want)) {
			t.Fatalf("got %d events, want %d, in order", len(got), len(want))
		}
		if middle := len(got) / 2; middle > 0 {
			f.Before, f.After = "", got[middle].Cursor
			if newer, err := s.Events(f, 1000); err != nil || !slices.Equal(idsOf(newer), idsOf(want[:middle])) {
				t.Fatalf("%d are newer, want %d: %v", len(newer), middle, err)
			}
		}
	})

	forEver := store.Filter{From: noon.AddDate(-2000, 0, 0), To: noon.AddDate(7000, 0, 0)}
	if found, err := s.Events(forEver, 1000); err != nil || len(found) != len(all) {
		t.Errorf("all time has %d: %v", len(found), err)
	}
	if _, err := s.Events(store.Filter{Before: "yesterday"}, 1); !errors.Is(err, store.ErrBadCursor) {
		t.Errorf("a bad cursor gives %v", err)
	}
}
