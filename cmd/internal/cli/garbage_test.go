package cli

import "testing"

func TestOnlyAHeapOfWeightsGetsLessRoomForGarbage(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		live, scanned uint64
		want          int
	}{
		{0, 0, 100},
		{20 * mb, 5 * mb, 100},
		{160 * mb, 20 * mb, 20},
		{240 * mb, 240 * mb, 100},
		{4000 * mb, 20 * mb, 10},
	} {
		if got := garbagePercent(c.live, c.scanned); got != c.want {
			t.Errorf("%d MB, of which %d are scanned, gets %d%%, want %d%%", c.live/mb, c.scanned/mb, got, c.want)
		}
	}
}
