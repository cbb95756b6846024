package labellist_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/elements/internal/labellist"
)

var known = []string{"Inside, small room", "Inside, public space", "Horn", "Car, horn, honking", "Car", "a,b"}

func TestLabelsSurviveBeingDividedAtCommas(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var wanted, items []string
		for _, i := range random.Perm(len(known))[:1+random.IntN(len(known))] {
			wanted = append(wanted, known[i])
		}
		for item := range strings.SplitSeq(strings.Join(wanted, ","), ",") {
			items = append(items, strings.TrimSpace(item))
		}
		for _, list := range [][]string{items, wanted} {
			if got := labellist.Rejoin(list, known); !slices.Equal(got, wanted) {
				t.Fatalf("%q gives %q, want %q", list, got, wanted)
			}
			for _, label := range known[:4] { // "Car" is also an item of another
				if labellist.Contains(list, label) != slices.Contains(wanted, label) {
					t.Fatalf("Contains is wrong about %q in %q", label, list)
				}
			}
		}
	}
}

func TestAHintNamesTheWholeLabel(t *testing.T) {
	for typed, want := range map[string]string{"honkng": "Car, horn, honking", "car": "Car", "Hron": "Horn"} {
		if got := labellist.Hint(typed, known); got != `; did you mean "`+want+`"?` {
			t.Errorf("%s: got %s", typed, got)
		}
	}
}
